"""The shape of a user's filter, as far as its tokens prove it, so that it can rule files out.

The statement still gets the filter as it was written. What is worked out here only chooses the files.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from airflow_dq_provider.core.engines.duckdb.dialect import DuckDBDialect
from airflow_dq_provider.core.sql.columns import Column, stored_column
from airflow_dq_provider.core.sql.conditions import AllOf, AnyOf, UserSql, all_of, any_of, compare
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import NULL, ColumnName, Derived, Mark, Need, Sql

if TYPE_CHECKING:
    from sqlglot.tokenizer_core import Token

_DIALECT = DuckDBDialect()
_OPENS, _CLOSES = {"L_PAREN", "L_BRACKET", "L_BRACE", "CASE"}, {"R_PAREN", "R_BRACKET", "R_BRACE", "END"}
_QUERIES = {"SELECT", "FROM", "WITH", "VALUES", "TABLE"}
_OPERATORS = {"EQ": "=", "LT": "<", "LTE": "<=", "GT": ">", "GTE": ">="}
# All that may stand outside brackets in a constant. Each binds more tightly than a comparison.
_CONSTANT_KINDS = {
    *("STRING", "NUMBER", "VAR", "L_PAREN", "R_PAREN", "PLUS", "DASH", "DCOLON", "INTERVAL", "WITH", "TIME"),
    *("DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMPNTZ", "CURRENT_DATE", "CURRENT_TIMESTAMP"),
}
_VOLATILE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid", "nextval"}

Tokens = Sequence["Token"]


class Shapes:
    """Gives the user's SQL the shapes of our own conditions: ``AllOf``, ``AnyOf`` and ``Comparison``."""

    def __init__(self, alias: Sql, columns: Sequence[Column]) -> None:
        self._alias = alias
        names = {
            _DIALECT.quote(name): column.name
            for column in columns
            for name in (column.alias, column.name)
            if name
        }
        self._columns = {
            quoted.lower(): stored_column(alias, _DIALECT.quote(name), name) for quoted, name in names.items()
        }
        self._known: dict[Sql, Sql] = {}

    def of(self, condition: Sql) -> Sql:
        if isinstance(condition, AllOf):
            return all_of(*map(self.of, condition.parts))
        if isinstance(condition, AnyOf):
            return any_of(*map(self.of, condition.terms))
        if not isinstance(condition, UserSql) or Mark.EVERY_COLUMN in condition.needs:
            return condition
        if condition not in self._known:
            computed = {
                need.name.lower(): ColumnName(f"{self._alias}.{need.name}", frozenset({need}))
                for need in condition.needs
                if isinstance(need, Derived)
            }
            self._known[condition] = _Filter(condition, self._columns | computed).condition()
        return self._known[condition]


class _Filter:
    def __init__(self, text: str, columns: Mapping[str, Sql]) -> None:
        """``columns`` is what each name, quoted and in lower case, stands for."""
        self._text, self._columns = text, columns

    def condition(self) -> Sql:
        return self._condition(Fragment(self._text, _DIALECT.syntax).tokens)

    def _column(self, name: str) -> Sql | None:
        return self._columns.get(_DIALECT.quote(name).lower())

    def _condition(self, tokens: Tokens) -> Sql:
        for word, combine in (("OR", any_of), ("AND", all_of)):
            if len(parts := _split(tokens, word)) > 1:
                return combine(*map(self._condition, parts))
        if (inner := _inside_brackets(tokens)) and _kind(inner[0]) not in _QUERIES:
            return self._condition(inner)
        return self._comparison(tokens) or self._piece(tokens)

    def _comparison(self, tokens: Tokens) -> Sql | None:
        is_name = len(tokens) > 2 and not _kind(tokens[0]).endswith(("STRING", "NUMBER"))
        if not is_name or not (subject := self._column(tokens[0].text)):
            return None
        word, rest = _kind(tokens[1]), tokens[2:]
        if word == "IS":
            return compare(subject, "IS", NULL) if list(map(_kind, rest)) == ["NULL"] else None
        operands = {"BETWEEN": _split(rest, "AND"), "IN": _split(_inside_brackets(rest), "COMMA")}.get(
            word, [rest]
        )
        constants = [self._piece(each) for each in operands if _is_plain(each)]
        if len(constants) < len(operands) or any(each.needs for each in constants):
            return None
        if word == "BETWEEN" and len(constants) == 2:
            return all_of(compare(subject, ">=", constants[0]), compare(subject, "<=", constants[1]))
        if word == "IN":
            return any_of(*(compare(subject, "=", each) for each in constants))
        return compare(subject, _OPERATORS[word], constants[0]) if word in _OPERATORS else None

    def _piece(self, tokens: Tokens) -> Sql:
        fragment = Fragment(self._text[tokens[0].start : tokens[-1].end + 1], _DIALECT.syntax)
        named = [self._column(word.text) for word in fragment.words]
        needs: set[Need] = {need for column in named if column for need in column.needs}
        if any(token.text.lower() in _VOLATILE for token in tokens):
            needs.add(Mark.UNKNOWN)
        return fragment.bracketed({}).needing(needs)


def _kind(token: Token) -> str:
    return token.token_type.name


def _outermost(tokens: Tokens) -> list[int]:
    """The positions of the tokens that no bracket or CASE holds."""
    positions, depth = [], 0
    for position, token in enumerate(tokens):
        is_member = position > 0 and _kind(tokens[position - 1]) == "DOT"
        kind = "VAR" if is_member else _kind(token)
        depth -= kind in _CLOSES
        if depth == 0 and not is_member:
            positions.append(position)
        depth += kind in _OPENS
    return positions


def _split(tokens: Tokens, separator: str) -> list[Tokens]:
    parts, start, betweens = [], 0, 0
    for position in _outermost(tokens):
        kind = _kind(tokens[position])
        if kind == "BETWEEN":
            betweens += 1
        elif kind == "AND" and betweens:
            betweens -= 1
        elif kind == separator:
            parts.append(tokens[start:position])
            start = position + 1
    parts.append(tokens[start:])
    return parts if all(parts) else [tokens]


def _inside_brackets(tokens: Tokens) -> Tokens:
    """Nothing, unless one pair of round brackets holds all the rest."""
    is_held = _outermost(tokens) == [0, len(tokens) - 1] and _kind(tokens[0]) == "L_PAREN"
    return tokens[1:-1] if is_held else ()


def _is_plain(tokens: Tokens) -> bool:
    return bool(tokens) and all(_kind(tokens[position]) in _CONSTANT_KINDS for position in _outermost(tokens))
