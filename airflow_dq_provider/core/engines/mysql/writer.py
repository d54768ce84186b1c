"""Writing to MySQL and MariaDB, where making a table commits and INSERT reads past the snapshot."""

import re
from collections.abc import Sequence

from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.engines.mysql.session import MySQLSession
from airflow_dq_provider.core.engines.writer import STAGE, Writer
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.value import Sql

_QUALIFIED = re.compile(r"""([`"])((?:(?!\1).|\1\1)+)\1\.\1((?:(?!\1).|\1\1)+)\1""")
_ZERO_IS_A_VALUE = "NO_AUTO_VALUE_ON_ZERO"


class MySQLWriter(Writer, MySQLSession):
    any_text = Sql("REPEAT(' ', 70000)")
    drop_stage = f"DROP TEMPORARY TABLE IF EXISTS {STAGE}"

    def begin_writing(self) -> None:
        self.execute(Rowless("ROLLBACK"))
        [(autocommit,)] = self.fetch(Rowless("SELECT @@autocommit"))
        self._cleanup.callback(self.undo, f"SET autocommit = {autocommit}")
        self._cleanup.callback(self.undo, "ROLLBACK")
        self.execute(Rowless("SET autocommit = 0"))

    def tables_read(self, query: Sql) -> set[tuple[str, ...]]:
        """The server notes how it has rewritten a query, and keeps a view, with every name in full."""
        self.fetch(f"EXPLAIN {'EXTENDED' if self._is_mariadb else 'FORMAT=TRADITIONAL'} {query}")
        texts = [message for *_, message in self._warnings()]
        query_views = "SELECT table_schema, table_name, view_definition FROM information_schema.views"
        views = {(schema, name): text for schema, name, text in self.fetch(Rowless(query_views))}
        found: set[tuple[str, ...]] = set()
        while texts:
            names = {(schema, name) for _, schema, name in _QUALIFIED.findall(texts.pop())}
            texts += [views[name] or "" for name in names - found if name in views]
            found |= names
        return found

    def verify_undoable(self, parts: Sequence[str]) -> None:
        literal = self.dialect.literal
        schema = literal(parts[0]) if len(parts) > 1 else "DATABASE()"
        if not self.fetch(
            Rowless(
                "SELECT 1 FROM information_schema.tables JOIN information_schema.engines USING (engine)"
                f" WHERE table_schema = {schema} AND table_name = {literal(parts[-1])}"
                " AND transactions = 'YES'"
            )
        ):
            raise ConfigurationError(
                f"'{'.'.join(parts)}' must be a table of a storage engine with transactions, such as InnoDB"
            )

    def stage(self, rows: Sql) -> None:
        """A strict mode would refuse the checks' own casts. Without one, a value is cut to fit its column."""
        super().stage(rows)
        self.execute(Rowless(f"SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,{_ZERO_IS_A_VALUE}')"))
