"""Write the JSON Schema and the list of rules in docs/rules.md: ``python -m scripts.reference``.

Arguments come from the rule classes. Messages, and what NULL does, come from running each example.
"""

import json
from inspect import getdoc
from pathlib import Path

import duckdb
import yaml

from airflow_dq_provider.core import evaluate, rules
from airflow_dq_provider.core.checks.files import read_check_file
from airflow_dq_provider.core.checks.schema import check_file_schema

ROOT = Path(__file__).parent.parent
SCHEMA, PAGE = ROOT / "docs/checks.schema.json", ROOT / "docs/rules.md"
MARKER = "<!-- Everything below is written by `python -m scripts.reference`. -->\n"
BUILT_IN = {name: rule for name, rule in rules.RULES.items() if rule.__module__.startswith(rules.__name__)}
TABLES = """
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, amount DECIMAL(9, 2), paid DECIMAL(9, 2), status TEXT, note TEXT,
    created_at TIMESTAMP, shipped_at TIMESTAMP
);
INSERT INTO orders VALUES
    (1, 20, 20, 'open', 'fragile', '2025-11-30 10:00', '2025-12-01 09:00'),
    (2, -5, 0, 'open', '', '2025-12-02 08:00', '2025-12-01 17:00'),
    (3, 750, 750, 'LOST', 'ok', '2031-01-01 00:00', '2025-12-04 12:00');
INSERT INTO orders (id) VALUES (4), (5);
CREATE TABLE statuses AS SELECT unnest(['open', 'shipped']) AS name;
CREATE TABLE ledger AS SELECT id, abs(amount) AS amount FROM orders WHERE id < 5;
"""


def schema_text():
    return json.dumps(check_file_schema(BUILT_IN), indent=1) + "\n"


def examples():
    return read_check_file(Path(__file__).with_name("rule_examples.yml"))


def page_text():
    with duckdb.connect() as database:
        database.execute(TABLES)
        sections = [_section(database, example) for example in examples()]
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "".join(sections)


def _section(database, example):
    remarks, notes = example.pop("description", ""), example.pop("metadata", {})
    rule = BUILT_IN[example["rule"]]

    def run(**options):
        [result] = evaluate(database, [example], table="orders", now="2025-12-05", **options).checks
        return result

    result = run()
    nulls = notes.get("nulls") or {0: "passes", 2: "fails"}[run(filter="id > 3").violations]
    written = yaml.safe_dump(example, default_flow_style=True, sort_keys=False, width=999).strip()
    facts = {
        "Class": f"`{rule.__name__}`",
        "Arguments": _arguments(rule),
        "NULL": nulls,
        "Example": f"`{written}`",
        "Record Anomaly": f"`{result.record_anomalies[0]['message']}`" if result.record_anomalies else None,
        "Shape Anomaly": f"`{result.shape_anomaly['message']}`",
    }
    family = f"\n## {notes['family']}\n" if "family" in notes else ""
    summary = f"{getdoc(rule).replace('``', '`')} {remarks}".strip()
    listed = "".join(f"- {title}: {fact}\n" for title, fact in facts.items() if fact)
    return f"{family}\n### {rule.rule}\n\n{summary}\n\n{listed}"


def _arguments(rule):
    is_row_rule = issubclass(rule, rules.RowCheck)
    common = (rules.RowCheck if is_row_rule else rules.Check).model_fields
    properties = rule.model_json_schema()["properties"]
    own = [
        _argument(name, field, properties[name])
        for name, field in rule.model_fields.items()
        if name not in common
    ]
    return ", ".join(own) + "; and those of row rules" * is_row_rule


def _argument(name, field, schema):
    choices = [value for each in schema.get("anyOf", [schema]) for value in each.get("enum", ())]
    among = f" ({', '.join(f'`{choice}`' for choice in choices)})" if choices else ""
    if field.is_required():
        return f"**`{name}`**{among}"
    return (
        f"`{name}`{among}" if field.default in (None, ()) else f"`{name}: {json.dumps(field.default)}`{among}"
    )


if __name__ == "__main__":
    SCHEMA.write_text(schema_text())
    PAGE.write_text(page_text())
