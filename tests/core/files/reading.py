"""Short ways to see what the checks make of a source."""

from airflow_dq_provider.core import evaluate

PAST_THE_SAMPLE = 3000


def check(source, rule, field=None, *, options=None, **arguments):
    given = {"rule": rule, **({"field": field} if field else {}), **arguments}
    return evaluate(source, [given], **(options or {})).to_dict()["checks"][0]


def bad_rows(result):
    assert result["error"] is None, result["error"]
    rows = [record["location"]["row"] for record in result["record_anomalies"]]
    assert len(rows) == result["violations"], result["note"]
    return rows


def rows_of(source, **file_options):
    """Every row, as a record shows it."""
    options = {"source_columns": "*", "file_options": file_options}
    result = check(source, "satisfiesExpression", expression="1 = 0", options=options)
    assert (result["error"], result["note"] if result["evaluated"] else None) == (None, None)
    return [record["row"] for record in result["record_anomalies"]]


def column(*values, delimiter=","):
    """The text of a file with the columns ``id`` and ``v``."""
    cells = (f'"{value}"' if delimiter in value else value for value in values)
    return "".join(f"{row}{delimiter}{cell}\n" for row, cell in [("id", "v"), *enumerate(cells, 1)])


def ending_in(usual, *last):
    return column(*[usual] * PAST_THE_SAMPLE, *last)
