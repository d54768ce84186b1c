"""Condensing a column to a few examples that say all that its values would."""

import re
from collections.abc import Iterable, Mapping, Sequence

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.types.base import DUCKDB, Boolean, Cell, Example, spells
from airflow_dq_provider.core.files.types.inference import NULL_WORDS
from airflow_dq_provider.core.files.types.times import MONTH, WEEKDAY
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.conditions import NEVER
from airflow_dq_provider.core.sql.value import Sql, joined, sql

_WORDS = (
    *NULL_WORDS,
    *Boolean.WORDS,
    *["AM", "PM", "AT", "ST", "ND", "RD", "TH", "UTC", "GMT", "INF", "INFINITY", "NAN"],
)
_PIECE = (
    f"[-+0-9.,:/()'$€£¥₹\u2019\u2212 \t\u00a0\u202fETZ]|{MONTH}|{WEEKDAY}|{'|'.join(map(re.escape, _WORDS))}"
)
_DATE = "(?i)^[^0-9]*[0-9]{1,2}([-/.] ?[0-9]{1,2}[-/.] ?|[^0-9]*[a-z]{3}[^0-9]*)[0-9]{2}"
"""The numbers of a date whose size says which is the day, or the century."""

# All that can be no number, time or NULL becomes one word, or free text would have a shape for each row.
_SURVEY = """
    SELECT position, file, is_native, MIN(text), MAX(text), COUNT(*) FROM (
        SELECT * REPLACE (CASE WHEN {is_null} OR (STRLEN(text) <= 100 AND {is_telling}) THEN text
                               WHEN text IS NOT NULL THEN 'text' END AS text)
        FROM (SELECT {file} AS file, UNNEST(RANGE({count})) AS position, UNNEST([{texts}]) AS text,
                     UNNEST([{natives}]) AS is_native FROM {rows}))
    GROUP BY position, file, is_native, TRANSLATE(text, '123456789', '000000000'), SUFFIX(text, '.0'),
             REGEXP_EXTRACT(text, {date}), CASE WHEN {is_null} THEN text END
"""


def survey(
    workspace: Workspace, rows: Sql, file: Sql, cells: Mapping[str, Cell], options: FileOptions
) -> tuple[dict[str, list[Example]], int]:
    """The least and the greatest value of each shape in each column and file, and how many rows there are."""
    text, names, nulls = Sql("text"), list(cells), options.null_values
    patterns = [f"({_PIECE})*", *(f"[A-Z]*,? *{TimeFormat(each).pattern} *" for each in _formats(options))]
    statement = _SURVEY.format(
        is_null=sql("text IN {}", DUCKDB.literal(list(nulls))) if nulls else NEVER,
        is_telling=spells(text, f"(?i){'|'.join(patterns)}"),
        file=file,
        count=len(cells),
        texts=joined(cell.text for cell in cells.values()),
        natives=joined(cell.is_native or Sql("FALSE") for cell in cells.values()),
        rows=rows,
        date=DUCKDB.literal(_DATE),
    )
    examples: dict[str, list[Example]] = {name: [] for name in names}
    found = workspace.fetch(Sql(statement))
    for position, part, is_native, least, greatest, count in found:
        if least is not None:
            halves: Sequence[tuple[str, int]] = [(least, count - count // 2), (greatest, count // 2)]
            examples[names[position]] += [Example(each, n, part, is_native) for each, n in halves if n]
    return {name: sorted(each) for name, each in examples.items()}, sum(row[-1] for row in found) // len(
        cells
    )


def _formats(options: FileOptions) -> Iterable[str]:
    given = options.date_format
    return given.values() if isinstance(given, Mapping) else filter(None, [given])
