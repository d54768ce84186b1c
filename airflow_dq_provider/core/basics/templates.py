"""Telling arguments that Airflow has yet to fill in from final ones."""

import re
from collections.abc import Mapping

# Narrow enough to let through an array literal such as '{{1,2},{3,4}}'.
_VARIABLE = re.compile(r"\{\{\s*[A-Za-z_][\w.]*\s*(\}\}|[|(\[])")


def refuse_template(text: str) -> None:
    """Left unfilled inside a filter's quotes, a template would match no rows and so find nothing wrong."""
    if unfilled := _VARIABLE.search(text):
        raise ValueError(f"it holds a template that nothing has filled in, at {unfilled[0]!r}")


def is_deferred(value: object) -> bool:
    """Whether the value is, or holds, a Jinja template or another task's output."""
    if isinstance(value, str):
        return "{{" in value or "{%" in value
    if isinstance(value, Mapping):
        return any(map(is_deferred, value.values()))
    if isinstance(value, list | tuple):
        return any(map(is_deferred, value))
    # Airflow's XComArg and DagParam, known by shape because the core cannot import them.
    return hasattr(type(value), "iter_references")
