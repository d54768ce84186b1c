"""Named lists of checks, in which ``$name`` stands for a value that each table gives."""

import re
from collections.abc import Iterator, Mapping
from reprlib import repr as brief
from typing import Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.checks.files import WrittenCheck
from airflow_dq_provider.core.checks.places import Place

MAX_CHARACTERS = 20_000_000
_PLACEHOLDER = re.compile(r"\$(?:(?P<escaped>\$)(?=[A-Za-z_{])|(?P<bare>[A-Za-z_]\w*)|\{(?P<braced>\w+)\})")


class Template:
    def __init__(self, name: str, place: Place) -> None:
        self.name, self.place = name, place
        keys = {"checks": place}
        if not isinstance(place.value, list):
            keys = place.entries(f"the template {name}", ("checks", "with"))
        self.checks = keys["checks"].items("checks") if "checks" in keys else []
        if not self.checks:
            raise place.refusal(f"the template {name} has no checks")
        for check in self.checks:
            if "template" in check.entries("a check"):
                raise check.refusal("a template cannot use another; let the table use both", "template")
        text = " ".join(_texts([check.value for check in self.checks]))
        self.uses = list(filter(None, map(_name, _PLACEHOLDER.finditer(text))))
        self.size = len(text)
        self.defaults = self.values_in(keys.get("with"))

    def values_in(self, place: Place | None) -> dict[str, Any]:
        given = place.entries("with") if place else {}
        for name, value in given.items():
            if name not in self.uses:
                hint = suggest_names(name, sorted(set(self.uses)))
                raise value.refusal(f"the template {self.name} has no ${name}{hint}")
        return {name: value.value for name, value in given.items()}


class Templates:
    def __init__(self) -> None:
        self._by_name: dict[str, Template] = {}
        self._characters = 0

    def add(self, name: str, place: Place) -> None:
        if name in self._by_name:
            raise place.refusal(f"the template {name} is also defined in {self._by_name[name].place}")
        self._by_name[name] = Template(name, place)

    def expand(self, use: Place, table: str) -> Iterator[WrittenCheck]:
        """The checks that an item such as ``{template: keyed, with: {key: id}}`` stands for."""
        keys = use.entries("the use of a template", ("template", "with"))
        name = str(keys["template"].value)
        if name not in self._by_name:
            hint = suggest_names(name, self._by_name)
            raise use.refusal(f"there is no template {brief(name)}{hint}", "template")
        template = self._by_name[name]
        values = {"table": table, **template.defaults, **template.values_in(keys.get("with"))}
        if missing := [each for each in template.uses if each not in values]:
            raise use.refusal(f"the template {name} needs a value for ${missing[0]}, under 'with:'")
        sizes = {each: len(str(value)) for each, value in values.items()}
        self._characters += template.size + sum(sizes[each] for each in template.uses)
        if self._characters > MAX_CHARACTERS:
            raise use.refusal(f"written out, the templates hold more than {MAX_CHARACTERS:,} characters")
        for check in template.checks:
            called = f"the template {name}, as {table} uses it in {use}"
            yield WrittenCheck(_filled(check.value, values, use), check, called)


def _filled(value: Any, values: Mapping[str, Any], use: Place) -> Any:
    """A placeholder by itself gives the value as it is, be that a list or a number."""

    def as_text(found: re.Match[str]) -> str:
        if not (name := _name(found)):
            return "$"
        if isinstance(values[name], list | dict | None):
            raise use.refusal(f"${name} stands inside a text, so it cannot be {brief(values[name])}")
        return str(values[name])

    if isinstance(value, dict):
        return {_PLACEHOLDER.sub(as_text, key): _filled(each, values, use) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, values, use) for each in value]
    if not isinstance(value, str):
        return value
    if (whole := _PLACEHOLDER.fullmatch(value)) and (name := _name(whole)):
        return values[name]
    return _PLACEHOLDER.sub(as_text, value)


def _name(found: re.Match[str]) -> str | None:
    return found["bare"] or found["braced"]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(each)
    else:
        yield str(value)
