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
