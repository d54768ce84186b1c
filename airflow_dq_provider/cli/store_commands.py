"""``dqcheck incidents`` and ``dqcheck results``."""

import json
from argparse import Namespace
from dataclasses import asdict
from getpass import getuser
from typing import TextIO

from airflow_dq_provider.cli.exits import PASSED
from airflow_dq_provider.cli.incident_tables import print_incident, print_incidents
from airflow_dq_provider.cli.inputs import see_every_connection
from airflow_dq_provider.cli.store_parser import RESULTS_VARIABLE
from airflow_dq_provider.cli.tables import counted
from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store import ResultsStore
from airflow_dq_provider.core.results.store.views import Incident


def incidents(arguments: Namespace, output: TextIO) -> int:
    with _existing_store(arguments) as store:
        if arguments.action in (None, "list"):
            found = store.incidents(arguments.dag_ids, open_only=not arguments.all, details=arguments.json)
            if arguments.json:
                _print_json([asdict(incident) for incident in found], output)
            else:
                print_incidents(found, output, open_only=not arguments.all)
        elif arguments.json:
            _print_json(asdict(_act(store, arguments)), output)
        else:
            print_incident(_act(store, arguments), output)
    return PASSED


def results(arguments: Namespace, output: TextIO) -> int:
    with _existing_store(arguments) as store:
        if arguments.action == "prune":
            pruned = store.prune(arguments.older_than)
            print(
                f"Removed {counted(pruned.runs, 'run')} and {counted(pruned.incidents, 'incident')}",
                file=output,
            )
        else:
            print(f"Forgot {_forget(store, arguments):,} series of runs", file=output)
    return PASSED


def _existing_store(arguments: Namespace) -> ResultsStore:
    """A mistyped path must not become a new store that has no incidents."""
    if arguments.results is not None:
        return ResultsStore(arguments.results, create=False)
    see_every_connection()
    from airflow_dq_provider.results import open_store

    if store := open_store():
        return store
    raise ConfigurationError(
        f"Name the results store, with --results, ${RESULTS_VARIABLE} or Airflow's results_conn_id"
    )


def _act(store: ResultsStore, arguments: Namespace) -> Incident:
    number = arguments.number
    if arguments.action == "show":
        if incident := store.incident(number):
            return incident
        raise ConfigurationError(f"There is no incident {number}")
    by, reason = _who(arguments), arguments.reason
    if arguments.action == "assign":
        return store.assign(number, arguments.to, by=by, reason=reason)
    if arguments.action == "mute":
        return store.mute(number, arguments.until, by=by, reason=reason)
    act = {"acknowledge": store.acknowledge, "unmute": store.unmute, "accept": store.accept}[arguments.action]
    return act(number, by=by, reason=reason)


def _who(arguments: Namespace) -> str:
    try:
        return getuser() if arguments.by is None else str(arguments.by)
    except (KeyError, OSError):  # In a container, the user often has no name.
        raise ConfigurationError("Say who you are, with --by") from None


def _forget(store: ResultsStore, arguments: Namespace) -> int:
    if arguments.task_id is not None and arguments.dag_id is None:
        raise ConfigurationError("--task goes with --dag")
    gone = [
        series
        for series in store.overview(source=arguments.source)
        if series.dag_id == arguments.dag_id and arguments.task_id in (None, series.task_id)
    ]
    if not gone:
        raise ConfigurationError(
            "The results store has no such runs. For those of Airflow's tasks, give --dag"
        )
    for series in gone:
        store.forget(series.id)
    return len(gone)


def _print_json(value: object, output: TextIO) -> None:
    print(json.dumps(value, indent=2, default=format_instant), file=output)
