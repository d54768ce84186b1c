"""Whether the user's SQL would mean something else if the session's zone were only today's offset.

The server turns an instant into a wall-clock time wherever it meets one. That cancels out where one instant
is set against another, so those few shapes are let through, and any other use of an instant is not.
"""

import re
from collections.abc import Collection, Iterator

from airflow_dq_provider.core.sql.fragments import Fragment

# Each token becomes one letter: I for an instant, N for the clock, Z for a function that converts,
# U for UNIX_TIMESTAMP, P for a function that picks one of its operands, w for any other operand.
_LETTER_OF_WORD = {
    **dict.fromkeys(["NOW", "CURRENT_TIMESTAMP", "SYSDATE", "LOCALTIME", "LOCALTIMESTAMP"], "N"),
    **dict.fromkeys(["MIN", "MAX", "COALESCE", "IFNULL", "GREATEST", "LEAST", "COUNT"], "P"),
    **dict.fromkeys(["=", "<>", "!=", "<", "<=", ">", ">=", "<=>"], "="),
    **dict.fromkeys(["+", "-"], "+"),
    **dict.fromkeys(["SELECT", "ORDER BY", "GROUP BY", "PARTITION BY"], "S"),
    **dict.fromkeys(["FROM", "AS", "ASC", "DESC", "LIMIT", "HAVING"], "F"),
    **dict.fromkeys(["NOT", "DISTINCT"], ""),
    **{symbol: symbol for symbol in "(),"},
    "FROM_UNIXTIME": "Z",
    "UNIX_TIMESTAMP": "U",
    "BETWEEN": "B",
    "AND": "A",
    "IN": "=",
    "IS": "?",
    "INTERVAL": "V",
}
# Each shape that is the same at any offset, and what it comes to. In a call, a comma is a semicolon.
_SAFE_SHAPES = {
    r"N(\(w?\))": "N",
    r"N\+Vww": "N",
    r"U\([IN]?\)": "w",
    r"Z\(w\)": "I",
    r"P\(I(;[IN])*\)": "I",
    r"(?<![wPUZ])\(I(;I)*\)": "I",
    r"(?<!\+)[IN](=[IN]|B[IN]A[IN]|\?)(?!\+)": "w",
    r"(?<=[S,])I(?=[,F)]|$)": "w",
}


def uses_session_zone(fragment: Fragment, columns: Collection[str], parameters: Collection[str]) -> bool:
    """``columns`` and ``parameters`` name those that hold instants."""
    shape = "".join(_letters(fragment, {name.lower() for name in columns}, parameters))
    before = None
    while shape != before:
        before = shape
        for safe, outcome in _SAFE_SHAPES.items():
            shape = re.sub(safe, outcome, shape)
    return shape != "I" and bool(re.search("[IZU]", shape))


def _letters(fragment: Fragment, columns: Collection[str], parameters: Collection[str]) -> Iterator[str]:
    kinds = ["", *(token.token_type.name for token in fragment.tokens), ""]
    commas = [","]
    for before, token, kind, after in zip(kinds, fragment.tokens, kinds[1:], kinds[2:], strict=False):
        if kind in ("COLON", "DOT") or after == "DOT":
            continue
        if before == "COLON":
            yield "I" if token.text in parameters else "w"
        elif kind.endswith("STRING"):
            yield "w"
        elif token.text.lower() in columns and after not in ("L_PAREN", "STRING"):
            yield "w" if before == "ALIAS" else "I"
        else:
            letter = "w" if kind == "IDENTIFIER" else _LETTER_OF_WORD.get(token.text.upper(), "w")
            if letter == "(":
                commas.append(";")
            elif letter == ")":
                commas.pop()
            elif letter == "S":
                commas[-1] = ","
            yield commas[-1] if letter == "," else letter
