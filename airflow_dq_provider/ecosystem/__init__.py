"""Hands a run's verdict to the rest of Airflow: metrics, asset events and OpenLineage."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.ecosystem.assets import annotate_outlets
from airflow_dq_provider.ecosystem.metrics import emit_metrics

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context
    from airflow.providers.openlineage.extractors import OperatorLineage

__all__ = ["lineage_for", "publish"]


def publish(operator: Any, context: Context, report: Report) -> None:
    """Emit the summary's metrics and put its verdict into the operator's outlet events."""
    emit_metrics(report, operator.dag_id, operator.task_id, context["ti"].map_index)
    annotate_outlets(report, operator.outlets, context)


def lineage_for(operator: Any, report: Report | None) -> OperatorLineage[Any, Any]:
    """The operator's source as OpenLineage inputs, with one assertion a check once there is a summary."""
    # OpenLineage is optional, and only its own listener comes this way.
    from airflow_dq_provider.ecosystem.lineage import build_lineage

    return build_lineage(operator, report)
