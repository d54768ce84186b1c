"""Markers are planted in an unchecked and a masked column. No way of breaking a run brings one out."""

import logging
import re
from random import Random
from traceback import format_exception

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.basics.reasons import known_cause
from airflow_dq_provider.core.errors import DataQualityError
from airflow_dq_provider.core.results.text_report import format_summary
from airflow_dq_provider.core.rules import RULES, Check
from airflow_dq_provider.core.sql.value import MAX

MARKER = re.compile(r"(?i)zq[xj]|7391\W?8264|5500\W?6677")
COLUMNS = {"v": "int", "note": "text", "salary": "int", "card": "text", "pin": "int"}
ROWS = [
    (-1, "zqx", 73918264, "5500.6677.0000.0004", 55006677),
    (None, 'it\'s "zqx"\n[ZQX_ZQX] (zqx', 7391826400, "zqj 5500 6677", 5500667700),
    (-1, "division by zero' to INT32 zqx", 73918264, "5500667700000004", 55006677),
]
MASKING = [{"rule": "isCreditCard", "field": "card"}, {"rule": "isCreditCard", "field": "pin_text"}]

# Each fails on some engine while it reads a row, most of them quoting it. On the others it is unknown.
OF_TEXT = [
    *(f"CAST({{}} AS {kind})" for kind in ("INTEGER", "DECIMAL(9, 2)", "DATE", "TIMESTAMP", "BOOLEAN")),
    *(f"CAST({{}} AS {kind})" for kind in ("INT64", "UUID", "JSON", "INTERVAL", "regclass", "INTEGER[]")),
    *("current_setting({})", "to_tsquery({})", "to_date({}, 'YYYY')", "timezone({}, now())", "error({})"),
    *("strptime({}, '%Y')", "json_extract('[]', {})", "json_extract({}, '$.a')", "regexp_matches('a', {})"),
    *("regexp_like('a', {})", "UUID_TO_BIN({})", "EXTRACTVALUE('<a/>', CONCAT('!', {}))", "fail({})"),
    *("raise_error({})", "date_parse({}, '%Y')", "PARSE_DATE('%Y', {})", "ST_GeomFromText({})"),
]
OF_NUMBERS = [
    *("CAST({} AS SMALLINT)", "CAST({} AS DECIMAL(2, 1))", "{0} * {0} * {0} * {0}", "{} / (id - id)"),
    *("chr(CAST({} AS INTEGER))", "make_date(2025, CAST({} AS INTEGER), 1)", "SQRT(0 - {})", "EXP({})"),
]
BREAKERS = [
    *(each.format(name) for each in OF_TEXT for name in ("note", "card")),
    *(each.format(name) for each in OF_NUMBERS for name in ("salary", "pin")),
]
NULLS = {"rule": "notNull", "field": "v"}


class Careless(Check):
    """Its exception quotes a cell."""

    rule = "careless"

    def examine(self, table):
        [[(value,)]] = yield [table.query(table.select([MAX(table.column("note").sql)]))]
        try:
            int(value)
        except ValueError as error:
            raise KeyError(value) from error


del RULES["careless"]  # Other tests list the rules.


def checks_using(broken, table):
    """Each place in a check where the user's SQL can stand."""
    condition = f"{broken} IS NULL"
    return [
        {**NULLS, "filter": condition},
        {"rule": "unique", "field": "v", "filter": condition},
        {"rule": "positive", "field": "v", "group_by": ["id"], "filter": condition},
        {"rule": "existsIn", "field": "v", "ref_table": table, "ref_filter": condition},
        {"rule": "dataDiff", "fields": ["v"], "ref_table": table, "ref_filter": condition},
        {"rule": "aggregationComparison", "expression": f"COUNT({broken})", "ref_table": table},
    ]


def options_using(broken, table):
    """Each place in a run where it can. A failure that is met only in the shown rows comes last."""
    return [
        {"filter": f"{broken} IS NULL"},
        {"query": f"SELECT * FROM {table} WHERE {broken} IS NULL"},
        {"computed_fields": {"w": broken}, "filter": "w IS NULL"},
        {"computed_fields": {"w": f"CASE WHEN {broken} IS NULL THEN 1 END"}, "source_columns": ["w"]},
    ]


@pytest.fixture
def outputs_of(store, tmp_path, caplog, capfd):
    """Runs checks on the planted table, and gives all that came of it as one text."""
    caplog.set_level(logging.INFO)
    table, export = store.table(COLUMNS, ROWS), tmp_path / "all.jsonl"

    source, located = store.locate(table)

    def run(checks, computed_fields=None, **options):
        options = {"key_columns": ["id"], **({} if "query" in options else located), **options}
        # Where this field cannot be worked out, its column must be masked all the same.
        fields = {"pin_text": "CONCAT('', pin)", **(computed_fields or {})}
        outputs = []
        for path in (export, None):  # An export that fails leaves no report.
            try:
                report = evaluate(
                    source, [*MASKING, *checks], computed_fields=fields, anomalies_path=path, **options
                )
            except DataQualityError as error:
                outputs += [*format_exception(error), *map(repr, chain_of(error))]
            else:
                outputs += [repr(report.to_dict()), format_summary(report), report.to_html()]
                outputs.append(path.read_text() if path else "")
                break
        return "\n".join([*outputs, caplog.text, *capfd.readouterr()])

    run.table = table
    return run


def chain_of(error):
    yield error
    for link in filter(None, (error.__cause__, error.__context__)):
        yield from chain_of(link)


