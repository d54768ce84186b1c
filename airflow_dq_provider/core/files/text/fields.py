"""A column of a text file, from the raw cell to what checks and filters see."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NoReturn

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.files.session import Files
from airflow_dq_provider.core.files.types.base import Ambiguous, Blank, ColumnType
from airflow_dq_provider.core.files.types.inference import NULL_MARKERS, Values
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import NEVER, all_of
from airflow_dq_provider.core.sql.value import Sql

_SHAPES_PER_COLUMN = 500
# The first two numbers of a date say which is the day, so they are a part of its shape.
_SHAPE = (
    "REGEXP_REPLACE(REGEXP_REPLACE(text, '[0-9]', '0', 'g'), '[A-Za-z]{4,}', 'a', 'g'),"
    " REGEXP_MATCHES(text, '^[^0-9]*(1[3-9]|2[0-9]|3[01])[-/.]'),"
    " REGEXP_MATCHES(text, '^[^0-9]*[0-9]+[-/.] ?(1[3-9]|2[0-9]|3[01])[-/.]')"
)


@dataclass(frozen=True, eq=False)
class Field:
    engine: Files
    index: int
    name: str
    alias: str | None
    type: ColumnType
    alarm: str | None
    """While the type rests on a sample: what a scan fails with at a value that needs another type."""

    @property
    def is_unsure(self) -> bool:
        return self.alarm is not None

    @property
    def raw(self) -> str:
        return self._hidden("raw")

    @property
    def text(self) -> Sql:
        """The value as it is stored, or NULL for a marker."""
        return self._hidden("stored")

    def _hidden(self, what: str) -> Sql:
        return Sql(f"_dq_c{self.index}_{what}")

    def is_named_in(self, lower_case_sql: str) -> bool:
        signs = (self.name.lower().replace('"', '""'), self.alias, self._hidden(""), "columns(")
        return any(sign in lower_case_sql for sign in signs if sign)

    def column(self, survey: Callable[[], NoReturn]) -> Column:
        column = Column(
            self.name, self.type.kind, self.type.name, self.engine.dialect.quote(self.name), alias=self.alias
        )
        if isinstance(self.type, Ambiguous):
            return replace(column, settle=survey if self.is_unsure else self._refuse)
        if isinstance(self.type, Blank):
            return replace(
                column, sql=self._hidden(Kind.TEXT.name), settle=survey if self.is_unsure else None
            )
        return replace(column, stored=self.text, readings=self._readings) if self.type.kinds else column

    def _refuse(self) -> NoReturn:
        assert isinstance(self.type, Ambiguous)
        raise CheckError(f"The field '{self.name}' {self.type.problem}")

    @property
    def _readings(self) -> tuple[Reading, ...]:
        kinds = [kind for kind in self.type.kinds if kind in TIME_KINDS]
        return tuple(Reading(self._hidden(kind.name), kind, self.engine.zone) for kind in kinds)

    def _without_markers(self) -> str:
        raw, literal, given = self.raw, self.engine.dialect.literal, self.engine.options.null_values
        is_text = type(self.type) is ColumnType
        if given is not None:
            marked = f"{raw} NOT IN {literal(given)}" if given else None
            kept = all_of(marked, None if is_text else f"TRIM({raw}) <> ''")
            return f"CASE WHEN {kept} THEN {raw} END"
        if is_text:
            return raw
        # No marker starts with a digit, and that is quick to see.
        return (
            f"CASE WHEN {raw} >= '0' AND {raw} < ':' THEN {raw}"
            f" WHEN UPPER(TRIM({raw})) NOT IN {literal(NULL_MARKERS)} THEN {raw} END"
        )

    def layers(self, sql: str) -> tuple[list[str], list[str], list[str]]:
        """What each of three nested SELECTs adds for a statement."""
        stored = self._without_markers()
        named = [f"{self._typed()} AS {name}" for name in self.names]
        if self.type.kind is Kind.TEXT or self.engine.options.null_values or not self._is_converted_in(sql):
            return [f"{stored} AS {self.text}"], self._conversions(self.text), named
        # None of the usual markers converts, so only what has failed need be compared with them.
        converted = self._hidden(self.type.kind.name)
        stored = f"CASE WHEN {converted} IS NOT NULL THEN {self.raw} ELSE {stored} END"
        return self._conversions(self.raw), [f"{stored} AS {self.text}"], named

    def _is_converted_in(self, sql: str) -> bool:
        return self._hidden(self.type.kind.name) in sql or self.engine.dialect.quote(self.name) in sql

    def _conversions(self, text: str) -> list[str]:
        return [f"{self._conversion(text, kind)} AS {self._hidden(kind.name)}" for kind in self.type.kinds]

    def _conversion(self, text: str, kind: Kind) -> str:
        read = self.type.read(self.engine, text, kind)
        if self.alarm and (unforeseen := self.type.is_unforeseen(self.engine, text)) != NEVER:
            read = f"COALESCE({read}, CASE WHEN {unforeseen} THEN ERROR({self.engine.dialect.literal(self.alarm)}) END)"
        # Outside a CASE, DuckDB would work out the slow fallbacks' common parts for every row.
        read = f"CASE WHEN {text} IS NOT NULL THEN {read} END"
        usual = self.type.read_usual(self.engine, text, kind)
        return f"COALESCE({usual}, {read})" if usual else read

    def _typed(self) -> str:
        """What filters see."""
        if len(self.type.kinds) > 1:
            return self.engine.dialect.instant_from_micros(self.engine.dialect.instant_micros(self._readings))
        if isinstance(self.type, Blank) and not self.is_unsure:
            return "NULL"
        return self._hidden(self.type.kind.name) if self.type.kinds else self.text

    @property
    def names(self) -> list[str]:
        return [self.engine.dialect.quote(name) for name in (self.name, self.alias) if name]

    def as_constants(self, values: Iterable[str | None]) -> dict[str | None, str]:
        """For each value of a partition, what ``typed_select`` gives, as literals that DuckDB prunes by."""
        literal = self.engine.dialect.literal
        names = [self.text, *(self._hidden(kind.name) for kind in self.type.kinds), *self.names]
        source = f"SELECT UNNEST([{', '.join(map(literal, values))}]::VARCHAR[]) AS {self.raw}"
        outputs = ", ".join(f"({name}::VARCHAR, TYPEOF({name}))" for name in names)
        return {
            raw: ", ".join(
                f"{literal(text)}::{type} AS {name}" for name, (text, type) in zip(names, cells, strict=True)
            )
            for raw, *cells in self.engine.fetch(
                f"SELECT {self.raw}, {outputs} FROM ({typed_select([self], source)})"
            )
        }


def typed_select(fields: Sequence[Field], source: str, sql: str = "") -> str:
    """The source's raw columns, with all that the statement ``sql`` may want of them."""
    for layer in zip(*(field.layers(sql) for field in fields), strict=True):
        source = f"SELECT {', '.join(chain(*layer, '*'))} FROM ({source})"
    return source


def telling_values(engine: Files, fields: Sequence[Field], table: str) -> dict[str, Values]:
    """The values in the whole table that bear on each field's type: two of each shape, weighted."""
    conditions = {field: field.type.is_telling(engine, field.text) for field in fields}
    fields = [field for field in fields if conditions[field] != NEVER]
    texts = ", ".join(f"CASE WHEN {conditions[field]} THEN LEFT({field.text}, 400) END" for field in fields)
    cells = f"SELECT UNNEST(RANGE({len(fields)})) AS position, UNNEST([{texts}]) AS text FROM {table}"
    found: dict[str, Values] = {field.name: Counter() for field in fields}
    for position, least, greatest, count in engine.fetch(
        f"SELECT position, MIN(text), MAX(text), COUNT(*) FROM ({cells}) WHERE text IS NOT NULL"
        f" GROUP BY position, {_SHAPE}"
        f" QUALIFY ROW_NUMBER() OVER (PARTITION BY position ORDER BY COUNT(*) DESC) <= {_SHAPES_PER_COLUMN}"
    ):
        values = found[fields[position].name]
        values[least] += count - count // 2
        values[greatest] += count // 2
    return found
