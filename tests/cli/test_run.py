import csv
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from airflow_dq_provider.cli import progress
from airflow_dq_provider.core import load_checks
from airflow_dq_provider.core.checks.building import check_names
from tests.cli.conftest import ON_ORDERS, execute, write_checks

PASSES = "{rule: notNull, field: id}"
FAILS = "{rule: notNegative, field: amount}"
BROKEN = "{rule: notNull, field: amuont}"


@pytest.fixture
def result_of(dqcheck):
    def run(check, *options, on=ON_ORDERS):
        outcome = dqcheck("run", write_checks(check), *on, "--json", *options)
        assert outcome.code != 2, outcome
        return json.loads(outcome.out)["checks"][0]

    return run


@pytest.mark.parametrize(
    ("checks", "code", "verdict"),
    [
        ([PASSES], 0, "PASSED orders: 1 passed"),
        (["{rule: notNegative, field: amount, severity: warn}"], 0, "WARNED orders: 1 warned"),
        ([PASSES, FAILS], 1, "FAILED orders: 1 failed, 1 passed"),
        ([FAILS, BROKEN], 2, "ERROR orders: 1 could not run, 1 failed"),
    ],
)
def test_the_exit_code_follows_the_verdict(dqcheck, checks, code, verdict):
    outcome = dqcheck("run", write_checks(*checks), *ON_ORDERS)
    assert outcome.code == code
    assert outcome.out.splitlines()[-1].startswith(verdict)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "Say what to check"),
        (("--source", "absent.parquet"), "absent.parquet"),
        (("--source", "shop.db", "--table", "order"), "did you mean 'orders'"),
        ((*ON_ORDERS, "--conn-id", "shop"), "Give --source or --conn-id"),
        ((*ON_ORDERS, "--timezone", "Mars"), "Mars"),
        ((*ON_ORDERS, "--filter", "1=1); DROP TABLE orders; --"), "filter"),
        ((*ON_ORDERS, "--param", "tenant"), "is not NAME=VALUE"),
        ((*ON_ORDERS, "--param", "a=1", "--param", "a=2"), "'a' is given two different values"),
        ((*ON_ORDERS, "--rows", "-1"), "--rows"),
        ((*ON_ORDERS, "--history", "absent.json"), "absent.json: No such file"),
        ((*ON_ORDERS, "--history", "checks.yml"), "checks.yml is not a summary"),
        ((*ON_ORDERS, "--html", "shop.db"), "--html would overwrite shop.db"),
        ((*ON_ORDERS, "--html", "."), "Is a directory"),
        ((*ON_ORDERS, "--import", "absent_rules"), "No module named 'absent_rules'"),
        ((*ON_ORDERS, "postgresql://me:k@ne/9@localhost/shop"), "postgresql://me:***@localhost/shop"),
    ],
)
def test_bad_input_gets_one_line_and_the_error_code(dqcheck, options, message):
    outcome = dqcheck("run", write_checks(PASSES), *options)
    assert outcome.code == 2
    [line] = outcome.err.splitlines()
    assert message in line


@pytest.mark.parametrize("crash", ["1 / 0", "raise SystemExit(0)", "raise SystemExit(1)"])
def test_a_crash_is_never_a_verdict(dqcheck, monkeypatch, crash):
    monkeypatch.syspath_prepend(".")
    Path("crashing_rules.py").write_text(crash)
    outcome = dqcheck("run", write_checks(PASSES), *ON_ORDERS, "--import", "crashing_rules")
    assert outcome.code == 2
    assert "no verdict" in outcome.err


def test_only_the_offending_cell_is_marked(dqcheck, monkeypatch):
    arguments = ("run", write_checks(FAILS), *ON_ORDERS, "--source-columns", "status")
    plain = dqcheck(*arguments).out
    assert re.search(r"^2 +>> -5 << +open", plain, re.MULTILINE)
    assert "\x1b" not in plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b[1;31m>> -5 <<" in dqcheck(*arguments).out


def test_a_row_too_wide_for_the_terminal_is_printed_downwards(dqcheck, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "45")
    out = dqcheck("run", write_checks(FAILS), *ON_ORDERS, "--source-columns", "*").out
    assert re.search(r"^created_at +2025-06-02T10:00:00Z", out, re.MULTILINE)


def test_data_cannot_steer_the_terminal(dqcheck):
    execute(
        'CREATE TABLE "[b]t" ("[/x]\x1b[2J" TEXT);'
        "INSERT INTO \"[b]t\" VALUES ('\x1b]0;x\x07[red]:smile:\nPASSED\u202e'), ('NULL'), ('')"
    )
    checks = write_checks('{rule: expectedValues, field: "[/x]\\e[2J", values: [a]}')
    outcome = dqcheck("run", checks, "--source", "shop.db", "--table", '"[b]t"')
    assert outcome.code == 1
    assert outcome.out.replace("\n", "").isprintable()
    for shown in (
        r">> \x1b]0;x\x07[red]:smile:\nPASSED\u202e <<",
        ">> 'NULL' <<",
        ">> '' <<",
        r"[/x]\x1b[2J",
    ):
        assert shown in outcome.out
    assert "\x1b" not in dqcheck("explain", checks, "--source", "shop.db", "--table", '"[b]t"').out


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        (("--filter", "tenant = :t", "--param", "t=7"), 2),
        (("--filter", "typeof(:a) || typeof(:b) = 'texttext'", "--param", "a=07", "--param", "b='7'"), 3),
        (("--filter", "id IN :ids", "--param", "ids=[1, 2]"), 2),
        (("--window-field", "created_at", "--window", "2025-06-02/2025-06-03"), 1),
        (("--window-field", "created_at", "--window", "2d", "--now", "2025-06-04"), 2),
        (
            (
                "--window-field",
                "created_at",
                "--window",
                "1h",
                "--now",
                "2025-06-01T01:30Z",
                "--timezone",
                "Asia/Tokyo",
            ),
            1,
        ),
        (("--computed-field", "paid=amount >= 20", "--filter", "paid"), 2),
        (
            (
                "--computed-field",
                "at={field: tenant, unit: s}",
                "--window-field",
                "at",
                "--window",
                "1970-01-01/1970-01-01T00:00:08Z",
            ),
            2,
        ),
    ],
)
def test_options_choose_the_rows(result_of, options, rows):
    assert result_of(PASSES, *options)["evaluated"] == rows


