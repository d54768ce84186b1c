"""Against moto's S3 server on loopback, with made-up credentials."""

import gzip
import json
import os
from pathlib import Path

import duckdb
import pyarrow
import pytest
from deltalake import write_deltalake

from airflow_dq_provider.core.errors import ConfigurationError, SourceError, SourceNotFoundError
from tests.airflow_support import AirflowHome
from tests.core.files.reading import bad_rows, check, rows_of
from tests.stores.lake import iceberg_catalog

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


def upload(bucket, folder, prefix):
    files = filter(Path.is_file, folder.rglob("*"))
    bucket.pipe({f"landing/{prefix}/{path.relative_to(folder)}": path.read_bytes() for path in files})


def write_days(format, folder, count):
    rows = duckdb.sql(f"SELECT DATE '2025-01-01' + n::INT AS day, -n AS v FROM range({count}) AS days(n)")
    if format == "delta":
        write_deltalake(folder, rows.to_arrow_table(), partition_by=["day"])
    elif format == "iceberg":
        folder.mkdir()
        table = iceberg_catalog(folder).create_table("shop.t", rows.to_arrow_table().schema)
        table.update_spec().add_identity("day").commit()
        for day in rows.to_arrow_table().to_batches(1):
            table.append(pyarrow.table(day))
        return folder / "shop" / "t"
    else:
        rows.query("days", f"COPY days TO '{folder}' (FORMAT {format}, PARTITION_BY day)")
    return folder


@pytest.mark.parametrize("format", ["parquet", "csv", "delta", "iceberg"])
def test_the_requests_for_one_day_do_not_grow_with_the_history(stored, bucket, tmp_path, monkeypatch, format):
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication as Server

    requests, answer = [], Server.__call__

    def recording(self, environment, respond):
        requests.append(environment["REQUEST_URI"])
        return answer(self, environment, respond)

    monkeypatch.setattr(Server, "__call__", recording)
    window = {"window_field": "day", "window": ("2025-01-02", "2025-01-03")}
    counts = []
    for days in (3, 30):
        upload(bucket, write_days(format, tmp_path / str(days), days), f"history/{format}{days}")
        requests.clear()
        result = check(stored / f"history/{format}{days}", "notNegative", "v", options=window)
        assert (result["evaluated"], bad_rows(result)) == (1, [1])
        counts.append(len(requests))
    assert 0 < counts[0] == counts[1] < 40


def test_a_path_inside_a_table_is_refused(stored, bucket, tmp_path):
    upload(bucket, write_days("delta", tmp_path / "t", 1), "inside")
    with pytest.raises(ConfigurationError, match="files of the Delta table 's3://landing/inside'"):
        rows_of(stored / "inside/day=2025-01-01")


def test_a_catalog_s_table_is_read_with_the_catalog_s_login(endpoint, bucket, tmp_path):
    login = {
        "s3.endpoint": endpoint,
        "s3.access-key-id": KEY,
        "s3.secret-access-key": SECRET,
        "s3.region": "us-east-1",
    }
    login |= {"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO", "uri": f"sqlite:///{tmp_path}/catalog.db"}
    rows = pyarrow.table({"v": [1, -1]})
    iceberg_catalog(tmp_path, **login, warehouse="s3://landing/warehouse").create_table(
        "shop.t", rows.schema
    ).append(rows)
    result = check("iceberg://lake/shop.t", "notNegative", "v", options={"file_options": {"catalog": login}})
    [(file, row)] = locations(result)
    assert (file.startswith("s3://landing/warehouse/"), row) == (True, 2)
    assert SECRET not in str(result)
