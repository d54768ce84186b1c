"""The tutorial, followed to the letter."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

PAGE = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()


@pytest.mark.slow
def test_it_leads_from_an_empty_folder_to_an_alert(tmp_path):
    script, promised = ["set -e"], []
    for prose, language, block in re.findall(r"(.*?)^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        if language == "sh":
            script.append(block)
        elif language == "text":
            promised += block.splitlines()
        else:
            [path] = re.findall("Save this as `(.*?)`", prose)
            script.append(f"cat > {path} <<'SAVED'\n{block}SAVED")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert done.returncode == 0, output[-4000:]
    assert len(promised) == 5
    assert [line for line in promised if line not in output] == []
    assert output.count("exit code 1") == 2
    assert "positive:amount" in done.stdout.rpartition("exit code 1")[2]
    assert pyarrow.parquet.read_table(tmp_path / "clean/orders.parquet")["id"].to_pylist() == [1, 2, 4]
    assert len((tmp_path / "rejected/orders.csv").read_text().splitlines()) == 3
