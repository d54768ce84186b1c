"""Handing both parts back as data frames of the source's own kind."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from airflow_dq_provider.core.files.frames import collected, kinds_of
from airflow_dq_provider.core.running.splitting.labels import FAILED_CHECKS, RUN_ID, Counts, Labels, is_added
from airflow_dq_provider.core.sql.conditions import all_of, flag, when
from airflow_dq_provider.core.sql.value import Sql, sql

_POSITION = Sql("_dq_position")


class Frame:
    """The engine only says which rows are which. The frame's own library picks them, so no type changes."""

    def __init__(self, source: Any) -> None:
        self._kinds = kinds_of(source)
        # Rows are picked by their position, so what is lazy is read once.
        self.rows = source.to_table() if "pyarrow.Dataset" in self._kinds else collected(source)

    @staticmethod
    def takes(source: object) -> bool:
        return bool(_libraries(source))

    def split(self, labels: Labels, counts: Counts) -> tuple[Any, Any]:
        import pyarrow as pa
        import pyarrow.compute as pc

        others = _not_valid(labels.as_measured())
        is_valid = bytearray(b"\1") * len(self.rows)
        for position in others[0].to_pylist():
            is_valid[position] = 0
        mask = pa.Array.from_buffers(pa.uint8(), len(is_valid), [None, pa.py_buffer(is_valid)]).cast(
            pa.bool_()
        )
        positions, failed = (each.combine_chunks() for each in others.filter(pc.is_valid(others[1])).columns)
        counts.confirm([mask.true_count, len(positions)])
        added = {FAILED_CHECKS: failed, RUN_ID: pa.repeat(labels.run_id, len(failed))}
        pick = _PICKERS[_libraries(self.rows).pop()]
        valid, rejected = pick(self.rows, mask, positions, added)
        return (valid.lazy(), rejected.lazy()) if "polars.LazyFrame" in self._kinds else (valid, rejected)


def _libraries(source: object) -> set[str]:
    return {kind.partition(".")[0] for kind in kinds_of(source)} & _PICKERS.keys()


def _not_valid(labels: Labels) -> Any:
    """The position of each, in order, with its failed checks if it is rejected."""
    scan, dialect = labels.scan, labels.dialect
    relation = scan.relation
    numbered = sql("SELECT *, ROW_NUMBER() OVER () - 1 AS {} FROM {}", _POSITION, relation.sql)
    every_row = replace(
        scan, relation=replace(relation, sql=dialect.subquery(numbered, relation.alias)), where=all_of()
    )
    outputs = [_POSITION, dialect.as_text(when(scan.where, labels.failed_checks))]
    query = every_row.select(outputs, sql("{} = 0", flag(all_of(scan.where, labels.is_valid))))
    with scan.session.guarded(query):
        return scan.session.connection.sql(f"{query} ORDER BY 1").to_arrow_table()


def _pick_pandas(frame: Any, mask: Any, positions: Any, added: dict[str, Any]) -> tuple[Any, Any]:
    frame = frame.drop(columns=list(filter(is_added, frame.columns)))
    labels = {name: texts.to_pandas().array for name, texts in added.items()}
    return frame.iloc[mask.to_numpy(zero_copy_only=False)], frame.iloc[positions.to_numpy()].assign(**labels)


def _pick_polars(frame: Any, mask: Any, positions: Any, added: dict[str, Any]) -> tuple[Any, Any]:
    from polars import Series

    frame = frame.drop(list(filter(is_added, frame.columns)))
    labels = (Series(name, texts) for name, texts in added.items())
    return frame.filter(Series(mask)), frame[Series(positions)].with_columns(*labels)


def _pick_arrow(frame: Any, mask: Any, positions: Any, added: dict[str, Any]) -> tuple[Any, Any]:
    from pyarrow.compute import indices_nonzero

    frame = frame.drop_columns(list(filter(is_added, frame.column_names)))
    rejected = _take(frame, positions)
    for name, texts in added.items():
        rejected = rejected.append_column(name, texts)
    return _take(frame, indices_nonzero(mask)), rejected


def _take(frame: Any, positions: Any) -> Any:
    columns = [_take_cells(column, positions) for column in frame.columns]
    return type(frame).from_arrays(columns, schema=frame.schema)


def _take_cells(column: Any, positions: Any) -> Any:
    """Arrow cannot take from every type, such as the string views of Polars, but it can slice any."""
    import pyarrow as pa

    try:
        return column.take(positions)
    except pa.ArrowNotImplementedError:
        whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        runs = groupby(enumerate(positions.to_pylist()), lambda each: each[1] - each[0])
        slices = (whole.slice(next(run)[1], 1 + sum(1 for _ in run)) for _, run in runs)
        return pa.concat_arrays([whole.slice(0, 0), *slices])


_PICKERS = {"pandas": _pick_pandas, "polars": _pick_polars, "pyarrow": _pick_arrow}


def split_in_spark(labels: Labels, counts: Counts) -> tuple[Any, Any]:
    """Each action would label a lazy frame anew, and in another time zone, so the labels are fixed."""
    session: Any = labels.scan.session
    rows = labels.labelled_rows()
    with session.guarded(rows):
        labelled = session.frame_of(rows).localCheckpoint(eager=True)
        valid = labelled.where(f"{FAILED_CHECKS} IS NULL").drop(FAILED_CHECKS, RUN_ID)
        rejected = labelled.where(f"{FAILED_CHECKS} IS NOT NULL")
        counts.confirm([valid.count(), rejected.count()])
    return valid, rejected
