import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from bs4 import BeautifulSoup
from jsonschema import Draft7Validator

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.checks.schema import check_file_schema
from airflow_dq_provider.core.checks.suites import read_suite
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import MaxValue, NotNull
from tests.cli.conftest import DOCS, ON_ORDERS, execute, write_checks

SUITE = """
defaults: {conn_id: warehouse, assignee: platform}
templates:
  bounded:
    with: {most: 100}
    checks:
      - {rule: maxValue, fields: $columns, value: $most, name: "${table}_small"}
tables:
  orders:
    window_field: created_at
    checks:
      - {template: bounded, with: {columns: [id, amount], most: 25}}
      - {rule: notNull, field: status, severity: warn, tags: soft}
  tenants:
    query: SELECT DISTINCT tenant FROM orders
    tags: [soft]
    checks:
      - {template: bounded, with: {columns: tenant}}
"""
ONE = "checks: [{rule: rowCount, min: 1}]"
ON_SHOP = ("--source", "shop.db")


def write(**files):
    for name, text in files.items():
        path = Path(f"{name.replace('__', '/')}.yml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.fixture
def verdicts(dqcheck):
    def run(*arguments):
        tables = json.loads(dqcheck("run", *arguments, "--json").out)["tables"]
        return {check["name"]: check["status"] for each in tables.values() for check in each["checks"]}

    return run


def test_a_run_ends_with_a_table_of_verdicts(dqcheck):
    write(suite=SUITE)
    code, out, _ = dqcheck("run", "suite.yml", *ON_SHOP)
    assert code == 1
    assert "FAILED orders: orders_small:amount" in out
    assert ">> 30" in out
    assert [line.split()[:2] for line in out.splitlines()[-4:-2]] == [
        ["FAILED", "orders"],
        ["PASSED", "tenants"],
    ]
    assert out.splitlines()[-1].startswith("FAILED 2 tables: 1 failed, 1 warned, 2 passed")


def test_selection_and_windows(dqcheck, verdicts):
    write(suite=SUITE)
    soft = {"notNull:status": "warned", "tenants_small:tenant": "passed"}
    assert verdicts("suite.yml", *ON_SHOP, "--select", "tag:soft") == soft
    assert list(verdicts("suite.yml", *ON_SHOP, "--select", "ten*")) == ["tenants_small:tenant"]
    assert set(verdicts("suite.yml", *ON_SHOP, "--window", "2025-06-01/2025-06-03").values()) == {"passed"}
    assert "did you mean 'tag:soft'" in dqcheck("run", "suite.yml", *ON_SHOP, "--select", "tag:sotf").err
    assert dqcheck("explain", "suite.yml", *ON_SHOP).out.count("-- Table ") == 2


def test_junit_and_html_cover_a_table_that_cannot_be_opened(dqcheck):
    write(suite=SUITE + '  gone:\n    checks: [{rule: rowCount, min: 1, name: "<b>\\x01"}]')
    assert dqcheck("run", "suite.yml", *ON_SHOP, "--junit", "out.xml", "--html", "out.html").code == 2
    root = ElementTree.parse("out.xml").getroot()
    assert {case.get("name"): [each.tag for each in case] for case in root.iter("testcase")} == {
        "orders_small:id": [],
        "orders_small:amount": ["failure"],
        "notNull:status": ["system-out"],
        "tenants_small:tenant": [],
        "<b>\\x01": ["error"],
    }
    assert [root.get(count) for count in ("tests", "failures", "errors")] == ["5", "1", "1"]
    page = BeautifulSoup(Path("out.html").read_text(), "html.parser")
    assert [link.text for link in page.select("h3 a")] == ["gone", "orders", "tenants"]
    assert "There is no table 'gone'" in page.select_one("#table-1").text
    assert "30" in page.select_one("#table-2 .violation[data-column=amount]").text


def test_a_check_file_gives_junit_too(dqcheck):
    dqcheck("run", write_checks("{rule: positive, field: amount}"), *ON_ORDERS, "--junit", "out.xml")
    assert "-5" in ElementTree.parse("out.xml").find(".//testcase[@name='positive:amount']/failure").text


def test_each_connection_has_its_own_stand_in(dqcheck, verdicts):
    Path("other.csv").write_text("id\n1\n")
    write(
        suite=f"defaults: {{conn_id: a}}\ntables:\n  orders: {{{ONE}}}\n"
        f"  copy: {{conn_id: b, table: '{{{{ t }}}}', {ONE}}}\n  file: {{path: other.csv, {ONE}}}"
    )
    run = ("run", "suite.yml", *ON_SHOP)
    assert "needs --var t=..." in dqcheck(*run).err
    assert "'a', 'b', and one source cannot" in dqcheck(*run, "--var", "t=orders").err
    assert dqcheck(*run, "--var", "t=orders", "--connection", "b=shop.db").code == 0


def test_a_misspelt_connection_is_refused(dqcheck):
    write(suite=SUITE)
    code, _, err = dqcheck("run", "suite.yml", *ON_SHOP, "--connection", "warehose=staging.db")
    assert code == 2
    assert "no connection 'warehose'; did you mean 'warehouse'" in err


def test_a_misspelt_parameter_is_refused(dqcheck):
    write(suite=f"tables: {{orders: {{filter: 'id > :least', parameters: {{least: 0}}, {ONE}}}}}")
    code, _, err = dqcheck("run", "suite.yml", *ON_SHOP, "--param", "leest=1")
    assert code == 2
    assert "no SQL in the suite has ':leest'; did you mean 'least'" in err
    assert dqcheck("run", "suite.yml", *ON_SHOP, "--param", "least=1").code == 0


def test_a_narrowed_run_leaves_the_other_checks_incidents_open(dqcheck):
    write(suite=SUITE)
    run = ("run", "suite.yml", *ON_SHOP, "--results", "results.db")
    assert "not stored" not in dqcheck(*run).err
    dqcheck(*run, "--select", "tag:soft")
    assert "orders_small:amount" in dqcheck("incidents", "--results", "results.db").out
    execute("UPDATE orders SET amount = 1")
    dqcheck(*run)
    assert "orders_small:amount" not in dqcheck("incidents", "--results", "results.db").out


def test_the_nearest_defaults_win(shop):
    write(
        all__shared="defaults: {conn_id: shared, timezone: Asia/Tokyo, parameters: {a: 1}, tags: all}",
        all__main=f"include: [sub.yml, ../zone.yml]\ndefaults: {{conn_id: main}}\ntables: {{m: {{{ONE}}}}}",
        all__sub="defaults: {parameters: {b: 2}}\ntables: {s: {timezone: null, checks: plain.yml}}",
        all__plain=ONE,
        all__other=f"tables: {{o: {{{ONE}}}}}",
        zone="defaults: {timezone: Europe/Paris}",
    )
    tables = {table.name: table for table in read_suite("all").tables}
    assert {name: table.arguments for name, table in tables.items()} == {
        "m": {"table": "m", "conn_id": "main", "timezone": "Europe/Paris", "parameters": {"a": 1}},
        "s": {"table": "s", "conn_id": "main", "parameters": {"a": 1, "b": 2}},
        "o": {"table": "o", "conn_id": "shared", "timezone": "Asia/Tokyo", "parameters": {"a": 1}},
    }
    assert tables["s"].checks == [{"rule": "rowCount", "min": 1, "tags": ["all"]}]


@pytest.mark.parametrize(
    ("old", "new", "line", "problem"),
    [
        ("window_field", "window_feild", 10, "did you mean 'window_field'"),
        ("assignee: platform", "timezone: Mars", 2, "timezone"),
        ("assignee: platform", "retries: many", 2, "retries"),
        ("assignee: platform", "table: x", 2, "cannot be a default"),
        ("severity: warn", "severity: loud", 13, "severity"),
        ("most: 25", "most: lots", 7, "as orders uses it in suite.yml, line 12"),
        ("most: 25", "mots: 25", 12, "has no $mots"),
        ("assignee: platform", "filter: '{{ ds'", 2, "filter: the template cannot be read"),
        ("severity: warn", "filter: '{% if x %}'", 13, "filter: the template cannot be read"),
        ("window_field: created_at", "window: 2025-06-01/2025-06-03", 10, "[start, end]"),
        ("{columns: tenant}", "{}", 18, "needs a value for $columns"),
        ("template: bounded", "template: bound", 12, "did you mean 'bounded'"),
        ("[id, amount]", "[id, id]", 7, "both named"),
        ("  tenants:", "  all tenants:", 14, "cannot name a task"),
        ("tables:", "include: missing.yml\ntables:", 8, "there is no file"),
        ("tables:", "include: suite.yml\ntables:", 8, "suite.yml includes suite.yml"),
        ("tables:", "include: twin.yml\ntables:", 10, "also defined in twin.yml, line 1"),
        ("tables:", "tabels:", 8, "did you mean 'tables'"),
    ],
)
def test_a_mistake_names_its_file_and_line(dqcheck, old, new, line, problem):
    write(suite=SUITE.replace(old, new, 1), twin=f"tables: {{orders: {{{ONE}}}}}")
    code, _, err = dqcheck("validate", "suite.yml")
    assert code == 2
    assert f"dqcheck: suite.yml, line {line}: " in err
    assert problem in err


def test_the_json_schema_covers_suites(dqcheck):
    validator = Draft7Validator(check_file_schema())
    example = DOCS.parent / "example_dags/checks/warehouse"
    manual = (DOCS / "suites.md").read_text().split("```")[1].removeprefix("yaml")
    for text in [SUITE, manual, *map(Path.read_text, example.iterdir())]:
        validator.validate(yaml.safe_load(text))
    for old in ("window_field", "severity", "tables", "with", "fields"):
        assert not validator.is_valid(yaml.safe_load(SUITE.replace(old, "typo")))
    write(suite=manual)
    assert dqcheck("validate", "suite.yml").out == "suite.yml is valid: 2 tables, 7 checks\n"
    assert "12 tables" in dqcheck("validate", str(example)).out


def test_fields_makes_a_check_for_each_unless_the_rule_gives_it_a_meaning(shop):
    checks = [MaxValue(fields=["id", "amount"], value=25), NotNull(fields=["id", "status"])]
    assert checks[0].to_dict() == {"rule": "maxValue", "fields": ["id", "amount"], "value": 25}
    report = evaluate("shop.db", checks, table="orders")
    assert {check.name: check.violations for check in report.checks} == {
        "maxValue:id": 0,
        "maxValue:amount": 1,
        "notNull:id,status": 1,
    }
    for wrong in (
        {"fields": []},
        {"fields": ["a", 1]},
        {"fields": "{{ x }}"},
        {"fields": ["a"], "field": "b"},
    ):
        with pytest.raises(ConfigurationError, match="field"):
            MaxValue(value=1, **wrong)


CARDS = """
tables:
  cards:
    query: SELECT '4111111111111112' AS card, 'Ada' AS holder
    source_columns: [holder]
    checks:
      - {rule: isCreditCard, fields: [card]}
      - {rule: maxLength, field: card, value: 3, tags: lengths}
"""


@pytest.mark.parametrize(("more", "shows_holder"), [((), True), (("--masked-fields", "HOLDER"), False)])
def test_a_column_stays_masked_when_a_tag_leaves_out_the_check_that_masks_it(dqcheck, more, shows_holder):
    write(suite=CARDS)
    code, out, _ = dqcheck("run", "suite.yml", *ON_SHOP, "--select", "tag:lengths", "--json", *more)
    (check,) = json.loads(out)["tables"]["cards"]["checks"]
    shown = json.dumps(check["record_anomalies"])
    assert (code, check["violations"]) == (1, 1)
    assert "****" in shown
    assert "4111" not in shown
    assert ("Ada" in shown) == shows_holder


def test_a_misspelt_mask_stops_the_run(dqcheck):
    write(suite=CARDS)
    code, out, _ = dqcheck("run", "suite.yml", *ON_SHOP, "--masked-fields", "holdr")
    assert code == 2
    assert "did you mean 'holder'" in out


@pytest.mark.parametrize("suite", ["all", "main.yml"])
def test_a_folders_defaults_stay_with_its_tables(shop, suite):
    write(
        main="include: [all/finance, all/people, all/shared]",
        all__finance__defaults="defaults: {filter: booked}",
        all__finance__tables=f"tables: {{orders: {{{ONE}}}}}",
        all__finance__old__tables=f"tables: {{archive: {{{ONE}}}}}",
        all__people__tables=f"tables: {{staff: {{{ONE}}}}}",
        all__shared__defaults="defaults: {filter: live, conn_id: warehouse}",
    )
    tables = read_suite(suite).tables
    filters = {table.name: table.arguments["filter"] for table in tables}
    assert filters == {"orders": "booked", "archive": "booked", "staff": "live"}
    assert {table.arguments["conn_id"] for table in tables} == {"warehouse"}


def test_validate_finds_a_broken_template_in_a_check_file(dqcheck):
    write(plain="checks:\n  - rule: expectedValues\n    field: day\n    values: ['{{ ds }}', '{{ ds }']")
    code, _, err = dqcheck("validate", "plain.yml")
    assert code == 2
    assert "plain.yml, line 4: values: the template cannot be read" in err
