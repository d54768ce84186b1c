"""Enough of BigQuery's REST API for Google's own client, answered in process by DuckDB.

sqlglot translates each query. That shows that the SQL is BigQuery's and means the right thing as far as
sqlglot knows, which is less than BigQuery accepting it.
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import datetime
from urllib.parse import unquote, urlsplit

import duckdb
import requests
import sqlglot
from sqlglot import exp

from airflow_dq_provider.core.basics.times import to_micros

PROJECT, DATASET = "project-1", "sales"
_TYPES = {
    "TIMESTAMP WITH TIME ZONE": "TIMESTAMP",
    "TIMESTAMP": "DATETIME",
    "DATE": "DATE",
    "DECIMAL": "BIGNUMERIC",
    "DOUBLE": "FLOAT",
    "VARCHAR": "STRING",
    "BOOLEAN": "BOOLEAN",
    **dict.fromkeys(["INTEGER", "BIGINT", "HUGEINT"], "INTEGER"),
}


class Service:
    """Takes the place of the client's HTTP session, so nothing is sent anywhere."""

    is_mtls = False

    def __init__(self, database):
        self.database = database
        self._jobs = {}
        self._workers = ThreadPoolExecutor()
        database.execute(f"""ATTACH ':memory:' AS "{PROJECT}"; CREATE SCHEMA "{PROJECT}".{DATASET}""")
        database.execute(f'USE "{PROJECT}".{DATASET}')

    def client(self):
        from google.auth.credentials import AnonymousCredentials
        from google.cloud import bigquery

        settings = bigquery.QueryJobConfig(default_dataset=f"{PROJECT}.{DATASET}")
        client = bigquery.Client(PROJECT, AnonymousCredentials(), self, default_query_job_config=settings)
        client.close = lambda: None
        return client

    def is_busy(self):
        return any(outcome.running() for _, _, outcome in list(self._jobs.values()))

    def request(self, method, url, data=None, **_):
        response = requests.Response()
        response.request = requests.Request(method, url)
        try:
            path = map(unquote, urlsplit(url).path.split("/")[5:])
            response.status_code, body = 200, self._answer(list(path), json.loads(data or "{}"))
        except (duckdb.Error, sqlglot.ParseError) as error:
            response.status_code, body = 400, {"error": {"message": str(error), "errors": [_fault(error)]}}
        response._content = json.dumps(body).encode()
        return response

    def _answer(self, path, body):
        match path:
            case ["jobs"]:
                return self._insert(body)
            case ["jobs", job]:
                return self._status(job)
            case ["jobs", job, "cancel"]:
                self._jobs[job][1].interrupt()
                return {"job": self._status(job)}
            case ["queries", job]:
                resource, _, outcome = self._jobs[job]
                return {"jobReference": resource["jobReference"], "jobComplete": True, **outcome.result()}
            case ["datasets", dataset, "tables"]:
                names = self._session().execute(f'SHOW TABLES FROM "{PROJECT}".{dataset}').fetchall()
                return {"tables": [{"tableReference": _reference(dataset, name)} for (name,) in names]}
            case ["datasets", dataset, "tables", table]:
                rows = _run(self._session(), f"SELECT * FROM `{dataset}`.`{table}` LIMIT 0")
                return {"tableReference": _reference(dataset, table), "schema": rows["schema"]}
        raise NotImplementedError(path)

    def _session(self):
        return self.database.cursor().execute(f'USE "{PROJECT}".{DATASET}')

    def _insert(self, job):
        query, session = job["configuration"]["query"], self._session()
        [zone] = [each["value"] for each in query["connectionProperties"] if each["key"] == "time_zone"]
        session.execute(f"SET TimeZone = '{zone}'")
        if job["configuration"]["dryRun"]:
            schema = _run(session, f"{query['query']} LIMIT 0")["schema"]
            return {**job, "status": {"state": "DONE"}, "statistics": {"query": {"schema": schema}}}
        name = job["jobReference"]["jobId"]
        self._jobs[name] = job, session, self._workers.submit(_run, session, query["query"])
        return {**job, "status": {"state": "RUNNING"}}

    def _status(self, name):
        job, _, outcome = self._jobs[name]
        wait([outcome])
        failure = {"errorResult": _fault(outcome.exception())} if outcome.exception() else {}
        return {**job, "status": {"state": "DONE", **failure}}


def _reference(dataset, table):
    return {"projectId": PROJECT, "datasetId": dataset, "tableId": table}


def _fault(error):
    stopped = isinstance(error, duckdb.InterruptException)
    return {"reason": "stopped" if stopped else "invalidQuery", "message": str(error)}


def _run(session, sql):
    query = sqlglot.parse_one(sql, "bigquery")
    for node in reversed(list(query.walk())):
        _mend(node)
    result = session.execute(query.sql("duckdb", copy=False))
    fields = [
        {"name": name, "type": _TYPES[re.match("[A-Z ]+", str(kind))[0]]}
        for name, kind, *_ in result.description
    ]
    rows = [{"f": [{"v": _cell(value)} for value in row]} for row in result.fetchall()]
    return {"schema": {"fields": fields}, "rows": rows, "totalRows": len(rows)}


def _mend(node):
    """Where sqlglot's translation loses what BigQuery's documentation promises."""
    match node:
        case exp.Cast() if node.to.is_type("bigdecimal") and node.this.is_string:
            node.replace(exp.paren(exp.Literal.number(node.this.name)))
        case exp.Cast() if node.to.is_type("bigdecimal", "decimal"):
            node.set("to", exp.DataType.build("DECIMAL(38, 9)"))
        case exp.Collate() if not node.expression.name:
            node.replace(exp.paren(exp.Collate(this=node.this, expression=exp.var('"binary"')), copy=False))
        case exp.SafeFunc():
            node.replace(exp.Anonymous(this="TRY", expressions=[node.this]))
        case exp.UnixToTime():
            node.replace(exp.Anonymous(this="MAKE_TIMESTAMPTZ", expressions=[node.this]))
        case exp.Datetime() if node.expression:
            node.replace(exp.Anonymous(this="TIMEZONE", expressions=[node.expression, node.this]))


def _cell(value):
    if isinstance(value, datetime):
        return str(to_micros(value)) if value.tzinfo else value.isoformat()
    return None if value is None else str(value)
