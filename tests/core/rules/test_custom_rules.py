"""Rules that are written as the manual shows: with plain strings."""

import pytest

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import FieldCheck, NotEmpty, NotNull, RowTest


def custom(violation, view="values", **arguments):
    class Custom(FieldCheck):
        def test(self, table):
            values = getattr(table, view)(self.field)
            return RowTest([values], violation(values, table), "wrong")

    Custom.rule = "custom"
    return Custom(**arguments)


def ids(result):
    return [record["row"]["id"] for record in result.record_anomalies]


def test_an_or_cannot_escape_the_filter(store, tmp_path):
    table = store.table({"tenant": "int", "v": "int"}, [(1, -1), (1, 5), (2, 500), (2, 600)])
    outside = custom(
        lambda v, _: f"{v.sql} < 0 OR {v.sql} > 100 -- a comment", field="v", filter="tenant = 1"
    )
    result, _ = store.evaluate(
        table, [outside, NotNull(field="v")], anomalies_path=tmp_path / "all.jsonl"
    ).checks
    assert (result.evaluated, result.violations, ids(result)) == (2, 1, [1])
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 1


def test_all_that_the_manual_lists_survives_being_pasted_into_a_string(store):
    table = store.table({"t": "text"}, ["7", "2031-01-01", "é"])
    checks = [
        custom(lambda t, _: f"{t.length} = 1", "text", field="t"),
        custom(lambda t, table: table.engine.matches(f"UPPER({t.key})", "^7"), "text", field="same"),
        custom(lambda n, _: " OR ".join([n.is_null, n.sql + " = 7"]), "numbers", field="t"),
        custom(lambda t, table: f"NOT {t.is_null} AND {t.fails('<', table.now)}", "times", field="same"),
        custom(lambda t, _: f"{t.is_present} AND {t.among(['7'])} OR {t.key} = {t.literal('é')}", field="t"),
    ]
    report = store.evaluate(table, checks, computed_fields={"same": "t"})
    assert [check.error or ids(check) for check in report.checks] == [[1, 3], [1], [1], [1, 2, 3], [1, 3]]


@pytest.mark.parametrize("mistake", [lambda v, _: v.nothing, lambda v, _: 1 / 0, lambda v, _: None])
def test_a_rule_that_raises_is_an_error_by_itself(sqlite, mistake):
    table = sqlite.table({"v": "int"}, [None])
    broken, sound = sqlite.evaluate(table, [custom(mistake, field="v"), NotNull(field="v")]).checks
    assert (broken.status, sound.status) == ("error", "failed")
    assert "The rule Custom raised" in broken.error


def test_a_subclass_with_no_name_runs_as_itself_and_is_never_written_as_its_parent(sqlite):
    class NotBlank(NotEmpty):
        def test(self, table):
            text = table.text(self.field)
            return RowTest([text], f"TRIM({text.key}) = ''", "blank")

    assert sqlite.evaluate(sqlite.table({"v": "text"}, [" "]), [NotBlank(field="v")]).status == "failed"
    with pytest.raises(ConfigurationError, match="NotBlank needs a name of its own"):
        NotBlank(field="v").to_dict()
