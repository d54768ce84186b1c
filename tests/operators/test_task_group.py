import pytest
from airflow.sdk import DAG

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.operators import DataQualityTaskGroup

SUITE = """
defaults: {conn_id: nowhere, retries: 2}
tables:
  orders:
    window_field: created_at
    tags: finance
    checks: [{rule: positive, fields: [a, b]}]
  landed:
    path: "/data/{{ ds }}.csv"
    asset: null
    checks: [{rule: rowCount, min: 1}]
"""


@pytest.fixture
def group(tmp_path):
    def build(text=SUITE, **arguments):
        (tmp_path / "suite.yml").write_text(text)
        with DAG("suite"):
            return DataQualityTaskGroup(suite=tmp_path / "suite.yml", **arguments)

    return build


def test_each_table_is_a_task_with_its_own_asset(group):
    orders, landed = group().tables.values()
    assert (orders.task_id, orders.conn_id, orders.retries) == ("data_quality.orders", "nowhere", 2)
    assert [asset.name for asset in orders.outlets] == ["checked.orders"]
    assert (landed.conn_id, landed.table, landed.outlets) == (None, None, [])


def test_the_groups_arguments_win_where_they_apply(group):
    orders, landed = group(conn_id="staging", window="1d", default_args={"pool": "checks"}).tables.values()
    assert (orders.conn_id, orders.window, orders.pool) == ("staging", "1d", "checks")
    assert (landed.conn_id, landed.window, landed.pool) == (None, None, "checks")


def test_select_narrows_the_group(group):
    assert list(group(select="tag:finance").tables) == ["orders"]
    assert list(group(select=["land*"]).tables) == ["landed"]


def test_a_mistake_is_told_with_its_line_when_the_dag_is_parsed(group):
    with pytest.raises(ConfigurationError, match=r"suite.yml, line 7: .*did you mean 'positive'"):
        group(SUITE.replace("positive", "postive"))
    with pytest.raises(ConfigurationError, match=r"line 4: orders: Give conn_id"):
        group(SUITE.replace("conn_id: nowhere, ", ""))


def test_a_narrowed_task_keeps_the_masks_of_the_checks_left_out(group):
    checks = "[{rule: isCreditCard, field: card}, {rule: unique, field: card, tags: keys}]"
    narrowed = group(f"tables: {{cards: {{checks: {checks}}}}}", conn_id="warehouse", select="tag:keys")
    assert narrowed.tables["cards"].masked_fields == ["card"]
