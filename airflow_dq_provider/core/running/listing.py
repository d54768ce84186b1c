"""The SQL that a summary lists, which must find the same rows in the engine's plain client."""

from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.sql.value import Mark, Sql


def listed_sql(session: Session, statement: Sql | None) -> str | None:
    """None where no such statement exists."""
    if statement is None or Mark.SESSION_ONLY in statement.needs:
        return None
    # A view can depend on the zone too, so one that the user has chosen is always set.
    zone_matters = Mark.SEES_ZONE in statement.needs or session.zone.key != "UTC"
    return ";\n".join([*session.plain_settings(zone_matters=zone_matters), statement.listed or statement])
