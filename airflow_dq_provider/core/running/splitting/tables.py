"""Publishing both parts to tables of the source's own engine, in one transaction."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from airflow_dq_provider.core.basics.names import find_name, listed, name_parts
from airflow_dq_provider.core.config.outputs import Outputs
from airflow_dq_provider.core.engines.writer import Insert, Writer
from airflow_dq_provider.core.errors import CheckError, ConfigurationError
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.running.splitting.labels import FAILED_CHECKS, RUN_ID, Counts, Labels
from airflow_dq_provider.core.running.splitting.ledger import LEDGER, Ledger
from airflow_dq_provider.core.sql.conditions import ALWAYS, all_of, parts_of
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import (
    ROW_COUNT,
    Derived,
    Sql,
    Stored,
    aliased,
    all_needs,
    depth_of,
    joined,
    output_names,
    sql,
)
from airflow_dq_provider.core.table.pairs import key_pair_of
from airflow_dq_provider.core.table.scan import Scan, look_up
from airflow_dq_provider.core.table.table import Table

_ROW_PLACES = frozenset({"rowid", "_rowid_", "ctid"})


class Target(NamedTuple):
    argument: str
    name: str
    parts: Sequence[str]
    sql: Sql
    exists: bool
    columns: Sequence[str]


class Tables:
    """:param sender: What, beside the run's id, tells this run's rows from those of another task."""

    def __init__(self, run: Run, labels: Labels, outputs: Outputs, sender: object) -> None:
        assert isinstance(run.session, Writer)
        self._run, self._writer, self._mode = run, run.session, outputs.mode
        self._labels = labels
        self._quote = labels.dialect.quote
        columns = [column.name for column in labels.columns]
        self._valid = self._target("valid_table", str(outputs.valid_table), columns)
        self._rejected = self._target(
            "rejected_table", str(outputs.rejected_table), [*columns, FAILED_CHECKS, RUN_ID]
        )
        self._both = (self._valid, self._rejected)
        self._refuse_inputs(labels.labelled_rows())
        self._ledger = Ledger(self._writer, self._valid.parts, self._batch(sender), labels.run_id)
        for target in self._both:
            if target.exists:
                self._verify_existing(target)

    def publish(self, counts: Counts) -> None:
        writer = self._writer
        appends = self._mode in (None, "append")
        if appends and self._ledger.published and any(target.exists for target in self._both):
            self._verify_published(counts)
            return
        existing = [target for target in self._both if target.exists]
        replaced = {}
        if self._mode == "replace_window":
            self._refuse_unrepeatable_selection()
            replaced = {target.argument: self._replaced_rows(target) for target in existing}
        is_steady = self._is_steady()
        writer.begin_writing()
        self._ledger.begin()
        for target in self._both:
            if not target.exists:
                writer.create_like(target.sql, self._shape(target))
            writer.verify_undoable(target.parts)
        self._ledger.enter(counts)
        for target in [] if appends else existing:
            writer.execute(_removal(target, replaced.get(target.argument)))
        counts.confirm(self._insert_directly() if is_steady else self._insert_staged())
        for target, written in zip(self._both, counts, strict=True):
            if target.argument in replaced:
                self._verify_replaceable(target, replaced[target.argument], written)
        writer.commit()

    def _is_steady(self) -> bool:
        """Whether each statement gives the rows that the checks saw. A view or a query may have a LIMIT."""
        relation, writer = self._labels.table.relation, self._writer
        if not (writer.keeps_snapshot and relation.path) or self._labels.numbers_copies:
            return False
        return relation.path[-1] in {
            table[-1] for table in writer.tables_read(sql("SELECT 1 FROM {}", relation.sql))
        }

    def _insert_directly(self) -> list[int]:
        labels = self._labels.as_measured()
        queries = (
            labels.select(labels.stored, labels.is_valid),
            labels.select(labels.stored | labels.added, labels.is_rejected),
        )
        return [
            self._writer.insert(
                sql("INSERT INTO {} ({}) {}", target.sql, joined(map(self._quote, target.columns)), query)
            )
            for target, query in zip(self._both, queries, strict=True)
        ]

    def _insert_staged(self) -> list[int]:
        inserts = [
            Insert(target.sql, list(map(self._quote, target.columns)), sql(test, self._quote(FAILED_CHECKS)))
            for target, test in zip(self._both, ("{} IS NULL", "{} IS NOT NULL"), strict=True)
        ]
        return self._writer.distribute(self._labels.labelled_rows(), inserts)

    # Before anything is written

    def _target(self, argument: str, name: str, columns: Sequence[str]) -> Target:
        if name_parts(name)[-1].casefold() == LEDGER:
            raise ConfigurationError(f"{argument} cannot be '{name}', where the publications are entered")
        table = self._quote(*name_parts(name))
        return Target(argument, name, name_parts(name), table, self._writer.exists(table), columns)

    def _refuse_inputs(self, rows: Sql) -> None:
        writer = self._writer
        read = set().union(*map(writer.tables_read, {*writer.inputs, rows}))
        written = [
            writer.tables_read(sql("SELECT 1 FROM {}", target.sql)) if target.exists else set()
            for target in self._both
        ]
        for target, tables in zip(self._both, written, strict=True):
            if tables & read:
                raise ConfigurationError(
                    f"{target.argument} would write to '{target.name}', which the run reads"
                )
        if written[0] & written[1] or self._valid.sql.casefold() == self._rejected.sql.casefold():
            raise ConfigurationError("valid_table and rejected_table are the same table")

    def _verify_existing(self, target: Target) -> None:
        if self._mode is None and not self._ledger.has_begun:
            raise ConfigurationError(
                f"The table '{target.name}' exists, so give mode: 'append', 'replace_window' or 'replace'"
            )
        present = [column.name for column in self._writer.describe(target.sql)]
        if missing := [name for name in target.columns if find_name(name, present) is None]:
            raise ConfigurationError(f"The table '{target.name}' lacks the columns {listed(missing)}")

    def _batch(self, sender: object) -> str:
        """Equal for two runs that would write the same rows."""
        options, window = self._run.options, self._run.window
        rows = {
            "replace": [],
            "replace_window": [window and window.to_dict(), options.filter, options.parameters],
        }.get(self._mode or "append", [self._labels.run_id, sender])
        return sha256(json.dumps([self._valid.parts[-1].casefold(), rows], default=str).encode()).hexdigest()

    def _shape(self, target: Target) -> Sql:
        """A query with the target's columns. A literal would give a type only as long as itself."""
        labels = self._labels
        outputs = dict.fromkeys(target.columns, self._writer.any_text) | labels.stored
        named = [sql("{} AS {}", value, self._quote(name)) for name, value in outputs.items()]
        return Scan(self._writer, labels.table.relation).select(named)

    # Rows that are there already

    def _refuse_unrepeatable_selection(self) -> None:
        """A run's rows must be known by their own values, for the outputs hold other rows than the source."""
        options, dialect = self._run.options, self._labels.dialect
        derived = [need for need in all_needs([self._labels.scan.where]) if isinstance(need, Derived)]
        for need in derived:
            if need.among is not None:
                raise ConfigurationError(
                    "mode 'replace_window' cannot find its rows again by a window function, which the filter"
                    f" or window reads in {need.name}. Select the rows in a query instead"
                )
        used = {need.name for need in derived}
        computed = [
            text for name, text in (options.computed_fields or {}).items() if self._quote(name) in used
        ]
        for text in (options.filter, *computed):
            if isinstance(text, str):
                self._refuse_unrepeatable(Fragment(text, dialect.syntax))

    def _refuse_unrepeatable(self, fragment: Fragment) -> None:
        if fragment.has_subquery:
            raise ConfigurationError(
                "mode 'replace_window' cannot find its rows again by a subquery, whose answer may change."
                " Select the rows in a query instead"
            )
        for name in _ROW_PLACES.intersection(word.text.lower() for word in fragment.words):
            if find_name(name, self._valid.columns) is None:
                raise ConfigurationError(
                    f"mode 'replace_window' cannot find its rows again by {name}, which differs in each table"
                )

    def _replaced_rows(self, target: Target) -> Table:
        """The target under the run's filter and window."""
        try:
            table = self._run.table_like(target.name)
            if target is self._rejected and self._labels.takes_strays:
                table = table.with_stray_rows()
            table.fields.type_of(Sql("1"), table.scan)
        except CheckError as error:
            raise ConfigurationError(
                f"The run's filter and window do not suit '{target.name}': {error}"
            ) from None
        return table

    def _verify_replaceable(self, target: Target, rows: Table, written: int) -> None:
        """Rows that the next try would not find, it would write a second time."""
        [(found,)] = self._writer.fetch(rows.select([ROW_COUNT]))
        if found != written:
            raise ConfigurationError(
                f"Nothing was published: {written} rows were written to '{target.name}', where the run's"
                f" filter and window then find {found}, so mode 'replace_window' could not replace them."
                " The columns that those read must hold the same values as in the source: compare their types"
            )

    def _verify_published(self, counts: Counts) -> None:
        """An earlier try has committed. That is as good as publishing only if the rows are still the same."""
        is_whole = all(target.exists for target in self._both)
        if not is_whole or self._ledger.published != counts or self._has_unpublished_rows():
            raise ConfigurationError(
                f"The run '{self._labels.run_id}' has already added its rows to '{self._valid.name}',"
                " and they are no longer the source's. To send them again use mode 'replace_window' or"
                f" 'replace', or remove them from both tables and run: {self._ledger.removal}"
            )

    def _has_unpublished_rows(self) -> bool:
        labels, here = self._labels, self._labels.table
        for target, belongs in zip(self._both, (labels.is_valid, labels.is_rejected), strict=True):
            there = here.other(target.name)
            pairs = (key_pair_of(here, each, there, there.column(each.name)) for each in labels.columns)
            keys = [tuple(map(here.dialect.join_key, keys)) for pair in pairs for keys in pair.keys]
            published = there.select(aliased([key for _, key in keys], "k"), distinct=True)
            found = look_up(here.dialect, [key for key, _ in keys], published, nulls_match=True)
            is_missing = all_of(belongs, sql("{} IS NULL", found))
            if self._writer.fetch(labels.scan.select([ROW_COUNT], is_missing))[0][0]:
                return True
        return False


def _removal(target: Target, rows: Table | None) -> Sql:
    """Of these rows, or else of all."""
    if rows is None:
        return sql("DELETE FROM {}", target.sql)
    parts = parts_of(rows.scan.where)
    direct = [part for part in parts if not depth_of(part)]
    indirect = _by_stored_values(rows, parts) if len(direct) < len(parts) else ALWAYS
    return sql("DELETE FROM {} WHERE {}", target.sql, all_of(*direct, indirect))


def _by_stored_values(table: Table, conditions: Sequence[Sql]) -> Sql:
    """DELETE cannot work out a computed field, so rows are known by the columns that it is made of."""
    dialect = table.dialect
    names = sorted(need.name for need in all_needs(conditions) if isinstance(need, Stored))
    stored = (
        sql("{}.{}", table.relation.alias, dialect.quote(name)).needing([Stored(name)]) for name in names
    )
    keys = [dialect.exact_text(dialect.as_text(column)) for column in stored]
    doomed = dialect.subquery(table.select(aliased(keys, "k") or [Sql("1")], distinct=True))
    same = all_of(*map(dialect.same, output_names(len(keys), "k"), keys))
    return sql("EXISTS ({})", dialect.select([Sql("1")], doomed, same))
