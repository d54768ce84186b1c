"""What an import gives: a suite, and a line on each thing that is not in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.checks.suites.writing import Draft, Proposal, free_check_name, write_suite
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.errors import ConfigurationError


class NotCarriedError(Exception):
    """One thing cannot be carried over, for the reason given. The rest of the import goes on."""


@dataclass
class Imported:
    header: str
    tables: dict[str, Draft] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add(self, draft: Draft, check: Mapping[str, Any]) -> None:
        """Arguments that are None are left out."""
        given = {name: value for name, value in check.items() if value is not None}
        try:
            with final_values():
                build_check(given)
        except ConfigurationError as error:
            raise NotCarriedError(str(error)) from None
        if "name" in given:
            name = free_check_name(given["name"], draft.proposals)
            if name != (wanted := given.pop("name")):
                self.notes.append(f"{wanted}: the table has two checks of this name, so one is called {name}")
            given = {"name": name, **given}
        draft.proposals.append(Proposal(given))

    def leave_out(self, what: str, why: object) -> None:
        self.notes.append(f"{what}: not carried over: {why}")

    @property
    def filled(self) -> Mapping[str, Draft]:
        return {name: draft for name, draft in sorted(self.tables.items()) if draft.proposals}

    @property
    def checks(self) -> Sequence[Proposal]:
        return [proposal for draft in self.tables.values() for proposal in draft.proposals]

    def text(self, defaults: Mapping[str, Any]) -> str:
        return write_suite(self.header, defaults, self.filled)
