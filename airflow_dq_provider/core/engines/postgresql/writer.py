"""Writing to PostgreSQL, in the transaction and from the snapshot of the checks."""

import json
from collections.abc import Sequence

from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.engines.postgresql.session import PostgreSQLSession
from airflow_dq_provider.core.engines.writer import STAGE, Insert, Writer
from airflow_dq_provider.core.sql.value import Sql, aliased, joined, output_names, sql


class PostgreSQLWriter(Writer, PostgreSQLSession):
    keeps_snapshot = True

    def _begin(self, opening: str = "BEGIN ISOLATION LEVEL REPEATABLE READ") -> None:
        """A transaction that begins read-only stays so. One that turns so at a savepoint can turn back."""
        super()._begin(f"{opening}; SAVEPOINT dq_checks; SET TRANSACTION READ ONLY")

    def is_in_callers_transaction(self) -> bool:
        return not self._owns_transaction

    def begin_writing(self) -> None:
        self.execute(Rowless("RELEASE SAVEPOINT dq_checks; SAVEPOINT dq"))

    def tables_read(self, query: Sql) -> set[tuple[str, ...]]:
        [(plan,)] = self.fetch(f"EXPLAIN (VERBOSE, FORMAT JSON) {query}")
        waiting, found = [(json.loads(plan) if isinstance(plan, str) else plan)[0]["Plan"]], []
        while waiting:
            found.append(node := waiting.pop())
            waiting += node.get("Plans", ())
        return {(node["Schema"], node["Relation Name"]) for node in found if "Relation Name" in node}

    def insert(self, statement: Sql) -> int:
        with self._hashing_joins(statement):
            return super().insert(statement)

    def distribute(self, rows: Sql, inserts: Sequence[Insert]) -> list[int]:
        """One statement, which spares writing the rows to a temporary table."""
        names = output_names(len(inserts), "i")
        steps = (
            sql("{} AS ({} RETURNING 1)", name, each.statement)
            for name, each in zip(names, inserts, strict=True)
        )
        counts = aliased([sql("(SELECT COUNT(*) FROM {})", name) for name in names], "n")
        [taken] = self.fetch(sql("WITH {} AS ({}), {} SELECT {}", STAGE, rows, joined(steps), joined(counts)))
        return list(taken)
