"""SQL that the user wrote: filters, expressions and queries.

A fragment goes into a statement as written. It is only split into tokens, never parsed and printed
again, so it means just what it would mean typed into the database.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.basics.templates import refuse_template
from airflow_dq_provider.core.sql.value import Sql, joined

if TYPE_CHECKING:
    from sqlglot.tokenizer_core import Token

MAX_LENGTH = 250_000
MAX_NESTING = 100

# A colon that follows a name or a bracket is the dialect's own: a JSON path or an array slice.
_PLACEHOLDER = re.compile(r"(?<![\w\])\"'`]):([A-Za-z_]\w*)")
# These reach columns by a pattern or by a name that is worked out.
_COLUMN_FINDERS = ("COLUMNS", "IDENTIFIER")
_BEFORE_A_WILDCARD = ("L_PAREN", "COMMA", "DOT", "SELECT", "DISTINCT", "ALL", "L_BRACE", "L_BRACKET")
_ORDERING = ("LT", "LTE", "GT", "GTE", "BETWEEN", "PLUS", "DASH", "STAR", "SLASH")
_TESTS = ("EQ", "NEQ", "IS", "ISNULL", "NOTNULL", "IN", "NOT", "LIKE", "GLOB")
_ORDERING_CALLS = ("MIN", "MAX", "SUM", "AVG", "LEAST", "GREATEST")


@dataclass(frozen=True)
class Syntax:
    """How an engine quotes and comments: as sqlglot's dialect of that name does, unless a mode is set."""

    dialect: str
    ansi_quotes: bool = False
    no_backslash_escapes: bool = False


# Between them these quote and comment in every way that a supported engine does.
_SYNTAXES = [Syntax(name) for name in ("postgres", "mysql", "sqlite", "bigquery", "snowflake", "spark")]


class Word(NamedTuple):
    text: str
    is_quoted: bool
    qualifies: bool
    """Whether a dot follows it."""
    is_operand: bool = False
    """Whether it is itself put in order, or calculated with."""


class Fragment:
    """Raises ``ValueError`` for text that could reach outside its brackets."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text = text
        self.tokens, self._end = _tokenize(text, syntax)

    def bracketed(self, parameters: Mapping[str, Sql]) -> Sql:
        """The fragment in brackets, with a literal for each ``:name``. The caller adds its needs."""
        pieces, position = [Sql("(")], 0
        for found in self._placeholders(parameters):
            pieces += [Sql(self.text[position : found.start()]), parameters[found[1]]]
            position = found.end()
        may_end_in_comment = re.search("--|#|//", self.text)
        rest = self.text[position : self._end].rstrip()
        return joined([*pieces, Sql(rest), Sql("\n)" if may_end_in_comment else ")")], "")

    def _placeholders(self, parameters: Mapping[str, Sql]) -> Iterator[re.Match[str]]:
        square_depth = 0
        for token in self.tokens:
            kind = token.token_type.name
            square_depth += {"L_BRACKET": 1, "L_BRACE": 1, "R_BRACKET": -1, "R_BRACE": -1}.get(kind, 0)
            if kind == "COLON" and (found := _PLACEHOLDER.match(self.text, token.start)):
                if (name := found[1]) in parameters:
                    yield found
                elif not square_depth:
                    raise ValueError(f"parameters has no value for :{name}{suggest_names(name, parameters)}")

    @property
    def words(self) -> list[Word]:
        """All that may name a column or the table, once for each time that it stands there."""
        return [
            Word(token.text, kind == "IDENTIFIER", after == "DOT", _is_operand(before, after))
            for before, token, kind, after in self._in_context()
            if not kind.endswith("STRING") and after != "L_PAREN"
        ]

    @property
    def has_subquery(self) -> bool:
        return any(token.token_type.name == "SELECT" for token in self.tokens)

    @property
    def quoted_subjects(self) -> list[str]:
        """The names in double quotes that an operator follows, unless a subquery could supply them."""
        if self.has_subquery:
            return []
        return [
            token.text
            for _, token, kind, after in self._in_context()
            if kind == "IDENTIFIER" and self.text[token.start] == '"' and after in (*_ORDERING, *_TESTS)
        ]

    @property
    def strings(self) -> list[str]:
        """Some engines, in some modes, take a string for a name."""
        return [token.text for token in self.tokens if token.token_type.name.endswith("STRING")]

    @property
    def terms(self) -> list[str]:
        """Every name, keyword and function in it, leaving out placeholders."""
        return [
            token.text
            for (_, before), token, kind, _ in self._in_context()
            if re.match(r"[^\W\d]", token.text) and not kind.endswith("STRING") and before != "COLON"
        ]

    @property
    def calls(self) -> bool:
        """Whether it may call a function."""
        return any(kind == "L_PAREN" and before[-1] for before, _, kind, _ in self._in_context())

    @property
    def reads_other_rows(self) -> bool:
        """Whether it has a window function."""
        return any(
            kind == "OVER" and before[-1] in ("R_PAREN", "VAR") for before, _, kind, _ in self._in_context()
        )

    @property
    def reaches_unnamed_columns(self) -> bool:
        """Whether it has a wildcard, a column's position or a name that is spelt with escapes."""
        for before, token, kind, after in self._in_context():
            is_wildcard = kind == "STAR" and before[-1] in _BEFORE_A_WILDCARD and before[0] != "COUNT"
            is_finder = token.text.upper() in _COLUMN_FINDERS and after == "L_PAREN"
            is_position = kind in ("HASH", "PARAMETER") and after == "NUMBER"
            if is_wildcard or is_finder or is_position or (kind == "IDENTIFIER" and before[-1] == "AMP"):
                return True
        return False

    def _in_context(self) -> Iterator[tuple[tuple[str, str], Token, str, str]]:
        """Each token, after the call and the kind that precede it, and with its own kind and the next."""
        kinds = ["", *(token.token_type.name for token in self.tokens), ""]
        for at, token in enumerate(self.tokens):
            call = self.tokens[at - 2].text.upper() if at > 1 and kinds[at] == "L_PAREN" else ""
            yield (call, kinds[at]), token, kinds[at + 1], kinds[at + 2]


