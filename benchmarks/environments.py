"""One virtual environment for each peer, so that nobody runs on another's pinned versions."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks import CACHE

PACKAGES = {
    "soda": ["soda-core>=4,<5", "soda-duckdb", "soda-postgres", "soda-trino"],
    "gx": ["great_expectations>=1,<2", "sqlalchemy", "psycopg[binary]", "pymysql"],
    "pointblank": ["pointblank[pl,duckdb,postgres]", "psycopg[binary]", "importlib_resources"],
    "reladiff": ["reladiff", "psycopg2-binary"],
    "dbt": ["dbt-core<1.12", "dbt-postgres"],
    "tpch": ["tpchgen-cli"],
}


def process_environment() -> dict[str, str]:
    """No peer phones home, and nobody pays for compiling Python twice."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {
        "SODA_CORE_TELEMETRY_ENABLED": "false",
        "GX_ANALYTICS_ENABLED": "false",
        "AIRFLOW_HOME": str(CACHE / "airflow"),
        "TZ": "UTC",
    }


def program(environment: str, name: str = "python") -> Path:
    """A program of the named environment, which is installed on first use."""
    if environment == "project":
        return Path(sys.executable).with_name(name)
    folder = CACHE / "venvs" / environment
    receipt, wanted = folder / "installed.txt", "\n".join(PACKAGES[environment])
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {environment}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *PACKAGES[environment]], check=True)
        receipt.write_text(wanted)
    return folder / "bin" / name
