"""Proposals as a check file or a suite."""

from collections.abc import Mapping
from itertools import groupby
from textwrap import indent
from typing import Any

from airflow_dq_provider.core.checks.suites.writing import Draft, comment, free_name, write_check, write_suite
from airflow_dq_provider.core.results.text_report import printable
from airflow_dq_provider.core.suggest.study import Study

_ADVICE = "Every check passed then. Delete those that held only by chance, and add what you know."


def write_file(study: Study) -> str:
    profile, day = study.profile, study.evaluated_at[:10]
    header = f"Suggested for {printable(profile.name)} from its {profile.rows:,} rows on {day}.\n{_ADVICE}"
    by_field = groupby(study.proposals, key=lambda proposal: proposal.check.get("field"))
    paragraphs = ["".join(map(write_check, same_field)) for _, same_field in by_field]
    return f"{comment(header)}checks:\n" + indent("\n".join(paragraphs), "  ")


def write_schema(studies: Mapping[str, Study], defaults: Mapping[str, Any]) -> str:
    tables: dict[str, Draft] = {}
    for name, study in studies.items():
        window = {"window_field": study.window_field} if study.window_field else {}
        tables[free_name(name, tables)] = Draft({"table": study.profile.name, **window}, study.proposals)
    day = max(study.evaluated_at[:10] for study in studies.values())
    return write_suite(f"Suggested from the tables' rows on {day}.\n{_ADVICE}", defaults, tables)
