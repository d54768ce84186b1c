"""Proposals as a check file with comments, laid out for editing by hand."""

from collections.abc import Sequence
from itertools import groupby
from textwrap import indent

import yaml

from airflow_dq_provider.core.results.text_report import printable
from airflow_dq_provider.core.suggest.profile import Profile
from airflow_dq_provider.core.suggest.proposals import Proposal


def write_file(profile: Profile, proposals: Sequence[Proposal], evaluated_at: str) -> str:
    header = (
        f"# Suggested for {printable(profile.name)} from its {profile.rows:,} rows on {evaluated_at[:10]}.\n"
        "# Every check passed then. Delete those that held only by chance, and add what you know.\n"
    )
    by_field = groupby(proposals, key=lambda proposal: proposal.check.get("field"))
    paragraphs = ["".join(map(_entry, same_field)) for _, same_field in by_field]
    return f"{header}checks:\n" + indent("\n".join(paragraphs), "  ")


def _entry(proposal: Proposal) -> str:
    arguments = "".join(_argument(name, value) for name, value in proposal.check.items())
    entry = "- " + indent(arguments, "  ").lstrip()
    return f"# {proposal.reason}\n" * bool(proposal.reason) + indent(entry, "# " * proposal.switched_off)


def _argument(name: str, value: object) -> str:
    in_brackets = None if isinstance(value, list) else False
    return yaml.safe_dump(
        {name: value}, default_flow_style=in_brackets, sort_keys=False, allow_unicode=True, width=100
    )
