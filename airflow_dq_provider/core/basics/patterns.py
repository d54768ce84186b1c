"""One meaning for a regular expression on every engine.

Engines disagree on ``\\d``, ``\\b``, ``.`` and ``$``, and mostly without complaint. So a pattern is
rewritten to syntax that they all read alike, and syntax with no such form is refused.
"""

import re
import warnings

UUID_PATTERN = "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
MAX_LENGTH = 10_000
_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": " \t\n\r\f\v"}
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "v": "\v"}
_ESCAPE = r"\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\."
_TOKEN = re.compile(
    rf"{_ESCAPE}|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?<?.|(?:[*+?]|\{{(?:\d+,?\d*|,\d*)\}})[?+]?|.",
    re.DOTALL,
)
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")


def portable_pattern(
    pattern: object, *, end: str = "$", boundary: str | None = r"\b", lookaround: bool = True
) -> str:
    """Rewrite a pattern, given the engine's spelling of the end of the text and of a word boundary."""
    if not isinstance(pattern, str) or not 0 < len(pattern) <= MAX_LENGTH or "\0" in pattern:
        raise ValueError(f"a pattern is text of 1 to {MAX_LENGTH:,} characters")
    if re.search(r"\[:\w+:\]", pattern):
        raise ValueError("engines differ on POSIX classes such as [:digit:]; write the range, as in [0-9]")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    flags = "(?i)" if pattern.startswith("(?i)") else ""
    anchors = {"$": end, r"\Z": end, r"\A": "^", r"\b": boundary}
    rewritten = []
    for token in _TOKEN.findall(pattern.removeprefix(flags)):
        if token in _LOOKAROUNDS and not lookaround:
            raise ValueError(f"it has no lookaround such as {token}")
        if (portable := anchors[token] if token in anchors else _rewrite(token)) is None:
            raise ValueError(f"{token} in a pattern does not mean the same on every engine")
        rewritten.append(portable)
    return flags + "".join(rewritten)


def _rewrite(token: str) -> str | None:
    if token == ".":
        return "[^\n]"
    if token[0] == "\\":
        if members := _CLASSES.get(token[1].lower()):
            return f"[{'^' * token[1].isupper()}{members}]"
        return _character(token)
    if token[0] == "[":
        negation = "^" * token.startswith("[^")
        parts = [*map(_member, re.findall(f"{_ESCAPE}|.", token[1 + len(negation) : -1], re.DOTALL))]
        return None if None in parts else f"[{negation}{''.join(map(str, parts))}]"
    if token.startswith("(?"):
        return "(" if token.startswith(("(?:", "(?P<")) else token if token in _LOOKAROUNDS else None
    if len(token) > 1:
        # A lazy repeat finds a match wherever a greedy one does. A possessive one does not.
        return None if token[-1] == "+" else token.removesuffix("?").replace("{,", "{0,")
    return f"\\{token}" if token in "{}]" else token


def _member(token: str) -> str | None:
    if token[0] == "\\":
        return _CLASSES.get(token[1]) or _character(token)
    # Java and ICU read these as set operations.
    return f"\\{token}" if token in "[]&" else token


def _character(escape: str) -> str | None:
    if len(escape) > 2:
        character = chr(int(escape[2:], 16))
    elif escape[1].isalnum():
        return _CONTROLS.get(escape[1])
    else:
        character = escape[1]
    if character == "\0" or "\ud800" <= character <= "\udfff":
        return None
    return f"\\{character}" if character in r"\.^$|?*+()[]{}-&" else character
