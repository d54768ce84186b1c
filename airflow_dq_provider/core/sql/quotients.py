"""Division in the user's expression. Its result need not end, and each engine rounds it in its own place."""

from airflow_dq_provider.core.sql.fragments import Fragment

_DIVIDING_CALLS = {
    *("AVG", "MEAN", "STD", "STDDEV", "STDDEV_POP", "STDDEV_SAMP", "VARIANCE", "VAR_POP", "VAR_SAMP"),
}
_ONE = "1." + "0" * 20


def divides(expression: Fragment) -> bool:
    return bool(_insertions(expression))


def with_long_quotients(expression: Fragment) -> str:
    """For an engine that gives a quotient only a few more decimal places than its dividend has."""
    text = expression.text
    for position, inserted in sorted(_insertions(expression), reverse=True):
        text = text[:position] + inserted + text[position:]
    return text


def _insertions(expression: Fragment) -> list[tuple[int, str]]:
    """What to put where in the text, so that each dividend is multiplied by a long 1."""
    tokens, insertions = expression.tokens, []
    opened: list[bool] = []
    for at, token in enumerate(tokens):
        kind = token.token_type.name
        if kind == "SLASH":
            insertions.append((token.start, f" * {_ONE} "))
        elif kind == "L_PAREN":
            opened.append(at > 0 and tokens[at - 1].text.upper() in _DIVIDING_CALLS)
            if opened[-1]:
                has_quantifier = tokens[at + 1].token_type.name in ("DISTINCT", "ALL")
                before = tokens[at + 1] if has_quantifier else token
                insertions.append((before.end + 1, f" {_ONE} * ("))
        elif kind == "R_PAREN" and opened.pop():
            insertions.append((token.start, ")"))
    return insertions
