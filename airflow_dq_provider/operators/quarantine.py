"""Publishing the good rows, and setting the bad ones aside."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.config.outputs import Outputs
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.exceptions import bad_arguments_are_final
from airflow_dq_provider.operators.base import renderable
from airflow_dq_provider.operators.data_quality import DataQualityOperator
from airflow_dq_provider.operators.job import CheckJob

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context, XComArg
    from airflow.sdk import ObjectStoragePath

OUTPUTS = tuple(Outputs.model_fields)


class QuarantineOperator(DataQualityOperator):
    """Reject the rows that fail a row check of severity `fail`, and publish the rest.

    Give both paths or both tables. All are templated. The other arguments are `DataQualityOperator`'s.

    :param max_rejected: A count, or a share such as `"2%"`. Past it the task fails and nothing is written.
    :param valid_path: A Parquet, CSV or JSON Lines file for the valid rows.
    :param rejected_path: The same for the rejected rows, which gain `dq_failed_checks` and `dq_run_id`.
    :param valid_table: A table of the source's own database for the valid rows.
    :param rejected_table: The same for the rejected rows.
    :param mode: For tables that exist: `append`, `replace_window` or `replace`.
    """

    template_fields: Sequence[str] = (*DataQualityOperator.template_fields, *OUTPUTS)

    def __init__(
        self,
        *,
        max_rejected: int | str | XComArg,
        valid_path: str | Path | ObjectStoragePath | XComArg | None = None,
        rejected_path: str | Path | ObjectStoragePath | XComArg | None = None,
        valid_table: str | XComArg | None = None,
        rejected_table: str | XComArg | None = None,
        mode: str | XComArg | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.max_rejected = max_rejected
        self.valid_path = renderable(valid_path)
        self.rejected_path = renderable(rejected_path)
        self.valid_table = valid_table
        self.rejected_table = rejected_table
        self.mode = mode
        with bad_arguments_are_final():
            outputs = Outputs(**self._given(OUTPUTS))
            if not (outputs.has_paths or outputs.has_tables):
                raise ConfigurationError(
                    "Give valid_path and rejected_path, or valid_table and rejected_table."
                )

    def _job(self, context: Context) -> CheckJob:
        job = super()._job(context)
        return replace(
            job, options={**job.options, **self._given(OUTPUTS), "max_rejected": self.max_rejected}
        )
