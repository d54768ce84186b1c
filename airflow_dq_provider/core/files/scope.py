"""The run's filter and window, as far as they can be said of partition keys before any file is open."""

from contextlib import suppress

from airflow_dq_provider.core.config.options import Cast, Options
from airflow_dq_provider.core.config.windows import window_of
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.clock import Clock
from airflow_dq_provider.core.table.fields import Fields
from airflow_dq_provider.core.table.table import Table


def scope_on(keys: Relation, session: Session, options: Options) -> list[Sql]:
    """What needs more than the keys is left out. If it is at fault, the run will say so."""
    if not options.filter and not options.window_field:
        return []
    parameters = {name: session.dialect.literal(value) for name, value in (options.parameters or {}).items()}
    fields = Fields(session, keys, parameters)
    for name, definition in (options.computed_fields or {}).items():
        fields.add_computed(name, definition if isinstance(definition, str) else Cast(**definition))
    if fields.reads_other_rows:
        return []
    conditions = []
    with suppress(CheckError):
        conditions += [fields.expression(options.filter)] if options.filter else []
    now = session.now()
    if window := window_of(options, lambda: now):
        with suppress(CheckError):
            conditions.append(Table(fields, Clock(now, now)).within(window).scan.where)
    return conditions
