"""How conformance cases are written down.

A scene is one small table with the checks to run on it. They all run together, once for each store, which
keeps slow engines quick and shows that checks which share a scan do not disturb one another.
"""

import json
from dataclasses import dataclass, field

NOW = "2025-06-10T12:00:00Z"


@dataclass
class Case:
    check: dict
    status: str
    bad: list | None = None
    """The ids of the offending rows."""
    says: str = ""
    """Part of the Shape Anomaly, or of the error."""
    record: str = ""
    """Part of the first Record Anomaly."""
    facts: dict = field(default_factory=dict)
    """Other keys of the check's summary."""


@dataclass
class Scene:
    name: str
    columns: dict
    rows: list
    cases: list
    options: dict = field(default_factory=dict)
    reference: tuple | None = None
    """The columns and rows of the table that ``ref_table="reference"`` stands for."""
    needs: tuple = ()


def rule(rule, field=None, **arguments):
    return {"rule": rule, **({"field": field} if field else {}), **arguments}


def flags(check, bad, says="", record="", status=None, **facts):
    """A row rule that finds exactly these rows."""
    return Case(check, status or ("failed" if bad else "passed"), bad, says, record, facts)


def passes(check, **facts):
    return Case(check, "passed", facts=facts)


def fails(check, says, **facts):
    return Case(check, "failed", says=says, facts=facts)


def errs(check, says):
    return Case(check, "error", says=says)


def summarised(report):
    """The checks' results, as they are after a trip through JSON."""
    return json.loads(json.dumps(report.to_dict(), allow_nan=False))["checks"]


def disagreement(case, result):
    records = [record for record in result["record_anomalies"] if "change" not in record]
    said = result["error"] or (result["shape_anomaly"] or {}).get("message", "")
    expected = {"status": case.status, **case.facts}
    if case.bad is not None:
        expected |= {"violations": len(case.bad), "ids": case.bad}
    actual = {**result, "ids": sorted(record["row"]["id"] for record in records)}
    first = min(records, key=lambda record: record["row"]["id"])["message"] if records else ""
    if {key: actual[key] for key in expected} == expected and case.says in said and case.record in first:
        return None
    return f"{case}\n  got { ({key: actual[key] for key in expected}) } {said!r} {first!r} {result['note']}"
