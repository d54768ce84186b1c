from pathlib import Path

import pytest

from tests.cli.conftest import ON_ORDERS, execute, write_checks

KNOWN = "known_violations_path: known.csv"


def test_fixing_an_old_row_hides_no_new_one(dqcheck):
    checks = write_checks(
        f"{{rule: positive, field: amount, {KNOWN}}}", f"{{rule: notNull, field: status, {KNOWN}}}"
    )
    assert dqcheck("accept", checks, *ON_ORDERS).code == 0
    assert Path("known.csv").read_text().split() == ["dq_check,id", "positive:amount,2", "notNull:status,3"]
    assert dqcheck("run", checks, *ON_ORDERS).code == 0
    execute("UPDATE orders SET amount = -amount WHERE id > 1")
    assert dqcheck("run", checks, *ON_ORDERS).code == 1


@pytest.mark.parametrize(
    ("check", "source", "says"),
    [
        ("{rule: positive, field: amount}", ON_ORDERS, "No check has a known_violations_path"),
        (f"{{rule: positive, field: no, {KNOWN}}}", ON_ORDERS, "There is no field 'no'"),
        (
            f"{{rule: positive, field: v, {KNOWN}}}",
            ("--source", "shop.db", "--query", "SELECT 0 v"),
            "key_columns",
        ),
        (
            f"{{rule: isCreditCard, field: status, {KNOWN}}}",
            (*ON_ORDERS, "--key-columns", "status"),
            "masked",
        ),
    ],
)
def test_nothing_is_written_where_the_keys_cannot_be_had(dqcheck, check, source, says):
    outcome = dqcheck("accept", write_checks(check), *source)
    assert (outcome.code, says in outcome.err, Path("known.csv").exists()) == (2, True, False)


@pytest.mark.parametrize(("bad", "good"), [("1.10", "1.1"), ("12E3", "12000"), ("2.0", "3.0"), ("+5", "6")])
def test_a_key_that_looks_like_a_number_excuses_its_own_row_alone(dqcheck, bad, good):
    checks = write_checks(f"{{rule: positive, field: amount, {KNOWN}}}")
    source = ("--source", "parts.csv", "--key-columns", "code")
    Path("parts.csv").write_text(f"code,amount\n{bad},-1\n{good},1\n")
    assert dqcheck("accept", checks, *source).code == 0
    assert dqcheck("run", checks, *source).code == 0
    Path("parts.csv").write_text(f"code,amount\n{bad},1\n{good},-1\n")
    assert dqcheck("run", checks, *source).code == 1
