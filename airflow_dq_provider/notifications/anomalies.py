"""What an alert tells of."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast

T = TypeVar("T")
Change = Literal["new", "worse", "continuing", "recovered", "forgotten"]


@dataclass(frozen=True, kw_only=True)
class Anomaly:
    """A check that is anomalous or has just ceased to be; or, with no `check`, the task as a whole."""

    task: str
    url: str
    status: str
    change: Change
    message: str
    source: str | None = None
    check: str | None = None
    description: str | None = None
    assignee: str | None = None
    tags: tuple[str, ...] = ()
    records: tuple[Mapping[str, Any], ...] = ()
    incident: int | None = None
    incident_url: str | None = None

    def __post_init__(self) -> None:
        # A route may word its own message, and hand that to a notifier.
        for name in ("task", "message", "source", "check", "description", "assignee", "records"):
            object.__setattr__(self, name, inert(getattr(self, name)))

    @property
    def is_over(self) -> bool:
        return self.change in ("recovered", "forgotten")


def inert(value: T) -> T:
    """Notifiers run their arguments through Jinja. A zero-width space keeps a brace from opening a tag."""
    match value:
        case str():
            return cast("T", re.sub(r"\{(?=[{%#]|$)", "{\N{ZERO WIDTH SPACE}", value))
        case Mapping():
            return cast("T", {inert(key): inert(each) for key, each in value.items()})
        case list() | tuple():
            return cast("T", type(value)(map(inert, value)))
    return value
