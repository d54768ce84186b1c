"""Looking a table's keys up in a reference, which may be in another source."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.rules.support.findings import RowTest, the_fields
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, coalesce, is_not, when
from airflow_dq_provider.core.sql.value import ROW_COUNT, SUM, Sql, aliased, sql
from airflow_dq_provider.core.table.copies import Copy
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.pairs import Pair
from airflow_dq_provider.core.table.pairs.numbers import NumberPair
from airflow_dq_provider.core.table.pairs.texts import CodePair
from airflow_dq_provider.core.table.portable import Portable, masked, portable, portable_pair
from airflow_dq_provider.core.table.scan import look_up
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Texts, Values
from airflow_dq_provider.core.table.values.floats import Floats

MOST_LISTED = 10_000
"""How many keys a statement may spell out, to spare the transfer of all the others."""
_MOST_CHARACTERS = 300_000


@dataclass(frozen=True)
class Lookup:
    table: Table
    reference: Table
    pairs: Sequence[Pair]
    reference_name: str
    must_exist: bool
    finds_unread: bool = False
    """Whether values that could not be read, and so have travelled as their text, match by that text."""

    def test(self) -> RowTest:
        """Once both sides are in one engine."""
        table, pairs = self.table, self.pairs
        both = [each for pair in pairs for each in (pair.grouping_keys if self.finds_unread else pair.keys)]
        keys, ref_keys = ([table.dialect.join_key(key) for key in side] for side in zip(*both, strict=True))
        # NaN is found nowhere, though some engines take one NaN to equal another.
        readable = all_of(*(is_not(pair.other.is_nan) for pair in pairs))
        if self.finds_unread:
            readable = all_of(coalesce(readable, Sql("TRUE")), *(pair.other.is_present for pair in pairs))
        known = self.reference.select(aliased(ref_keys, "k"), readable, distinct=True)
        found = look_up(table.dialect, keys, known, nulls_match=self.finds_unread)
        if self.must_exist:
            # As with a foreign key, a row with a NULL in its key refers to nothing.
            violation = all_of(*(pair.one.is_present for pair in pairs), sql("{} IS NULL", found))
        else:
            violation = sql("{} IS NOT NULL", found)
        place = f"{the_fields([pair.other.name for pair in pairs])} of {self.reference_name}"
        complaint = f"not in {place}" if self.must_exist else f"in {place}"
        # A join in the shared scan carries every other check's columns, which costs more than a cheap scan.
        counts = aliased([table.dialect.count_where(violation), ROW_COUNT], "m")
        count = None if table.relation.costly else table.query(table.select(counts))
        fields = [pair.one for pair in pairs]
        return RowTest(fields, violation, complaint, count=count, counts_all=True, joins=True)

    def across(self, shown: Iterable[str], group_by: Sequence[str]) -> Measuring[tuple[Table, RowTest]]:
        """Bring the two sides together, and give the table there with its test.

        Of a database, only the distinct keys travel, and then the ``shown`` fields of the offending rows.
        """
        table = self.table
        place = table.sources.meeting_place(table.session, self.reference.session)
        ours = [portable_pair(pair)[0] for pair in self.pairs]
        if table.session is place:
            met = yield from self._with_reference(place, table, ours[0].text)
            return table, met.test()

        keys = Copy(table, ours, place, distinct=True)
        yield [keys.transfer]
        met = yield from self._with_reference(place, keys.table, keys.texts[0])
        others = self._others([*shown, *group_by], group_by)
        if group_by:
            rows = Copy(table, [*ours, *others], place)
            yield [rows.transfer]
            return rows.table, met._on(rows).test()

        violation = met._on(keys).test().condition
        totals = aliased([SUM(when(violation, keys.repeats)), SUM(keys.repeats)], "m")
        count = keys.table.query(keys.table.select(totals))
        offending = yield from self._spelt_out(keys.table, keys.texts[0], violation)
        where = sql("{} IN {}", ours[0].text, table.dialect.literal(offending)) if offending else None
        rows = Copy(table, [*ours, *others], place, where)
        if offending != []:
            yield [rows.transfer]
        return rows.table, replace(met._on(rows).test(), count=count)

    def _with_reference(self, place: Session, keys: Table, first_key: Sql) -> Measuring["Lookup"]:
        """The lookup with its reference in that place. ``keys`` has the table's keys there."""
        if self.reference.session is place:
            return self
        first, where = self.pairs[0], None
        if isinstance(first, NumberPair) or isinstance(first.other, Texts):
            wanted = yield from self._spelt_out(keys, first_key, None)
            where = None if wanted is None else _among(first, wanted)
        copy = Copy(
            self.reference, [portable_pair(pair)[1] for pair in self.pairs], place, where, distinct=True
        )
        if soundness := self.reference.soundness():
            yield soundness  # A stream that breaks off would not say where the file is malformed.
        yield [copy.transfer]
        pairs = [type(pair)(pair.one, other) for pair, other in zip(self.pairs, copy.values, strict=True)]
        # SQLite finds the text in an integer column, and MySQL its zero date, as they find any other value.
        sides = [side for pair in self.pairs for side in (pair.one, pair.other)]
        as_stored = any(side.column.unreadable for side in sides) and not any(
            side.is_converted for side in sides
        )
        return replace(self, reference=copy.table, pairs=pairs, finds_unread=as_stored)

    def _on(self, copy: Copy) -> "Lookup":
        """The lookup on a copy of the table, whose first fields are the keys."""
        pairs = [type(pair)(one, pair.other) for pair, one in zip(self.pairs, copy.values, strict=False)]
        return replace(self, table=copy.table, pairs=pairs)

    def _spelt_out(self, table: Table, text: Sql, where: Sql | None) -> Measuring[list[str] | None]:
        """The distinct texts, or None where a statement cannot or must not hold them."""
        where = all_of(where, sql("{} IS NOT NULL", text))
        [rows] = yield [table.query(table.select([text], where, distinct=True, limit=MOST_LISTED + 1))]
        texts = sorted(each for (each,) in rows)
        line = "".join(texts)
        # Any other character might be beyond the server's encoding. A server also logs its statements.
        is_safe = (
            line.isascii() and line.isprintable() and self.pairs[0].one.name not in self.table.fields.masked
        )
        fits = len(texts) <= MOST_LISTED and len(line) <= _MOST_CHARACTERS
        return texts if not texts or (is_safe and fits) else None

    def _others(self, names: Iterable[str], group_by: Sequence[str]) -> list[Portable]:
        """The fields that a row shows or is grouped by, besides the keys."""
        table = self.table
        hidden = table.fields.masked - {table.column(name).name for name in group_by}
        keys = {pair.one.name for pair in self.pairs}
        fields: dict[str, Values] = {table.column(name).name: table.values(name) for name in names}
        return [
            masked(each) if name in hidden else portable(each)
            for name, each in fields.items()
            if name not in keys
        ]


def _among(pair: Pair, texts: Sequence[str]) -> Sql:
    """The reference's rows with one of these keys, in a form that its index can find."""
    if isinstance(pair, NumberPair):
        numbers = [number for text in texts if (number := attempt(read_number, text)) is not None]
        is_exact = len(numbers) == len(texts) and not isinstance(pair.one, Floats)
        return (pair.other.among(numbers) if numbers else NEVER) if is_exact else all_of()
    if isinstance(pair, CodePair) and pair.other.column.text_key:
        texts = [*texts, *(f"{text}.0" for text in texts)]
    return pair.other.among(texts) if texts else NEVER
