"""Many checks in one pass over a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.rules import Check
from airflow_dq_provider.exceptions import ArgumentError, bad_arguments_are_final
from airflow_dq_provider.operators.base import BaseDataQualityOperator

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context, XComArg


class DataQualityOperator(BaseDataQualityOperator):
    """Run several checks, sharing the scan. The other arguments are `BaseDataQualityOperator`'s.

    :param checks: Rule objects or dicts, or the path of a YAML file relative to the DAG's file.
        The values are templated.
    """

    template_fields: Sequence[str] = (*BaseDataQualityOperator.template_fields, "checks")

    def __init__(
        self, *, checks: Sequence[Check | Mapping[str, Any] | XComArg] | str | Path | XComArg, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.checks: Any = str(checks) if isinstance(checks, Path) else checks
        if not isinstance(self.checks, str):
            self.checks = checks if _is_upstream_value(checks) else self._adopt(checks)
        elif self.get_dag() and not is_deferred(self.checks):
            self.checks = self._adopt(self._read(self.checks))

    def _rendered_checks(self, context: Context) -> Sequence[Mapping[str, Any]]:
        checks = self.checks
        if isinstance(checks, str):  # Which file it is has only now been rendered.
            checks = self.render_template(self._adopt(self._read(checks)), context)
        elif not self._identities:  # An upstream task made them.
            checks = self._adopt(checks)
        return list(checks)

    @bad_arguments_are_final()
    def _read(self, path: str) -> list[dict[str, Any]]:
        from airflow_dq_provider.core.checks.files import read_check_file

        return read_check_file(Path(self.dag.fileloc).parent / path)

    def _adopt(self, checks: object) -> Sequence[Any]:
        """Plain data, which Airflow renders into a copy. It would render a shared object in place."""
        if not isinstance(checks, Sequence) or not checks:
            raise ArgumentError("checks must be a list of one or more checks, or the path of a YAML file.")
        # A list of dicts stays the same object: that is how Airflow knows not to render upstream data.
        if any(isinstance(check, Check) for check in checks):
            checks = [check.to_dict() if isinstance(check, Check) else check for check in checks]
        if not any(map(_is_upstream_value, checks)):
            self._declare(checks)
        return checks


def _is_upstream_value(value: object) -> bool:
    """Whether it stands for another task's output, or for an argument of a mapped task group."""
    return is_deferred(value) and not isinstance(value, Sequence | Mapping)
