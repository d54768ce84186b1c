"""Filling the templates in a check file from ``--var``, where a DAG would use its run."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.checks.places import Place
from airflow_dq_provider.core.checks.suites import SuiteTable
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.errors import ConfigurationError

_EXPRESSION = re.compile(r"\{\{-?\s*(.*?)\s*-?\}\}", re.DOTALL)


def fill_templates(
    path: str, checks: list[dict[str, Any]], variables: Mapping[str, str]
) -> list[dict[str, Any]]:
    if not is_deferred(checks):
        return checks
    filler = _Filler(variables)
    filled = [{**check, **filler.fill(_without_name(check))} for check in checks]
    filler.verify_filled(path)
    for number, check in enumerate(filled, 1):
        try:
            with final_values():
                build_check(check)
        except ConfigurationError as error:
            raise ConfigurationError(f"{path}: check {number}, once filled in: {error}") from None
    return filled


def fill_table(table: SuiteTable, variables: Mapping[str, str]) -> SuiteTable:
    if not is_deferred([table.arguments, table.checks]):
        return table
    filler = _Filler(variables)
    written = [
        replace(check, arguments=check.arguments | filler.fill(_without_name(check.arguments)))
        for check in table.written
    ]
    filled = replace(table, arguments=filler.fill(table.arguments), written=written)
    filler.verify_filled(f"{table.place}: {table.name}")
    return filled


def verify_syntax(place: Place, arguments: Mapping[str, Any]) -> None:
    """Refuse a template that no values could fill."""
    from jinja2 import Environment, TemplateSyntaxError

    for key, value in _without_name(arguments).items():
        for template in _templates_in(value):
            try:
                Environment(extensions=["jinja2.ext.do"]).parse(template)  # The one that Airflow adds.
            except TemplateSyntaxError as error:
                raise place.refusal(f"{key}: the template cannot be read: {error.message}", key) from None


def _templates_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _templates_in(each)
    elif isinstance(value, str) and is_deferred(value):
        yield value


def _without_name(check: Mapping[str, Any]) -> dict[str, Any]:
    """A name stays as it is written, here as in a DAG."""
    return {key: value for key, value in check.items() if key != "name"}


class _Filler:
    def __init__(self, variables: Mapping[str, str]) -> None:
        from jinja2 import StrictUndefined
        from jinja2.sandbox import SandboxedEnvironment

        self._environment = SandboxedEnvironment(undefined=StrictUndefined, finalize=_refuse_none)
        self._variables = variables
        self._context: dict[str, Any] = {"_given": variables}
        self.unfilled: dict[str, None] = {}
        # Longer names last, so that `dag_run.run_id` can be given beside `dag_run`.
        for name in sorted(filter(re.compile(r"[\w.]+").fullmatch, variables)):
            _nest(self._context, name.split("."), variables[name])

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.fill(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.fill(each) for each in value]
        if not is_deferred(value):
            return value
        try:
            return self._render(value)
        except Exception as error:  # A template can raise whatever an expression can.
            self.unfilled |= dict.fromkeys(self._advice(value) or [f"{value}: {error}"])
            return value

    def verify_filled(self, what: str) -> None:
        if self.unfilled:
            heading = f"{what} has templates that cannot be filled:"
            raise ConfigurationError("\n  ".join([heading, *self.unfilled]))

    def _render(self, template: str) -> str:
        def given_whole(found: re.Match[str]) -> str:
            return (
                found[0].replace(found[1], f"_given[{found[1]!r}]")
                if found[1] in self._variables
                else found[0]
            )

        return self._environment.from_string(_EXPRESSION.sub(given_whole, template)).render(self._context)

    def _advice(self, template: str) -> list[str]:
        """A line for each ``{{ ... }}`` that fails by itself. Inside a block, none stands by itself."""
        advice = []
        for found in _EXPRESSION.finditer(template) if "{%" not in template else ():
            try:
                self._render(found[0])
            except Exception:
                advice.append(f"{found[0]} needs --var {shlex.quote(f'{found[1]}=...')}")
        return advice


def _refuse_none(value: object) -> object:
    if value is None:
        raise ValueError("it gives None")
    return value


def _nest(context: dict[str, Any], names: Sequence[str], value: str) -> None:
    for name in names[:-1]:
        if not isinstance(context.get(name), dict):
            context[name] = {}
        context = context[name]
    context[names[-1]] = value
