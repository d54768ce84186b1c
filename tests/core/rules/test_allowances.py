import duckdb
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Between, Positive

ROWS = "SELECT * FROM (VALUES ('a', -1), ('a', -2), ('b', -3), ('b', 4)) AS given (shop, amount)"


def run(*checks, **options):
    with duckdb.connect() as database:
        return evaluate(database, checks, query=ROWS, **options)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ({"max_violations": 3}, "passed"),
        ({"max_violations": "3"}, "passed"),
        ({"max_violations": 2}, "failed"),
        ({"max_violations": 0}, "failed"),
        ({"max_violations": 2, "group_by": "shop"}, "passed"),
        ({"max_violations": 1, "group_by": "shop"}, "failed"),
    ],
)
def test_max_violations_is_the_most_that_pass(arguments, status):
    [result] = run(Positive(field="amount", **arguments)).checks
    assert (result.status, result.violations) == (status, 3)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"max_violations": 1, "coverage": 0.5}, "between: give coverage or max_violations, not both"),
        ({"max_violations": -1}, "greater than or equal to 0"),
        ({"max_violations": 0.5}, "valid integer"),
    ],
)
def test_max_violations_is_a_count_in_place_of_coverage(arguments, says):
    with pytest.raises(ConfigurationError, match=says):
        Between(field="amount", min=0, max=9, **arguments)


def test_a_check_keeps_its_name_when_max_violations_changes():
    other = Positive(field="amount", filter="shop = 'a'")
    first = run(Positive(field="amount", max_violations=1), other)
    second = run(other, Positive(field="amount", max_violations=9), history=[first])
    assert second.checks[1].name == first.checks[0].name


@pytest.mark.parametrize(
    ("size", "says"), [(501, "can have 500 combinations"), (10_001, "can excuse 10,000 keys")]
)
def test_a_file_with_too_many_known_violations_is_refused(tmp_path, size, says):
    (path := tmp_path / "known.csv").write_text("shop,amount\n" + "".join(f"s{n},{n}\n" for n in range(size)))
    [result] = run(
        Positive(field="amount", known_violations_path=path), key_columns=["shop", "amount"]
    ).checks
    assert says in result.error
