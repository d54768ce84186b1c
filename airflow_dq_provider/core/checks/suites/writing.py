"""Suites and check files as text with comments, laid out for editing by hand."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import fill, indent
from typing import Any

import yaml

from airflow_dq_provider.core.basics.templates import is_deferred


@dataclass(eq=False)
class Proposal:
    check: dict[str, Any]
    reason: str = ""
    switched_off: bool = False
    """Written as a comment, because only the table's owner can know the right figure."""


@dataclass
class Draft:
    """An entry of ``tables``."""

    arguments: dict[str, Any]
    proposals: list[Proposal] = field(default_factory=list)


def write_suite(header: str, defaults: Mapping[str, Any], tables: Mapping[str, Draft]) -> str:
    entries = []
    for name, draft in tables.items():
        arguments = {key: value for key, value in draft.arguments.items() if (key, value) != ("table", name)}
        checks = indent("".join(map(write_check, draft.proposals)), "  ")
        key = _dump({name: None}, in_brackets=False).removesuffix(" null\n")
        entries.append(f"{key}\n" + indent(f"{_arguments(arguments)}checks:\n{checks}", "  "))
    shared = f"defaults:\n{indent(_arguments(defaults), '  ')}\n" if defaults else ""
    return f"{comment(header)}{shared}tables:\n" + indent("\n".join(entries), "  ")


def write_check(proposal: Proposal) -> str:
    entry = "- " + indent(_arguments(proposal.check), "  ").lstrip()
    return comment(fill(proposal.reason, 100)) + (comment(entry) if proposal.switched_off else entry)


def comment(text: str) -> str:
    shown = ("".join(filter(str.isprintable, line)) for line in text.splitlines())
    return "".join(f"# {line}\n" for line in shown)


def free_name(wanted: str, taken: Collection[str]) -> str:
    """The nearest name that a table of a suite may have."""
    name = re.sub(r"[^\w.-]+", "_", wanted)[:100] or "table"
    return next(each for each in _numbered(name, len(taken)) if each not in taken)


def free_check_name(wanted: str, proposals: Sequence[Proposal]) -> str:
    taken = {each.check.get("name") for each in proposals}
    return next(each for each in _numbered(wanted, len(taken)) if each not in taken)


def verbatim(value: Any) -> Any:
    """What is written is rendered by Jinja before it runs, and must come out of that as it went in."""
    if isinstance(value, dict):
        return {key: each if key == "name" else verbatim(each) for key, each in value.items()}
    if isinstance(value, list):
        return [verbatim(each) for each in value]
    if isinstance(value, str) and is_deferred(value):
        return re.sub(r"\{+[%#]?", lambda found: f"{{{{ '{found[0]}' }}}}", value)
    return value


def _numbered(name: str, most: int) -> Iterable[str]:
    yield name
    yield from (f"{name}_{number}" for number in range(2, most + 2))


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _arguments(arguments: Mapping[str, Any]) -> str:
    return "".join(
        _dump({name: value}, in_brackets=isinstance(value, list))
        for name, value in verbatim(arguments).items()
    )


def _dump(value: object, *, in_brackets: bool) -> str:
    style = None if in_brackets else False
    text = yaml.dump(
        value, Dumper=_Dumper, default_flow_style=style, sort_keys=False, allow_unicode=True, width=100
    )
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text
