"""PostgreSQL's constraints, and the end of a table's heap."""

from collections.abc import Sequence
from typing import Any

from airflow_dq_provider.core.engines.catalogue import NEWEST_SHARE, Catalogue, Guarantees
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.value import Sql, sql

# A foreign table enforces nothing, nor need a child by inheritance.
_ENFORCES = """
(relkind IN ('r', 'm') AND NOT relhassubclass OR relkind = 'p' AND NOT EXISTS (
    SELECT FROM pg_partition_tree(pg_class.oid) JOIN pg_class AS part ON part.oid = relid
    WHERE part.relkind = 'f'
))"""
# From version 18 on, NOT NULL can be declared NOT VALID.
_GUARANTEES = f"""
WITH checked AS (SELECT oid FROM pg_class WHERE oid = {{}}::regclass AND {_ENFORCES})
SELECT FALSE, ARRAY[attname::text] FROM pg_attribute JOIN checked ON attrelid = checked.oid
WHERE attnotnull AND attnum > 0 AND NOT EXISTS (
    SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'n' AND NOT convalidated
)
UNION ALL
SELECT TRUE, ARRAY(
    SELECT attname::text FROM pg_attribute
    WHERE attrelid = indrelid AND attnum = ANY((indkey::int2[])[0:indnkeyatts - 1])
) FROM pg_index JOIN checked ON indrelid = checked.oid
WHERE indisunique AND indisvalid AND indimmediate AND indpred IS NULL AND indexprs IS NULL
"""
# Before version 14 a range of ctid is no quicker than a scan. A grant on some columns does not include ctid.
_PAGES = """
SELECT pg_relation_size(oid) / current_setting('block_size')::int FROM pg_class
WHERE oid = {}::regclass AND relkind IN ('r', 'm') AND NOT relhassubclass
AND has_table_privilege(oid, 'SELECT') AND current_setting('server_version_num')::int >= 140000
"""
# A key to a partitioned table is repeated for each partition, under a parent on the same table.
_FOREIGN_KEYS = """
SELECT own.oid, ours.attname::text, nspname::text, relname::text, theirs.attname::text
FROM pg_constraint AS own CROSS JOIN unnest(conkey, confkey) WITH ORDINALITY AS pair (here, there, place)
JOIN pg_attribute AS ours ON (ours.attrelid, ours.attnum) = (conrelid, here)
JOIN pg_attribute AS theirs ON (theirs.attrelid, theirs.attnum) = (confrelid, there)
JOIN pg_class ON pg_class.oid = confrelid JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE contype = 'f' AND conrelid = {}::regclass AND NOT EXISTS (
    SELECT FROM pg_constraint AS whole WHERE whole.oid = own.conparentid AND whole.conrelid = own.conrelid
) ORDER BY own.oid, place
"""
_LEAST_PAGES = 1000


class PostgreSQLCatalogue(Catalogue):
    def guarantees(self, table: Relation) -> Guarantees:
        rows = self.fetch(sql(_GUARANTEES, self._name(table)))
        not_null = frozenset(name for is_key, names in rows if not is_key for name in names)
        return Guarantees(not_null, [frozenset(names) for is_key, names in rows if is_key])

    def newest_rows(self, table: Relation) -> Sql | None:
        pages = max((count for (count,) in self.fetch(sql(_PAGES, self._name(table)))), default=0)
        if pages < _LEAST_PAGES:
            return None
        return sql("{}.ctid >= '({},0)'", table.alias, pages - pages // NEWEST_SHARE)

    def _name(self, table: Relation) -> Sql:
        return self.dialect.literal(self.dialect.quote(*table.path))

    def _foreign_key_columns(self, table: Relation) -> Sequence[Sequence[Any]]:
        return self.fetch(sql(_FOREIGN_KEYS, self._name(table)))
