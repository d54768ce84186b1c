"""A source's freshness as a check for each of its two limits."""

from airflow_dq_provider.core.checks.suites.writing import Draft
from airflow_dq_provider.core.importers.dbt.manifest import Node
from airflow_dq_provider.core.importers.outcome import Imported, NotCarriedError

_UNITS = {"minute": "m", "hour": "h", "day": "d"}
_FIELD = "dbt_loaded_at"


def add_freshness(source: Node, draft: Draft, imported: Imported) -> None:
    settings = {**source, **{key: value for key, value in (source.get("config") or {}).items() if value}}
    freshness = settings.get("freshness") or {}
    limits = {
        key: f"{limit['count']}{_UNITS[limit['period']]}"
        for key in ("error_after", "warn_after")
        if (limit := freshness.get(key)) and limit.get("count") is not None and limit.get("period")
    }
    if not limits:
        return
    name = f"source_freshness_{source['source_name']}_{source['name']}"
    if not (loaded := settings.get("loaded_at_field")):
        imported.leave_out(name, "it has no loaded_at_field, and only a column can be checked")
        return
    # To dbt a time in the future is fresh, while the rule would leave it out.
    capped = f"CASE WHEN {loaded} > CURRENT_TIMESTAMP THEN CURRENT_TIMESTAMP ELSE {loaded} END"
    draft.arguments["computed_fields"] = {_FIELD: capped}
    for key, max_age in limits.items():
        check = {"name": name, "rule": "freshness", "field": _FIELD, "max_age": max_age}
        if key == "warn_after":
            check |= {"name": f"{name}_warn" if len(limits) > 1 else name, "severity": "warn"}
        try:
            imported.add(draft, check | {"filter": freshness.get("filter")})
        except NotCarriedError as why:
            imported.leave_out(name, why)
