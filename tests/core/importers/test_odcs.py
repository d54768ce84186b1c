import json
from pathlib import Path

import pytest

from tests.cli.conftest import execute

HEAD = "apiVersion: v3.1.0\nkind: DataContract\nid: shop\nversion: 1.0.0\nstatus: active\n"
CONTRACT = f"""{HEAD}schema:
  - name: Orders
    physicalName: orders
    properties:
      - {{name: id, logicalType: integer, primaryKey: true}}
      - name: Tenant
        physicalName: tenant
        relationships: [{{to: tenants.id}}, {{to: elsewhere.id}}]
      - {{name: amount, logicalType: number, logicalTypeOptions: {{exclusiveMaximum: 30.0, multipleOf: 5}}}}
      - {{name: status, logicalType: string, required: true, unique: true}}
      - {{name: created_at, logicalType: timestamp, logicalTypeOptions: {{minimum: 2025-06-01}}}}
    quality:
      - {{type: text, description: Looks right}}
  - name: tenants
    properties: [{{name: id, logicalType: string}}]
slaProperties:
  - {{property: latency, value: 4, unit: d, element: Orders.created_at}}
  - {{property: retention, value: 3, unit: y}}
"""


def test_schema_keys_relationships_and_latency(imported):
    execute("CREATE TABLE tenants (id INTEGER); INSERT INTO tenants VALUES (7)")
    verdicts, notes = imported("odcs", CONTRACT)
    assert {name for name, status in verdicts.items() if status != "passed"} == {
        *("existsIn:tenant", "lessThan:amount", "notNull:status", "freshness:created_at", "expectedSchema")
    }
    assert verdicts.keys() >= {"unique:id", "notNull:id", "unique:status", "afterDateTime:created_at"}
    for left_out in ("elsewhere.id", "multipleOf", "Looks right", "retention"):
        assert left_out in notes


def test_every_operator_gives_the_verdict_of_plain_arithmetic(imported):
    execute("INSERT INTO orders (status) VALUES ('open')")
    metrics = [
        ({"metric": "nullValues"}, 1),
        ({"metric": "nullValues", "unit": "percent"}, 25),
        ({"metric": "missingValues", "arguments": {"missingValues": [None, "open"]}}, 3),
        ({"metric": "invalidValues", "arguments": {"validValues": ["shipped", "it's"]}}, 2),
        ({"metric": "duplicateValues", "unit": "percent"}, 25),
        ({"metric": "rowCount"}, 4),
        ({"type": "sql", "query": "SELECT COUNT({property}) FROM ${object};"}, 3),
    ]
    rules, expected = [], {}
    for metric, figure in metrics:
        limits = [
            ("mustBe", 0, False),
            ("mustBe", figure, True),
            ("mustNotBe", figure, False),
            ("mustBeGreaterThan", figure, False),
            ("mustBeGreaterOrEqualTo", figure, True),
            ("mustBeLessThan", figure, False),
            ("mustBeLessThan", figure + 0.5, True),
            ("mustBeLessOrEqualTo", figure, True),
            ("mustBeBetween", [figure, 99], False),
            ("mustBeBetween", [0, figure + 1], True),
            ("mustNotBeBetween", [0, figure], True),
        ]
        for operator, value, holds in limits:
            rules.append({**metric, "name": f"{len(rules)} {operator}", operator: value})
            expected[rules[-1]["name"]] = "passed" if holds else "failed"
    schema = [{"name": "orders", "properties": [{"name": "status", "quality": rules}]}]
    verdicts, _ = imported("odcs", f"{HEAD}schema: {json.dumps(schema)}")
    assert verdicts == {**expected, "expectedSchema": "passed"}


def test_the_spellings_of_3_0(imported):
    verdicts, notes = imported(
        "odcs",
        HEAD.replace("3.1.0", "3.0.2") + "schema: [{name: orders, properties: [{name: tenant, quality:"
        " [{rule: duplicateCount, mustBe: 0, severity: warning}, {rule: vibes}]}]}]",
    )
    assert verdicts["unique:tenant"] == "warned"
    assert "vibes" in notes


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("primaryKey: true", "primaryKey: yes", "line 10: schema.0.properties.0.primaryKey"),
        ("type: text,", "metric: vibes, mustBe: 0,", "line 18: schema.0.quality.0.metric"),
        ("v3.1.0", "v2.2.2", "line 1: this is no contract in version 3"),
    ],
)
def test_a_contract_must_follow_the_standard(dqcheck, old, new, problem):
    Path("contract.yaml").write_text(CONTRACT.replace(old, new))
    code, out, err = dqcheck("import", "odcs", "contract.yaml")
    assert (code, out) == (2, "")
    assert problem in err
