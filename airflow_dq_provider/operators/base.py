"""What every data quality task does: render arguments, open the source, call the core, push, raise."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime, timedelta
from functools import cached_property
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowTaskTimeout

from airflow_dq_provider import core, ecosystem
from airflow_dq_provider.core.checks.building import check_identities
from airflow_dq_provider.core.checks.identity import Identity
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.exceptions import bad_arguments_are_final, raise_for_anomalies, raise_for_errors
from airflow_dq_provider.operators.job import WRITTEN_PATHS, CheckJob
from airflow_dq_provider.operators.rendering import StrictlyRenderedOperator
from airflow_dq_provider.operators.task_run import TaskRun
from airflow_dq_provider.operators.window import with_run_window
from airflow_dq_provider.ui.link import SourceRecordsLink

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context, XComArg
    from airflow.sdk import ObjectStoragePath

Instant = datetime | date | str
Duration = timedelta | str

OPTIONS = tuple(Options.model_fields)


class BaseDataQualityOperator(StrictlyRenderedOperator):
    """The arguments of a run. Give `conn_id` and `table`, `conn_id` and `query`, or `path`.

    All but `retry_on_failure` are templated.

    :param conn_id: The database's connection, or the object store's for a remote `path`.
    :param table: A table or view, with its schema where needed.
    :param query: A SELECT whose rows are checked.
    :param path: A file, folder or glob, local or in object storage.
    :param filter: A boolean expression in the source's SQL that picks the rows for every check.
    :param parameters: Typed values for the `:name` placeholders in filters and in `query`.
    :param timezone: The IANA zone of naive timestamps and of dates. UTC by default.
    :param now: The present, for Freshness and Not Future. By default the database's clock.
    :param computed_fields: More columns for checks and filters, each a SQL expression or a cast.
    :param key_columns: The columns that identify a row. By default the primary key.
    :param source_columns: More columns to show with an offending row, or `"*"`.
    :param masked_fields: Columns whose values never leave the database, and are shown as `****`.
    :param max_record_anomalies: How many offending rows of each check the summary holds. 100 by default.
    :param file_options: Overrides for what is inferred about a file.
    :param anomalies_path: A Parquet, CSV or JSON Lines file that receives every Record Anomaly.
    :param window_field: A time column that limits the checks to the rows of this run's window.
    :param window: In place of the run's own period: a duration back from the run's time, or `(start, end)`.
    :param hook_params: More arguments for the connection's hook.
    :param retry_on_failure: Whether a Shape Anomaly uses the task's retries.
    """

    template_fields: Sequence[str] = ("conn_id", "path", "hook_params", *OPTIONS)
    template_fields_renderers = {"query": "sql", "filter": "sql", "checks": "json"}  # noqa: RUF012
    operator_extra_links = (SourceRecordsLink(),)
    ui_color = "#fdebd3"

    def __init__(
        self,
        *,
        conn_id: str | XComArg | None = None,
        table: str | XComArg | None = None,
        query: str | XComArg | None = None,
        path: str | Path | ObjectStoragePath | XComArg | None = None,
        filter: str | XComArg | None = None,
        parameters: Mapping[str, Any] | XComArg | None = None,
        timezone: str | XComArg | None = None,
        now: Instant | XComArg | None = None,
        computed_fields: Mapping[str, str | Mapping[str, Any]] | XComArg | None = None,
        key_columns: Sequence[str] | XComArg | None = None,
        source_columns: Sequence[str] | XComArg | None = None,
        masked_fields: Sequence[str] | XComArg | None = None,
        max_record_anomalies: int | str | XComArg | None = None,
        file_options: Mapping[str, Any] | XComArg | None = None,
        anomalies_path: str | Path | ObjectStoragePath | XComArg | None = None,
        window_field: str | XComArg | None = None,
        window: Duration | tuple[Instant, Instant] | XComArg | None = None,
        hook_params: dict[str, Any] | None = None,
        retry_on_failure: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.conn_id = conn_id
        self.table = table
        self.query = query
        self.path = renderable(path)
        self.filter = filter
        self.parameters = parameters
        self.timezone = timezone
        self.now = now
        self.computed_fields = computed_fields
        self.key_columns = key_columns
        self.source_columns = source_columns
        self.masked_fields = masked_fields
        self.max_record_anomalies = max_record_anomalies
        self.file_options = file_options
        self.anomalies_path = renderable(anomalies_path)
        self.window_field = window_field
        self.window = window
        self.hook_params = hook_params
        self.retry_on_failure = retry_on_failure
        self._identities: list[Identity] = []
        self._report: Report | None = None
        with bad_arguments_are_final():  # A mapped task gets here only when it runs.
            self._verify_source()
            Options(**self._given(OPTIONS))

    def _verify_source(self) -> None:
        if self.path is None and (self.conn_id is None or (self.table is None) == (self.query is None)):
            raise ConfigurationError("Give conn_id and table, conn_id and query, or path.")

    def execute(self, context: Context) -> Any:
        with ExitStack() as cleanup:
            with self._recording_breaks(context):
                job = self._job(context)
                run = TaskRun(self, context, self._identities)
                cleanup.enter_context(run.memory)
                report = self._evaluate(job, run)
            self._conclude(report, run, context)
        raise_for_anomalies(report, retry=self.retry_on_failure)
        raise_for_errors(report)
        return report.to_dict()

    def _do_render_template_fields(
        self, parent: Any, template_fields: Iterable[str], context: Context, *args: Any, **kwargs: Any
    ) -> None:
        # The one method through which both plain and mapped tasks are rendered.
        with self._recording_breaks(context):
            super()._do_render_template_fields(parent, template_fields, context, *args, **kwargs)

    def on_kill(self) -> None:
        self._cancellation.cancel()

    def get_openlineage_facets_on_start(self) -> Any:
        return ecosystem.lineage_for(self, None)

    def get_openlineage_facets_on_complete(self, task_instance: Any) -> Any:
        return ecosystem.lineage_for(self, self._report)

    get_openlineage_facets_on_failure = get_openlineage_facets_on_complete

    def _rendered_checks(self, context: Context) -> Sequence[Mapping[str, Any]]:
        """The checks to run, in the order in which they were given to `_declare`."""
        raise NotImplementedError

    def _declare(self, checks: Sequence[Mapping[str, Any]]) -> None:
        """Validate what is not templated, and identify the checks before rendering can change them."""
        with bad_arguments_are_final():
            self._identities = check_identities(checks)

    def _given(self, names: Sequence[str]) -> dict[str, Any]:
        """Those of the named arguments that were given. The core holds the defaults."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @cached_property
    def _cancellation(self) -> core.Cancellation:
        # Made on first use, because Airflow copies operators and a lock cannot be copied.
        return core.Cancellation()

    @bad_arguments_are_final()
    def _job(self, context: Context) -> CheckJob:
        return CheckJob(
            conn_id=self.conn_id,
            hook_params=self.hook_params,
            path=self.path,
            checks=[dict(check) for check in self._rendered_checks(context)],
            options=with_run_window(self._given(OPTIONS), context["dag_run"], context["dag"].timetable),
        )

    @bad_arguments_are_final()
    def _evaluate(self, job: CheckJob, run: TaskRun) -> Report:
        run.memory.catch_up()
        for name in WRITTEN_PATHS:
            run.memory.past.ask(methodcaller("refuse_as_output", name, job.options.get(name)))
        # Signal handlers wait while a driver blocks the main thread, so the query needs another.
        info, cancellation = run.info, self._cancellation
        report = cancellation.run(lambda: job.run(cancellation, run.memory.past, self._identities, info))
        report.series = run.series
        return report

    def _conclude(self, report: Report, run: TaskRun, context: Context) -> None:
        run.conclude(report)
        self._report = report
        self._log(report)
        ecosystem.publish(self, context, report)

    def _log(self, report: Report) -> None:
        from airflow_dq_provider.core.results.text_report import format_summary, printable

        self.log.info("Data quality:\n%s", format_summary(report))
        for check in report.checks:
            if check.status == "empty":
                self.log.warning("%s had no rows to check.", check.name)
            elif check.status == "warned":
                self.log.warning("%s: %s", check.name, printable(check.remarks))

    @contextmanager
    def _recording_breaks(self, context: Context) -> Iterator[None]:
        """Leave a record of a task that ends without a verdict."""
        try:
            yield
        except (Exception, AirflowTaskTimeout) as error:
            try:
                run = TaskRun(self, context, self._identities)
                with run.memory:
                    run.break_off(error)
            except Exception:  # It must not take the place of the cause.
                self.log.exception("Could not record why the task failed")
            raise


def renderable(path: Any) -> Any:
    """Airflow renders text and object storage paths, but not a `Path`."""
    return str(path) if isinstance(path, Path) and not hasattr(path, "conn_id") else path
