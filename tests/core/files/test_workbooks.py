from datetime import date, datetime

import openpyxl
import pytest

from airflow_dq_provider.core.errors import ConfigurationError
from tests.core.files.reading import check, rows_of


@pytest.fixture
def book(tmp_path):
    sheets = {
        "Cover": [["Exported on Friday"]],
        "Orders": [
            ["Orders"],
            [],
            ["id", "amount", "at", "due", "paid"],
            [1, 0.1 + 0.2, datetime(2025, 4, 25, 10), date(2025, 5, 3), True],
            [2, "#DIV/0!", datetime(2025, 4, 26), None, False],
        ],
        "Regions": [["code", "zip"], ["NA", "01234"], ["EU", "#REF!"]],
    }
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path := tmp_path / "book.xlsx")
    return path


def test_the_first_sheet_with_a_table_is_read(book):
    assert rows_of(book) == [
        {"id": 1, "amount": 0.3, "at": "2025-04-25T10:00:00Z", "due": "2025-05-03", "paid": True},
        {"id": 2, "amount": "#DIV/0!", "at": "2025-04-26T00:00:00Z", "due": None, "paid": False},
    ]


def test_an_error_cell_is_a_violation(book):
    [record] = check(book, "notNegative", "amount")["record_anomalies"]
    assert record["location"] == {"file": str(book), "row": 2}


def test_a_sheet_by_name(book):
    assert rows_of(book, sheet="regions") == [{"code": "NA", "zip": "01234"}, {"code": "EU", "zip": "#REF!"}]
    with pytest.raises(ConfigurationError, match=r"no sheet 'Region' .* did you mean 'Regions'"):
        rows_of(book, sheet="Region")
