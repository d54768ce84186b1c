"""One table's way from its profile to the proposals that hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.checks.suites.writing import Proposal
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.running.evaluation import evaluate
from airflow_dq_provider.core.running.planner import Progress
from airflow_dq_provider.core.running.references import OpenSources
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.suggest.keys import key_proposals
from airflow_dq_provider.core.suggest.links import Link, declared_links, likely_links, table_name
from airflow_dq_provider.core.suggest.profile import profile_table
from airflow_dq_provider.core.suggest.proposals import propose
from airflow_dq_provider.core.suggest.rehearsal import rehearse, time_fields


@dataclass(frozen=True)
class Subject:
    source: object
    options: Mapping[str, Any]
    cancellation: Cancellation
    progress: Progress | None

    @contextmanager
    def sources(self) -> Iterator[tuple[OpenSources, Options]]:
        with final_values():
            options = Options(**self.options)
        with OpenSources(self.source, options, self.cancellation) as sources:
            yield sources, options

    @contextmanager
    def run(self) -> Iterator[Run]:
        with self.sources() as (sources, options):
            yield Run(sources, options, self._tell)

    def evaluate(self, proposals: Sequence[Proposal]) -> Report:
        options: dict[str, Any] = {**self.options, "max_record_anomalies": 0}
        checks = [proposal.check for proposal in proposals]
        return evaluate(self.source, checks, cancellation=self.cancellation, progress=self._tell, **options)

    def _tell(self, step: str) -> None:
        if self.progress:
            self.progress(f"{self.options['table']}: {step}" if "table" in self.options else step)


class Study:
    def __init__(self, subject: Subject, *, list_values: bool) -> None:
        self._subject = subject
        with subject.run() as run:
            self.profile = profile_table(run, list_values=list_values)
            self._time_fields = time_fields(self.profile, run.options.window_field)
            self._keys = key_proposals(run.table, self.profile, self._time_fields)
            self._declared_links = declared_links(run.table)
        self.proposals: list[Proposal] = []
        self.window_field: str | None = None
        self.evaluated_at = ""

    def propose(self, others: Sequence[Study], *, sets_window: bool) -> None:
        """``sets_window`` is for a suite, which can name the field that a check file cannot."""
        parents = [(other.profile, key.check["fields"]) for other in others for key in other._keys[:1]]
        links = [*self._declared_links, *likely_links(self.profile, parents, self._declared_links)]
        self.proposals = self._passing(propose(self.profile, self._keys), links)
        if self._time_fields:
            with self._subject.run() as run:
                field = rehearse(run, self._time_fields, self.proposals, learns_volume=sets_window)
            self.window_field = field if sets_window else None
        for key in self._keys if self.window_field else ():
            key.check["windowed"] = False

    def _passing(self, proposals: Sequence[Proposal], links: Sequence[Link]) -> list[Proposal]:
        """The rules themselves have the last word, whatever the profile took for granted."""
        tried = [*(each for each in proposals if not each.switched_off), *(link.proposal for link in links)]
        report = self._subject.evaluate(tried)
        self.evaluated_at = report.evaluated_at
        results = dict(zip(tried, report.checks, strict=True))
        kept = [each for each in proposals if each.switched_off or results[each].status == "passed"]
        linked = set()
        for link in sorted(
            links, key=lambda link: (not link.is_declared, results[link.proposal].violations or 0)
        ):
            is_new = link.is_declared or tuple(link.fields) not in linked
            if is_new and link.adopt(results[link.proposal], self.profile):
                linked.add(tuple(link.fields))
                kept.append(link.proposal)
        return kept


def tables_in(subject: Subject, schema: str | None) -> dict[str, str]:
    """Each table's own name, and what ``table`` calls it."""
    *catalogue, wanted = schema.split(".") if schema else [""]
    with subject.sources() as (sources, _):
        if sources.main.default_relation():
            raise ConfigurationError("A file or data frame is one table, and has no schema")
        found = sources.main.tables_near([*catalogue, wanted, "table"] if schema else ["table"])
    places = {table[-2] if len(table) > 1 else "" for table in found}
    place = find_name(wanted, places) if schema else (min(places) if len(places) == 1 else None)
    if place is None:
        problem = f"There is no table in a schema '{schema}'" if schema else "Say which schema"
        raise ConfigurationError(f"{problem}{suggest_names(wanted, sorted(places))}")
    return {
        table[-1]: table_name([*catalogue, *table[-2:]])
        for table in sorted(found)
        if table[-2:-1] in ((place,), ()) and not table[-1].startswith("sqlite_")
    }
