import json
from pathlib import Path

import pytest

from tests.cli.conftest import dqcheck, shop  # noqa: F401


@pytest.fixture
def imported(dqcheck):  # noqa: F811
    """Import the text, run the suite on shop.db, and give each check's status and the import's stderr."""

    def run(kind, text):
        Path("given").write_text(text)
        code, _, notes = dqcheck("import", kind, "given", "-o", "suite.yml", "--force")
        assert code == 0, notes
        tables = json.loads(dqcheck("run", "suite.yml", "--source", "shop.db", "--json").out)["tables"]
        checks = [check for table in tables.values() for check in table["checks"]]
        return {check["name"]: check["error"] or check["status"] for check in checks}, notes

    return run
