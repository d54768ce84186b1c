"""A suite once it is read: its tables, each with all that it needs to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.checks.building import MAX_CHECKS
from airflow_dq_provider.core.checks.files import WrittenCheck, verify_checks
from airflow_dq_provider.core.checks.places import Place, argument_at_fault
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError

_MERGED = ("parameters", "computed_fields", "file_options", "hook_params")
_TAG = "tag:"


@dataclass(frozen=True)
class SuiteTable:
    name: str
    arguments: Mapping[str, Any]
    """Those of ``DataQualityOperator``, but for the checks."""
    written: Sequence[WrittenCheck]
    asset: str | None
    place: Place
    origins: Mapping[str, Place]
    """Where each argument was given."""
    narrowed_to: Sequence[str] = ()
    """The tags by which only some of its checks were selected."""

    @property
    def checks(self) -> list[dict[str, Any]]:
        return [check.arguments for check in self.written]

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if name in Options.model_fields}

    def verify(self) -> int:
        """Validate every value that holds no template, and count the checks."""
        try:
            Options(**self.options)
        except ConfigurationError as error:
            place = self.origins.get(argument_at_fault(error) or "", self.place)
            raise place.refusal(f"{self.name}: {error}") from None
        if (count := verify_checks(self.written)) > MAX_CHECKS:
            raise self.place.refusal(f"{self.name} has more than {MAX_CHECKS:,} checks")
        return count

    def overridden(self, given: Mapping[str, Any]) -> Self:
        """With the arguments that were given for the whole suite, which win over its own."""
        arguments = dict(self.arguments)
        if "path" in arguments:
            given = {name: value for name, value in given.items() if name not in ("conn_id", "path")}
        elif "path" in given:
            arguments.pop("conn_id", None)
        return replace(self, arguments=combined(arguments, given))

    def narrowed(self, kept: Sequence[WrittenCheck], tags: Sequence[str]) -> Self:
        """With only some of its checks. What any of the others would mask stays masked."""
        built = (check.build() for check in self.written)
        masked = [name for check in built if check.masks_its_fields for name in check.field_names]
        arguments = combined(self.arguments, {"masked_fields": masked}) if masked else self.arguments
        return replace(self, arguments=arguments, written=kept, narrowed_to=tags)


@dataclass(frozen=True)
class Suite:
    tables: Sequence[SuiteTable]
    files: Sequence[Path]

    def select(self, selectors: str | Sequence[str] | None) -> list[SuiteTable]:
        """The tables whose names match a pattern, and the checks that have a tag given as ``tag:NAME``."""
        if selectors is None:
            return list(self.tables)
        selectors = [selectors] if isinstance(selectors, str) else selectors
        if not selectors:
            raise ConfigurationError("select is empty, so nothing would be checked")
        names = [table.name for table in self.tables]
        known = sorted({_TAG + tag for table in self.tables for each in table.written for tag in _tags(each)})
        for selector in selectors:
            if selector not in known and not any(fnmatchcase(name, selector) for name in names):
                hint = suggest_names(selector, [*names, *known])
                raise ConfigurationError(f"'{selector}' selects nothing{hint}")
        tags = {each.removeprefix(_TAG) for each in selectors if each in known}
        selected = []
        for table in self.tables:
            tagged = [check for check in table.written if not tags.isdisjoint(_tags(check))]
            if len(tagged) == len(table.written) or any(fnmatchcase(table.name, each) for each in selectors):
                selected.append(table)
            elif tagged:
                selected.append(table.narrowed(tagged, sorted(tags)))
        return selected


def combined(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """The later arguments win, mappings are merged, masks add up, and None takes an argument away."""
    arguments = {**earlier, **later}
    for name in _MERGED:
        if isinstance(earlier.get(name), Mapping) and isinstance(later.get(name), Mapping):
            arguments[name] = {**earlier[name], **later[name]}
    if all(each.get("masked_fields") is not None for each in (earlier, later)):
        arguments["masked_fields"] = [*as_list(earlier["masked_fields"]), *as_list(later["masked_fields"])]
    return {name: value for name, value in arguments.items() if value is not None}


def as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _tags(check: WrittenCheck) -> list[str]:
    return [str(tag) for tag in as_list(check.arguments.get("tags", []))]
