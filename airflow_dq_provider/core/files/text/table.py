"""Files of text as one typed table.

Everything is read as VARCHAR, and converted in each statement. The types come from a sample, which is a
bet: a later value that needs another type stops the scan, the file is surveyed, and the run starts again.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NoReturn

from airflow_dq_provider.core.files.faults import csv_fault
from airflow_dq_provider.core.files.located import FILE_COLUMN, LOCATION, ROW_COLUMN, LocatedRelation
from airflow_dq_provider.core.files.text.fields import Field, telling_values, typed_select
from airflow_dq_provider.core.files.text.json_records import json_fault
from airflow_dq_provider.core.files.text.parts import SAMPLE_ROWS, Part, aliases_of
from airflow_dq_provider.core.files.types.inference import Values, infer_types
from airflow_dq_provider.core.sql.value import Mark, Sql

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.session import Files

_EMPTY_ROW = "A row may be empty."
_CSV_ERROR = re.compile(r"CSV Error on Line|CSV Parser state machine")
_JSON_ERROR = re.compile(r"(Malformed JSON|JSON transform error) in file")
_CURED_BY_TIDYING = re.compile(r"Invalid unicode|state machine|Original Line: [\s\x1a]*\nExpected")


class TextTable:
    def __init__(self, engine: Files, name: str, view: str, parts: Sequence[Part], *, is_main: bool) -> None:
        self._engine = engine
        self.name = name
        self.parts = parts
        self._view = view
        self._alias, self._located = engine.dialect.quote(view), engine.dialect.quote(f"{view} located")
        self._held: str | None = None
        self._alarm = f"_dq_unforeseen in {view}."

        seen, unsure = _sample(parts)
        if (surveyed := engine.hindsight.values.get(name)) is not None:
            unsure = set()
            for column, values in surveyed.items():
                seen.get(column, Values()).update(values)
        semicolons = any(part.semicolons for part in parts)
        types = infer_types(seen, engine.options, semicolons=semicolons, strict=is_main)
        aliases = aliases_of(list(types))
        self._fields = [
            Field(engine, index, column, aliases.get(column), type, self._alarm if column in unsure else None)
            for index, (column, type) in enumerate(types.items())
        ]
        own = {key for part in parts for key in _positions(part)}
        self._constants = {
            field: field.as_constants({_folder_value(part, field) for part in parts})
            for field in self._fields
            if field.name.lower() not in own
        }
        columns = [field.column(self.survey) for field in self._fields]
        located = f"{self._located} AS {self._alias}"
        self.relation = LocatedRelation(
            name,
            self._alias.needing([Mark.SESSION_ONLY]),
            self._alias,
            view,
            columns,
            location=LOCATION,
            located=Sql(located),
            costly=True,
            may_be_malformed=True,
        )

    def definitions_for(self, sql: str) -> Iterator[str]:
        """What a statement needs after WITH. It converts only the columns that it names."""
        for name, located in ((self._alias, False), (self._located, True)):
            if f"FROM {name}" in sql:
                folded = sql.lower()
                fields = [field for field in self._fields if field.is_named_in(folded)] or self._fields[:1]
                source = self._source(fields, located)
                converted = [field for field in fields if field not in self._constants]
                yield f"{name} AS NOT MATERIALIZED ({typed_select(converted, source, sql)})"

    def hold(self) -> None:
        """Parse the files once, for several statements. Partitions are better pruned than held."""
        if not self._held and not (self._constants and len(self.parts) > 1):
            held = self._engine.dialect.quote(f"{self._view} held")
            self._engine.execute(f"CREATE TEMP TABLE {held} AS {self._source(self._fields, True)}")
            self._held = held

    def raise_if_at_fault(self, error: str) -> None:
        """Where a scan failed because of these files, start again or say why."""
        headline, untidy = error.partition("\n")[0], self._engine.hindsight.untidy
        if headline.endswith(self._alarm):
            self.survey()
        if headline.endswith(f"{self._alarm} {_EMPTY_ROW}"):
            self._engine.hindsight.with_empty_rows.add(self.name)
            self._engine.read_again()
        for part in self.parts:
            if _JSON_ERROR.search(headline) and f'"{part.address}"' in headline:
                raise json_fault(part.file, headline) from None
            if _CSV_ERROR.search(headline) and f"file = {part.address}\n" in error:
                if _CURED_BY_TIDYING.search(error) and part.file.name not in untidy:
                    # The other files of a glob most likely come from the same writer.
                    untidy.update(each.file.name for each in self.parts)
                    self._engine.read_again()
                raise csv_fault(part.file.name, error, part.lines_skipped) from None

    def survey(self) -> NoReturn:
        """Count the values that bear on a type, shape by shape, and start the run again."""
        unsure = [field for field in self._fields if field.is_unsure]
        self._engine.hindsight.values[self.name] = telling_values(self._engine, unsure, self._alias)
        self._engine.read_again()

    def _source(self, fields: Sequence[Field], located: bool) -> str:
        if self._held:
            return f"SELECT *{f' EXCLUDE ({FILE_COLUMN}, {ROW_COLUMN})' * (not located)} FROM {self._held}"
        return " UNION ALL ".join(self._select(part, fields, located) for part in self.parts)

    def _select(self, part: Part, fields: Sequence[Field], located: bool) -> str:
        own = {
            key: f"NULLIF(TRIM(c{position}), '')" if part.padded else f"c{position}"
            for key, position in _positions(part).items()
        }
        outputs = [
            self._constants[field][_folder_value(part, field)]
            if field in self._constants
            else f"{own.get(field.name.lower(), 'NULL::VARCHAR')} AS {field.raw}"
            for field in fields
        ]
        inputs = [f"c{position}" for position in range(len(part.names))]
        if located:
            outputs += [f"{self._engine.dialect.literal(part.file.name)} AS {FILE_COLUMN}", ROW_COLUMN]
            inputs.append(ROW_COLUMN)
        source = f"{part.reader}{' WITH ORDINALITY' * located} AS part({', '.join(inputs)})"
        filled = f" WHERE {self._is_filled(part, own, fields)}" if part.skips_empty_rows else ""
        return f"SELECT {', '.join(outputs)} FROM {source}{filled}"

    def _is_filled(self, part: Part, cells: dict[str, str], fields: Sequence[Field]) -> str:
        """Looking at every cell would parse the columns that no check needs, so a few stand for all."""
        wanted = {field.name.lower() for field in fields}
        full = [key for key, at in _positions(part).items() if all(row[at] for row in part.sample)]
        has_empty_rows = self.name in self._engine.hindsight.with_empty_rows
        if part.is_sampled_whole or len(full) < 2 or has_empty_rows:
            return f"COALESCE({', '.join(cells.values())}) IS NOT NULL"
        full.sort(key=lambda key: key not in wanted)
        few = " ".join(f"WHEN {cells[key]} IS NOT NULL THEN TRUE" for key in full[:3])
        alarm = self._engine.dialect.literal(f"{self._alarm} {_EMPTY_ROW}")
        return f"CASE {few} ELSE ERROR({alarm}) END"


def _positions(part: Part) -> dict[str, int]:
    return {name.lower(): position for position, name in enumerate(part.names) if name}


def _folder_value(part: Part, field: Field) -> str | None:
    return part.file.partition.get(field.name)


def _sample(parts: Sequence[Part]) -> tuple[dict[str, Values], set[str]]:
    """The values seen in each column, and the columns that have more."""
    names: dict[str, str] = {}
    seen: dict[str, Values] = defaultdict(Counter)
    unsure: set[str] = set()
    rows = 0
    for part in parts:
        positions, partition = _positions(part), part.file.partition
        for name in filter(None, (*part.names, *partition)):
            names.setdefault(name.lower(), name)
        for key, value in partition.items():
            if value is not None and key.lower() not in positions:
                seen[key.lower()][value] += 1
        if rows >= SAMPLE_ROWS or not part.is_sampled_whole:
            unsure.update(positions)
        if rows < SAMPLE_ROWS:
            rows += len(part.sample)
            for key, position in positions.items():
                seen[key].update(filter(None, (row[position] for row in part.sample)))
    return {name: seen[key] for key, name in names.items()}, {names[key] for key in unsure}
