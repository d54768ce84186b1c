"""Incidents, for a terminal."""

from collections.abc import Sequence
from datetime import datetime
from typing import TextIO

from rich.table import Table
from rich.text import Text

from airflow_dq_provider.cli.tables import console_on, plain, status_word, table_of
from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.results.store.views import Incident

_ENDINGS = {"passed": "passed", "accepted": "level accepted", "removed": "check removed"}


def print_incidents(incidents: Sequence[Incident], file: TextIO, *, open_only: bool) -> None:
    if not incidents:
        print("There are no open incidents" if open_only else "There are no incidents", file=file)
        return
    titles = ["Number", "Status", "Source", "Check", "Task", "Since", "Runs", "Assignee", "State"]
    rows = [
        [
            str(incident.id),
            _status(incident),
            incident.source,
            incident.check_name,
            _task(incident),
            _time(incident.opened_at),
            f"{incident.failed_runs:,}",
            incident.assignee,
            _state(incident),
        ]
        for incident in incidents
    ]
    with console_on(file) as console:
        console.print(_used_columns(titles, rows))


def print_incident(incident: Incident, file: TextIO) -> None:
    facts = {
        "Task": _task(incident),
        "Since": _time(incident.opened_at),
        "Latest": incident.message,
        "Assignee": incident.assignee,
        "State": _state(incident),
    }
    failures = [
        [_time(each.time), each.run_id, _time(each.window_start), _time(each.window_end)]
        for each in incident.failures
    ]
    actions = [[_time(each.at), each.by, each.action, each.value, each.reason] for each in incident.actions]
    heading = plain(f" Incident {incident.id}: {incident.check_name} on {incident.source}", "bold")
    with console_on(file) as console:
        console.print(Text.assemble(_status(incident), heading), soft_wrap=True)
        for label, fact in facts.items():
            if fact:
                console.print(plain(f"{label}: {fact}"), soft_wrap=True)
        if failures:
            console.line()
            console.print(
                _used_columns(["Failed, and not rerun", "Run", "Window from", "Window to"], failures)
            )
        if actions:
            console.line()
            console.print(_used_columns(["When", "Who", "Action", "To", "Why"], actions))


def _used_columns(titles: Sequence[str], rows: Sequence[Sequence[Text | str | None]]) -> Table:
    used = [index for index in range(len(titles)) if any(row[index] for row in rows)]
    return table_of(
        [titles[index] for index in used], [[_cell(row[index]) for index in used] for row in rows]
    )


def _cell(value: Text | str | None) -> Text:
    return value if isinstance(value, Text) else plain(value or "")


def _status(incident: Incident) -> Text:
    return status_word(incident.status) if incident.is_open else Text("RESOLVED", "bold green")


def _task(incident: Incident) -> str | None:
    if incident.dag_id is None:
        return None
    task = f"{incident.dag_id}.{incident.task_id}"
    return f"{task}[{incident.label}]" if incident.label else task


def _state(incident: Incident) -> str:
    states = []
    if incident.resolution:
        states.append(f"{_ENDINGS[incident.resolution]} at {_time(incident.resolved_at)}")
    if incident.acknowledged_by:
        states.append(f"acknowledged by {incident.acknowledged_by}")
    if incident.muted_until:
        states.append(f"muted until {_time(incident.muted_until)}")
    return ", ".join(states)


def _time(instant: datetime | None) -> str | None:
    return format_instant(instant.replace(microsecond=0)) if instant else None
