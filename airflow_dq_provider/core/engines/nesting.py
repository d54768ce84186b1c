"""How each engine reaches into a struct, a map or JSON."""

from dataclasses import dataclass

from airflow_dq_provider.core.sql.value import AS_IT_IS, Template

_SUBSCRIPT = Template("{0}[{1}]")
_IN_BRACKETS = ('$["', '"]["', '"]')


@dataclass(frozen=True)
class Nesting:
    """The names of types are patterns for their first words."""

    json_text: Template
    """The value at the path ``{1}`` in the document ``{0}``: a string's text, NULL for null, else JSON."""
    json_has: Template
    """Whether the document has anything at the path, if only null."""
    json_types: str = "json"
    as_json: Template = AS_IT_IS
    """The document in a value of one of those types."""
    parse_json: Template = AS_IT_IS
    """The document in a text. One that is not JSON must make the statement fail."""
    path_format: tuple[str, str, str] = ('$."', '"."', '"')
    """What stands before, between and after the keys of a path."""
    struct_types: str = "struct"
    map_types: str = "map"
    map_value: Template = _SUBSCRIPT
    """NULL for a key that the map lacks."""

    def path(self, keys: list[str]) -> str:
        before, between, after = self.path_format
        return before + between.join(keys) + after


DUCKDB = Nesting(
    json_text=Template("JSON_EXTRACT_STRING({0}, {1})"),
    json_has=Template("JSON_EXISTS({0}, {1})"),
    json_types="json|variant",
    as_json=Template("CAST({0} AS JSON)"),
)
SQLITE = Nesting(
    json_text=Template("IIF(JSON_TYPE({0}, {1}) = 'text', {0} ->> {1}, NULLIF({0} -> {1}, 'null'))"),
    json_has=Template("JSON_TYPE({0}, {1}) IS NOT NULL"),
)
POSTGRESQL = Nesting(
    json_text=Template("({0} #>> {1})"),
    json_has=Template("({0} #> {1}) IS NOT NULL"),
    json_types="jsonb?|hstore",
    as_json=Template("TO_JSONB({0})"),
    parse_json=Template("CAST(CAST({0} AS TEXT) AS JSONB)"),
    path_format=('{"', '","', '"}'),
    struct_types=r".+",  # A composite type has a name of the user's.
)
MYSQL = Nesting(
    json_text=Template(
        "CASE WHEN JSON_TYPE(JSON_EXTRACT({0}, {1})) <> 'NULL' THEN JSON_UNQUOTE(JSON_EXTRACT({0}, {1})) END"
    ),
    json_has=Template("JSON_CONTAINS_PATH({0}, 'one', {1})"),
)
TRINO = Nesting(
    json_text=Template(
        "COALESCE(JSON_EXTRACT_SCALAR({0}, {1}), NULLIF(JSON_FORMAT(JSON_EXTRACT({0}, {1})), 'null'))"
    ),
    json_has=Template("JSON_EXTRACT({0}, {1}) IS NOT NULL"),
    parse_json=Template("JSON_PARSE({0})"),
    path_format=_IN_BRACKETS,
    struct_types="row",
    map_value=Template("ELEMENT_AT({0}, {1})"),
)
SPARK = Nesting(
    json_text=Template("VARIANT_GET({0}, {1}, 'STRING')"),
    json_has=Template("VARIANT_GET({0}, {1}, 'VARIANT') IS NOT NULL"),
    json_types="variant",
    parse_json=Template("PARSE_JSON({0})"),
    path_format=_IN_BRACKETS,
    map_value=Template("TRY_ELEMENT_AT({0}, {1})"),
)
SNOWFLAKE = Nesting(
    json_text=Template("CAST(GET_PATH({0}, {1}) AS VARCHAR)"),
    json_has=Template("GET_PATH({0}, {1}) IS NOT NULL"),
    json_types="variant|object|map",
    as_json=Template("CAST({0} AS VARIANT)"),
    parse_json=Template("PARSE_JSON({0})"),
    path_format=('"', '"."', '"'),
)
BIGQUERY = Nesting(
    json_text=Template(
        "COALESCE(JSON_VALUE({0}, {1}), NULLIF(TO_JSON_STRING(JSON_QUERY({0}, {1})), 'null'))"
    ),
    json_has=Template("JSON_QUERY({0}, {1}) IS NOT NULL"),
    parse_json=Template("PARSE_JSON({0}, wide_number_mode => 'round')"),
)

BY_DIALECT = {
    "duckdb": DUCKDB,
    "sqlite": SQLITE,
    "postgresql": POSTGRESQL,
    "mysql": MYSQL,
    "trino": TRINO,
    "spark": SPARK,
    "databricks": SPARK,
    "snowflake": SNOWFLAKE,
    "bigquery": BIGQUERY,
}
