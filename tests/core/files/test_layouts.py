"""Files as people save them give the clean file's result."""

import gzip
import json

import pytest

from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from tests.core.files.reading import PAST_THE_SAMPLE, bad_rows, check, column, ending_in, rows_of

CLEAN = "id,name,amount,at\n1,Café Müller,1234.5,2025-04-25 10:00:00\n2,NA,,2025-04-03 23:15:00\n3,Zoë,-2,\n"
ROWS = [
    {"id": 1, "name": "Café Müller", "amount": 1234.5, "at": "2025-04-25T10:00:00Z"},
    {"id": 2, "name": "NA", "amount": None, "at": "2025-04-03T23:15:00Z"},
    {"id": 3, "name": "Zoë", "amount": -2, "at": None},
]
LINES = CLEAN.splitlines()
RECORDS = [json.dumps(row, ensure_ascii=False) for row in ROWS]
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,50"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzipped": gzip.compress(CLEAN.encode()),
    "gzipped UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip("\n"),
    "titles": f'Orders, all regions\n\n"Two\nlines"\n{CLEAN}',
    "padded titles": f"Orders,,,\nExported,2025-05-01,,\n,,,\n{CLEAN}",
    "delimiter hint": f"sep=;\n{CLEAN.replace(',', ';')}",
    "empty rows": "\n" + "\n\n,,,\n  \n".join(LINES) + "\n,,,\n\n",
    "blanks after delimiters": CLEAN.replace(",", ", "),
    "delimiter after each row": CLEAN.replace("\n", ",\n"),
    "delimiter after each row but the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in LINES),
    "markers": CLEAN.replace(",,", ",NA,").replace(",\n", ",NULL\n"),
    "German dates": CLEAN.replace("2025-04-25 10:00:00", "25.04.2025 10:00").replace(
        "2025-04-03", "03.04.2025"
    ),
    "JSON Lines": "\n\n".join(RECORDS),
    "JSON objects on one line": " ".join(RECORDS),
    "JSON array": f"[{','.join(RECORDS)}]\n",
    "indented JSON": json.dumps(ROWS, indent=2),
    "gzipped JSON Lines": gzip.compress("\n".join(RECORDS).encode()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_rows(write, variant):
    assert rows_of(write(VARIANTS[variant], "landed")) == ROWS


def test_json_in_utf16(write):
    assert rows_of(write("\n".join(RECORDS).encode("utf-16"), "a.jsonl")) == ROWS


def test_a_header_answers_in_any_case_and_with_underscores(write):
    path = write(" ID ,Unit  Price\n1,5\n2,-5\n3,-50\n")
    result = check(path, "notNegative", "unit_price", filter="id > 0 AND unit_price > -10")
    assert (result["fields"], bad_rows(result)) == (["Unit Price"], [2])


def test_a_card_number_is_masked_under_either_name(write):
    result = check(write("id,Card Number\n1,4111111111111112\n"), "isCreditCard", "card_number")
    assert bad_rows(result) == [1]
    assert "4111" not in json.dumps(result)


def test_repeated_and_missing_names(write):
    assert rows_of(write(",a,a\n1,2,3\n")) == [{"column_1": 1, "a": 2, "a_2": 3}]


def test_names_that_differ_in_case_are_different_columns(write):
    path = write("t,T\n1,-1\n")
    assert [bad_rows(check(path, "notNegative", name)) for name in "tT"] == [[], [1]]
    assert check(path, "notNull", "t", filter='"T" < 0')["status"] == "error"


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("name,email,,\nAnn,a@x.org,call back,urgent\n", ["name", "email", "column_3", "column_4"]),
        ("name,email,,\nAnn,a@x.org,call,now\nBo,b@x.org,,\n", ["name", "email", "column_3", "column_4"]),
        ("Population\nCountry,2022,2023\nChad,17,18\n", ["Country", "2022", "2023"]),
        ("Population,,\nCountry,2022,2023\nChad,17,18\n", ["Country", "2022", "2023"]),
        ("Source,UN,\n,,\nCountry,2022,2023\nChad,17,18\n", ["Country", "2022", "2023"]),
        (",Sales,\nid,north,south\n1,17,18\n", ["id", "north", "south"]),
        ("Who,Sales,\nid,north,south\n1,17,18\n", ["id", "north", "south"]),
        ("id,weight\nno.,kg\n1,17\n", ["id", "weight"]),
    ],
)
def test_the_real_header_is_found(write, content, names):
    assert list(rows_of(write(content))[0]) == names


