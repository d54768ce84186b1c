"""Writing to DuckDB."""

import json

from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.engines.duckdb.session import DuckDBSession
from airflow_dq_provider.core.engines.writer import Writer
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.value import Sql


class DuckDBWriter(Writer, DuckDBSession):
    def begin_writing(self) -> None:
        self.execute("ROLLBACK; BEGIN TRANSACTION")

    def tables_read(self, query: Sql) -> set[tuple[str, ...]]:
        # EXPLAIN would optimise the plan, and leave out a scan that statistics make needless.
        [(plan,)] = self.fetch(Rowless(f"SELECT json_serialize_plan({self.dialect.literal(str(query))})"))
        found: set[tuple[str, ...]] = set()

        def notice(node: dict[str, str]) -> dict[str, str]:
            if node.keys() >= {"catalog", "schema", "table"}:
                found.add((node["catalog"], node["schema"], node["table"]))
            return node

        if (parsed := json.loads(plan, object_hook=notice))["error"]:
            raise CheckError(f"DuckDB cannot tell which tables the source reads: {parsed['error_message']}")
        return found

    def insert(self, statement: Sql) -> int:
        [(count,)] = self.fetch(statement)
        return int(count)
