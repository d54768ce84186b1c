"""`@task.data_quality`, which checks what a function returns."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import (
    DecoratedOperator,
    context_merge,
    determine_kwargs,
    task_decorator_factory,
)

from airflow_dq_provider.exceptions import ArgumentError
from airflow_dq_provider.operators.base import renderable
from airflow_dq_provider.operators.data_quality import DataQualityOperator
from airflow_dq_provider.operators.job import CheckJob

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context, TaskDecorator


class _DecoratedDataQualityOperator(DecoratedOperator, DataQualityOperator):
    """The function's data frame or path is the source. The task returns the summary, never the frame."""

    custom_operator_name = "@task.data_quality"
    template_fields: Sequence[str] = (
        *DecoratedOperator.template_fields,
        *DataQualityOperator.template_fields,
    )
    template_fields_renderers = {  # noqa: RUF012
        **DecoratedOperator.template_fields_renderers,
        **DataQualityOperator.template_fields_renderers,
    }

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | None = None,
        op_kwargs: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(python_callable=python_callable, op_args=op_args, op_kwargs=op_kwargs, **kwargs)

    def _verify_source(self) -> None:
        if given := self._given(["table", "query", "path"]):
            raise ArgumentError(
                f"@task.data_quality checks what its function returns, and takes no {min(given)}."
            )

    def execute(self, context: Context) -> Any:
        return DataQualityOperator.execute(self, context)

    def get_openlineage_facets_on_start(self) -> Any:
        """Until the function has run, there is no source."""

    def get_openlineage_facets_on_complete(self, task_instance: Any) -> Any:
        """A data frame is no dataset that another job could know."""
        return None if self.path is None else super().get_openlineage_facets_on_complete(task_instance)

    get_openlineage_facets_on_failure = get_openlineage_facets_on_complete

    def _job(self, context: Context) -> CheckJob:
        job = super()._job(context)
        offered = context.copy()
        context_merge(offered, self.op_kwargs)
        returned = self.python_callable(
            *self.op_args, **determine_kwargs(self.python_callable, self.op_args, offered)
        )
        if returned is None:
            raise ArgumentError("The function of @task.data_quality must return a data frame or a path.")
        if isinstance(returned, str | PathLike) or hasattr(type(returned), "fs"):
            self.path = renderable(returned)
            return replace(job, path=self.path)
        return replace(job, frame=returned)


def data_quality_task(python_callable: Callable[..., Any] | None = None, **kwargs: Any) -> TaskDecorator:
    """Check the data frame or path that a function returns. The arguments are `DataQualityOperator`'s."""
    # Left to itself, TaskFlow would spread the summary's keys if the function is annotated to give a dict.
    return task_decorator_factory(
        python_callable=python_callable,
        multiple_outputs=False,
        decorated_operator_class=_DecoratedDataQualityOperator,
        **kwargs,
    )
