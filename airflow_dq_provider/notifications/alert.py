"""One route's message, worded for each medium so that the data in it stays text."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from airflow_dq_provider.notifications.anomalies import Anomaly, inert

# Chat services cut or refuse long messages. The link leads to the rest.
MAX_LISTED = 25
MAX_LINE = 500
MAX_SUBJECT = 160


class _Entry(NamedTuple):
    lines: list[str]
    links: list[tuple[str, str]]
    """Each one's title and address."""


@dataclass(frozen=True)
class Alert:
    """What a route is sent, as `dq_alert` in its context."""

    dag_id: str
    run_id: str
    anomalies: tuple[Anomaly, ...]

    @property
    def subject(self) -> str:
        """One line of ids and counts. It holds nothing from the data, so it is safe in a header."""
        tally = Counter(_verdict(anomaly) for anomaly in self.anomalies)
        # A mapped task's label may come from the data.
        tasks = {re.sub(r"\[(?!\d+\]$).*", "", anomaly.task, flags=re.DOTALL) for anomaly in self.anomalies}
        place = f"{self.dag_id}.{tasks.pop()}" if len(tasks) == 1 else self.dag_id
        counts = ", ".join(f"{number} {verdict}" for verdict, number in tally.items())
        return _line(f"Data quality: {counts} in {place}", MAX_SUBJECT)

    @property
    def text(self) -> str:
        """Plain text, for a medium that has no markup."""
        parts = [self.subject]
        for url, entries in self._sections():
            lines = (
                "\n  ".join([*entry.lines, *(f"{title}: {link}" for title, link in entry.links)])
                for entry in entries
            )
            parts.append("\n".join([*lines, f"Source Records: {url}"]))
        return "\n\n".join(parts + self._footer())

    @property
    def html(self) -> str:
        """The body of a mail."""
        parts = [f"<h3>{html.escape(self.subject)}</h3>"]
        for url, entries in self._sections():
            for (heading, *details), links in entries:
                lines = [f"<b>{html.escape(heading)}</b>", *map(html.escape, details)]
                lines += [f'<a href="{html.escape(link)}">{title}</a>' for title, link in links]
                parts.append(f"<p>{'<br>'.join(lines)}</p>")
            parts.append(f'<p><a href="{html.escape(url)}">Open Source Records</a></p>')
        return "\n".join(parts + [f"<p>{html.escape(line)}</p>" for line in self._footer()])

    @property
    def slack(self) -> str:
        """Slack's mrkdwn. The details go in code blocks, where `*`, `_` and `~` mean nothing."""
        parts = [f"*{_slack_escape(self.subject)}*"]
        for url, entries in self._sections():
            block = _slack_escape("\n".join("\n  ".join(entry.lines) for entry in entries))
            links = [("Open Source Records", url), *(link for entry in entries for link in entry.links)]
            parts += [f"```\n{block}\n```", " · ".join(f"<{link}|{title}>" for title, link in links)]
        return "\n".join(parts + [_slack_escape(line) for line in self._footer()])

    def __str__(self) -> str:
        return self.text

    def _sections(self) -> Iterator[tuple[str, list[_Entry]]]:
        """For each task, its link and the lines of each of its anomalies."""
        for url, anomalies in groupby(self.anomalies[:MAX_LISTED], key=lambda anomaly: anomaly.url):
            yield url, [_entry(anomaly) for anomaly in anomalies]

    def _footer(self) -> list[str]:
        unlisted = len(self.anomalies) - MAX_LISTED
        return [*([f"And {unlisted} more."] if unlisted > 0 else []), _line(f"Run {self.run_id}")]


def _verdict(anomaly: Anomaly) -> str:
    if anomaly.is_over:
        return anomaly.change
    return "could not run" if anomaly.status == "error" else anomaly.status


def _entry(anomaly: Anomaly) -> _Entry:
    state = anomaly.change if anomaly.is_over else f"{anomaly.status}, {anomaly.change}"
    checked = f"{anomaly.check} on {anomaly.source}, " if anomaly.check else ""
    lines = [
        f"[{state}] {checked}task {anomaly.task}",
        anomaly.message,
        anomaly.description,
        anomaly.assignee and f"Assignee: {anomaly.assignee}",
        *(f"Row: {json.dumps(record['row'], ensure_ascii=False)}" for record in anomaly.records),
    ]
    links = [(f"Incident {anomaly.incident}", anomaly.incident_url)] if anomaly.incident_url else []
    return _Entry([_line(line) for line in lines if line], links)


def _line(text: str, limit: int = MAX_LINE) -> str:
    """A value with line breaks could otherwise pose as another line of the message."""
    line = inert(" ".join(text.splitlines()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _slack_escape(text: str) -> str:
    """Slack has no escape for a backtick or a bare `@here`: a zero-width space disarms them."""
    return re.sub("[`@]", "\\g<0>\N{ZERO WIDTH SPACE}", html.escape(text, quote=False))
