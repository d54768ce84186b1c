"""Summaries written out by hand, for what reads them."""


def record(row, *fields, **more):
    return {"message": f"{fields[0]} is bad", "fields": list(fields), "row": row, **more}


def check(name="notNull:amount", status="failed", **overrides):
    is_anomalous = status in ("failed", "warned")
    return {
        "name": name,
        "rule": name.partition(":")[0],
        "fields": ["amount"],
        "status": status,
        "severity": "warn" if status == "warned" else "fail",
        "evaluated": {"error": None, "empty": 0}.get(status, 10),
        "violations": None if status == "error" else int(is_anomalous),
        "coverage": 1.0,
        "filter": None,
        "shape_anomaly": {"message": f"Shape of {name}"} if is_anomalous else None,
        "record_anomalies": [],
        "records_truncated": False,
        "error": "No such column" if status == "error" else None,
        "observed": None,
        "baseline": None,
        "note": None,
        "groups": None,
        "sql": None,
        "assignee": None,
        "tags": [],
        "description": None,
        "metadata": {},
        **overrides,
    }


def summary(*checks, **overrides):
    statuses = [each["status"] for each in checks]
    return {
        "version": 1,
        "status": max(statuses, key=["passed", "empty", "warned", "failed", "error"].index),
        "source": "sales.orders",
        "engine": "postgresql",
        "evaluated_at": "2026-01-05T08:00:00Z",
        "timezone": "UTC",
        "duration_seconds": 0.25,
        "window": None,
        "key_columns": [],
        "anomalies_path": None,
        "checks": list(checks),
        **overrides,
    }
