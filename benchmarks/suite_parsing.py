"""What a suite of 200 tables adds to parsing a DAG: ``python -m benchmarks.suite_parsing``.

Both figures are processor time in this one new process. Importing the provider counts towards the suite.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

SHARED = """
defaults: {conn_id: warehouse, window_field: created_at}
templates:
  keyed:
    - {rule: notNull, field: $key}
    - {rule: unique, field: $key}
tables:
"""
TABLE = """
  table_{0}:
    checks:
      - {{template: keyed, with: {{key: id_{0}}}}}
      - {{rule: notNegative, fields: [amount, tax]}}
      - {{rule: expectedValues, field: status, values: [new, paid, sent]}}
      - {{rule: between, field: quantity, min: 1, max: 1{0}}}
      - {{rule: freshness, field: created_at, max_age: 1d}}
      - {{rule: existsIn, field: parent_id, ref_table: table_0, ref_field: id_0}}
      - {{rule: satisfiesExpression, expression: paid <= amount + {0}}}
      - {{rule: rowCount, min: 1}}
"""


def main() -> None:
    with TemporaryDirectory() as folder:
        Path(folder, "suite.yml").write_text(SHARED + "".join(map(TABLE.format, range(200))))
        started = process_time()
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG

        with DAG("suite"):
            EmptyOperator(task_id="start")
            between = process_time()
            from airflow_dq_provider.operators import DataQualityTaskGroup

            DataQualityTaskGroup(suite=folder)
        airflow, suite = between - started, process_time() - between
    print(f"Airflow {airflow:.2f} s; 200 tables of 10 checks {suite:.2f} s, which is {suite / airflow:.0%}")


if __name__ == "__main__":
    main()
