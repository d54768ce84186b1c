"""Foreign keys: those that a table declares, and those that its names and values suggest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from airflow_dq_provider.core.basics.numbers import format_percent
from airflow_dq_provider.core.checks.suites.writing import Proposal
from airflow_dq_provider.core.results.report import CheckResult
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.suggest.hunches import refers_to
from airflow_dq_provider.core.suggest.profile import Profile
from airflow_dq_provider.core.suggest.proposals import tolerating
from airflow_dq_provider.core.table.table import Table

# The share of a column's values that must be found, by what else speaks for the link.
_DECLARED, _BY_NAME, _BY_VALUES = 0, 0.8, 0.95
_MOST_BY_VALUES = 20


@dataclass(frozen=True)
class Link:
    fields: Sequence[str]
    parent: str
    parent_fields: Sequence[str]
    least_share: float

    @property
    def is_declared(self) -> bool:
        return self.least_share == _DECLARED

    @cached_property
    def proposal(self) -> Proposal:
        ours, theirs = list(self.fields), list(self.parent_fields)
        if len(ours) > 1:
            return Proposal(
                {"rule": "existsIn", "fields": ours, "ref_table": self.parent, "ref_fields": theirs}
            )
        return Proposal(
            {"rule": "existsIn", "field": ours[0], "ref_table": self.parent, "ref_field": theirs[0]}
        )

    def adopt(self, result: CheckResult, profile: Profile) -> bool:
        """Fit the proposal to what it found, and say whether it is worth having."""
        if result.violations is None or not result.evaluated:
            return False
        present = min((each.present for each in profile.fields if each.column.name in self.fields), default=0)
        if present - result.violations < self.least_share * present:
            return False
        proposal = self.proposal
        if not self.is_declared:
            proposal.check["severity"] = "warn"
            proposal.reason = "No foreign key is declared, but the values fit. "
        if result.violations:
            proposal.check |= tolerating(result.violations, result.evaluated)
            proposal.reason += f"{format_percent(result.violations, result.evaluated)} have no match."
        proposal.reason = proposal.reason.strip()
        return True


def declared_links(table: Table) -> list[Link]:
    keys = table.session.catalogue.foreign_keys(table.relation) if table.relation.path else ()
    return [Link(key.columns, table_name(key.parent), key.parent_columns, _DECLARED) for key in keys]


def likely_links(
    child: Profile, parents: Sequence[tuple[Profile, Sequence[str]]], declared: Sequence[Link]
) -> list[Link]:
    """``parents`` come with their keys. Integers fit too often by chance, so they need a name that fits."""
    taken = {field for link in declared for field in link.fields}
    taken |= {key[0] for parent, key in parents if parent is child and len(key) == 1}
    found = [link for parent, key in parents for link in _candidates(child, parent, key)]
    found = [link for link in found if len(link.fields) > 1 or link.fields[0] not in taken]
    named = [link for link in found if link.least_share == _BY_NAME]
    named = [link for link in named if all(set(link.fields) != set(each.fields) for each in declared)]
    taken = {link.fields[0] for link in named if len(link.fields) == 1}
    by_values = [link for link in found if link.least_share == _BY_VALUES and link.fields[0] not in taken]
    return named + by_values[:_MOST_BY_VALUES]


def table_name(parts: Sequence[str]) -> str:
    """As ``table`` takes it. SQLite and DuckDB need not be told of their own schema."""
    parts = parts[1:] if len(parts) == 2 and parts[0] == "main" else parts
    return ".".join('"' + part.replace('"', '""') + '"' if set(part) & set('."`') else part for part in parts)


def _candidates(child: Profile, parent: Profile, key: Sequence[str]) -> Iterator[Link]:
    fields = {each.column.name: each for each in child.fields if each.present}
    if len(key) > 1:
        if parent is not child and set(key) <= fields.keys():
            yield Link(key, parent.name, key, _BY_NAME)
        return
    [target] = (each for each in parent.fields if each.column.name == key[0])
    for name, field in fields.items():
        if field.column.kind is not target.column.kind:
            continue
        if refers_to(name, parent.name, key[0]):
            yield Link([name], parent.name, key, _BY_NAME)
        elif field.column.kind is Kind.TEXT and field.form == target.form and field.form in (None, "UUIDs"):
            yield Link([name], parent.name, key, _BY_VALUES)
