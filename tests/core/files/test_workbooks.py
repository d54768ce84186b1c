from datetime import date, datetime

import openpyxl
import pytest

from airflow_dq_provider.core.errors import ConfigurationError, SourceError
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
    return save(tmp_path, **sheets)


def save(folder, **sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path := folder / "book.xlsx")
    return path


def test_the_first_sheet_with_a_table_is_read(book):
    assert rows_of(book) == [
        {"id": 1, "amount": "0.3", "at": "2025-04-25T10:00:00Z", "due": "2025-05-03", "paid": True},
        {"id": 2, "amount": "#DIV/0!", "at": "2025-04-26T00:00:00Z", "due": None, "paid": False},
    ]


def test_an_error_cell_is_a_violation(book):
    [record] = check(book, "notNegative", "amount")["record_anomalies"]
    assert record["location"] == {"file": str(book), "row": 2}


def test_a_sheet_by_name(book):
    assert rows_of(book, sheet="regions") == [{"code": "NA", "zip": "01234"}, {"code": "EU", "zip": "#REF!"}]
    with pytest.raises(ConfigurationError, match=r"no sheet 'Region' .* did you mean 'Regions'"):
        rows_of(book, sheet="Region")


def test_a_first_sheet_that_may_be_a_cover_names_the_option(tmp_path):
    path = save(tmp_path, About=[["Owner", "Sales"], ["Year", 2025]], Data=[["id", "v"], [1, 2], [3, 4]])
    with pytest.raises(SourceError, match=r"unclear which sheet .*'sheet': 'Data'"):
        rows_of(path)


def test_a_typed_decimal_comma_changes_no_number(tmp_path):
    path = save(tmp_path, Data=[["id", "v"], [1, 1.125], [2, 1.125], [3, "2,5"]])
    assert [row["v"] for row in rows_of(path)] == [1.125, 1.125, 2.5]


def test_options_for_text_leave_numbers_and_dates_alone(tmp_path):
    rows = [["price", "due"], [19.99, date(2025, 5, 3)], ["1.250,50", "2025-04-05"]]
    for date_format in ("%Y-%d-%m", {"due": "%Y-%d-%m"}):
        assert rows_of(save(tmp_path, Data=rows), decimal=",", date_format=date_format) == [
            {"price": 19.99, "due": "2025-05-03"},
            {"price": 1250.5, "due": "2025-05-04"},
        ]


def test_a_formula_with_no_result_is_an_error_for_its_column(tmp_path):
    path = save(tmp_path, Data=[["id", "v"], [1, 5], [2, "=A2-9"]])
    assert "formula with no stored result, in row 3" in check(path, "notNegative", "v")["error"]
    assert check(path, "notNegative", "id")["evaluated"] == 2
