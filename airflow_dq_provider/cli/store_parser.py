"""The grammar of the commands that work on the results store."""

import os
from argparse import SUPPRESS, ArgumentParser
from typing import Any

RESULTS_VARIABLE = "DQCHECK_RESULTS"


def add_store(parser: ArgumentParser, *, is_outermost: bool = False) -> None:
    """It may stand before or after the command, so only the outermost parser has a default."""
    parser.add_argument(
        "--results",
        default=(os.environ.get(RESULTS_VARIABLE) or None) if is_outermost else SUPPRESS,
        metavar="URL",
        help=f"the results store: a SQLAlchemy URL or a SQLite file (default: ${RESULTS_VARIABLE})",
    )


def add_incident_commands(parser: ArgumentParser) -> None:
    _add_listing(parser)
    parser.set_defaults(action="list", all=False, dag_ids=None, json=False)
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    _add_listing(_action(actions, "list", "list the open incidents (the default)"))
    _add_json(_on_incident(actions, "show", "show an incident, its failed runs and what was done"))
    _by_person(actions, "acknowledge", "say that you have seen it")
    _by_person(actions, "assign", "hand it to someone").add_argument("to", metavar="ASSIGNEE")
    mute = _by_person(actions, "mute", "make its check warn and send nothing, for a time", needs_reason=True)
    mute.add_argument(
        "--until", required=True, metavar="TIME", help="an ISO 8601 time, or a duration such as 3d"
    )
    _by_person(actions, "unmute", "end a mute early")
    _by_person(actions, "accept", "accept the new level as the check's baseline", needs_reason=True)


def add_results_commands(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    _action(actions, "prune", "remove old runs and resolved incidents").add_argument(
        "--older-than", required=True, metavar="AGE", help="a duration such as 90d, or an ISO 8601 time"
    )
    forget = _action(actions, "forget", "remove all that is stored of a task or source that is gone")
    gone = forget.add_mutually_exclusive_group(required=True)
    gone.add_argument("--dag", dest="dag_id", metavar="ID", help="every task of this DAG, or only --task")
    gone.add_argument("--source", metavar="NAME", help="a table or path that was checked outside Airflow")
    forget.add_argument("--task", dest="task_id", metavar="ID")


def _action(actions: Any, name: str, summary: str) -> ArgumentParser:
    parser: ArgumentParser = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    add_store(parser)
    return parser


def _on_incident(actions: Any, name: str, summary: str) -> ArgumentParser:
    parser = _action(actions, name, summary)
    parser.add_argument("number", type=int, metavar="NUMBER", help="the incident's number")
    return parser


def _by_person(actions: Any, name: str, summary: str, *, needs_reason: bool = False) -> ArgumentParser:
    parser = _on_incident(actions, name, summary)
    parser.add_argument("--reason", required=needs_reason, metavar="TEXT", help="why, for the record")
    parser.add_argument("--by", metavar="NAME", help="who you are (default: your login name)")
    _add_json(parser)
    return parser


def _add_listing(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", default=SUPPRESS, help="resolved incidents too")
    parser.add_argument(
        "--dag",
        dest="dag_ids",
        action="append",
        default=SUPPRESS,
        metavar="ID",
        help="only those of this DAG",
    )
    _add_json(parser)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON, not tables")
