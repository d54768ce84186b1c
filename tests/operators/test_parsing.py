"""What happens while a DAG file is read."""

import inspect
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from airflow.sdk import DAG
from airflow.serialization import serialized_objects

from airflow_dq_provider import operators
from airflow_dq_provider.core import rules
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.operators import (
    AfterDateTimeOperator,
    BetweenOperator,
    DataQualityOperator,
    FreshnessOperator,
    NotNullOperator,
)
from airflow_dq_provider.operators.base import BaseDataQualityOperator
from airflow_dq_provider.operators.one_rule import OneRuleOperator
from airflow_dq_provider.sensors import DataQualitySensor

ORDERS = {"task_id": "check", "conn_id": "never_opened", "table": "orders"}
EXPORTED = [getattr(operators, name) for name in operators.__all__]
ONE_RULE = [each for each in EXPORTED if issubclass(each, OneRuleOperator)]


def arguments_of(operator):
    parameters = inspect.signature(operator.__init__).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}


def test_the_run_arguments_are_the_cores_options():
    arguments = set(arguments_of(BaseDataQualityOperator))
    assert arguments == {*Options.model_fields, "conn_id", "path", "hook_params", "retry_on_failure"}
    assert arguments - set(BaseDataQualityOperator.template_fields) == {"retry_on_failure"}


@pytest.mark.parametrize("operator", ONE_RULE)
def test_a_signature_is_its_rules(operator):
    model = getattr(rules, operator.__name__.removesuffix("Operator"))
    own, shared = arguments_of(operator), arguments_of(OneRuleOperator)
    assert operator.rule == model.rule
    assert tuple(own) == operator.rule_arguments
    assert set(model.model_fields) - {"filter"} <= {*own, *shared}
    assert {*own, *shared} - set(operator.template_fields) == {"name"}
    for name, default in own.items():
        field = model.model_fields[name]
        assert default == (inspect.Parameter.empty if field.is_required() else field.default)


def test_the_shared_arguments_are_a_row_rules():
    expected = set(rules.AfterDateTime.model_fields) - {"filter", *AfterDateTimeOperator.rule_arguments}
    assert set(arguments_of(OneRuleOperator)) == expected


@pytest.mark.parametrize(
    ("operator", "arguments", "cause"),
    [
        (AfterDateTimeOperator, {"field": "at", "cutoff": "01/02/2025"}, "01/02/2025"),
        (AfterDateTimeOperator, {"field": "at", "cutoff": None}, "cutoff"),
        (AfterDateTimeOperator, {"cutoff": "2025-01-01"}, "field"),
        (AfterDateTimeOperator, {"field": "at", "cutoff": "{{ ds }}", "coverage": 99.5}, "coverage"),
        (BetweenOperator, {"field": "amount", "min": 5, "max": 1}, "min"),
        (FreshnessOperator, {"field": "at", "max_age": "soon"}, "soon"),
        (NotNullOperator, {"field": "id", "timezone": "Mars/Olympus"}, "Mars/Olympus"),
        (NotNullOperator, {"field": "id", "filter": "1=1); DROP TABLE t; --"}, "filter"),
        (NotNullOperator, {"field": "id", "query": "SELECT 1"}, "Give conn_id and table"),
        (NotNullOperator, {"field": "id", "conn_id": None}, "Give conn_id and table"),
        (NotNullOperator, {"field": "id", "window": "1d"}, "window_field"),
        (DataQualityOperator, {"checks": []}, "one or more checks"),
        (DataQualityOperator, {"checks": rules.NotNull(field="id")}, "must be a list"),
        (DataQualityOperator, {"checks": [{"rule": "notNul", "field": "id"}]}, "notNull"),
        (DataQualityOperator, {"checks": "no_such_file.yml"}, "no_such_file.yml"),
        (DataQualitySensor, {"checks": [{"rule": "notNull", "feild": "id"}]}, "feild"),
    ],
)
def test_a_mistake_shows_at_once(operator, arguments, cause):
    with DAG("mistakes"), pytest.raises(ConfigurationError, match=cause):
        operator(**{**ORDERS, **arguments})


def test_an_upstream_output_inside_a_check_is_a_dependency():
    with DAG("dependencies"):
        first = NotNullOperator(**ORDERS | {"task_id": "first"}, field="id")
        second = DataQualityOperator(**ORDERS, checks=[rules.AfterDateTime(field="at", cutoff=first.output)])
    assert second.upstream_task_ids == {"first"}


def test_two_parses_give_one_dag_version():
    def parse():
        checks = [
            rules.Between(field="amount", min=Decimal("0.1"), max=9, tags={"b", "a"}),
            rules.Freshness(field="at", max_age=timedelta(hours=2)),
        ]
        with DAG("versions", default_args={"conn_id": "shop", "table": "orders"}) as dag:
            DataQualityOperator(task_id="many", checks=checks)
            DataQualitySensor(task_id="wait", checks=checks)
            DataQualityOperator.partial(task_id="tables", checks=checks).expand(filter=["a", "b"])
            DataQualityOperator.partial(task_id="suites").expand(checks=[checks, checks[:1]])
            BetweenOperator(
                task_id="one", field="at", min=date(2025, 1, 1), max=datetime(2026, 1, 1, tzinfo=UTC)
            )
        return dag, serialized_objects.LazyDeserializedDAG.from_dag(dag).data

    (_, first), (_, second) = parse(), parse()
    assert first == second
    assert " at 0x" not in str(first)


def test_parsing_loads_no_engine():
    script = """
import sys
from airflow_dq_provider.core.rules import NotNull
from airflow_dq_provider.operators import FreshnessOperator
from airflow_dq_provider.sensors import DataQualitySensor
FreshnessOperator(task_id="a", conn_id="c", table="t", field="at", max_age="2h", filter="id > 0")
DataQualitySensor(task_id="b", path="s3://aws@bucket/*.csv", checks=[NotNull(field="id")])
print("loaded:", sorted({"duckdb", "pandas", "pyarrow", "pyspark", "sqlglot"} & set(sys.modules)))
"""
    assert "loaded: []" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_a_subclass_with_no_rule_of_its_own_is_refused_and_never_run_as_its_parent():
    class NotBlank(rules.NotEmpty):
        def test(self, table):
            raise NotImplementedError

    with pytest.raises(ConfigurationError, match=r"NotBlank.*rule"):
        DataQualityOperator(task_id="check", conn_id="shop", table="orders", checks=[NotBlank(field="a")])
