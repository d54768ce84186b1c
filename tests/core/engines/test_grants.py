"""A role that may read only some of a table's columns."""

import pytest
from sqlalchemy import make_url

from airflow_dq_provider.core import evaluate
from tests.core.engines.support import bad_ids

pytestmark = pytest.mark.only("postgresql", "mariadb", "mysql")


@pytest.fixture(scope="module")
def analyst(store):
    """The URL of a role that may read ``id`` and ``amount`` of ``payments``, and ``id`` of ``payers``."""
    url = make_url(store.source).set(username="analyst", password="secret")
    if url.drivername.startswith("postgresql"):
        role, creation = "analyst", "CREATE ROLE analyst LOGIN PASSWORD 'secret'"
    else:
        role, creation = "analyst@'127.0.0.1'", "CREATE USER analyst@'127.0.0.1' IDENTIFIED BY 'secret'"
    store.execute(
        creation,
        "CREATE TABLE payments (id INT PRIMARY KEY, card TEXT, amount INT, note TEXT)",
        "INSERT INTO payments VALUES (1, 'a', 1, ''), (2, 'b', -5, ''), (3, 'c', -5, '')",
        "CREATE TABLE payers (name VARCHAR(9) PRIMARY KEY, id INT)",
        "INSERT INTO payers VALUES ('a', 1), ('b', 2)",
        f"GRANT SELECT (id, amount), UPDATE (note) ON payments TO {role}",
        f"GRANT SELECT (id) ON payers TO {role}",
    )
    return url


def test_checks_on_the_granted_columns_run(store, analyst, tmp_path):
    checks = [
        {"rule": "positive", "field": "cents", "filter": "payments.id > 2"},
        {"rule": "unique", "field": "amount"},
        {"rule": "existsIn", "field": "id", "ref_table": "payers"},
    ]
    report = evaluate(
        analyst,
        checks,
        table="payments",
        computed_fields={"cents": "amount * 100"},
        source_columns="*",
        anomalies_path=tmp_path / "all.csv",
    )
    assert list(map(bad_ids, report.checks)) == [[3], [2, 3], [3]]
    assert report.checks[0].record_anomalies[0]["row"] == {"id": 3, "amount": -5, "cents": -500}


@pytest.mark.parametrize(
    "check",
    [
        {"rule": "notNull", "field": "note"},
        {"rule": "notNull", "field": "id", "filter": "note = ''"},
        {"rule": "dataDiff", "ref_table": "payments"},
    ],
)
def test_a_check_that_needs_another_column_is_an_error(store, analyst, check):
    denied, granted = evaluate(analyst, [check, {"rule": "positive", "field": "id"}], table="payments").checks
    assert "no permission to read the column" in denied.error
    assert granted.status == "passed"


def test_a_key_that_may_not_be_read_is_not_shown(store, analyst):
    report = evaluate(analyst, [{"rule": "maxValue", "field": "id", "value": 1}], table="payers")
    assert [record["row"] for record in report.checks[0].record_anomalies] == [{"id": 2}]


def test_a_role_that_cannot_see_the_other_columns_gets_true_counts(store, analyst):
    role = "analyst" if analyst.drivername.startswith("postgresql") else "analyst@'127.0.0.1'"
    store.execute(
        "CREATE TABLE parts (id INT, line INT, amount INT, PRIMARY KEY (id, line))",
        "INSERT INTO parts VALUES (1, 1, NULL), (1, 2, 5), (2, 1, 5)",
        f"GRANT SELECT (id, amount) ON parts TO {role}",
    )
    checks = [{"rule": "unique", "field": "id"}, {"rule": "notNull", "field": "amount"}]
    assert list(map(bad_ids, evaluate(analyst, checks, table="parts", source_columns="*").checks)) == [
        [1, 1],
        [1],
    ]