def leaks(text):
    return [text[max(found.start() - 150, 0) : found.end() + 30] for found in MARKER.finditer(text)][:3]


def test_the_markers_would_be_noticed(outputs_of):
    assert leaks(outputs_of([NULLS], source_columns=["note"]))
    assert leaks(outputs_of([NULLS], source_columns=["salary"]))
    assert not leaks(outputs_of([NULLS], source_columns=["card", "pin"]))


def test_no_failing_sql_brings_a_marker_out(store, outputs_of):
    random = Random(22)
    # All of them where a statement is quick, and a share of them elsewhere.
    breakers = random.sample(BREAKERS, 24) if store.slow else BREAKERS
    checks = [random.choice(checks_using(broken, outputs_of.table)) for broken in breakers]
    outputs = outputs_of([{**check, "name": f"c{number}"} for number, check in enumerate(checks)])
    assert "query failed" in outputs
    assert leaks(outputs) == []
    for broken in (BREAKERS[0], random.choice(BREAKERS)):
        for options in options_using(broken, outputs_of.table):
            assert leaks(outputs_of([NULLS], **options)) == []


def test_no_rule_shows_a_masked_field(outputs_of):
    reference = {"rule": "aggregationComparison", "expression": "COUNT(*)", "ref_table": outputs_of.table}
    checks = [
        *({"rule": "metric", "field": "pin", "aggregate": each, "max": 0} for each in ("avg", "min")),
        {"rule": "unique", "fields": ["v", "pin"]},
        {"rule": "greaterThanField", "field": "v", "other_field": "pin"},
        {"rule": "predictedBy", "field": "v", "expression": "pin + 0"},
        {"rule": "satisfiesExpression", "expression": "pin < 0 AND card = ''"},
        {"rule": "maxValue", "field": "copy", "value": 0},
        {"rule": "positive", "field": "v", "group_by": ["card", "pin"], "anomaly_message_field": "card"},
        {**reference, "ref_expression": "MIN(pin)"},
        {**reference, "expression": "MIN(PIN)", "name": "both sides"},
        Careless(),
    ]
    outputs = outputs_of(checks, computed_fields={"copy": "pin + 0"}, key_columns=["card"])
    assert "Careless raised KeyError" in outputs
    assert leaks(outputs) == []


@pytest.mark.parametrize("name", ["cards", "CARDS", '"cards"', "{schema}.cards", "seen", "others"])
@pytest.mark.parametrize(("engine", "schema"), [("sqlite", "main"), ("duck", "main"), ("postgres", "public")])
def test_a_mask_holds_by_whatever_name_the_table_is_reached(request, engine, schema, name):
    store = request.getfixturevalue(engine)
    store.execute(
        "DROP VIEW IF EXISTS seen",
        "CREATE TABLE IF NOT EXISTS cards AS SELECT 1 AS id, CAST('5500667700000004' AS TEXT) AS card",
        "CREATE TABLE IF NOT EXISTS others AS SELECT 1 AS id",
        "CREATE VIEW seen AS SELECT * FROM cards",
    )
    check = {
        "rule": "aggregationComparison",
        "expression": "COUNT(*)",
        "ref_table": name.format(schema=schema),
        "ref_expression": "MAX((SELECT MAX(CAST(card AS BIGINT)) FROM cards))",
    }
    assert "'card' is masked" in store.evaluate("cards", [MASKING[0], check]).checks[1].error


@pytest.mark.parametrize(
    ("engine", "filter", "cause"),
    [
        ("postgres", "CAST(v AS INTEGER) > 0", "invalid input syntax for type integer (22P02; the rest is"),
        ("postgres", "1 / (id - 1) > 0", "division by zero (22012;"),
        ("postgres", "CAST(v AS regclass) IS NULL", "does not exist (42P01;"),
        ("postgres", "nonesuch > 0", 'column "nonesuch" does not exist'),
        ("postgres", "id = 'one'", 'invalid input syntax for type bigint: "one"'),
        ("duck", "CAST(v AS INTEGER) > 0", "Could not convert string **** to INT32 (ConversionException;"),
        ("duck", "error(v) IS NULL", "InvalidInputException (its message is withheld"),
        ("duck", "nonesuch(v)", "Function with name nonesuch does not exist"),
        ("sqlite", "json_extract('[]', v) IS NULL", "JSON path (OperationalError;"),
        ("sqlite", "absent > 0", "no such column: absent"),
    ],
)
def test_an_error_still_names_its_cause(request, engine, filter, cause):
    store = request.getfixturevalue(engine)

    [result] = store.evaluate(store.table({"v": "text"}, ["zqx"]), [NULLS], filter=filter).checks
    assert cause in result.error


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Cannot cast 'zqx' to INT", "Cannot cast **** to INT"),
        ('The value \'zqx\' of the type "STRING" cannot be cast to "INT"', 'cannot be cast to "INT"'),
        ("Numeric value 'zqx' is not recognized", "Numeric **** is not recognized"),
        ("Bad int64 value: zqx", "Bad int64"),
        ('invalid input syntax for type date: "division by zero"', "invalid input syntax for type date"),
        ("Cannot cast 'x' to intzqx", "Cannot cast"),
    ],
)
def test_only_known_words_are_kept(message, cause):
    assert known_cause(message, "E1").startswith(f"{cause} (E1;")


def test_a_frames_column_is_not_taken_for_its_address():
    import pandas

    frame = pandas.DataFrame({"v": [1], "drivername": ["zqx"]})
    assert leaks(repr(evaluate(frame, [NULLS]).to_dict())) == []
