"""Templating that cannot quietly drop a bound or a filter."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import jinja2
from airflow.providers.common.compat.sdk import BaseOperator

from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.exceptions import ArgumentError

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context


class StrictlyRenderedOperator(BaseOperator):
    """Renders only real templates, and refuses one that has no value in this run."""

    def render_template(
        self,
        content: Any,
        context: Context,
        jinja_env: jinja2.Environment | None = None,
        seen_oids: set[int] | None = None,
    ) -> Any:
        # Jinja would read `{#` in a pattern as a comment, and native rendering would make "007" a number.
        if isinstance(content, str) and not is_deferred(content):
            return content
        strict_env = (jinja_env or self.get_template_env()).overlay(finalize=_refuse_nothing)
        try:
            rendered = super().render_template(content, context, strict_env, seen_oids)
        except jinja2.TemplateError as error:
            raise ArgumentError(_explain(content, error, context)) from None
        if rendered is None and is_deferred(content):
            raise ArgumentError(f"The argument {content} has no value in this run: it gives None.")
        return rendered


def _refuse_nothing(value: Any) -> Any:
    """Jinja calls this on each `{{ ... }}`, so a None in the middle of a filter is caught too."""
    if isinstance(value, jinja2.Undefined):
        value._fail_with_undefined_error()
    if str(value) == "None":  # Lazy context values only stand in for None.
        raise jinja2.UndefinedError("it gives None")
    return value


def _explain(template: Any, error: jinja2.TemplateError, context: Context) -> str:
    message = f"The template {str(template)!r} cannot be rendered: {str(error).rstrip('.')}."
    if isinstance(error, jinja2.UndefinedError) and not context.get("logical_date"):
        message += (
            " This run has no logical date, and so no `ds` or data interval, as happens when it is"
            " started by hand or by an asset; `dag_run.run_after` is always there."
        )
    return message
