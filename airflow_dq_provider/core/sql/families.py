"""Types as they compare. Within a family, what an engine calls a type makes no difference."""

from enum import Enum, auto

from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, TIME_KINDS, Kind


class TypeFamily(Enum):
    NUMBER = auto()
    TIME = auto()
    DURATION = auto()
    TEXT = auto()
    UUID = auto()
    BOOLEAN = auto()
    BINARY = auto()
    JSON = auto()
    NESTED = auto()
    """An array, map or struct."""
    OTHER = auto()


FAMILY_OF_KIND = {
    **dict.fromkeys(NUMBER_KINDS, TypeFamily.NUMBER),
    **dict.fromkeys(TIME_KINDS, TypeFamily.TIME),
    Kind.TEXT: TypeFamily.TEXT,
    Kind.BOOLEAN: TypeFamily.BOOLEAN,
}