def _is_operand(before: tuple[str, str], after: str) -> bool:
    is_argument = before[0] in _ORDERING_CALLS and after in ("R_PAREN", "COMMA")
    return is_argument or after in _ORDERING or (before[1] in _ORDERING and after not in ("DCOLON", "DOT"))


def verify_fragment(text: str) -> str:
    """Refuse what no engine could accept. The engine's own syntax has its say in ``Fragment``."""
    if not text.strip():
        raise ValueError("it is empty")
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_LENGTH:,}")
    refuse_template(text)
    with suppress(ValueError):
        # Most SQL is plainly sound, and then parsing a DAG need not import sqlglot.
        _verify_structure(re.findall("[();]", text))
        if text.count("'") % 2 == 0:
            return text
    errors = []
    for syntax in _SYNTAXES:
        try:
            _tokenize(text, syntax)
        except ValueError as error:
            errors.append(error)
        else:
            return text
    raise errors[0]


@cache
def _tokenizer(syntax: Syntax) -> Any:
    import sqlglot

    usual = sqlglot.Dialect.get_or_raise(syntax.dialect).tokenizer_class
    # After a word such as REPLACE or CALL, sqlglot would give all the rest as one string.
    changes: dict[str, object] = {"COMMANDS": set()}
    if syntax.ansi_quotes:
        changes |= {"IDENTIFIERS": ["`", '"'], "QUOTES": ["'"]}
    if syntax.no_backslash_escapes:
        changes["STRING_ESCAPES"] = ["'", '"']
    return type("Tokenizer", (usual,), changes)


def _tokenize(text: str, syntax: Syntax) -> tuple[list[Token], int]:
    """The tokens, and where the fragment ends, which is before any closing semicolon."""
    from sqlglot.errors import TokenError

    try:
        tokens = _tokenizer(syntax)(dialect=syntax.dialect).tokenize(text)
    except TokenError:
        raise ValueError("it has a quote or a comment that is never closed") from None
    end = tokens.pop().start if tokens and tokens[-1].token_type.name == "SEMICOLON" else len(text)
    if not tokens:
        raise ValueError("it is empty")
    gaps = zip([-1, *(token.end for token in tokens)], [*(token.start for token in tokens), end], strict=True)
    # MySQL runs these comments, and sqlglot alone takes Jinja's for one. Either could hide a bracket.
    if any(re.search(r"/\*M?!|\{#|\r(?!\n)", text[after + 1 : before]) for after, before in gaps):
        raise ValueError("it has a comment that the database would not read as one")
    symbols = {"L_PAREN": "(", "R_PAREN": ")", "SEMICOLON": ";"}
    _verify_structure(
        [symbols[token.token_type.name] for token in tokens if token.token_type.name in symbols]
    )
    return tokens, end


def _verify_structure(symbols: list[str]) -> None:
    if ";" in symbols:
        raise ValueError("it holds a second statement")
    depth = 0
    for symbol in symbols:
        depth += 1 if symbol == "(" else -1
        if depth < 0:
            break
        if depth > MAX_NESTING:
            raise ValueError(f"its brackets nest more than {MAX_NESTING} deep, which is the limit")
    if depth:
        raise ValueError("its brackets are unbalanced")
