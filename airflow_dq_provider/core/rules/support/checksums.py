"""Finding the parts of two tables that differ, so that only those need to travel.

Each engine sorts its rows into buckets by their key, and adds up a hash of each row. Buckets whose
sums agree hold the same rows, and are left out on both sides. Sums may also disagree where the rows are equal
but spelt differently, which costs time and changes no answer.
"""

from collections.abc import Sequence
from itertools import count as count_from
from math import isqrt

from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.rules.support.diffs import ComparedField
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import NEVER, coalesce
from airflow_dq_provider.core.sql.value import ROW_COUNT, SUM, Sql, aliased, joined, output_names, sql
from airflow_dq_provider.core.table.copies import transfer
from airflow_dq_provider.core.table.measures import Measuring, Query
from airflow_dq_provider.core.table.pairs import Pair
from airflow_dq_provider.core.table.portable import portable_pair
from airflow_dq_provider.core.table.scan import Scan
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Values

LEAST_ROWS = 10_000
_ROWS_PER_BUCKET = 40
_MOST_BUCKETS = 1_000_000
_MOST_LISTED = 100_000


def narrow(
    tables: Sequence[Table], fields: Sequence[ComparedField], rows: Sequence[int], place: Session
) -> Measuring[Sequence[Sql | None]]:
    """For each side, a condition that holds for every row that may differ. None stands for all rows."""
    everything = [None, None]
    if min(rows) < max(LEAST_ROWS, max(rows) // 2) or not all(table.dialect.checksum for table in tables):
        return everything
    count = _prime_from(min(max(rows) // _ROWS_PER_BUCKET, _MOST_BUCKETS))
    pairs = [field.pair for field in fields]
    keys = [field.pair for field in fields if field.is_key] or pairs
    # A row that is too long to hash has none. It must still have a bucket, whose sums must not agree.
    buckets = [sql("ABS({} % {})", coalesce(each, Sql("0")), count) for each in _numbers_for(keys)]
    hashes = [coalesce(each, Sql(str(side))) for side, each in enumerate(_hashes(pairs), 1)]
    sums = [
        transfer(table, _sums(table, *both), 3, place)
        for table, *both in zip(tables, buckets, hashes, strict=True)
    ]
    yield sums

    bucket, *_ = names = output_names(3, "t")
    both = place.dialect.subquery(sql("FROM {} UNION ALL FROM {}", *(each.name for each in sums)))
    unmatched = place.dialect.select([bucket], both, group_by=names, having=sql("{} = 1", ROW_COUNT))
    most = min(count // 2, _MOST_LISTED)
    listing = place.dialect.select([bucket], place.dialect.subquery(unmatched), distinct=True, limit=most + 1)
    [found] = yield [Query(Scan(place, tables[0].relation), listing)]
    if len(found) > most:
        return everything
    differing = tables[0].dialect.literal(sorted(int(each) for (each,) in found))
    return [sql("{} IN {}", each, differing) if found else NEVER for each in buckets]


def _prime_from(least: int) -> int:
    """Keys that go up in steps then still fill all the buckets."""
    return next(
        each for each in count_from(least) if all(each % factor for factor in range(2, isqrt(each) + 1))
    )


def _numbers_for(keys: Sequence[Pair]) -> list[Sql]:
    """For each side, an integer that is equal where the keys are."""
    sides = [keys[0].one, keys[0].other]
    if len(keys) == 1 and all(each.column.kind is Kind.INTEGER for each in sides):
        return [each.sql for each in sides]
    return _hashes(keys)


def _sums(table: Table, bucket: Sql, row_hash: Sql) -> Sql:
    dialect, names = table.dialect, output_names(2, "h")
    hashed = dialect.subquery(table.select(aliased([bucket, row_hash], "h")))
    outputs = [dialect.as_text(each) for each in (names[0], ROW_COUNT, SUM(names[1]))]
    return dialect.select(aliased(outputs, "t"), hashed, group_by=names[:1])


def _hashes(pairs: Sequence[Pair]) -> list[Sql]:
    """For each side. Where both have the same engine and types, that engine's own hash is much faster."""
    sides = [[pair.one for pair in pairs], [pair.other for pair in pairs]]
    own = pairs[0].one.dialect.row_checksum
    if own and all(_are_stored_alike(pair.one, pair.other) for pair in pairs):
        return [own(joined(values.sql for values in side)) for side in sides]
    texts = zip(*map(portable_pair, pairs), strict=True)
    return [_hash_of(side[0], [each.text for each in text]) for side, text in zip(sides, texts, strict=True)]


def _are_stored_alike(one: Values, other: Values) -> bool:
    types = {(each.dialect.name, each.column.type_name) for each in (one, other)}
    return len(types) == 1 and not (one.is_converted or other.is_converted)


def _hash_of(values: Values, texts: Sequence[Sql]) -> Sql:
    """A bar in a text is escaped, so that no two rows run together to the same line."""
    dialect = values.dialect
    assert dialect.checksum
    return dialect.checksum(
        sql(
            "CONCAT_WS('|,', {})",
            joined(sql("COALESCE(REPLACE({}, '|', '|!'), '|0')", each) for each in texts),
        )
    )
