"""The rows of several files as one SELECT."""

from collections.abc import Collection, Mapping, Sequence

from airflow_dq_provider.core.files.text.fields import Field
from airflow_dq_provider.core.files.text.parts import Part, by_key, inputs
from airflow_dq_provider.core.files.types.base import DUCKDB, Cell
from airflow_dq_provider.core.sql.conditions import ALWAYS, coalesce
from airflow_dq_provider.core.sql.value import Sql, joined, sql

ROW_NUMBER = Sql("number")
_ABSENT = Cell(Sql("NULL::VARCHAR"))


def select_rows(
    parts: Mapping[Part, Sequence[Sql]],
    fields: Collection[Field],
    *,
    strict: bool,
    skip_empty_rows: bool = True,
    numbered: bool = False,
) -> Sql:
    """The fields' stored text, beside the outputs that are given for each part."""
    selects = []
    for part, outputs in parts.items():
        cells = {key: part.cells[name] for key, name in by_key(list(part.cells)).items()}
        stored = [each for field in fields for each in field.stored_outputs(cells.get(field.key, _ABSENT))]
        reader = part.strict_reader if strict else part.reader
        if numbered:
            source = sql("{} WITH ORDINALITY AS part({})", reader, joined([*inputs(part.width), ROW_NUMBER]))
        else:
            source = sql("{} AS part({})", reader, joined(inputs(part.width)))
        where = _is_filled(part) if skip_empty_rows and part.skips_empty_rows else ALWAYS
        selects.append(DUCKDB.select([*stored, *outputs] or [Sql("1")], source, where))
    return joined(selects, " UNION ALL ")


def _is_filled(part: Part) -> Sql:
    return sql(
        "{} IS NOT NULL", coalesce(*(sql("NULLIF({}, '')", each.text) for each in part.cells.values()))
    )
