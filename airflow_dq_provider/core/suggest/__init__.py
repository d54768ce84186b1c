"""Checks to start from: profile a table, propose checks, and keep those that pass on it."""

from __future__ import annotations

from typing import Any

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.running.evaluation import evaluate
from airflow_dq_provider.core.running.planner import Progress
from airflow_dq_provider.core.running.references import OpenSources
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.suggest.profile import profile_table
from airflow_dq_provider.core.suggest.proposals import propose
from airflow_dq_provider.core.suggest.writing import write_file


def suggest(
    source: object,
    *,
    list_values: bool = True,
    cancellation: Cancellation | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> str:
    """The text of a check file. The options are those of ``evaluate``.

    :param list_values: whether the few plain words of a column such as ``status`` may be written out.
    """
    cancellation = cancellation or Cancellation()
    with final_values():
        settings = Options(**options)
    with OpenSources(source, settings, cancellation) as sources:
        profile = profile_table(Run(sources, settings, progress), list_values=list_values)
    proposals = propose(profile)
    tried = [proposal for proposal in proposals if not proposal.switched_off]
    # The rules themselves have the last word, so the file passes whatever the profile took for granted.
    report = evaluate(
        source,
        [proposal.check for proposal in tried],
        cancellation=cancellation,
        progress=progress,
        **{**options, "max_record_anomalies": 0},
    )
    refuted = {each for each, result in zip(tried, report.checks, strict=True) if result.status != "passed"}
    return write_file(profile, [each for each in proposals if each not in refuted], report.evaluated_at)
