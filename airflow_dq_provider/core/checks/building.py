"""Turning what the user wrote into checks, and naming them."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from importlib.metadata import entry_points
from reprlib import repr as brief
from typing import Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import RULES, Check

MAX_CHECKS = 10_000
RULES_ENTRY_POINT = "airflow_dq_provider.rules"
CheckLike = Check | Mapping[str, Any]
_NOT_IDENTITY = {"assignee", "tags", "description", "metadata", "baseline_since", "holidays"}


def build_check(given: CheckLike) -> Check:
    """A check from a rule object, or from a dict with ``rule`` and the rule's arguments."""
    if isinstance(given, Check):
        return type(given)(**{name: value for name, value in given.to_dict().items() if name != "rule"})
    if not isinstance(given, Mapping) or "rule" not in given:
        raise ConfigurationError(
            f"A check is a rule object or a dict with the key 'rule', not {brief(given)}"
        )
    arguments = {str(key): value for key, value in given.items()}
    return rule_named(str(arguments.pop("rule")))(**arguments)


def build_checks(given: Iterable[CheckLike]) -> list[Check]:
    if isinstance(given, str | Mapping | Check) or not isinstance(given, Iterable):
        raise ConfigurationError(f"checks is a list of checks, not {brief(given)}")
    listed = list(given)
    if not 0 < len(listed) <= MAX_CHECKS:
        raise ConfigurationError(
            f"A run takes from 1 to {MAX_CHECKS:,} checks, and there are {len(listed):,}"
        )
    return [build_check(each) for each in listed]


def load_installed_rules() -> None:
    for entry_point in entry_points(group=RULES_ENTRY_POINT):
        entry_point.load()


def rule_named(rule: str) -> type[Check]:
    if rule not in RULES:
        load_installed_rules()
    if rule not in RULES:
        raise ConfigurationError(f"There is no rule {brief(rule)}{suggest_names(rule, RULES)}")
    return RULES[rule]


def check_names(given: Sequence[CheckLike]) -> list[str]:
    """Each check's own name, or ``rule:fields``, with a digest of its arguments where that is not enough.

    Names do not depend on the order of the checks. Worked out before templates are rendered, they do not
    depend on the run either.
    """
    checks = [each if isinstance(each, Check) else build_check(each) for each in given]
    chosen = Counter(str(check.name) for check in checks if check.name is not None)
    if repeated := [name for name, uses in chosen.items() if uses > 1]:
        raise ConfigurationError(f"Two checks are both named '{repeated[0]}'")
    short = [str(check.name or _short_name(check)) for check in checks]
    uses = Counter(short)
    seen: Counter[str] = Counter()
    names = []
    for check, name in zip(checks, short, strict=True):
        if check.name is None and uses[name] > 1:
            name = f"{name}:{_digest(check)}"
            seen[name] += 1
            name += f":{seen[name]}" * (seen[name] > 1)
        names.append(name)
    return names


def _short_name(check: Check) -> str:
    return ":".join(filter(None, (check.rule, ",".join(map(str, check.field_names))[:900])))


def _digest(check: Check) -> str:
    identity = {name: value for name, value in check.to_dict().items() if name not in _NOT_IDENTITY}
    return sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()[:8]
