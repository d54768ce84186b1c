"""Alembic runs this file. The connection is given to it, inside a transaction and under a lock."""

from alembic import context

from airflow_dq_provider.core.results.store.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
