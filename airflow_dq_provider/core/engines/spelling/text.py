"""How an engine spells text and patterns."""

import re
from collections.abc import Mapping

from airflow_dq_provider.core.basics.patterns import portable_pattern
from airflow_dq_provider.core.engines.spelling.statements import StatementSpelling
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.value import AS_IT_IS, Sql, Template, sql


class TextSpelling(StatementSpelling):
    as_text = Template("CAST({0} AS VARCHAR)")
    exact_text = AS_IT_IS
    """Text that compares byte for byte, whatever the column's collation."""
    length = Template("LENGTH({0})")
    concat = Template("({0} || {1})")
    regex_search = Template("REGEXP_LIKE({0}, {1})")
    regex_replace = Template("REGEXP_REPLACE({0}, {1}, {2})")
    regex_group = "\\"
    """What stands before a group's number in a replacement."""
    regex_end = r"\z"
    regex_boundary: str | None = r"\b"
    regex_ignore_case = "(?i)"
    regex_lookaround = True

    def shorter_than(self, text: Sql, characters: int) -> Sql:
        return sql("{} < {}", self.length(text), characters)

    def longer_than(self, text: Sql, characters: int) -> Sql:
        return sql("{} > {}", self.length(text), characters)

    def matches(self, text: Sql, pattern: str) -> Sql:
        """Whether the pattern is found anywhere in the text."""
        try:
            portable = portable_pattern(
                pattern, end=self.regex_end, boundary=self.regex_boundary, lookaround=self.regex_lookaround
            )
        except ValueError as error:
            raise CheckError(f"The pattern cannot run on {self.name}: {error}") from None
        return self.search(text, re.sub(r"^\(\?i\)", self.regex_ignore_case, portable))

    def search(self, text: Sql, pattern: str) -> Sql:
        """``matches``, for a pattern in the engine's own syntax."""
        return self.regex_search(text, self.literal(pattern))

    def spells(self, text: Sql, pattern: str) -> Sql:
        """Whether the whole text fits one of our own patterns."""
        return self.matches(text, f"^{pattern}$")

    def replace_matches(self, text: Sql, pattern: str, replacement: str) -> Sql:
        """Replace every match. The pattern is one of our own, in syntax that all engines share."""
        groups = replacement.replace("\\", self.regex_group)
        return self.regex_replace(text, self.literal(pattern), self.literal(groups))

    def replace_words(self, text: Sql, words: Mapping[str, str]) -> Sql:
        for word, replacement in words.items():
            text = sql("REPLACE({}, {}, {})", text, self.literal(word), self.literal(replacement))
        return text
