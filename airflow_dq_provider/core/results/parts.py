"""The parts of a summary that stay plain dicts, since users' code subscripts them."""

from typing import Any, NotRequired

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict  # Before Python 3.12, pydantic cannot read the one in `typing`.

_keeping_other_keys = with_config(ConfigDict(extra="allow"))


class Window(TypedDict):
    field: str
    start: str
    end: str


class ShapeAnomaly(TypedDict):
    message: str


class OtherAnomaly(TypedDict):
    """Another check that the same row fails."""

    check: str
    fields: list[str]
    row: dict[str, Any]


@_keeping_other_keys
class RecordAnomaly(TypedDict):
    message: str
    fields: list[str]
    row: dict[str, Any]
    also: NotRequired[list[OtherAnomaly]]
    location: NotRequired[dict[str, Any]]
    change: NotRequired[str]
    """In a diff: added, removed or changed."""
    reference: NotRequired[dict[str, Any]]
    """In a diff: the values that the reference has."""


class Changes(TypedDict):
    """A diff's rows, counted. Those that are added are only in the table."""

    added: int
    removed: int
    changed: int
    by_field: dict[str, int]
    key_fields: list[str]


class Range(TypedDict):
    """What ``observed`` may be. An open end is None."""

    min: Any
    max: Any


@_keeping_other_keys
class Group(TypedDict):
    key: dict[str, Any]
    evaluated: int | None
    violations: int | None
    observed: Any
    baseline: NotRequired[Any]
    expected: NotRequired[Range | None]


@_keeping_other_keys
class Groups(TypedDict):
    by: list[str]
    total: int
    failed: int
    worst: list[Group]
    figures: NotRequired[list[dict[str, Any]]]
    forgotten: NotRequired[Any]


class Muted(TypedDict):
    until: str
    reason: str


class KnownViolations(TypedDict):
    """Of the rows on a check's list: how many still fail it, and how many no longer do."""

    excused: int
    now_passing: int


class SplitCounts(TypedDict):
    """The counts are None where a check that rejects rows could not run."""

    valid: int | None
    rejected: int | None
    max_rejected: int | str
    published: bool
    run_id: str
    valid_to: str | None
    rejected_to: str | None
