"""How an engine spells statements, names, types and literals."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import ClassVar, TypeVar
from uuid import UUID

from airflow_dq_provider.core.basics.numbers import format_number, read_number
from airflow_dq_provider.core.basics.times import read_moment
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, ColumnType, Kind
from airflow_dq_provider.core.sql.conditions import ALWAYS
from airflow_dq_provider.core.sql.families import FAMILY_OF_KIND, TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Mark, Sql, Template, joined, sql

T = TypeVar("T")


class StatementSpelling(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def syntax(self) -> Syntax:
        """How the user's SQL is split into tokens."""

    # Statements

    limit = Template("{0} LIMIT {1}")
    table_alias = Template("{0} AS {1}")
    count_where = Template("COUNT(CASE WHEN {0} THEN 1 END)")
    fence: Template | None = None
    """Makes of a query one that the optimiser does not merge into the query around it."""
    copies_expressions = False
    """Whether, without a fence, a subquery's expression is worked out anew at each place of use."""
    allows_bare_columns = False
    """Whether a column beside an aggregate may be taken from any one row, where it should be refused."""
    has_short_quotients = False
    """Whether a quotient or an average has only a few more decimal places than what is divided."""
    unknown_names_are_text = False
    """Whether a name in double quotes is read as text where no column has it."""
    fence_copies_all = False
    """Whether a fenced subquery hands on every column, the unused ones too."""

    def select(
        self,
        outputs: Sequence[Sql],
        source: Sql,
        where: Sql = ALWAYS,
        *,
        group_by: Sequence[Sql] = (),
        having: Sql | None = None,
        limit: int | None = None,
        distinct: bool = False,
    ) -> Sql:
        clauses = [
            sql("SELECT DISTINCT {} FROM {}" if distinct else "SELECT {} FROM {}", joined(outputs), source)
        ]
        if where is not ALWAYS:
            clauses.append(sql("WHERE {}", where))
        if group_by:
            clauses.append(sql("GROUP BY {}", joined(group_by)))
        if having:
            clauses.append(sql("HAVING {}", having))
        statement = joined(clauses, " ")
        return statement if limit is None else self.limit(statement, limit)

    def subquery(self, query: Sql, alias: Sql | None = None) -> Sql:
        """The query as something to select from."""
        return self.table_alias(sql("({})", query), alias or Sql("_dq_rows"))

    # Names and types

    name_quote = '"'
    table_name_hides_column = False
    """Whether a bare name that is both the table's and a column's means the whole row."""
    kinds: ClassVar[Mapping[str, Kind]] = {}
    """Patterns for the first words of a type's name. The first that fits counts."""
    conversions: ClassVar[Mapping[str, str]] = {}
    """By the same patterns: how to read the types that cannot be compared or shown as they are."""
    families: ClassVar[Mapping[str, TypeFamily]] = {}
    """By the same patterns: the types whose kind does not say how they compare."""
    whole_digits: ClassVar[Mapping[str, int]] = {}
    """By the same patterns: the integers that have more digits than a BIGINT."""

    def quote(self, *parts: str) -> Sql:
        mark = self.name_quote
        return Sql(".".join(mark + part.replace(mark, mark * 2) + mark for part in parts))

    def fold(self, name: str) -> str | None:
        """The name that an unquoted one stands for. None where case does not matter."""
        return None

    def typed(self, name: str, type_name: str) -> ColumnType:
        return ColumnType(name, _for_type(self.kinds, type_name, Kind.OTHER), type_name)

    def column(self, typed: ColumnType, value: Sql) -> Column:
        """A column of that type, whose value is a stored column's or an expression's."""
        conversion = Template(_for_type(self.conversions, typed.type_name, "{0}"))
        return Column(*typed, conversion(value))

    def family(self, column: Column) -> TypeFamily:
        by_kind = FAMILY_OF_KIND.get(column.kind, TypeFamily.OTHER)
        is_vague = column.kind in (Kind.TEXT, Kind.OTHER)
        return _for_type(self.families, column.type_name, by_kind) if is_vague else by_kind

    def digits(self, kind: Kind, type_name: str) -> tuple[int, int] | None:
        """How many digits an integer or a decimal has before and after the point, if it has a limit."""
        if kind is Kind.DECIMAL and (size := re.search(r"\((\d+), ?(\d+)\)", type_name)):
            return int(size[1]) - int(size[2]), int(size[2])
        return (_for_type(self.whole_digits, type_name, 19), 0) if kind is Kind.INTEGER else None

    # Literals

    text_escapes: Mapping[str, str] = {"'": "''"}
    date_literal = "DATE '{0}'"
    wall_clock_literal = "TIMESTAMP '{0}'"
    instant_literal = "TIMESTAMP WITH TIME ZONE '{0}+00:00'"

    def literal(self, value: object) -> Sql:
        if value is None or isinstance(value, bool):
            return Sql({None: "NULL", True: "TRUE", False: "FALSE"}[value])
        if isinstance(value, str | UUID):
            return self.text_literal(str(value))
        if isinstance(value, list | tuple):
            return sql("({})", joined(map(self.literal, value)))
        if isinstance(value, date):
            moment = read_moment(value)
            if not isinstance(moment, datetime):
                return Sql(self.date_literal.format(moment))
            aware = isinstance(value, datetime) and value.tzinfo is not None
            return self.time_literal(moment, Kind.INSTANT if aware else Kind.WALL_CLOCK).marked(
                Mark.SEES_ZONE
            )
        return self.number_literal(read_number(value))

    def text_literal(self, text: str) -> Sql:
        escapes = self.text_escapes
        return Sql(
            "'" + re.sub("|".join(map(re.escape, escapes)), lambda found: escapes[found[0]], text) + "'"
        )

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> Sql:
        # An exponent makes it a float everywhere, where decimal digits might be rounded twice.
        text = f"{Decimal(repr(float(number))):e}" if kind in FLOAT_KINDS else format_number(number)
        return Sql(f"({text})" if text.startswith("-") else text)

    def time_literal(self, moment: datetime, kind: Kind) -> Sql:
        if kind is Kind.DATE:
            return Sql(self.date_literal.format(moment.date()))
        spelling = self.instant_literal if kind is Kind.INSTANT else self.wall_clock_literal
        return Sql(spelling.format(moment.astimezone(UTC).replace(tzinfo=None)))


def _for_type(by_pattern: Mapping[str, T], type_name: str, default: T) -> T:
    fitting = (each for pattern, each in by_pattern.items() if re.match(rf"(?i)({pattern})(?!\w)", type_name))
    return next(fitting, default)
