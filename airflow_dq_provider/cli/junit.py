"""Verdicts as JUnit XML: a test suite for each table, and a test case for each check."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from airflow_dq_provider.core.results.report import CheckResult, Report
from airflow_dq_provider.core.results.text_report import printable

_RECORDS = 10
_ELEMENTS = {"failed": "failure", "error": "error"}


def junit_xml(reports: Mapping[str, Report], names: Mapping[str, Sequence[str]]) -> str:
    """``names`` are those of the checks of each table that could not be checked at all."""
    root = Element("testsuites", name="dqcheck")
    for table, report in reports.items():
        suite = SubElement(root, "testsuite", name=printable(table), time=str(report.duration_seconds))
        unrun = [CheckResult(name=name, status="error", error=report.error) for name in names.get(table, ())]
        suite.extend([_case(table, check) for check in report.checks or unrun])
    for element in (root, *root):
        for attribute, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(table: str, check: CheckResult) -> Element:
    case = Element("testcase", classname=printable(table), name=printable(check.name))
    records = [record["message"] for record in check.record_anomalies[:_RECORDS]]
    details = "\n".join(map(printable, [f"{check.status.upper()} {check.remarks}".strip(), *records]))
    if tag := _ELEMENTS.get(check.status):
        SubElement(case, tag, message=printable(check.remarks), type=check.rule or tag).text = details
    elif check.status != "passed" or check.remarks:
        SubElement(case, "system-out").text = details
    return case
