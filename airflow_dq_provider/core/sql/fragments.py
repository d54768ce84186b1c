"""SQL that the user wrote: filters, expressions and queries.

A fragment goes into a statement as written. It is only split into tokens, never parsed and printed
again, so it means just what it would mean typed into the database.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.basics.templates import refuse_template

if TYPE_CHECKING:
    from sqlglot.tokenizer_core import Token

MAX_LENGTH = 250_000
MAX_NESTING = 100
# Between them these quote and comment in every way that a supported engine does.
_DIALECTS = ("postgres", "mysql", "sqlite", "bigquery", "snowflake", "spark")
_PLACEHOLDER = re.compile(r"\0(\w+)\0")


def verify_fragment(sql: str) -> str:
    """Refuse what no engine could accept. The engine's own dialect has its say in ``prepare``."""
    if not sql.strip():
        raise ValueError("it is empty")
    if len(sql) > MAX_LENGTH:
        raise ValueError(f"it has {len(sql):,} characters, and the limit is {MAX_LENGTH:,}")
    refuse_template(sql)
    with suppress(ValueError):
        # Most SQL is plainly sound, and then parsing a DAG need not import sqlglot.
        _verify_structure(re.findall("[();]", sql))
        if sql.count("'") % 2 == 0:
            return sql
    errors = []
    for dialect in _DIALECTS:
        try:
            _tokenize(sql, dialect)
        except ValueError as error:
            errors.append(error)
        else:
            return sql
    raise errors[0]


def prepare(sql: str, dialect: str, parameters: Collection[str]) -> str:
    """Bracket a fragment so that it cannot reach outside, and mark its ``:name`` placeholders."""
    tokens, end = _tokenize(sql, dialect)
    pieces, position, square_depth = [], 0, 0
    for token in tokens:
        kind = token.token_type.name
        square_depth += {"L_BRACKET": 1, "L_BRACE": 1, "R_BRACKET": -1, "R_BRACE": -1}.get(kind, 0)
        # A colon that follows a name or a bracket is the dialect's own: a JSON path or an array slice.
        if kind == "COLON" and (
            found := re.compile(r"(?<![\w\])\"'`]):([A-Za-z_]\w*)").match(sql, token.start)
        ):
            name = found[1]
            if name in parameters:
                pieces += [sql[position : found.start()], f"\0{name}\0"]
                position = found.end()
            elif not square_depth:
                raise ValueError(f"parameters has no value for :{name}{suggest_names(name, parameters)}")
    body = "".join([*pieces, sql[position:end]]).strip()
    return f"({body}\n)" if re.search("--|#|//", body) else f"({body})"


def fill(statement: str, literals: dict[str, str]) -> str:
    """The statement as it runs, with each placeholder's literal in place."""
    return _PLACEHOLDER.sub(lambda found: literals[found[1]], statement)


def with_placeholders(statement: str) -> str:
    """The statement as it is shown."""
    return _PLACEHOLDER.sub(r":\1", statement)


def words_in(sql: str, dialect: str) -> list[str]:
    """The words of a fragment that may be column names."""
    tokens, _ = _tokenize(sql, dialect)
    following = [token.text for token in tokens[1:]] + [""]
    return [
        token.text
        for token, after in zip(tokens, following, strict=True)
        if not token.token_type.name.endswith("STRING") and after != "("
    ]


def _tokenize(sql: str, dialect: str) -> tuple[list[Token], int]:
    """The tokens, and where the fragment ends, which is before any closing semicolon."""
    import sqlglot

    try:
        tokens = sqlglot.tokenize(sql, dialect)
    except sqlglot.errors.TokenError:
        raise ValueError("it has a quote or a comment that is never closed") from None
    end = tokens.pop().start if tokens and tokens[-1].token_type.name == "SEMICOLON" else len(sql)
    if not tokens:
        raise ValueError("it is empty")
    gaps = zip([-1, *(token.end for token in tokens)], [*(token.start for token in tokens), end], strict=True)
    # MySQL runs these comments, and sqlglot alone takes Jinja's for one. Either could hide a bracket.
    if any(re.search(r"/\*M?!|\{#|\r(?!\n)", sql[after + 1 : before]) for after, before in gaps):
        raise ValueError("it has a comment that the database would not read as one")
    if any(token.token_type.name == "COMMAND" for token in tokens[:1]):
        raise ValueError(f"it starts with the command {tokens[0].text}")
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