def test_a_query_with_its_own_key(result_of):
    result = result_of(
        FAILS, "--key-columns", "id, tenant", on=("--source", "shop.db", "--query", "SELECT * FROM orders")
    )
    assert result["record_anomalies"][0]["row"] == {"id": 2, "tenant": 8, "amount": -5}


def test_the_source_may_come_from_the_environment(result_of, monkeypatch):
    duckdb.execute("COPY (SELECT -1 AS amount) TO 'orders.parquet'")
    monkeypatch.setenv("DQCHECK_SOURCE", "*.parquet")
    assert result_of(FAILS, on=())["record_anomalies"][0]["location"] == {"file": "orders.parquet", "row": 1}


def test_file_options_override_what_is_inferred(result_of):
    Path("orders.csv").write_text("1;-1,5\n2;null\n")
    given = ("delimiter=;", "decimal=,", "columns=[id, amount]", "null_values=null", "skip_rows=0")
    result = result_of(FAILS, *(f"--file-option={each}" for each in given), on=("--source", "orders.csv"))
    assert [record["row"]["amount"] for record in result["record_anomalies"]] == [-1.5]


def test_the_page_and_the_export_are_written(dqcheck):
    outputs = ("--html", "out/page.html", "--anomalies-path", "bad.csv")
    assert dqcheck("run", write_checks(FAILS), *ON_ORDERS, *outputs).code == 1
    assert "notNegative:amount" in Path("out/page.html").read_text()
    [row] = csv.DictReader(Path("bad.csv").read_text().splitlines())
    assert "has value '-5'" in str(row)


def test_earlier_json_is_the_history(dqcheck, result_of):
    check = "{rule: rowCount, change: percent, min: -10}"
    Path("monday.json").write_text(dqcheck("run", write_checks(check), *ON_ORDERS, "--json").out)
    execute("DELETE FROM orders WHERE id > 1")
    result = result_of(check, "--history", "monday.json", "--now", "2999-01-01")
    assert (result["status"], result["observed"], result["baseline"]) == ("failed", 1, 3)


def test_templates_are_filled_after_the_checks_are_named(dqcheck):
    path = write_checks(
        "{rule: afterDateTime, field: created_at, cutoff: '{{ ds }}', filter: 'tenant = {{ params.t }}'}",
        "{rule: afterDateTime, field: created_at, cutoff: '{{ macros.ds_add(ds, days=1) }}'}",
        "{rule: matchesPattern, field: '{{ column | lower }}', pattern: 'a{#|p'}",
    )
    given = ("ds=2025-06-02", "params.t=7", "macros.ds_add(ds, days=1)=2025-06-03", "column=STATUS")
    summary = json.loads(dqcheck("run", path, *ON_ORDERS, "--json", *(f"--var={each}" for each in given)).out)
    assert [check["violations"] for check in summary["checks"]] == [1, 2, 0]
    assert [check["name"] for check in summary["checks"]] == check_names(load_checks(path))


def test_every_template_that_cannot_be_filled_is_named(dqcheck):
    path = write_checks(
        "{rule: notNull, field: id, filter: \"'{{ ds }}' < '{{ given }}' AND {{ params.on }}\"}",
        "{rule: notNull, field: '{% if wide %}a{% endif %}', filter: '{{ given.__class__.__mro__ }}'}",
    )
    outcome = dqcheck("run", path, *ON_ORDERS, "--var", "given=1")
    assert outcome.code == 2
    assert outcome.err.splitlines()[1:] == [
        "  {{ ds }} needs --var ds=...",
        "  {{ params.on }} needs --var params.on=...",
        "  {% if wide %}a{% endif %}: 'wide' is undefined",
        "  {{ given.__class__.__mro__ }} needs --var given.__class__.__mro__=...",
    ]


def test_a_filled_template_is_validated(dqcheck):
    path = write_checks(PASSES, "{rule: afterDateTime, field: created_at, cutoff: '{{ ds }}'}")
    outcome = dqcheck("run", path, *ON_ORDERS, "--var", "ds=None")
    assert "checks.yml: check 2, once filled in: afterDateTime: cutoff: 'None'" in outcome.err


def test_explain_prints_sql_that_gives_the_counts(dqcheck):
    outcome = dqcheck("explain", write_checks("{rule: notNull, field: status}"), *ON_ORDERS)
    assert outcome.code == 0
    with closing(sqlite3.connect("shop.db")) as connection:
        assert connection.execute(outcome.out).fetchall() == [(3, 1)]
    assert dqcheck("explain", write_checks(BROKEN), *ON_ORDERS).code == 2


def test_a_short_run_is_quiet(dqcheck, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 600)
    assert dqcheck("run", write_checks(FAILS), *ON_ORDERS).err == ""
