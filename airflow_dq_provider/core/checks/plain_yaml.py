"""YAML read as plain data, within limits, and so that no value changes on the way in.

YAML 1.1 would make ``NO`` false, ``06:15`` 375, ``010`` eight and ``1.10`` 1.1. Here a bare word becomes a
number or a boolean only if it prints back as it was written; the rest stays text for the rule to read.
"""

import json
import re
from collections.abc import Callable
from reprlib import repr as brief
from typing import Any

import yaml

MAX_BYTES = 2_000_000
MAX_DEPTH = 20
MAX_VALUES = 150_000

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"true": True, "false": False, "null": None, "Null": None, "NULL": None, "~": None}
_NUMBER = re.compile(r"-?[0-9]{1,40}(\.[0-9]{1,20})?")
_QUOTE_TEMPLATES = 'a value that starts with a template must be in quotes, as in "{{ ds }}"'
# What a line that does not parse may show, where the parser's own words would not lead anyone to it.
_LIKELY_CAUSES = {
    r"""^[^"'\n]*[:,\[-] *\{[{%]""": _QUOTE_TEMPLATES,
    r"^ *\t": "it is indented with a tab, and YAML takes only spaces",
    r"(^ *|[:-])\xa0": "here or just above is a non-breaking space, where YAML needs a plain one",
}


class YamlError(ValueError):
    def __init__(self, line: int | None, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class Document:
    """The ``data`` of one YAML document, which remembers where each part of it stood."""

    def __init__(self, content: bytes, read_bare: Callable[[str], object] | None = None) -> None:
        """``read_bare`` reads what stands without quotes, in a format that has its own rules for that."""
        self._read_bare = read_bare
        self._lines: dict[tuple[object, ...], int] = {}
        self._values = self._characters = 0
        root = _compose(_decode(content))
        self.data: Any = None if root is None else self._read(root, ())

    def line_of(self, *path: object) -> int | None:
        """The line of the key or item at this path, or else of the nearest one that holds it."""
        return self._lines.get(path) or (self.line_of(*path[:-1]) if path else None)

    def _read(self, node: yaml.Node, path: tuple[object, ...]) -> Any:
        self._count(node, len(path))
        if isinstance(node, yaml.ScalarNode):
            return self._read_bare(node.value) if self._read_bare and not node.style else _read_scalar(node)
        if isinstance(node, yaml.SequenceNode):
            self._lines |= {(*path, index): _line(item) for index, item in enumerate(node.value)}
            return [self._read(item, (*path, index)) for index, item in enumerate(node.value)]
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                is_template = isinstance(key, yaml.MappingNode)
                raise YamlError(_line(key), _QUOTE_TEMPLATES if is_template else "a key must be text")
            if key.value in own:
                raise YamlError(_line(key), f"the key {brief(key.value)} is given twice")
            self._count(key, len(path))
            self._lines[*path, key.value] = _line(key)
            own[key.value] = self._read(value, (*path, key.value))
        return _merged(own, _line(node))

    def _count(self, node: yaml.Node, depth: int) -> None:
        """An alias is read anew at each use, so this also stops one that multiplies, or holds itself."""
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        _verify_limits(node, depth, self._values, self._characters)


def read_word(text: str) -> object:
    """A number, boolean or null where that loses nothing of the spelling, and otherwise the text."""
    if _NUMBER.fullmatch(text) and str(number := float(text) if "." in text else int(text)) == text:
        return number
    return _WORDS.get(text, text)


def _decode(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise YamlError(None, f"it is larger than {MAX_BYTES:,} bytes")
    try:
        # It also knows UTF-16 that has no byte-order mark, which the parser does not.
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise YamlError(line, "this is not UTF-8 text; save the file as UTF-8") from None


def _compose(text: str) -> yaml.Node | None:
    try:
        # The composer recurses, in C, so depth and size are looked at before it starts.
        depth = values = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            values += isinstance(event, yaml.NodeEvent)
            _verify_limits(event, depth, values)
            if tag := getattr(event, "tag", None):
                raise YamlError(_line(event), f"{brief(tag)} is a YAML tag; put the value in quotes")
        root: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        # The parser may only stumble on the line after the mistake.
        written = "\n".join(text.splitlines()[max(line - 1, 0) : line + 1])
        causes = (cause for sign, cause in _LIKELY_CAUSES.items() if re.search(sign, written, re.MULTILINE))
        problem = next(causes, ", ".join(filter(None, (error.context, error.problem))))
        raise YamlError(line + 1, f"this is not valid YAML ({problem})") from None
    except yaml.YAMLError as error:
        raise YamlError(None, f"this is not valid YAML ({str(error).splitlines()[0]})") from None
    return root


def _read_scalar(node: yaml.ScalarNode) -> object:
    text = node.value
    if node.style:
        if "\b" in text:
            raise YamlError(_line(node), r"in double quotes \b is a backspace; use single quotes")
        return text
    if not text:
        raise YamlError(_line(node), "a value is missing; write null if there is meant to be none")
    return read_word(text)


def _merged(own: dict[str, Any], line: int) -> dict[str, Any]:
    """Apply the merge key, ``<<``: a mapping's own keys win, and then the earlier of those merged."""
    sources = own.pop("<<", [])
    for source in sources if isinstance(sources, list) else [sources]:
        if not isinstance(source, dict):
            raise YamlError(line, "<< takes a mapping, or a list of them")
        own = source | own
    return own


def _verify_limits(place: yaml.Node | yaml.Event, depth: int, values: int, characters: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise YamlError(_line(place), f"values are nested more than {MAX_DEPTH} deep")
    if values > MAX_VALUES or characters > MAX_BYTES:
        limits = f"{MAX_VALUES:,} values or {MAX_BYTES:,} characters"
        raise YamlError(None, f"it holds more than {limits}, counting each use of an alias")


def _line(place: yaml.Node | yaml.Event) -> int:
    return place.start_mark.line + 1 if place.start_mark else 1
