"""A check's identity across runs, which is its name.

A check that the user did not name keeps the name under which the last run knew it. It is recognised by its
fingerprint: digests of its arguments, from all of them down to those that say what it measures.
"""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain, count
from typing import Any

from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Check

# Stored fingerprints and names are made from these two sets, so a change to them costs checks their past.
_ANNOTATIONS = {"assignee", "tags", "description", "metadata", "baseline_since", "holidays", "muted_until"}
SUBJECT = {
    *("filter", "group_by", "expression", "aggregate", "other_field", "interval", "type", "windowed"),
    *("ref_table", "ref_field", "ref_filter", "ref_expression", "key_fields"),
    *("ref_conn_id", "ref_query", "ref_path", "ref_fields"),
}
_NAMED = "named"
_DIGITS = 8
_LIKENESSES = 5
_DIGEST_SUFFIX = re.compile(r":[0-9a-f]{8}(:\d+)?$")


@dataclass(frozen=True)
class KnownCheck:
    """A check of an earlier run. Release 0.1.0 left no fingerprint, so the last two stand in for it."""

    name: str
    fingerprint: str | None
    filter: str | None = None
    had_baseline: bool = False


@dataclass(frozen=True)
class Identity:
    """What tells a check from the others. Taken before templates are filled, it is the same in every run."""

    label: str
    """The user's name for it, or else ``rule:fields``."""
    fingerprint: str
    filter: str | None
    needs_past: bool

    @property
    def is_named(self) -> bool:
        return self.fingerprint == _NAMED


def identify(checks: Sequence[Check]) -> list[Identity]:
    chosen = Counter(str(check.name) for check in checks if check.name is not None)
    if repeated := [name for name, uses in chosen.items() if uses > 1]:
        raise ConfigurationError(f"Two checks are both named '{repeated[0]}'")
    return [
        Identity(
            label=str(check.name or _label(check)),
            fingerprint=_fingerprint(check) if check.name is None else _NAMED,
            filter=None if check.filter is None else str(check.filter),
            needs_past=bool(check.history_needed),
        )
        for check in checks
    ]


def choose_names(
    identities: Sequence[Identity],
    known: Sequence[KnownCheck] = (),
    read_former: Callable[[], Sequence[KnownCheck]] = tuple,
) -> list[str]:
    """The name of each check: the user's, the one that it had when it last ran, or a new one.

    :param known: the checks of the last run.
    :param read_former: gives those that only earlier runs had, and is called only if a check is not known.
    """
    names = recognise(identities, known)
    unknown = [index for index in range(len(identities)) if index not in names]
    former = [check for check in read_former() if check.name not in names.values()] if unknown else []
    returned = recognise([identities[index] for index in unknown], former)
    names |= {unknown[place]: name for place, name in returned.items()}
    labels = Counter(identity.label for identity in identities)
    subjects = Counter(_digest_at(identity.fingerprint, _LIKENESSES - 1) for identity in identities)
    known_by_label, former_by_label = _by_label(known, labels), _by_label(former, labels)
    taken = set(names.values())
    for index, identity in enumerate(identities):
        before = known_by_label[identity.label] or former_by_label[identity.label]
        # With no other of its kind, then or now, it is the same check whatever was edited.
        if index not in names and labels[identity.label] == len(before) == 1 and before[0].name not in taken:
            names[index] = before[0].name
    taken |= {check.name for check in (*known, *former)}
    for index, identity in enumerate(identities):
        if index not in names:
            subject = _digest_at(identity.fingerprint, _LIKENESSES - 1)
            exact = f"{identity.label}:{_digest_at(identity.fingerprint, 0)}"
            choices = chain(
                [identity.label] if labels[identity.label] == 1 else [],
                [f"{identity.label}:{subject}"] if subjects[subject] == 1 else [],
                [exact],
                (f"{exact}:{number}" for number in count(2)),
            )
            names[index] = next(name for name in choices if name not in taken)
            taken.add(names[index])
    return [names[index] for index in range(len(identities))]


