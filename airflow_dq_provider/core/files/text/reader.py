"""Files of text as one typed table.

Everything is read as text, and converted in each statement. A column's type is a function of all its values.
The first rows propose it, one pass looks for values that contradict it, and only a column that has some is
surveyed in full. A provisional reader leaves that pass to its caller, who can fold it into a scan of its own.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial

from airflow_dq_provider.core.errors import CheckError, UnreadableFieldError
from airflow_dq_provider.core.files.faults import malformed
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.reader import FileScan, Reader, TableName
from airflow_dq_provider.core.files.text.fields import Field, fields_of
from airflow_dq_provider.core.files.text.parts import Part
from airflow_dq_provider.core.files.text.rows import ROW_NUMBER, select_rows
from airflow_dq_provider.core.files.text.survey import survey
from airflow_dq_provider.core.files.types.base import DUCKDB, ConversionError, Example, NoReadingError
from airflow_dq_provider.core.files.types.inference import Inference, verify_named_columns
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.columns import Column, Family, Kind, Use
from airflow_dq_provider.core.sql.conditions import ALWAYS, NEVER, any_of
from airflow_dq_provider.core.sql.value import Mark, Presumed, Sql, shared, sql

FIRST_ROWS = 300
_FIRST_CELLS = 20_000
"""Of a wide file, fewer rows propose the types. Most of its columns concern no check."""
_FILE = Sql("_dq_part")


class TextReader(Reader):
    costly = True
    is_listable = False
    may_be_malformed = True

    def __init__(
        self,
        workspace: Workspace,
        table: TableName,
        parts: Sequence[Part],
        options: FileOptions,
        *,
        has_strings: bool = False,
    ) -> None:
        self._workspace = workspace
        self._alias = table.alias
        self._parts = parts
        self._untyped = fields_of(parts, table.alias, workspace.zone)
        self._options = options
        self._has_strings = has_strings
        self._examples: dict[str, list[Example]] = {}
        self._surveyed: set[str] = set()
        self._unconvertible: set[str] = set()
        self._type_asked: set[str] = set()
        if table.is_main:
            verify_named_columns(options, self._untyped)
        workspace.error_readers += [part.raise_if_at_fault for part in parts]

        self._first_rows = min(FIRST_ROWS, _FIRST_CELLS // len(self._untyped) + 1)
        self._survey(self._untyped, self._first_rows)
        self.is_provisional = (
            table.may_be_provisional and not self._surveyed and not any(part.unnamed for part in parts)
        )
        if not self.is_provisional:
            self._settle()
        self._verify_no_surplus()
        self.columns = [self._column(field) for field in self._fields.values() if not self._is_spare(field)]

    # Typing

    def _settle(self) -> None:
        unsurveyed = [field for name, field in self._fields.items() if name not in self._surveyed]
        evident = [field for field in unsurveyed if field.typing.is_self_evident]
        self._survey(
            {field.name for field in unsurveyed if not field.typing.is_self_evident} | self._misfits(evident)
        )
        # A survey goes by shapes, and 30 February has that of a date.
        inferred = [
            self._fields[name] for name in self._surveyed if not self._fields[name].typing.is_declared
        ]
        if unconvertible := self._misfits([field for field in inferred if field.typing.conversion]):
            self._unconvertible = unconvertible
            self._infer()

    def _survey(self, names: Collection[str], limit: int | None = None) -> None:
        if names and not limit and any(part.semicolons for part in self._parts):
            # There the decimal commas of one column are weighed against the points of another.
            names = {*names, *(name for name, each in self._fields.items() if each.typing.has_decimal_commas)}
        if not (fields := [self._untyped[name] for name in names if name not in self._surveyed]):
            return
        numbered = {part: [sql("{} AS {}", number, _FILE)] for number, part in enumerate(self._parts)}
        rows = select_rows(numbered, fields, strict=True)
        source = DUCKDB.subquery(DUCKDB.limit(rows, limit) if limit else rows, self._alias)
        cells = {field.name: field.cell for field in fields}
        examples, count = survey(self._workspace, source, _FILE, cells, self._options)
        self._examples |= examples
        if limit is None or count < limit:
            self._surveyed.update(names)
        self._infer()

    def _infer(self) -> None:
        self._inference = Inference(
            self._examples,
            self._options,
            semicolons=any(part.semicolons for part in self._parts),
            several_files=len(self._parts) > 1,
            has_strings=self._has_strings,
            unconvertible=self._unconvertible,
        )
        self._fields = {
            name: replace(field, typing=self._inference.typing(name)) for name, field in self._untyped.items()
        }

    def _misfits(self, fields: Sequence[Field]) -> set[str]:
        """The fields with a value that contradicts their typing. This reads every cell of every file."""
        if not fields:
            return set()
        rows = DUCKDB.subquery(select_rows(dict.fromkeys(self._parts, ()), fields, strict=True), self._alias)
        [found] = self._workspace.fetch(DUCKDB.select([sql("BOOL_OR({})", f.misfit()) for f in fields], rows))
        return {field.name for field, has_misfit in zip(fields, found, strict=True) if has_misfit}

    def _verify_no_surplus(self) -> None:
        for part in self._parts:
            if part.surplus and not self._fields[part.surplus].typing.is_blank:
                raise malformed(part.file.name, None, "a row has more fields than the header")

    def _is_spare(self, field: Field) -> bool:
        return field.typing.is_blank and any(field.name in part.unnamed for part in self._parts)

    def doubt(self, statements: Iterable[Sql]) -> Sql | None:
        if not self.is_provisional:
            return None
        fields = self._fields.values()
        presumed = (need for each in statements for need in each.needs if isinstance(need, Presumed))
        names = self._type_asked.union(need.name for need in presumed)
        needed = [field for field in fields if names.intersection(field.names)]
        doubts = []
        if any(part.skips_empty_rows for part in self._parts):
            # Looking for empty rows would parse the columns that no check needs, so one stands for all.
            if not (witness := next(filter(self._is_full, [*needed, *fields]), None)):
                return ALWAYS
            needed.append(witness)
            doubts.append(sql("{} IS NULL", witness.text))
        doubts += (self._doubt_of(field, names) for field in needed)
        return ALWAYS if ALWAYS in doubts else any_of(*(each for each in doubts if each is not NEVER))

    def _doubt_of(self, field: Field, needed: set[str]) -> Sql:
        typing = field.typing
        if typing.conversion and needed.intersection([field.name, field.input_name]):
            return field.misfit(shared) if typing.is_self_evident else ALWAYS
        # Only its text is needed, but what stands for NULL depends on its type.
        has_gaps = len(self._examples[field.name]) > len(self._inference.values_in(field.name))
        if not (has_gaps or typing.is_blank or typing.ambiguity):
            # The strict reader cannot tell an empty cell from the empty text.
            return NEVER if self._has_strings else any_of(field.may_be_null(), sql("{} = ''", field.text))
        if typing.conversion and Kind.INTEGER in typing.conversion.kinds:
            return field.may_be_no_number()
        is_sure = typing.is_self_evident and (typing.conversion or typing.is_blank)
        return field.misfit() if is_sure else ALWAYS

    def _is_full(self, field: Field) -> bool:
        return sum(each.rows for each in self._inference.values_in(field.name)) == self._first_rows

    # Columns

    def _column(self, field: Field) -> Column:
        problems = (part.problems[field.name] for part in self._parts if field.name in part.problems)
        column = field.column()
        if problem := next(problems, None):
            return replace(column, error=f"The field '{field.name}' {problem}")
        reread = partial(self._read_as, field) if field.typing.is_open else None
        return replace(column, reread=reread, verify_use=partial(self._verify_use, field))

    def _all_values(self, field: Field) -> Inference:
        if self.is_provisional:
            raise CheckError(f"The field '{field.name}' has yet to be read to its end")
        if field.name not in self._surveyed:
            # Other checks may well ask for the other columns of text with numbers or times in it.
            texts = (name for name, each in self._fields.items() if each.typing.is_open)
            self._survey(
                {field.name, *(name for name in texts if self._inference.likeliest_family(name) != "text")}
            )
        return self._inference

    def _read_as(self, field: Field, family: Family | None) -> Column:
        inference = self._all_values(field)
        if (family := family or inference.likeliest_family(field.name)) == "text":
            return field.column()
        try:
            return field.converted(inference.conversion(field.name, family))
        except ConversionError as error:
            kind = UnreadableFieldError if isinstance(error, NoReadingError) else CheckError
            raise kind(f"The field '{field.name}' {error}") from None

    def _verify_use(self, field: Field, use: Use) -> None:
        name, typing = field.name, field.typing
        if Use.TYPE in use:
            self._type_asked.add(name)
        if Use.TYPE in use and typing.ambiguity:
            raise CheckError(f"The field '{name}' {typing.ambiguity}")
        if Use.VALUES in use and typing.null_ambiguity:
            raise CheckError(f"The field '{name}' {typing.null_ambiguity}")
        if Use.ORDER in use and typing.is_open and not self._all_values(field).sorts_as_text(name):
            type = "timestamp" if self._inference.likeliest_family(name) == "time" else "number"
            raise CheckError(
                f"The field '{name}' is text, so SQL cannot order it or calculate with it as a {type}. Give"
                f" file_options={{'types': {{'{name}': '{type}'}}}}, and SQL sees NULL for any other value"
            )

    def verify_texts(self, names: Collection[str], texts: Collection[str]) -> None:
        """SQL that looks for 'NA' shows that it may be a value, such as Namibia, and it would find no row."""
        if self._options.null_values is not None:
            return
        for field in self._fields.values():
            words = sorted(each for each in field.typing.nulls if each in texts and each.strip())
            if field.typing.is_blank and words and any(each.lower() in names for each in field.sql_names):
                raise CheckError(
                    f"The field '{field.name}' has nothing but words for NULL, so SQL cannot find"
                    f" '{words[0]}' in it. If that is a value, give"
                    f" file_options={{'types': {{'{field.name}': 'text'}}}}; otherwise write IS NULL"
                )

    # Rows

    def names_in_use(self) -> Collection[str]:
        return [name for field in self._fields.values() for name in (*field.names, *field.sql_names)]

    def select(self, scan: FileScan) -> Sql:
        fields = [field for field in self._fields.values() if scan.columns.intersection(field.names)]
        wanted, quote = set(scan.files), DUCKDB.quote
        parts: dict[Part, list[Sql]] = {part: [] for part in self._parts if part.file in wanted}
        is_any = bool(parts)  # A JSON file with no records is no part.
        parts = parts or {self._parts[0]: []}
        for part, outputs in parts.items():
            if scan.file_column:
                outputs.append(sql("{} AS {}", DUCKDB.literal(part.file.name), quote(scan.file_column)))
            if scan.row_column:
                outputs.append(sql("{} AS {}", ROW_NUMBER, quote(scan.row_column)))
        quick = self.is_provisional
        rows = select_rows(
            parts, fields, strict=quick, skip_empty_rows=not quick, numbered=bool(scan.row_column)
        )
        visible = [each for field in fields if field.name in scan.columns for each in field.visible_outputs()]
        source = DUCKDB.subquery(rows, self._alias)
        query = DUCKDB.select([*visible, Sql("*")], source, ALWAYS if is_any else NEVER)
        return query.needing([Mark.SESSION_ONLY, *map(Presumed, scan.columns if quick else ())])
