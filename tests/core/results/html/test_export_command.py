import csv
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.results.html.export_command import export_command
from airflow_dq_provider.core.rules import ExpectedValues, NotNull


def test_pasted_into_a_shell_it_exports_the_pages_rows(tmp_path):
    file = tmp_path / "it's $(here).csv"
    file.write_text(
        "id;tenant;state;at\n"
        "1;042;it's;2025-03-01 23:30\n"
        "2;042;lost;2025-03-01 23:30\n"
        "3;42;lost;2025-03-01 23:30\n"
        "4;042;lost;2025-03-02 00:30\n"
        "5;042;100%;2025-03-01 00:30\n"
    )
    report = evaluate(
        file,
        [ExpectedValues(field="loud", values=["IT'S", "$HOME %s \\n"])],
        filter="-id < 0 AND tenant = :tenant",
        parameters={"tenant": "042"},
        computed_fields={"loud": "UPPER(state)"},
        file_options={"delimiter": ";"},
        key_columns=["id"],
        timezone="America/New_York",
        window_field="at",
        window=("2025-03-01", "2025-03-02"),
    )
    [check] = report.checks
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["sh", "-c", export_command(report, check)]
    done = subprocess.run(
        command, cwd=tmp_path, env={**os.environ, "PATH": path}, capture_output=True, text=True
    )

    assert done.returncode == 1, done.stderr
    with (tmp_path / "failing_rows.csv").open() as exported:
        assert sorted(row["row.id"] for row in csv.DictReader(exported)) == ["2", "5"]
    assert [record["row"]["id"] for record in check.record_anomalies] == [2, 5]
    assert "Command that exports all failing rows" in report.to_html()


def test_a_data_frame_has_none():
    report = evaluate(pd.DataFrame({"a": [1, None]}), [NotNull(field="a")])
    assert export_command(report, report.checks[0]) is None
