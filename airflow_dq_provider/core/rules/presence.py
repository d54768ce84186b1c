"""Rules about whether a value is there at all."""

from __future__ import annotations

from airflow_dq_provider.core.rules.base import FieldCheck, FieldsCheck
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import NEVER, all_of
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.value import sql
from airflow_dq_provider.core.table.table import Table


class NotNull(FieldsCheck):
    """No field is NULL. A row counts once, however many of its fields are."""

    rule = "notNull"

    def test(self, table: Table) -> RowTest:
        fields = [table.values(name) for name in self.field_names]
        required = table.fields.guarantees.not_null
        violations = [NEVER if values.name in required else values.is_null for values in fields]
        proof = "NOT NULL" if all(violation is NEVER for violation in violations) else None
        return RowTest(fields, violations, "null", quotes_values=False, proof=proof)


class AnyNotNull(FieldsCheck):
    """At least one of the fields is not NULL."""

    rule = "anyNotNull"

    def test(self, table: Table) -> RowTest:
        fields = [table.values(name) for name in self.field_names]
        return RowTest(
            fields, all_of(*(values.is_null for values in fields)), "all null", quotes_values=False
        )


class NotEmpty(FieldCheck):
    """No text, binary, array or map is empty. A blank is a character, and NULL passes."""

    rule = "notEmpty"

    def test(self, table: Table) -> RowTest:
        column = table.column(self.field)
        family = table.dialect.family(column)
        if column.kind is not Kind.OTHER and family is not TypeFamily.JSON:
            text = table.text(column)
            return RowTest([text], sql("{} = ''", text.key), "empty")
        values = table.values(column)
        empties = [table.dialect.empty_bytes] if family is TypeFamily.BINARY else ["", "[]", "{}"]
        return RowTest([values], values.among(empties), "empty")
