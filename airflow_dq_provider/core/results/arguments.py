"""A run's arguments as its summary shows them: plain JSON, with secrets masked."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

Redact = Callable[[Any, str], Any]
"""Is given a value and its name, and gives the value with any secret in it masked."""

_SENSITIVE_NAME = re.compile(
    r"pass(word|wd|phrase)|secret|token|(api|private|access)_?key|authorization", re.I
)
_LONGEST_VALUE = 4000


def redact_by_name(value: Any, name: str) -> Any:
    return "***" if _SENSITIVE_NAME.search(name) else value


def shown_arguments(arguments: Mapping[str, object], redact: Redact) -> dict[str, Any]:
    """Those that were given. One that would crowd the records out of the summary is replaced by its size."""
    shown = {}
    for name, value in arguments.items():
        text = json.dumps(value, default=_as_text, skipkeys=True)
        if len(text) > _LONGEST_VALUE:
            shown[name] = f"... ({len(text):,} characters)"
        else:
            shown[name] = redact(json.loads(text, parse_constant=str), name)
    return shown


def _as_text(value: object) -> str:
    return str(value.isoformat() if hasattr(value, "isoformat") else value)
