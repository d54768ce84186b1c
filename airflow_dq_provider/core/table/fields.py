"""A relation's fields, stored and computed, and which of them the user's SQL reads."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from airflow_dq_provider.core.basics.names import find_name, listed, suggest_names
from airflow_dq_provider.core.config.options import Cast
from airflow_dq_provider.core.engines.catalogue import Guarantees
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Column, ColumnType, Kind, Relation, Use
from airflow_dq_provider.core.sql.conditions import NEVER, UserSql, all_of
from airflow_dq_provider.core.sql.fragments import Fragment, Word
from airflow_dq_provider.core.sql.value import ColumnName, Derived, Mark, Need, Sql, Stored, aliased, sql
from airflow_dq_provider.core.table.casts import cast_column
from airflow_dq_provider.core.table.nested import NestedField, as_stored, reach, splits
from airflow_dq_provider.core.table.scan import Scan

# An optimiser writes a computed field out at each place of use, so a chain of them grows exponentially.
_COPIES_BEFORE_A_FENCE = 50
MAX_COPIES = 2000
_ROW_ID_NAMES = ("rowid", "oid", "_rowid_")
_PLAIN_WORDS = {"AND", "OR", "NOT", "IN", "IS", "NULL", "LIKE", "BETWEEN", "TRUE", "FALSE"}


class Fields:
    def __init__(self, session: Session, relation: Relation, parameters: Mapping[str, Sql]) -> None:
        self.session = session
        self.relation = relation
        self.parameters = parameters
        self.masked: set[str] = set()
        self.reads_other_rows = False
        """Whether a computed field has a window function, which must see the whole relation."""
        self._columns: dict[str, Column] = {}
        self._by_folded_name: dict[str, list[str]] = defaultdict(list)
        self._broken = {column.name: column.error for column in relation.columns if column.error}
        self._inputs: dict[str, set[str]] = {}
        """For each computed field, the fields that it may be worked out from."""
        self._values: dict[str, Sql] = {}
        """For each computed field, the column by which the user's SQL knows it."""
        self._copies: dict[str, int] = {}
        """For each computed field, how many computed fields it holds when it is written out."""
        self._nested: dict[str, NestedField] = {}
        for column in (*relation.columns, *relation.pseudo_columns):
            if not column.error:
                self._add(column)

    @property
    def names(self) -> list[str]:
        unlisted = {column.name for column in self.relation.pseudo_columns}
        return [name for name in self._columns if name not in unlisted]

    @cached_property
    def guarantees(self) -> Guarantees:
        return self.session.catalogue.guarantees(self.relation) if self.relation.path else Guarantees()

    def find(self, name: str) -> str | None:
        """The name of the field that is meant. A column wins over a path into one."""
        if found := self._find_column(name):
            return found
        nested = self._find_nested(name)
        return nested and ".".join(nested)

    def column(self, name: str) -> Column:
        if found := self._find_column(name):
            return self._columns[found]
        if nested := self._find_nested(name):
            return self._reach(*nested).column
        if found := find_name(name, self._broken) or find_name(name.partition(".")[0], self._broken):
            raise CheckError(self._broken[found])
        raise CheckError(self._no_such_field(name))

    def nested_behind(self, name: str) -> list[NestedField]:
        """The field itself if it is nested, or the nested field that it is a cast of."""
        return [self._nested[each] for each in (name, *self._inputs.get(name, ())) if each in self._nested]

    def _find_column(self, name: str) -> str | None:
        """The exact match, else the only match that ignores case, else the field with that alias."""
        candidates = self._by_folded_name.get(name.casefold(), [])
        by_alias = (each for each in candidates if self._columns[each].alias == name.lower())
        return None if name in self._broken else find_name(name, candidates) or next(by_alias, None)

    def _find_nested(self, name: str) -> tuple[str, str] | None:
        roots = ((self._find_column(root), path) for root, path in splits(name) if name not in self._broken)
        return next(((root, path) for root, path in roots if root), None)

    def _find_root(self, name: str) -> str | None:
        """The column that is the field, or holds it."""
        nested = self._find_nested(name)
        return self._find_column(name) or (nested[0] if nested else None)

    def _reach(self, root: str, path: str) -> NestedField:
        if (name := f"{root}.{path}") not in self._nested:
            dialect, column = self.session.dialect, self._columns[root]
            value = self._values.get(root) or as_stored(dialect, self.relation, column)
            self._nested[name] = reach(dialect, column, value, path, self.type_of)
            self._inputs[name] = {root}
            if root in self.masked:
                self.masked.add(name)
        return self._nested[name]

    def _add(self, column: Column) -> None:
        self._columns[column.name] = column
        for name in {column.name.casefold(), (column.alias or column.name).casefold()}:
            self._by_folded_name[name].append(column.name)

    # The user's SQL

    def expression(self, text: str, what: str = "expression") -> Sql:
        """The text in brackets, with its parameters filled in."""
        try:
            fragment = Fragment(text, self.session.dialect.syntax)
            expression = fragment.bracketed(self.parameters)
        except ValueError as error:
            raise CheckError(f"The {what} is refused: {error}") from None
        self.session.admit(fragment, self._columns.values())
        expression = UserSql.of(expression.needing(expression.needs | self._needs_of(fragment)))
        self._refuse_broken(fragment, expression)
        if self.session.dialect.unknown_names_are_text:
            self._refuse_misspelt(fragment)
        return expression

    def named_in(self, text: str) -> list[str]:
        words = self._fragment(text).words
        return list(dict.fromkeys(filter(None, (self._find_column(word.text) for word in words))))

    def read_by(self, text: str) -> set[str]:
        """Every field whose value the text may read: all of them, unless its tokens prove otherwise."""
        fragment = self._fragment(text)
        words = [*(word.text for word in fragment.words), *fragment.strings]
        # A subquery can reach the masked fields of another table.
        masked = {name for name in self.masked for word in words if word.casefold() == name.casefold()}
        return masked.union(self._columns if self._reads_whole_row(fragment) else self._matching(words))

    def type_of(self, expression: Sql, scan: Scan | None = None) -> ColumnType:
        scan = scan or Scan(self.session, self.relation)
        # Asked for no rows, files need not be listed. SQLite, though, tells a type by the rows.
        query = scan.select(aliased([expression], "v"), NEVER if self.relation.location else None)
        typed, *others = self.session.describe(scan.dialect.subquery(query))
        if others:
            raise CheckError("The expression gives more than one column")
        return typed

    def _fragment(self, text: str) -> Fragment:
        try:
            return Fragment(text, self.session.dialect.syntax)
        except ValueError as error:
            raise CheckError(f"The expression is refused: {error}") from None

    def _matching(self, names: Iterable[str]) -> list[str]:
        return [each for name in names for each in self._by_folded_name.get(name.casefold(), ())]

    def _needs_of(self, fragment: Fragment) -> set[Need]:
        needs: set[Need] = {
            Stored(name) for name in self._matching(fragment.strings) if name not in self._inputs
        }
        if self._reads_whole_row(fragment):
            needs.add(Mark.EVERY_COLUMN)
        if not all(map(self._ignores_zone, fragment.terms)):
            needs.add(Mark.SEES_ZONE)
        for word in fragment.words:
            for name in self._matching([word.text]):
                use = Use.VALUES | Use.TYPE
                column = self._columns[name].used_for(use | Use.ORDER if word.is_operand else use)
                needs |= self._as_spelt(column, word) if name in self._inputs else {Stored(name)}
        return needs

    def _ignores_zone(self, term: str) -> bool:
        name = self._find_column(term)
        return self._columns[name].kind is not Kind.INSTANT if name else term.upper() in _PLAIN_WORDS

    def _reads_whole_row(self, fragment: Fragment) -> bool:
        table = self.relation.bare_name.casefold()
        names_table = any(word.text.casefold() == table and not word.qualifies for word in fragment.words)
        means_row = self.session.dialect.table_name_hides_column or table not in self._by_folded_name
        return (names_table and means_row) or fragment.reaches_unnamed_columns

    def _as_spelt(self, computed: Column, word: Word) -> frozenset[Need]:
        """What gives a computed field the name that the engine will look for, in the case it folds to."""
        dialect = self.session.dialect
        folded = None if word.is_quoted else dialect.fold(word.text)
        value = self._values[computed.name]
        return (
            value.needs
            if folded in (None, computed.name)
            else frozenset({Derived(dialect.quote(str(folded)), value)})
        )

    def _refuse_broken(self, fragment: Fragment, expression: Sql) -> None:
        """A word that is spelt like a broken field may be a keyword, or a column of some other table."""
        for word in fragment.words:
            name = None if self._find_column(word.text) else find_name(word.text, self._broken)
            if name and (word.is_quoted or not self._binds(expression)):
                raise CheckError(self._broken[name])
            if len(twins := self._matching([word.text])) > 1 and self._is_hidden(twins[0], expression):
                raise CheckError(f"In SQL, {self.session.name} cannot tell apart the fields {listed(twins)}")

    def _refuse_misspelt(self, fragment: Fragment) -> None:
        """To SQLite, ``"amuont" > 0`` is true of every row. ``status = "open"`` is surely meant as text."""
        for name in fragment.quoted_subjects:
            if not self._matching([name]) and name.lower() not in _ROW_ID_NAMES:
                raise CheckError(f"{self._no_such_field(name)} (text goes in single quotes)")

    def _no_such_field(self, name: str) -> str:
        return f"There is no field '{name}' in {self.relation.name}{suggest_names(name, self._columns)}"

    def _is_hidden(self, name: str, expression: Sql) -> bool:
        """Whether the relation keeps the column under another name, and the expression needs this one."""
        return Stored(name) not in self._columns[name].sql.needs and not self._binds(expression)

    def _binds(self, expression: Sql, scan: Scan | None = None) -> bool:
        try:
            self.type_of(expression, scan)
        except CheckError:
            return False
        return True

    # Computed fields

    def add_computed(self, name: str, definition: str | Cast) -> None:
        """One that cannot be worked out is an error only for what uses it."""
        try:
            if isinstance(definition, Cast):
                self._add_cast(name, definition)
            else:
                self._add_expression(name, definition)
        except CheckError as error:
            self._broken[name] = f"The computed field '{name}' cannot be worked out: {error}"

    def _add_cast(self, name: str, cast: Cast) -> None:
        source = self.column(cast.field)
        self._inputs[name] = {source.name}
        row_zone = self.column(cast.timezone_field) if cast.timezone_field else None
        column = cast_column(self.session.dialect, self.session.zone, name, cast, source, row_zone)
        value = self._define(name, column.sql, [source.name])
        self._add(column if cast.type == "number" else replace(column, sql=value))

    def _add_expression(self, name: str, text: str) -> None:
        self._inputs[name] = self.read_by(text)  # A mask reaches these even if the field is broken.
        fragment = self._fragment(text)
        self.reads_other_rows |= fragment.reads_other_rows
        expression = self.expression(text)
        uses = self._matching(word.text for word in fragment.words)
        value = self._define(name, expression, uses, needs_all_rows=fragment.reads_other_rows)
        typed = self.type_of(expression)._replace(name=name)
        if not self._keeps_the_rows(fragment, expression):
            raise CheckError("it must give one value for each row, which an aggregate or UNNEST does not")
        self._add(self.session.dialect.column(typed, value))

    def _keeps_the_rows(self, fragment: Fragment, expression: Sql) -> bool:
        """An aggregate or UNNEST would change the rows of every check that shares its scan."""
        if not fragment.calls:
            return True
        no_rows = Scan(self.session, self.relation, NEVER)
        if self.session.dialect.allows_bare_columns:  # Only an aggregate makes a row of none.
            return not self.session.fetch(no_rows.select([expression]))
        # No engine takes either in WHERE. Nor can a window function or *COLUMNS go there, which are sound.
        if fragment.reads_other_rows or fragment.reaches_unnamed_columns:
            return True
        return self._binds(Sql("1"), replace(no_rows, where=all_of(NEVER, sql("{} IS NULL", expression))))

    def _define(
        self, name: str, expression: Sql, uses: Sequence[str], *, needs_all_rows: bool = False
    ) -> Sql:
        dialect = self.session.dialect
        copies = 1 + sum(self._copies.get(each, 0) for each in uses)
        is_vast = copies > _COPIES_BEFORE_A_FENCE and dialect.fence is not None
        if copies > MAX_COPIES and not is_vast:
            raise CheckError(
                f"written out, it holds {copies:,} computed fields,"
                f" and the limit on {dialect.name} is {MAX_COPIES:,}"
            )
        self._copies[name] = 1 if is_vast else copies
        among = frozenset({NEVER}) if needs_all_rows else None
        derived = Derived(dialect.quote(name), expression, is_vast=is_vast, among=among)
        self._values[name] = ColumnName(sql("{}.{}", self.relation.alias, derived.name), frozenset({derived}))
        return self._values[name]

    def mask(self, names: Iterable[str]) -> None:
        """Hide these fields, those that they are computed from, and all that is computed from either."""
        self.masked.update(self._find_root(name) or find_name(name, self._broken) or name for name in names)
        for name, inputs in reversed(self._inputs.items()):
            if name in self.masked:
                self.masked |= inputs
        for name, inputs in self._inputs.items():
            if inputs & self.masked:
                self.masked.add(name)

    def mask_like(self, other: "Fields") -> None:
        """Hide the fields that are named like a masked one: this may be that table, a view or a copy."""
        aliases = [column.alias for column in other.relation.columns if column.name in other.masked]
        self.masked.update(other.masked, self._matching([*other.masked, *filter(None, aliases)]))
