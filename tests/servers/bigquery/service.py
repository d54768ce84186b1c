"""Enough of BigQuery's REST API for Google's own client."""

import json
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

import requests
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from tests.servers.bigquery.dataset import DATASET, PROJECT, Dataset, ServiceError


@dataclass
class _Job:
    resource: dict
    outcome: Future


class Service:
    """Takes the place of the client's HTTP session, so nothing is sent anywhere."""

    is_mtls = False

    def __init__(self):
        self.configurations = []
        """The configuration of each job as the client sent it, dry runs too, in order."""
        self._dataset = Dataset()
        self._jobs = {}
        self._worker = ThreadPoolExecutor(max_workers=1)

    def client(self):
        settings = bigquery.QueryJobConfig(default_dataset=f"{PROJECT}.{DATASET}")
        client = bigquery.Client(PROJECT, AnonymousCredentials(), self, default_query_job_config=settings)
        client.close = lambda: None
        return client

    def create_table(self, name, query, **options):
        self._worker.submit(self._dataset.create_table, name, query, **options).result()

    def is_busy(self):
        return any(job.outcome.running() for job in list(self._jobs.values()))

    def request(self, method, url, data=None, **_):
        address = urlsplit(url)
        path = [unquote(part) for part in address.path.split("/")[5:]]
        response = requests.Response()
        response.request = requests.Request(method, url)
        try:
            body = self._answer(path, dict(parse_qsl(address.query)), json.loads(data or "{}"))
            response.status_code = 200
        except ServiceError as error:
            body = {"error": {"message": str(error), "errors": [error.details]}}
            response.status_code = error.status
        response._content = json.dumps(body).encode()
        return response

    def _answer(self, path, parameters, body):
        match path:
            case ["jobs"]:
                return self._insert(body)
            case ["jobs", job]:
                return _finished(self._jobs[job])
            case ["jobs", job, "cancel"]:
                return {"job": self._cancel(self._jobs[job])}
            case ["queries", job]:
                return _page(self._jobs[job], parameters)
            case ["datasets", dataset, "tables"]:
                return {"tables": self._dataset.list_tables(dataset)}
            case ["datasets", dataset, "tables", table]:
                return self._dataset.get_table(dataset, table)
        raise NotImplementedError(path)

    def _insert(self, resource):
        configuration = resource["configuration"]
        self.configurations.append(configuration)
        query, dry_run = configuration["query"], configuration.get("dryRun", False)
        properties = {each["key"]: each["value"] for each in query.get("connectionProperties", ())}
        zone = properties.get("time_zone", "UTC")
        outcome = self._worker.submit(self._dataset.query, query["query"], zone, dry_run=dry_run)
        if dry_run:
            schema, _ = outcome.result()
            return {**resource, "status": {"state": "DONE"}, "statistics": {"query": {"schema": schema}}}
        self._jobs[resource["jobReference"]["jobId"]] = _Job(resource, outcome)
        return {**resource, "status": {"state": "RUNNING"}}

    def _cancel(self, job):
        while not job.outcome.done():
            if job.outcome.running():
                self._dataset.googlesql.interrupt()
            wait([job.outcome], timeout=0.05)
        return _finished(job)


def _finished(job):
    status = {"state": "DONE"}
    try:
        job.outcome.result()
    except ServiceError as error:
        status |= {"errorResult": error.details, "errors": [error.details]}
    return {**job.resource, "status": status}


def _page(job, parameters):
    schema, rows = job.outcome.result()
    start = int(parameters.get("pageToken", 0))
    end = start + int(parameters.get("maxResults", len(rows)))
    page = {"schema": schema, "rows": rows[start:end], "totalRows": str(len(rows))}
    if end < len(rows):
        page["pageToken"] = str(end)
    return {"jobReference": job.resource["jobReference"], "jobComplete": True, **page}
