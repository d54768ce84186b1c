"""Checks kept in a YAML file, under a top-level ``checks:`` key."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from reprlib import repr as brief
from typing import Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.checks.building import MAX_CHECKS, build_check, build_checks
from airflow_dq_provider.core.checks.places import Place, argument_at_fault, read_yaml
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Check

SUITE_KEYS = ("tables", "defaults", "include", "templates")


@dataclass(frozen=True)
class WrittenCheck:
    arguments: Any
    place: Place
    called: str
    """What a mistake in it is told of, such as ``check 2``."""

    def build(self) -> Check:
        given = self.arguments
        try:
            return build_check(given)
        except ConfigurationError as error:
            name = given.get("name") if isinstance(given, dict) else None
            called = f"{self.called} ({brief(name)})" if name else self.called
            key = argument_at_fault(error)
            is_written = isinstance(given, dict) and key in given
            raise self.place.refusal(f"{called}: {error}", key if is_written else "rule") from None


def load_checks(path: str | PathLike[str]) -> list[Check]:
    """The file's checks, as rule objects. Templates in them are kept as they are."""
    return build_checks(read_check_file(path))


def read_check_file(path: str | PathLike[str]) -> list[dict[str, Any]]:
    """The file's checks, as plain data. Every value that holds no template has been validated."""
    return [check.arguments for check in written_checks(path)]


def written_checks(path: str | PathLike[str]) -> list[WrittenCheck]:
    listed = listed_checks(read_yaml(path))
    written = [WrittenCheck(each.value, each, f"check {at}") for at, each in enumerate(listed, 1)]
    verify_checks(written)
    return written


def listed_checks(file: Place) -> list[Place]:
    data = file.value
    if not isinstance(data, dict) or not data:
        raise file.refusal("it must hold the key 'checks:', with the list of checks under it")
    if "rule_type" in data:
        raise file.refusal("this is a check exported from a platform; convert it with from_payload")
    for key in data:
        if key in SUITE_KEYS:
            raise file.refusal(
                f"{key} belongs in a suite, which has its checks under 'tables:' and runs in a"
                " DataQualityTaskGroup; a check file has only 'checks:'",
                key,
            )
        if key != "checks":
            hint = suggest_names(key, ["checks"]).replace("there are", "the only top-level key is")
            raise file.refusal(f"there is no key {brief(key)}{hint}", key)
    if not isinstance(data["checks"], list) or not 0 < len(data["checks"]) <= MAX_CHECKS:
        problem = f"checks must be a list of 1 to {MAX_CHECKS:,} checks, each starting with '- rule:'"
        raise file.refusal(problem, "checks")
    return file["checks"].items("checks")


def verify_checks(checks: Sequence[WrittenCheck]) -> int:
    """Returns how many there are, with one for each of ``fields``."""
    names: set[str] = set()
    built = [(written, check) for written in checks for check in written.build().for_each_field()]
    for written, check in built:
        if check.name in names:
            raise written.place.refusal(f"Two checks are both named '{check.name}'", "name")
        if check.name is not None:
            names.add(str(check.name))
    return len(built)
