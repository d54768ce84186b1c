import duckdb
import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file in a folder of the test's own, and give its path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture(params=["csv", "json", "parquet"])
def save(request, tmp_path):
    """Save the rows of a query in each format."""

    def save(name, query):
        path = tmp_path / f"{name}.{request.param}"
        path.parent.mkdir(parents=True, exist_ok=True)
        duckdb.execute(f"COPY ({query}) TO ?", [str(path)])
        return str(path)

    save.suffix = request.param
    return save