def recognise(identities: Sequence[Identity], known: Sequence[KnownCheck]) -> dict[int, str]:
    """The earlier name of each check that is known, by its position. The most alike are paired first."""
    names = {index: identity.label for index, identity in enumerate(identities) if identity.is_named}
    for likeness in range(_LIKENESSES):
        taken = set(names.values())
        free: dict[str, deque[str]] = defaultdict(deque)
        for check in known:
            if check.name not in taken and (digest := _known_digest(check, likeness)):
                free[digest].append(check.name)
        for index, identity in enumerate(identities):
            if index not in names and (alike := free[_digest_at(identity.fingerprint, likeness)]):
                names[index] = alike.popleft()
    _recognise_without_fingerprints(identities, known, names)
    return names


def _recognise_without_fingerprints(
    identities: Sequence[Identity], known: Sequence[KnownCheck], names: dict[int, str]
) -> None:
    taken = set(names.values())
    free = _by_label(
        (check for check in known if check.fingerprint is None and check.name not in taken),
        {identity.label for identity in identities},
    )
    # A stored filter may be the run's own, so a check that has none fits any, and chooses last.
    choosers = sorted(enumerate(identities), key=lambda each: (not each[1].filter, not each[1].needs_past))
    for index, identity in choosers:
        if index in names:
            continue
        if fitting := [check for check in free[identity.label] if _fits(identity.filter, check.filter)]:
            best = min(fitting, key=lambda c: (len(c.filter or ""), c.had_baseline != identity.needs_past))
            free[identity.label].remove(best)
            names[index] = best.name


def _fits(written: str | None, stored: str | None) -> bool:
    if written is None or stored is None:
        return written is None
    return is_deferred(written) or stored == written or stored.endswith(f" AND ({written})")


def _by_label(known: Iterable[KnownCheck], labels: Iterable[str]) -> dict[str, list[KnownCheck]]:
    """The checks that the user did not name, under those of the labels that their names were made from."""
    found: dict[str, list[KnownCheck]] = {label: [] for label in labels}
    for check in known:
        label = check.name if check.name in found else _DIGEST_SUFFIX.sub("", check.name)
        if label in found and check.fingerprint != _NAMED:
            found[label].append(check)
    return found


def _label(check: Check) -> str:
    return ":".join(filter(None, (check.rule, ",".join(map(str, check.field_names))[:900])))


def _fingerprint(check: Check) -> str:
    given = {name: value for name, value in check if name in check.model_fields_set - _ANNOTATIONS}
    subject = {name: value for name, value in given.items() if name in SUBJECT and value not in (None, [])}
    subject["rule"] = _label(check)
    thresholds = {name: value for name, value in given.items() if name != "severity"}
    kind = {**subject, "needs_past": bool(check.history_needed)}
    likenesses = (
        {"rule": check.rule, **given},
        {**subject, **thresholds},
        {**kind, "arguments": sorted(thresholds), "severity": check.severity},
        kind,
        subject,
    )
    return "".join(map(_digest, likenesses))


def _digest(arguments: Mapping[str, Any]) -> str:
    return sha256(json.dumps(arguments, sort_keys=True, default=str).encode()).hexdigest()[:_DIGITS]


def _digest_at(fingerprint: str, likeness: int) -> str:
    return fingerprint[likeness * _DIGITS : (likeness + 1) * _DIGITS]


def _known_digest(check: KnownCheck, likeness: int) -> str | None:
    if check.fingerprint is not None:
        return None if check.fingerprint == _NAMED else _digest_at(check.fingerprint, likeness)
    # A name from release 0.1.0 may end in the digest of all the arguments.
    suffix = _DIGEST_SUFFIX.search(check.name)
    return suffix[0][1 : 1 + _DIGITS] if suffix and likeness == 0 else None
