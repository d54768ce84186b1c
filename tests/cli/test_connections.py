from pathlib import Path

from tests.cli.conftest import ON_ORDERS, write_checks

DIFF = "{rule: dataDiff, ref_conn_id: old, ref_table: orders, key_fields: [id], fields: [amount]}"


def test_a_connection_is_given_on_the_command_line(dqcheck):
    Path("old.csv").write_text("id,amount\n1,20\n2,5\n")
    code, out, _ = dqcheck("run", write_checks(DIFF), *ON_ORDERS, "--connection", "old=old.csv")
    assert code == 1
    assert "The record id = 2 differs from orders in old: 'amount' is '-5' and was '5'" in out
    assert "The record id = 3 is not in orders in old" in out


def test_a_connection_that_is_not_given_is_an_error(dqcheck):
    code, out, _ = dqcheck("run", write_checks(DIFF), *ON_ORDERS)
    assert code == 2
    assert "--connection old=URL" in out
