"""Values from a YAML file that remember where they stood, so that a mistake can name its line."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from os import PathLike
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.errors import ConfigurationError

if TYPE_CHECKING:
    from airflow_dq_provider.core.checks.plain_yaml import Document


@dataclass(frozen=True)
class Place:
    value: Any
    path: str | PathLike[str]
    document: Document
    keys: tuple[object, ...] = ()

    def __getitem__(self, key: str | int) -> Place:
        return Place(self.value[key], self.path, self.document, (*self.keys, key))

    def __str__(self) -> str:
        return _where(self.path, self.document.line_of(*self.keys))

    def refusal(self, problem: str, key: str | None = None) -> ConfigurationError:
        """At the line of ``key``, if it is there."""
        return ConfigurationError(f"{replace(self, keys=(*self.keys, key))}: {problem}")

    def entries(self, what: str, allowed: Collection[str] | None = None) -> dict[str, Place]:
        if not isinstance(self.value, dict):
            raise self.refusal(f"{what} must be a mapping, not {brief(self.value)}")
        for key in self.value:
            if allowed is not None and key not in allowed:
                raise self.refusal(f"there is no key {brief(key)}{suggest_names(key, allowed)}", key)
        return {key: self[key] for key in self.value}

    def items(self, what: str) -> list[Place]:
        if not isinstance(self.value, list):
            raise self.refusal(f"{what} must be a list, not {brief(self.value)}")
        return [self[index] for index in range(len(self.value))]

    def texts(self, what: str) -> list[Place]:
        """One text stands for a list of it."""
        found = [self] if isinstance(self.value, str) else self.items(what)
        for each in found:
            if not isinstance(each.value, str) or not each.value or "\0" in each.value:
                raise each.refusal(f"{what} takes text, not {brief(each.value)}")
        return found


def read_yaml(path: str | PathLike[str], read_bare: Callable[[str], object] | None = None) -> Place:
    from airflow_dq_provider.core.checks.plain_yaml import MAX_BYTES, Document, YamlError

    try:
        with open(path, "rb") as file:
            document = Document(file.read(MAX_BYTES + 1), read_bare)
    except OSError as error:
        raise ConfigurationError(f"{path}: it cannot be read ({error.strerror})") from None
    except YamlError as error:
        raise ConfigurationError(f"{_where(path, error.line)}: {error}") from None
    return Place(document.data, path, document)


def argument_at_fault(error: ConfigurationError) -> str | None:
    """The argument that the refusal of a check or of a run's options is about."""
    found = re.match(r"(?:\w+: )?(?:there is no argument '([^']*)'|(\w+):)", str(error))
    return found and (found[1] or found[2])


def _where(path: object, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)