@pytest.mark.parametrize(
    "content",
    [
        ",Sales,,Costs,\nid,Q1,Q2,Q1,Q2\n1,5,6,7,8\n",
        "id,Sales,,Costs,\n,Q1,Q2,Q1,Q2\n1,5,6,7,8\n",
        "id,Sales,Sales\n,Q1,Q2\n1,5,6\n",
        "Source,UN,\nCountry,2022,2023\nChad,17,18\n",
        "Prices,,\nCountry,2025-01-01,2025-02-01\nChad,17,18\n",
    ],
)
def test_an_unclear_header_names_the_option(write, content):
    with pytest.raises(SourceError, match=r"unclear which row .* skip_rows"):
        rows_of(write(content))


@pytest.mark.parametrize("value", ["it\u2019s", "£5 each", "é", "Ærø \u2013 5 €"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-32"])
def test_a_short_text_is_decoded(write, value, encoding):
    assert rows_of(write(f"id,c\n0,{value}\n".encode(encoding))) == [{"id": 0, "c": value}]


def test_pounds_in_windows_1252(write):
    assert rows_of(write("a,b\n£5.00,£6.50\n".encode("cp1252"))) == [{"a": 5, "b": 6.5}]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_wide_encodings_need_no_mark(write, encoding):
    path = write(CLEAN.encode(encoding))
    assert rows_of(path) == rows_of(path, encoding=encoding) == ROWS


def test_an_empty_array_among_json_parts(write, tmp_path):
    write("[]", "a.json")
    write('[{"v": 1}]', "b.json")
    assert rows_of(tmp_path) == [{"v": 1}]


def test_a_header_that_lacks_a_name_is_no_title(write):
    assert rows_of(write("a,b,\nx,y,z\n")) == [{"a": "x", "b": "y", "column_3": "z"}]


def test_a_quoted_empty_cell_is_the_empty_text(write):
    path = write('id,v\n1,""\n2,\n3,x\n')
    assert (bad_rows(check(path, "notEmpty", "v")), bad_rows(check(path, "notNull", "v"))) == ([1], [2])


def test_with_one_column_an_empty_line_is_null(write):
    assert bad_rows(check(write("v\n1\n\n3\n"), "notNull", "v")) == [2]


def test_with_one_column_no_value_is_cut(write):
    assert rows_of(write("v\n1,5\n2,25\n")) == [{"v": 1.5}, {"v": 2.25}]
    assert rows_of(write("v\n1|2\nb\n")) == [{"v": "1|2"}, {"v": "b"}]


def test_a_blank_before_a_quoted_value(write):
    assert rows_of(write('a, b, c\n1, "x, y", 2.5\n')) == [{"a": 1, "b": "x, y", "c": 2.5}]


def test_a_header_alone_is_no_rows(write):
    assert check(write("id,at\n"), "notFuture", "at", filter="id > 0")["status"] == "empty"


def test_an_empty_row_past_the_sample(write):
    result = check(write(ending_in("a") + ",\n7,\n"), "notNull", "v")
    assert (result["evaluated"], bad_rows(result)) == (PAST_THE_SAMPLE + 1, [PAST_THE_SAMPLE + 2])


def test_windows_1252_that_shows_only_at_the_end(write):
    path = write(ending_in("a" * 200, "Café Müller").encode("cp1252"))
    [record] = check(path, "minLength", "v", value=50)["record_anomalies"]
    assert record["row"] == {"v": "Café Müller"}


def test_a_json_key_that_only_the_last_record_has(write):
    path = write('{"id": 1}\n' * PAST_THE_SAMPLE + '{"id": 2, "v": -1}\n', "a.jsonl")
    assert bad_rows(check(path, "notNegative", "v")) == [PAST_THE_SAMPLE + 1]


def test_filters_reach_into_nested_json(write):
    path = write('{"id": 1, "to": {"city": "Oslo"}}\n{"id": 2, "to": {"city": "Rome"}}\n', "a.jsonl")
    assert bad_rows(check(path, "maxValue", "id", value=0, filter="(\"to\" ->> 'city') = 'Rome'")) == [2]


@pytest.mark.parametrize(
    ("content", "options", "row"),
    [
        ("a,b\nЩи,1\n".encode("cp1251"), {"encoding": "cp1251"}, {"a": "Щи", "b": 1}),
        ("a:b\nx,y:1\n", {"delimiter": ":"}, {"a": "x,y", "b": 1}),
        ("a,b\n'x,y',1\n", {"quote": "'"}, {"a": "x,y", "b": 1}),
        ('a,b\n"x,1\n', {"quote": ""}, {"a": '"x', "b": 1}),
        ('a,b\n"x\\"y",1\n', {"escape": "\\"}, {"a": 'x"y', "b": 1}),
        ("p,q\na,b\nx,1\n", {"skip_rows": 1}, {"a": "x", "b": 1}),
        ("x,1\n", {"columns": ["a", "b"]}, {"a": "x", "b": 1}),
        ("a,b,c\n?,-999,NA\n", {"null_values": ["?", "-999"]}, {"a": None, "b": None, "c": "NA"}),
        ("a,b\n007,7\n", {"types": {"a": "integer", "B": "text"}}, {"a": 7, "b": "7"}),
        ("a,b\n20250425,7\n", {"date_format": {"a": "%Y%m%d"}}, {"a": "2025-04-25", "b": 7}),
        ('{"a": 1}\n', {"format": "json"}, {"a": 1}),
    ],
)
def test_options_override_what_is_inferred(write, content, options, row):
    assert rows_of(write(content), **options) == [row]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delimeter": ";"}, "no argument 'delimeter'; did you mean 'delimiter'"),
        ({"encoding": "klingon"}, "'klingon' is not an encoding"),
        ({"delimiter": '"'}, "cannot be the quote"),
        ({"date_format": "%Q"}, "date_format: .*%Q"),
        ({"types": {"amuont": "text"}}, "no column 'amuont'; did you mean 'amount'"),
        ({"types": {"amount": "money"}}, "types: input should be 'text'"),
        ({"sheet": "a"}, "sheet does not apply to csv"),
    ],
)
def test_bad_options_are_refused(write, options, message):
    with pytest.raises(ConfigurationError, match=f"file_options: .*{message}"):
        rows_of(write(CLEAN), **options)


@pytest.mark.parametrize("last", ['""', ""])
def test_an_empty_cell_and_the_empty_text_differ_past_the_sample(write, last):
    assert check(write(ending_in("a", last)), "notNull", "v")["violations"] == (0 if last else 1)


@pytest.mark.parametrize(("code", "nulls"), [("12", 2), ("007", 1), ("1_0", 1)])
def test_the_empty_text_is_null_only_among_numbers(write, code, nulls):
    path = write(column("", *["7"] * PAST_THE_SAMPLE, code, '""'))
    assert check(path, "notNull", "v")["violations"] == nulls


def test_a_value_under_no_name_past_the_sample_is_a_column(write):
    path = write("id,v,\n" + "1,a,\n" * PAST_THE_SAMPLE + "2,b,note\n")
    assert check(path, "notNull", "column_3")["violations"] == PAST_THE_SAMPLE
