"""Finding a suite's files, and the defaults that reach each of its tables."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path

from airflow_dq_provider.core.checks.files import SUITE_KEYS, listed_checks
from airflow_dq_provider.core.checks.places import Place, read_yaml
from airflow_dq_provider.core.checks.suites.entries import read_table, verify_defaults
from airflow_dq_provider.core.checks.suites.tables import Suite, SuiteTable
from airflow_dq_provider.core.checks.suites.templates import Templates
from airflow_dq_provider.core.errors import ConfigurationError

MAX_FILES = 5000
MAX_INCLUDE_DEPTH = 20
MAX_SUITE_CHECKS = 100_000


def is_suite(path: str | PathLike[str]) -> bool:
    """As opposed to a check file."""
    if not Path(path).is_file():  # A pipe can be read only once.
        return Path(path).is_dir()
    data = read_yaml(path).value
    return isinstance(data, dict) and "checks" not in data and not data.keys().isdisjoint(SUITE_KEYS)


def read_suite(path: str | PathLike[str]) -> Suite:
    """Nothing is opened but the suite's files. ``verify`` on each table validates its checks."""
    reader = _Reader()
    tables = reader.tables(Path(path))
    if not tables:
        raise ConfigurationError(f"{path}: the suite has no tables")
    return Suite(tables, list(reader.places))


@dataclass(eq=False)
class _File:
    keys: dict[str, Place] = field(default_factory=dict)
    included: list[_File] = field(default_factory=list)
    is_folder: bool = False
    holds_tables: bool = False

    def included_files(self) -> Iterator[_File]:
        for each in self.included:
            yield from each.included_files() if each.is_folder else [each]

    @cached_property
    def brings_tables(self) -> bool:
        return self.holds_tables or any(each.brings_tables for each in self.included)

    @cached_property
    def conventions(self) -> list[_File]:
        """The files whose defaults are this one's: those with no tables that it includes, then itself."""
        shared = (file for each in self.included if not each.brings_tables for file in each.conventions)
        return [*dict.fromkeys(shared), self]


class _Reader:
    def __init__(self) -> None:
        self.places: dict[Path, Place] = {}
        self._files: dict[Path, _File] = {}
        self._templates = Templates()
        self._unused_check_files: dict[Path, Place] = {}

    def tables(self, path: Path) -> list[SuiteTable]:
        root = self._load_any(path, ())
        tables: dict[str, SuiteTable] = {}
        checks = 0
        for name, entry, defaults in _entries(root, [], set()):
            if name in tables:
                raise entry.refusal(f"the table {name} is also defined in {tables[name].place}")
            tables[name] = read_table(name, entry, defaults, self._templates, self._checks)
            if (checks := checks + len(tables[name].written)) > MAX_SUITE_CHECKS:
                raise entry.refusal(f"the suite has more than {MAX_SUITE_CHECKS:,} checks")
        for file in self._unused_check_files.values():
            raise file.refusal(
                "no table uses this check file. Give its name as the 'checks:' of one under 'tables:'"
            )
        _verify_exports(tables.values())
        return list(tables.values())

    def _load_any(self, path: Path, includers: Sequence[Path]) -> _File:
        return self._load_folder(path, includers) if path.is_dir() else self._load(path, includers)

    def _load_folder(self, path: Path, includers: Sequence[Path]) -> _File:
        """A folder is like a file that includes what is in it, so its defaults stay with its tables."""
        found = sorted(each for each in path.rglob("*") if each.suffix.lower() in (".yml", ".yaml"))
        names = [each.relative_to(path) for each in found]
        shown = [name for name in names if not any(part.startswith(".") for part in name.parts)]
        files = {name: self._load(path / name, includers) for name in shown}
        # A file that another includes gets that one's defaults, so it is reached through it.
        included = {each for file in files.values() for each in file.included_files()}
        folders = {Path(): _File(is_folder=True)}
        for name, file in files.items():
            for folder in reversed(name.parents):
                if folder not in folders:
                    folders[folder] = _File(is_folder=True)
                    folders[folder.parent].included.append(folders[folder])
                folders[folder].holds_tables |= file.brings_tables
            if file not in included:
                folders[name.parent].included.append(file)
        return folders[Path()]

    def _load(self, path: Path, includers: Sequence[Path]) -> _File:
        real = path.resolve()
        if real in includers:
            loop = " includes ".join(each.name for each in [*includers[includers.index(real) :], real])
            raise _IncludeError(f"includes cannot loop: {loop}")
        if len(includers) > MAX_INCLUDE_DEPTH:
            raise _IncludeError(f"includes are nested more than {MAX_INCLUDE_DEPTH} deep")
        if real not in self._files:
            place = self._read(path)
            if isinstance(place.value, dict) and place.value.keys() == {"checks"}:
                self._unused_check_files[real] = place
                self._files[real] = _File()
            else:
                self._files[real] = self._suite_file(place, [*includers, real])
        return self._files[real]

    def _suite_file(self, place: Place, includers: Sequence[Path]) -> _File:
        keys = place.entries("a suite", SUITE_KEYS)
        file = _File(keys, holds_tables="tables" in keys)
        if defaults := file.keys.get("defaults"):
            verify_defaults(defaults)
        if templates := file.keys.get("templates"):
            for name, template in templates.entries("templates").items():
                self._templates.add(name, template)
        for include in file.keys["include"].texts("include") if "include" in file.keys else ():
            try:
                file.included.append(self._load_any(_beside(include), includers))
            except _IncludeError as error:
                raise include.refusal(str(error)) from None
        return file

    def _checks(self, checks: Place) -> list[Place]:
        if not isinstance(checks.value, str):
            return checks.items("checks")
        path = _beside(checks)
        self._unused_check_files.pop(path.resolve(), None)
        return listed_checks(self._read(path))

    def _read(self, path: Path) -> Place:
        if (real := path.resolve()) not in self.places:
            if len(self.places) == MAX_FILES:
                raise ConfigurationError(f"{path}: a suite may have {MAX_FILES:,} files")
            self.places[real] = read_yaml(path)
        return self.places[real]


class _IncludeError(Exception):
    """Is told at the line of the include that led to it."""


def _entries(
    file: _File, inherited: Sequence[_File], seen: set[_File]
) -> Iterator[tuple[str, Place, list[Place]]]:
    if file in seen:
        return
    seen.add(file)
    conventions = list(dict.fromkeys([*inherited, *file.conventions]))
    for included in file.included:
        yield from _entries(included, conventions, seen)
    if "tables" in file.keys:
        defaults = [each.keys["defaults"] for each in conventions if "defaults" in each.keys]
        for name, entry in file.keys["tables"].entries("tables").items():
            yield name, entry, defaults


def _beside(name: Place) -> Path:
    path: Path = Path(name.path).parent / name.value
    if not path.exists():
        raise name.refusal(f"there is no file {path}")
    return path


def _verify_exports(tables: Iterable[SuiteTable]) -> None:
    writers: dict[str, str] = {}
    for table in tables:
        path = table.arguments.get("anomalies_path")
        if path and writers.setdefault(str(path), table.name) != table.name:
            raise table.origins["anomalies_path"].refusal(f"{writers[str(path)]} writes to {path} too")
