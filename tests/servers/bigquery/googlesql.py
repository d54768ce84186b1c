"""GoogleSQL's analyser and reference implementation, from the WebAssembly build in ``zetasql``."""

from dataclasses import dataclass

import wasmtime
from zetasql.core.wasm_client import WasmClient, get_tzinfo_dir
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as messages
from zetasql.wasi._pb2.zetasql.public import options_pb2 as options

# GoogleSQL has more than BigQuery offers, such as = on arrays and JSON, so features are switched on by name.
_FEATURES = """
    NUMERIC_TYPE BIGNUMERIC_TYPE DECIMAL_ALIAS CIVIL_TIME INTERVAL_TYPE JSON_TYPE RANGE_TYPE
    ANNOTATION_FRAMEWORK COLLATION_SUPPORT COLLATION_IN_EXPLICIT_CAST
    ALLOW_DASHES_IN_TABLE_NAME ANALYTIC_FUNCTIONS BARE_ARRAY_ACCESS GROUP_BY_ALL GROUP_BY_ARRAY
    GROUP_BY_ROLLUP GROUP_BY_STRUCT GROUPING_BUILTIN GROUPING_SETS IS_DISTINCT NAMED_ARGUMENTS
    NULLS_FIRST_LAST_IN_ORDER_BY QUALIFY SELECT_STAR_EXCEPT_REPLACE TABLESAMPLE WITH_ON_SUBQUERY
    WITH_RECURSIVE HAVING_IN_AGGREGATE LIMIT_IN_AGGREGATE ORDER_BY_IN_AGGREGATE
    NULL_HANDLING_MODIFIER_IN_AGGREGATE NULL_HANDLING_MODIFIER_IN_ANALYTIC
    ADDITIONAL_STRING_FUNCTIONS ALLOW_REGEXP_EXTRACT_OPTIONALS CONCAT_MIXED_TYPES DATE_ARITHMETICS
    DATE_TIME_CONSTRUCTORS EXTENDED_DATE_TIME_SIGNATURES FORMAT_IN_CAST ROUND_WITH_ROUNDING_MODE
    SAFE_FUNCTION_CALL TIME_BUCKET_FUNCTIONS WEEK_WITH_WEEKDAY
    JSON_ARRAY_FUNCTIONS JSON_CONSTRUCTOR_FUNCTIONS JSON_KEYS_FUNCTION JSON_LAX_VALUE_EXTRACTION_FUNCTIONS
    JSON_MUTATOR_FUNCTIONS JSON_VALUE_EXTRACTION_FUNCTIONS
"""
_LANGUAGE = {
    "product_mode": options.PRODUCT_EXTERNAL,
    "enabled_language_features": [f"FEATURE_{name}" for name in _FEATURES.split()],
    "reserved_keywords": ["QUALIFY"],
}


class StoppedError(Exception):
    """The query was interrupted."""


@dataclass
class Table:
    """A stored table or a query's result, as GoogleSQL's messages for columns and rows."""

    columns: list
    rows: list


class GoogleSql:
    """Runs one query at a time. Only ``interrupt`` may be called from another thread."""

    def __init__(self):
        settings = wasmtime.Config()
        settings.shared_memory = True
        settings.epoch_interruption = True
        settings.cache = True  # Compiling takes half a minute. The result goes to the user's cache folder.
        self._engine = wasmtime.Engine(settings)
        self._module = wasmtime.Module.from_file(self._engine, get_wasm_path())
        self._instance = _Instance(self._engine, self._module)

    def tables_in(self, sql):
        """The path of each table that the statement reads."""
        request = messages.ExtractTableNamesFromStatementRequest(sql_statement=sql, options=_LANGUAGE)
        response = self._call(
            "ExtractTableNamesFromStatement", request, messages.ExtractTableNamesFromStatementResponse
        )
        return [tuple(name.table_name_segment) for name in response.table_name]

    def describe(self, sql, tables, zone):
        """The result's columns, with no rows."""
        request = messages.PrepareQueryRequest(sql=sql, **_setting(tables, zone))
        prepared = self._call("PrepareQuery", request, messages.PrepareQueryResponse).prepared
        self._call(
            "UnprepareQuery", messages.UnprepareQueryRequest(prepared_query_id=prepared.prepared_query_id)
        )
        return Table(list(prepared.columns), [])

    def run(self, sql, tables, zone):
        contents = {name: {"table_data": {"row": table.rows}} for name, table in tables.items()}
        request = messages.EvaluateQueryRequest(sql=sql, table_content=contents, **_setting(tables, zone))
        response = self._call("EvaluateQuery", request, messages.EvaluateQueryResponse)
        return Table(list(response.prepared.columns), list(response.content.table_data.row))

    def interrupt(self):
        self._engine.increment_epoch()

    def _call(self, method, *arguments):
        self._instance.store.set_epoch_deadline(1)
        try:
            return self._instance.call_grpc_func(f"ZetaSqlLocalService_{method}", *arguments)
        except wasmtime.Trap as trap:
            # A trap leaves the instance's memory half written.
            self._instance = _Instance(self._engine, self._module)
            if trap.trap_code == wasmtime.TrapCode.INTERRUPT:
                raise StoppedError from None
            raise


def _setting(tables, zone):
    return {
        "options": {"language_options": _LANGUAGE, "default_timezone": zone},
        "simple_catalog": {
            "builtin_function_options": {"language_options": _LANGUAGE},
            "table": [{"name": name, "column": table.columns} for name, table in tables.items()],
        },
    }


class _Instance(WasmClient):
    """The package's client, whose own constructor compiles the module anew and allows no interruption."""

    def __init__(self, engine, module):
        system = wasmtime.WasiConfig()
        system.preopen_dir(get_tzinfo_dir(), "/usr/share/zoneinfo")
        self.store = wasmtime.Store(engine)
        self.store.set_wasi(system)
        self.store.set_epoch_deadline(2**32)
        linker = wasmtime.Linker(engine)
        linker.define_wasi()
        self.exports = linker.instantiate(self.store, module).exports(self.store)
        self.exports["_initialize"](self.store)
        self.memory = self.exports["memory"]
