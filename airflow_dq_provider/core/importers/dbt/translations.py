"""What dbt's generic tests mean. Each function takes the arguments of the test whose name it has.

Where a test's SQL has changed between a package's releases, it is not here: its compiled SQL is used.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

_PLAIN_NAME = re.compile(r'([^\W\d]\w*)|"([^".]+)"|`([^`.]+)`')


@dataclass(frozen=True)
class Rows:
    """The rows that a test looks at."""

    relation: str
    conditions: Sequence[str] = ()

    def where(self, condition: str | None) -> Self:
        return replace(self, conditions=[*self.conditions, condition]) if condition else self

    @property
    def filter(self) -> str | None:
        if len(self.conditions) == 1:
            return self.conditions[0]
        return " AND ".join(map(_bracketed, self.conditions)) or None

    def select(self, outputs: str, *clauses: str) -> str:
        where = [f"WHERE {self.filter}"] if self.filter else []
        return "\n".join([f"SELECT {outputs}", f"FROM {self.relation}", *where, *clauses])


@dataclass(frozen=True)
class Translation:
    query: str
    """Gives as many rows as dbt counts failures."""
    check: dict[str, Any] | None = None
    """A row check that finds a bad row just when the query does."""
    counts_alike: bool = False
    """Whether it also finds as many, which it does not where dbt counts values."""


def _not_null(rows: Rows, column_name: str) -> Translation:
    if name := _name_of(column_name):
        check = {"rule": "notNull", "field": name, "filter": rows.filter}
        return Translation(rows.where(f"{column_name} IS NULL").select("*"), check, counts_alike=True)
    return _each_row(rows, f"({column_name}) IS NOT NULL")


def _unique(rows: Rows, column_name: str) -> Translation:
    query = _repeats(rows.where(f"{column_name} IS NOT NULL"), [column_name])
    check = {"rule": "unique", "field": _name_of(column_name), "nulls": "ignore", "filter": rows.filter}
    return Translation(query, check if check["field"] else None)


def _accepted_values(
    rows: Rows, column_name: str, values: Sequence[object], quote: bool = True
) -> Translation:
    return _each_value(rows, column_name, f"{column_name} IN ({_listed(values, quote)})")


def _relationships(
    rows: Rows,
    column_name: str,
    to: Rows,
    field: str,
    from_condition: str | None = None,
    to_condition: str | None = None,
) -> Translation:
    rows, to = rows.where(from_condition), to.where(to_condition)
    children = rows.where(f"{column_name} IS NOT NULL").select(f"{column_name} AS child_key")
    query = (
        f"SELECT child_key FROM ({children}\n) child\nWHERE NOT EXISTS (\n"
        f"SELECT 1 FROM ({to.select(f'{field} AS parent_key')}\n) parent WHERE parent_key = child_key)"
    )
    check = {
        "rule": "existsIn",
        "field": _name_of(column_name),
        "ref_table": readable(to.relation),
        "ref_field": _name_of(field),
        "ref_filter": to.filter,
        "filter": rows.filter,
    }
    return Translation(query, check if check["field"] and check["ref_field"] else None, counts_alike=True)


def _expression_is_true(rows: Rows, expression: str, column_name: str | None = None) -> Translation:
    return _each_row(rows, f"{column_name} {expression}" if column_name else expression)


def _accepted_range(
    rows: Rows, column_name: str, min_value: object = None, max_value: object = None, inclusive: bool = True
) -> Translation:
    return _each_row(rows, _within(column_name, min_value, max_value, strictly=not inclusive))


def _not_accepted_values(
    rows: Rows, column_name: str, values: Sequence[object], quote: bool = True
) -> Translation:
    return _each_value(rows, column_name, f"{column_name} NOT IN ({_listed(values, quote)})")


def _unique_combination(rows: Rows, combination_of_columns: Sequence[str]) -> Translation:
    names = [_name_of(column) for column in combination_of_columns]
    check = {"rule": "unique", "fields": names, "filter": rows.filter}
    return Translation(_repeats(rows, combination_of_columns), check if all(names) else None)


def _not_empty_string(rows: Rows, column_name: str, trim_whitespace: bool = True) -> Translation:
    return _each_row(rows, f"TRIM({column_name}) <> ''" if trim_whitespace else f"{column_name} <> ''")


def _at_least_one(rows: Rows, column_name: str) -> Translation:
    return _whole(rows, f"COUNT({column_name})", "measured > 0")


def _not_constant(rows: Rows, column_name: str) -> Translation:
    return _whole(rows, f"COUNT(DISTINCT {column_name})", "measured <> 1")


def _not_null_proportion(rows: Rows, column_name: str, at_least: float, at_most: float = 1) -> Translation:
    counts = f"COUNT({column_name}) AS present, COUNT(*) AS total"
    fits = _within("present", f"{at_least} * total", f"{at_most} * total", strictly=False)
    return Translation(f"SELECT * FROM ({rows.select(counts)}\n) counted\nWHERE NOT ({fits})")


def _be_null(rows: Rows, column_name: str) -> Translation:
    return _each_row(rows, f"{column_name} IS NULL")


def _be_in_set(
    rows: Rows, column_name: str, value_set: Sequence[object], quote_values: bool = True
) -> Translation:
    return _each_row(rows, f"{column_name} IN ({_listed(value_set, quote_values)})")


def _not_be_in_set(
    rows: Rows, column_name: str, value_set: Sequence[object], quote_values: bool = True
) -> Translation:
    return _each_row(rows, f"{column_name} NOT IN ({_listed(value_set, quote_values)})")


def _a_greater_than_b(rows: Rows, column_A: str, column_B: str, or_equal: bool = False) -> Translation:
    return _each_row(rows, f"{column_A} {'>=' if or_equal else '>'} {column_B}")


def _pair_equal(rows: Rows, column_A: str, column_B: str) -> Translation:
    return _each_row(rows, f"{column_A} = {column_B}")


def _length_equal(rows: Rows, column_name: str, value: int) -> Translation:
    return _each_row(rows, f"LENGTH({column_name}) = {value}")


def _row_count_equal(rows: Rows, value: int) -> Translation:
    return _whole(rows, "COUNT(*)", f"measured = {value}")


def _between(subject: str, *, is_aggregate: bool) -> Callable[..., Translation]:
    def translate(
        rows: Rows,
        column_name: str | None = None,
        min_value: object = None,
        max_value: object = None,
        strictly: bool = False,
    ) -> Translation:
        measured = subject.format(column_name)
        if is_aggregate:
            return _whole(rows, measured, _within("measured", min_value, max_value, strictly=strictly))
        return _each_row(rows, _within(measured, min_value, max_value, strictly=strictly))

    return translate


TRANSLATIONS: dict[str, dict[str, Callable[..., Translation]]] = {
    "dbt": {
        "not_null": _not_null,
        "unique": _unique,
        "accepted_values": _accepted_values,
        "relationships": _relationships,
    },
    "dbt_utils": {
        "accepted_range": _accepted_range,
        "at_least_one": _at_least_one,
        "expression_is_true": _expression_is_true,
        "not_accepted_values": _not_accepted_values,
        "not_constant": _not_constant,
        "not_empty_string": _not_empty_string,
        "not_null_proportion": _not_null_proportion,
        "relationships_where": _relationships,
        "unique_combination_of_columns": _unique_combination,
    },
    "dbt_expectations": {
        "expect_column_values_to_not_be_null": _not_null,
        "expect_column_values_to_be_null": _be_null,
        "expect_column_values_to_be_in_set": _be_in_set,
        "expect_column_values_to_not_be_in_set": _not_be_in_set,
        "expect_column_values_to_be_between": _between("{}", is_aggregate=False),
        "expect_column_value_lengths_to_be_between": _between("LENGTH({})", is_aggregate=False),
        "expect_column_value_lengths_to_equal": _length_equal,
        "expect_column_pair_values_A_to_be_greater_than_B": _a_greater_than_b,
        "expect_column_pair_values_to_be_equal": _pair_equal,
        "expect_column_min_to_be_between": _between("MIN({})", is_aggregate=True),
        "expect_column_max_to_be_between": _between("MAX({})", is_aggregate=True),
        "expect_column_sum_to_be_between": _between("SUM({})", is_aggregate=True),
        "expect_column_mean_to_be_between": _between("AVG({})", is_aggregate=True),
        "expect_table_row_count_to_be_between": _between("COUNT(*)", is_aggregate=True),
        "expect_table_row_count_to_equal": _row_count_equal,
    },
}


def readable(relation: str) -> str:
    """As ``table`` takes it, which needs no quotes around a plain name."""
    return re.sub(r"""(?<![^.])(["`])([\w-]+)\1(?![^.])""", r"\2", relation)


def _each_row(rows: Rows, holds: str) -> Translation:
    """dbt's own condition, so that the database compares as it does for dbt."""
    check = {"rule": "satisfiesExpression", "expression": holds, "filter": rows.filter}
    return Translation(rows.where(f"NOT {_bracketed(holds)}").select("*"), check, counts_alike=True)


def _each_value(rows: Rows, column: str, holds: str) -> Translation:
    query = rows.where(f"NOT {_bracketed(holds)}").select(f"DISTINCT {column}")
    return Translation(query, _each_row(rows, holds).check)


def _whole(rows: Rows, aggregate: str, holds: str) -> Translation:
    measured = rows.select(f"{aggregate} AS measured")
    return Translation(f"SELECT * FROM ({measured}\n) whole\nWHERE NOT ({holds})")


def _repeats(rows: Rows, columns: Sequence[str]) -> str:
    keys = ", ".join(columns)
    return rows.select(keys, f"GROUP BY {keys}", "HAVING COUNT(*) > 1")


def _within(subject: str, least: object, most: object, *, strictly: bool) -> str:
    ends = zip((">", "<") if strictly else (">=", "<="), (least, most), strict=True)
    return " AND ".join(f"{subject} {sign} {end}" for sign, end in ends if end is not None) or "1 = 1"


def _listed(values: Sequence[object], quote: bool) -> str:
    """As dbt does, with no escaping: a project that needs a quote has doubled it."""
    return ", ".join(f"'{value}'" if quote else str(value) for value in values)


def _bracketed(condition: str) -> str:
    return f"({condition}\n)" if "--" in condition else f"({condition})"


def _name_of(column: str) -> str | None:
    """None for an expression."""
    found = _PLAIN_NAME.fullmatch(column.strip())
    return found[found.lastindex or 0] if found else None
