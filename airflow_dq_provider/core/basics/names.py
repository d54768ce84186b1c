"""Finding the name that a user meant."""

import re
from collections.abc import Collection
from difflib import get_close_matches

_LONGEST_WHOLE_LIST = 100

_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|([^.]+)')


def find_name(wanted: str, names: Collection[str]) -> str | None:
    """The exact match, else the only match that ignores case."""
    if wanted in names:
        return wanted
    matches = [name for name in names if name.casefold() == wanted.casefold()]
    return matches[0] if len(matches) == 1 else None


def suggest_names(wanted: str, names: Collection[str]) -> str:
    """The end of an error message: the nearest names, or failing that all, unless they are very many."""
    folded = get_close_matches(wanted[:100].casefold(), {name.casefold() for name in names}, n=3)
    if nearest := [name for match in folded for name in names if name.casefold() == match]:
        return f"; did you mean {' or '.join(map(repr, nearest))}?"
    if len(names) > _LONGEST_WHOLE_LIST:
        return f"; there are {listed(names)}"
    return f"; there are {listed(names, len(names))}" if names else ""


def listed(values: Collection[object], most: int = 10) -> str:
    """Quoted values for a message, cut short where there are many."""
    shown = ", ".join(f"'{value}'" for value in list(values)[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most} more"


def name_parts(name: str) -> list[str]:
    """A table's name as the user gives it, taken apart at the dots outside quotes."""
    parts = [double.replace('""', '"') or back or bare for double, back, bare in _NAME_PART.findall(name)]
    return parts or [name]
