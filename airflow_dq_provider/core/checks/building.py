"""Turning what the user wrote into checks, and naming them."""

from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from reprlib import repr as brief
from typing import Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.checks.identity import Identity, choose_names, identify
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import RULES, Check

MAX_CHECKS = 10_000
RULES_ENTRY_POINT = "airflow_dq_provider.rules"
CheckLike = Check | Mapping[str, Any]


def build_check(given: CheckLike) -> Check:
    """A check from a rule object, or from a dict with ``rule`` and the rule's arguments."""
    if isinstance(given, Check):
        return type(given)(**given.arguments)
    if not isinstance(given, Mapping) or "rule" not in given:
        raise ConfigurationError(
            f"A check is a rule object or a dict with the key 'rule', not {brief(given)}"
        )
    arguments = {str(key): value for key, value in given.items()}
    return rule_named(str(arguments.pop("rule")))(**arguments)


def build_checks(given: Iterable[CheckLike]) -> list[Check]:
    if isinstance(given, str | Mapping | Check) or not isinstance(given, Iterable):
        raise ConfigurationError(f"checks is a list of checks, not {brief(given)}")
    listed: list[Any] = list(given)
    if len(listed) <= MAX_CHECKS:
        listed = [check for each in listed for check in build_check(each).for_each_field()]
    if not 0 < len(listed) <= MAX_CHECKS:
        raise ConfigurationError(
            f"A run takes from 1 to {MAX_CHECKS:,} checks, and there are {len(listed):,}"
        )
    return listed


def load_installed_rules() -> None:
    for entry_point in entry_points(group=RULES_ENTRY_POINT):
        entry_point.load()


def rule_named(rule: str) -> type[Check]:
    if rule not in RULES:
        load_installed_rules()
    if rule not in RULES:
        raise ConfigurationError(f"There is no rule {brief(rule)}{suggest_names(rule, RULES)}")
    return RULES[rule]


def check_identities(given: Iterable[CheckLike]) -> list[Identity]:
    built = (each if isinstance(each, Check) else build_check(each) for each in given)
    return identify([check for each in built for check in each.for_each_field()])


def check_names(given: Iterable[CheckLike]) -> list[str]:
    """The names that the checks have in a run with no past. They do not depend on the checks' order."""
    return choose_names(check_identities(given))
