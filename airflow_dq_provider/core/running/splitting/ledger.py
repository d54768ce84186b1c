"""The table that says which runs have published their rows, so that none does it twice.

A run's entry is written in the transaction of its rows. Two tries at once collide on its key, and one fails.
"""

from collections.abc import Sequence

from airflow_dq_provider.core.engines.writer import Writer
from airflow_dq_provider.core.running.splitting.labels import Counts
from airflow_dq_provider.core.sql.value import Sql, sql

LEDGER = "dq_published"
_COLUMNS = """
batch CHAR(64) NOT NULL PRIMARY KEY, valid_table TEXT, run_id TEXT, valid_rows BIGINT, rejected_rows BIGINT
"""


class Ledger:
    """One batch's entry, in the schema of the valid table."""

    def __init__(self, writer: Writer, valid_table: Sequence[str], batch: str, run_id: str) -> None:
        self._writer = writer
        self._parts = (*valid_table[:-1], LEDGER)
        self._table = writer.dialect.quote(*self._parts)
        self._entry = (batch, valid_table[-1], run_id)
        self._is_ours = sql("batch = {}", writer.dialect.literal(batch))
        self._exists = writer.exists(self._table)
        query = sql("SELECT valid_rows, rejected_rows FROM {} WHERE {}", self._table, self._is_ours)
        rows = writer.fetch(query) if self._exists else []
        self.has_begun = bool(rows)
        self.published = Counts(*rows[0]) if rows and rows[0][0] is not None else None

    @property
    def removal(self) -> Sql:
        return sql("DELETE FROM {} WHERE {}", self._table, self._is_ours)

    def begin(self) -> None:
        """Where making a table commits, this tells the next try that the empty tables are its own."""
        if not self._exists:
            self._writer.execute(f"CREATE TABLE IF NOT EXISTS {self._table} ({_COLUMNS})")
        self._writer.verify_undoable(self._parts)
        if not self.has_begun:
            self._insert(None, None)

    def enter(self, counts: Counts) -> None:
        # An entry that another try has made since we looked stays, and the insert fails.
        self._writer.execute(self.removal if self.published else f"{self.removal} AND valid_rows IS NULL")
        self._insert(*counts)

    def _insert(self, valid: int | None, rejected: int | None) -> None:
        values = self._writer.dialect.literal((*self._entry, valid, rejected))
        self._writer.execute(sql("INSERT INTO {} VALUES {}", self._table, values))
