"""SQL that gives a stored value the type that the table has for it."""

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.files.parquet.fields import DURATIONS, INSTANT, INT96, LIST, NULL, STRUCT, Field

_IN_MICROSECONDS = {
    DURATIONS["s"]: "{} * 1000000",
    DURATIONS["ms"]: "{} * 1000",
    DURATIONS["us"]: "{}",
    DURATIONS["ns"]: "{} // 1000",
}


class Conversion:
    """For a lake table, whose format allows only those changes of type that a cast gets right."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect

    def absent(self, wanted: Field) -> str:
        return f"CAST({self._dialect.literal(wanted.default)} AS {wanted.type_name})"

    def convert(self, value: str, stored: Field, wanted: Field) -> str:
        if stored.type == NULL:
            return value if wanted.type == NULL else f"CAST(NULL AS {wanted.type_name})"
        if stored.children and stored.type == wanted.type:
            convert = self._struct if wanted.type == STRUCT else self._collection
            return convert(value, stored, wanted)
        if stored.type == wanted.type or (stored.type, wanted.type) == (INT96, "TIMESTAMP"):
            return value
        if wanted.type == "INTERVAL" and stored.type in _IN_MICROSECONDS:
            return f"TO_MICROSECONDS({_IN_MICROSECONDS[stored.type].format(value)})"
        # A cast between an instant and a wall-clock time would go by the run's zone, and files are in UTC.
        if wanted.type == INSTANT and stored.type in (INT96, "TIMESTAMP", "TIMESTAMP_MS", "TIMESTAMP_NS"):
            return f"MAKE_TIMESTAMPTZ(EPOCH_US({value}))"
        if wanted.type == "TIMESTAMPTZ_NS" and stored.type == INT96:
            return f"CAST(MAKE_TIMESTAMPTZ(EPOCH_US({value})) AS {wanted.type})"
        if wanted.type == "TIMESTAMP" and stored.type == INSTANT:
            return f"MAKE_TIMESTAMP(EPOCH_US({value}))"
        return self.cast(value, stored, wanted)

    def cast(self, value: str, stored: Field, wanted: Field) -> str:
        return f"CAST({value} AS {wanted.type_name})"

    def _struct(self, value: str, stored: Field, wanted: Field) -> str:
        held = [f"STRUCT_EXTRACT_AT({value}, {number})" for number in range(1, len(stored.children) + 1)]
        members = {}
        for child in wanted.children:
            at = child.position_in(stored.children)
            members[child.name] = (
                self.absent(child) if at is None else self.convert(held[at], stored.children[at], child)
            )
        if list(members.items()) == [
            (child.name, each) for child, each in zip(stored.children, held, strict=True)
        ]:
            return value
        packed = ", ".join(f"{self._dialect.quote(name)} := {each}" for name, each in members.items())
        return f"CASE WHEN {value} IS NOT NULL THEN STRUCT_PACK({packed}) END"

    def _collection(self, value: str, stored: Field, wanted: Field) -> str:
        held = (
            ["item"] if wanted.type == LIST else ["STRUCT_EXTRACT_AT(item, 1)", "STRUCT_EXTRACT_AT(item, 2)"]
        )
        converted = list(map(self.convert, held, stored.children, wanted.children))
        if converted == held:
            return value
        if wanted.type == LIST:
            return f"LIST_TRANSFORM({value}, lambda item: {converted[0]})"
        entries = f"LIST_TRANSFORM(MAP_ENTRIES({value}), lambda item: ROW({', '.join(converted)}))"
        return f"MAP_FROM_ENTRIES({entries})"


class ExactConversion(Conversion):
    """For plain files, where a value stays what it was in its own file, or the statement fails."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(dialect)
        self._complaints: set[str] = set()

    def raise_if_at_fault(self, error: str) -> None:
        for complaint in self._complaints:
            if complaint in error:
                raise CheckError(complaint) from None

    def cast(self, value: str, stored: Field, wanted: Field) -> str:
        if stored.type == "FLOAT":
            # A single-precision 0.1 is taken for 0.1 everywhere else, and a cast makes it 0.10000000149.
            return f"CAST(CAST({value} AS VARCHAR) AS {wanted.type})"
        if wanted.type == "VARCHAR":
            return super().cast(value, stored, wanted)
        converted = f"TRY_CAST({value} AS {wanted.type})"
        back = f"CAST({converted} AS VARCHAR)" if stored.type.startswith("DECIMAL") else converted
        complaint = (
            f"The files store '{stored.name}' in several types, and {wanted.type}, the nearest to them all,"
            f" cannot hold one of its {stored.type} values exactly"
        )
        self._complaints.add(complaint)
        return (
            f"CASE WHEN TRY_CAST({back} AS {stored.type}) IS NOT DISTINCT FROM {value} THEN {converted}"
            f" ELSE ERROR({self._dialect.literal(complaint)}) END"
        )
