"""How an engine spells things. A dialect has no state and does no I/O.

Most differences are one ``Template``. The defaults are standard SQL, or what most engines take.
The members for statements, text, numbers and times are in ``spelling/``.
"""

from airflow_dq_provider.core.engines.spelling.times import TimeSpelling
from airflow_dq_provider.core.sql.conditions import compare
from airflow_dq_provider.core.sql.value import AS_IT_IS, NULL, Sql, Template

BACKSLASH_ESCAPES = {"\\": "\\\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\0": r"\u0000"}
ASCII_BOUNDARY = "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))"


# A JSON string, which stays, or the zeros that end a fraction, which go.
_JSON_ZEROS = r'("(?:[^"\\]|\\.)*")|([.][0-9]*[1-9])0*|[.]0+'


def two_part_sum(as_decimal: str, as_float: str = "CAST({0} AS DOUBLE)") -> Template:
    """A ``float_sum`` that adds what a decimal can hold of each value exactly, and the rest as floats."""
    return Template(f"({as_float.format(f'SUM({as_decimal})')} + SUM({{0}} - {as_float.format(as_decimal)}))")


class Dialect(TimeSpelling):
    same = Template("{0} IS NOT DISTINCT FROM {1}")
    """Equality under which NULL equals NULL, in a form that a join can hash."""

    duration_micros = Template("EPOCH_US({0})")
    duration_literal: Template | None = None
    """From microseconds, on an engine that can have an index on durations."""
    parse_json = AS_IT_IS
    sorted_json = AS_IT_IS
    """As text with no blanks, and with the keys in order."""
    empty_bytes = ""
    """As ``as_text`` gives them."""

    def json_key(self, document: Sql) -> Sql:
        """What is equal for documents that say the same."""
        return self.exact_text(self.replace_matches(self.sorted_json(document), _JSON_ZEROS, r"\1\2"))

    def nested_key(self, value: Sql) -> Sql:
        """``json_key`` for an array, a map or a struct."""
        return self.json_key(value)

    sought = AS_IT_IS
    """A key as it is looked up among a subquery's."""

    partition_key = AS_IT_IS
    """A key in a form that PARTITION BY takes."""

    def is_null(self, value: Sql) -> Sql:
        return compare(value, "IS", NULL)

    def join_key(self, key: Sql) -> Sql:
        """What to join on, where the key itself would make the join slow."""
        return key

    # Against another source

    as_json = AS_IT_IS
    """A document, array, map or struct as something that ``as_text`` makes JSON of."""
    as_hex = Template("UPPER({0})")
    """Bytes as capital hexadecimal digits. By default ``conversions`` has made digits of them."""
    checksum: Template | None = None
    """The first 60 bits of the MD5 of a text in UTF-8, where it pays to compare those before the rows."""
    row_checksum: Template | None = None
    """A faster hash of some columns, which compares only with this engine's own, of the same types."""
