"""Against moto's S3 server on loopback, with made-up credentials."""

import gzip
import json
import os
from pathlib import Path

import duckdb
import pytest

from airflow_dq_provider.core.errors import SourceError, SourceNotFoundError
from tests.airflow_support import AirflowHome
from tests.core.files.reading import bad_rows, check, rows_of

pytestmark = pytest.mark.slow
KEY, SECRET = "dummy", "dummy-CANARY-77"
# Whatever this machine knows about AWS stays out of the tests.
ISOLATED = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_DEFAULT_REGION": "us-east-1",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


@pytest.fixture(scope="module")
def endpoint():
    pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {**ISOLATED, "AWS_ENDPOINT_URL": url}.items():
            patch.setenv(name, value)
        yield url
    server.stop()


@pytest.fixture(scope="module")
def bucket(endpoint, tmp_path_factory):
    import s3fs

    parquet = tmp_path_factory.mktemp("s3") / "part.parquet"
    duckdb.execute(f"COPY (SELECT UNNEST([1, -1]) AS v) TO '{parquet}'")
    s3 = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint, skip_instance_cache=True)
    s3.mkdir("landing")
    for name, content in {
        "orders/a[1].csv": b"id,v\n1,1\n2,-1\n",
        "orders/b.csv.gz": gzip.compress(b"id;v\n3;-1,5\n"),
        "orders/known/ids.txt": "id\n1\n2\n3\n".encode("utf-16"),
        "parted/_SUCCESS": b"",
        "parted/day=2025-01-01/part.parquet": parquet.read_bytes(),
        "parted/day=2025-01-02/part.parquet": parquet.read_bytes(),
        "lines.jsonl": b'{"v": 1}\n',
        "broken.csv": b"id,v\n1,2\n3\n",
    }.items():
        s3.pipe_file(f"landing/{name}", content)
    return s3


@pytest.fixture
def stored(endpoint, bucket):
    from upath import UPath

    return UPath("s3://landing/", key=KEY, secret=SECRET, endpoint_url=endpoint)


def locations(result):
    return [tuple(record["location"].values()) for record in result["record_anomalies"]]


def test_a_path_object(stored):
    assert rows_of(stored / "lines.jsonl") == [{"v": 1}]
    assert bad_rows(check(stored / "orders/a[1].csv", "notNegative", "v")) == [2]
    with pytest.raises(SourceError, match=r"s3://landing/broken\.csv' is malformed or cut short at line 3"):
        rows_of(stored / "broken.csv")


def test_a_url_with_the_default_login(bucket, write, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    assert check("s3://landing/parted/*/*.parquet", "notNegative", "v")["violations"] == 2
    assert bad_rows(check(write("v\n1\n7\n"), "existsIn", "v", ref_table="s3://landing/lines.jsonl")) == [2]


def test_a_file_that_lands_later_is_seen(stored, bucket):
    with pytest.raises(SourceNotFoundError):
        rows_of(stored / "late/*.csv")
    for count in (1, 2):
        bucket.pipe_file(f"landing/late/{count}.csv", b"v\n1\n")
        assert len(rows_of(stored / "late/*.csv")) == count


def test_tasks_read_and_write_through_an_airflow_connection(endpoint, bucket, tmp_path):
    pytest.importorskip("airflow.providers.amazon")
    connection = {"conn_type": "aws", "login": KEY, "password": SECRET, "extra": {"endpoint_url": endpoint}}
    home = AirflowHome(
        tmp_path, Path(__file__).with_name("dags"), {"AIRFLOW_CONN_LAKE": json.dumps(connection)}
    )
    [tasks] = home.test_dags("landed")

    assert {name: task.state for name, task in tasks.items()} == {
        "csv": "success",
        "parquet": "success",
        "absent": "failed",
    }, home.output[-5000:]
    in_csv = [("s3://landing/orders/a[1].csv", 2), ("s3://landing/orders/b.csv.gz", 1)]
    assert locations(tasks["csv"].summary["checks"][0]) == in_csv
    assert locations(tasks["parquet"].summary["checks"][0]) == [
        ("s3://landing/parted/day=2025-01-02/part.parquet", 2)
    ]
    exported = bucket.cat_file("landing/anomalies/csv.jsonl").decode().splitlines()
    assert sorted(json.loads(line)["row"]["v"] for line in exported) == [-1.5, -1]
    assert "No file matches" in home.output
    assert SECRET not in home.output
