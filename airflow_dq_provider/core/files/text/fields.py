"""A column of a text file, from the stored text to what checks and filters see."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.files.names import distinct_names
from airflow_dq_provider.core.files.text.parts import Part, by_key
from airflow_dq_provider.core.files.types.base import DUCKDB, Cell, Conversion
from airflow_dq_provider.core.files.types.inference import NULL_WORDS, ColumnTyping
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Column, Kind, Reading, Verbatim, stored_column
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, any_of, is_not, when
from airflow_dq_provider.core.sql.value import AS_IT_IS, NULL, Sql, name_for, shared, sql


@dataclass(frozen=True)
class Field:
    name: str
    key: str
    """What matches it in each file."""
    sql_name: str
    alias: str | None
    table: Sql
    zone: ZoneInfo
    has_natives: bool
    typing: ColumnTyping

    @cached_property
    def text_name(self) -> str:
        """The hidden column with the stored text, or NULL where that stands for NULL."""
        return name_for(Sql(f"text of {self.name}"))

    @cached_property
    def input_name(self) -> str:
        """The same text for conversions, so that it shows whether a statement depends on the type."""
        return name_for(Sql(f"input of {self.name}"))

    @cached_property
    def verbatim_name(self) -> str:
        """The same text, but a word that stands for NULL stays that word."""
        return name_for(Sql(f"verbatim {self.name}"))

    @cached_property
    def native_name(self) -> str:
        return name_for(Sql(f"whether native: {self.name}"))

    @property
    def names(self) -> list[str]:
        """Those by which a statement may need it."""
        return [self.name, self.text_name, self.input_name, self.verbatim_name, self.native_name]

    @property
    def sql_names(self) -> list[str]:
        """Those by which the user's SQL knows it."""
        return [self.sql_name, self.alias] if self.alias else [self.sql_name]

    @property
    def text(self) -> Sql:
        return self._stored(self.text_name)

    @property
    def cell(self) -> Cell:
        return Cell(
            self._stored(self.input_name), self._stored(self.native_name) if self.has_natives else None
        )

    @property
    def verbatim(self) -> Verbatim:
        return Verbatim(self._stored(self.verbatim_name), self.cell.is_native)

    def _stored(self, name: str) -> Sql:
        return stored_column(self.table, DUCKDB.quote(name), name)

    def stored_outputs(self, cell: Cell) -> list[Sql]:
        """What makes the hidden columns of a file's cell."""
        text, nulls = cell.text, sorted(self.typing.nulls)
        if nulls:
            text = when(sql("{} NOT IN {}", text, DUCKDB.literal(nulls)), text)
        outputs = [sql("{} AS {}", text, Sql(name)) for name in (self.text_name, self.input_name)]
        outputs.append(sql("{} AS {}", cell.text, Sql(self.verbatim_name)))
        if self.has_natives:
            outputs.append(sql("{} AS {}", cell.is_native or NULL, Sql(self.native_name)))
        return outputs

    def visible_outputs(self) -> list[Sql]:
        value = NULL if self.typing.is_blank else self.text
        if conversion := self.typing.conversion:
            value = self._value(self.readings(conversion, AS_IT_IS))
        return [sql("{} AS {}", value, DUCKDB.quote(name)) for name in self.sql_names]

    def column(self) -> Column:
        if conversion := self.typing.conversion:
            return self.converted(conversion)
        type_name = "NULL" if self.typing.is_blank else "VARCHAR"
        return Column(self.name, Kind.TEXT, type_name, self.text, alias=self.alias, verbatim=self.verbatim)

    def converted(self, conversion: Conversion) -> Column:
        readings, text = self.readings(conversion, shared), self.text
        kind, value = conversion.kinds[0], self._value(readings)
        return Column(
            self.name,
            kind,
            conversion.type_name,
            conversion.exact(self.cell, value),
            stored=text,
            unreadable=NEVER if self.typing.conversion and not self.typing.is_declared else None,
            readings=tuple(readings) if kind in TIME_KINDS else (),
            text_key=None
            if self.typing.is_declared or self.typing.is_native
            else conversion.key(text, value),
            alias=self.alias,
            verbatim=self.verbatim,
        )

    def readings(self, conversion: Conversion, share: Callable[[Sql], Sql]) -> list[Reading]:
        return [
            Reading(share(conversion.read(self.cell, kind)), kind, self.zone) for kind in conversion.kinds
        ]

    def _value(self, readings: Sequence[Reading]) -> Sql:
        if len(readings) == 1:
            return readings[0].sql
        return DUCKDB.instant_from_micros(DUCKDB.instant_micros(readings))

    def misfit(self, share: Callable[[Sql], Sql] = AS_IT_IS) -> Sql:
        """True for a value that the typing did not foresee."""
        text, is_native = self.text, self.cell.is_native
        if conversion := self.typing.conversion:
            is_unread = all_of(*(sql("{} IS NULL", each.sql) for each in self.readings(conversion, share)))
            is_odd = any_of(is_unread, is_not(is_native) if self.typing.is_native else None)
            return all_of(is_odd, sql("{} IS NOT NULL", text))
        return sql("{} IS NOT NULL", text) if self.typing.is_blank else self.may_be_null()

    def may_be_no_number(self) -> Sql:
        """As ``misfit``, for a column of integers whose values nothing needs. It is twice as quick."""
        is_plain = "{0} >= '1' AND TRY_CAST({0} AS BIGINT) IS NOT NULL AND NOT CONTAINS({0}, '_')"
        return sql("CASE WHEN {} THEN FALSE ELSE {} END", sql(is_plain, self.text), self.misfit())

    def may_be_null(self) -> Sql:
        """True for a word such as NA, whose meaning depends on the rest of the column."""
        # Trimming each value would take a fifth of a scan, so any with blanks around it counts.
        return sql(
            "CASE WHEN {0} >= '0' AND {0} < ':' THEN FALSE"
            " WHEN STRLEN({0}) > 4 THEN PREFIX({0}, ' ') OR SUFFIX({0}, ' ')"
            " ELSE UPPER({0}) IN {1} OR CONTAINS({0}, ' ') END",
            self.text,
            DUCKDB.literal(NULL_WORDS),
        )


def fields_of(parts: Sequence[Part], table: Sql, zone: ZoneInfo) -> dict[str, Field]:
    names: dict[str, str] = {}
    for part in parts:
        for key, name in by_key(list(part.cells)).items():
            names.setdefault(key, name)
    aliases = _aliases(list(names.values()))
    has_natives = any(cell.is_native for cell in parts[0].cells.values())
    return {
        name: Field(name, key, sql_name, aliases.get(name), table, zone, has_natives, ColumnTyping())
        for (key, name), sql_name in zip(names.items(), distinct_names(list(names.values())), strict=True)
    }


def _aliases(names: Sequence[str]) -> dict[str, str]:
    """``created_at`` for ``Created At``, unless another column could be meant."""
    aliases = {name: name.lower().replace(" ", "_") for name in names}
    counts = Counter(aliases.values())
    return {name: alias for name, alias in aliases.items() if " " in name and counts[alias] == 1}
