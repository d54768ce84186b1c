"""A broken file is an error that names the cause and the place, and never quotes the row."""

import gzip
import traceback

import pytest

from airflow_dq_provider.core.errors import SourceError
from tests.core.files.reading import check, ending_in

SECRET = "CANARY-77"
GOOD = ending_in("a")
RECORD = '{"id": 1, "v": "a"}\n'
FAULTS = {
    "long.csv": (f"{GOOD}1,{SECRET},x\n2,b\n", "line 3002: the header has 2 fields"),
    "short.csv": (f"id,v\n1,a\n{SECRET}\n2,b\n", "line 3: the header has 2 fields"),
    "shifted.csv": (f"id,name,city,note\n1,Bo,Rome,\n2,{SECRET}, Ann,Oslo,\n", "line 3: the header has 4"),
    "shifted late.csv": (f"{GOOD}1,{SECRET},\n", "line 3002: the header has 2 fields"),
    "surplus.csv": ("id,v\n" + "1,a,\n" * 3000 + f"1,a,{SECRET}\n", "more fields than the header"),
    "comma.json": ('[{"id": 1},]', "trailing comma"),
    "comma.jsonl": ('{"id": 1},\n{"id": 2},\n', "line 1: it has a trailing comma"),
    "titled.csv": (f"Title\n\nid,v\n1,a\n2,b\n3,{SECRET},x\n", "line 6: the header has 2 fields"),
    "narrow header.csv": (f"id,v\n1,a,{SECRET}\n2,b,{SECRET}\n", "line 2: the header has 2 fields"),
    "open quote.csv": (f'{GOOD}1,"{SECRET}', "line 3002: a quoted value is not closed"),
    "cut.csv.gz": (gzip.compress(GOOD.encode())[:-20], "ended before the end"),
    "cut late.csv.gz": (gzip.compress(ending_in("a" * 200).encode())[:-20], "Unexpected end of GZIP"),
    "empty.csv": ("", "is empty"),
    "binary.csv": (bytes(range(256)) * 4, "is not text"),
    "cut.jsonl": (f'{RECORD}\n{RECORD}{{"v": "{SECRET}', "line 4: unexpected"),
    "array in lines.jsonl": (f'{RECORD}["{SECRET}"]\n', "line 2: a record is not an object"),
    "repeated key.jsonl": (RECORD * 3000 + f'{{"id": 1, "id": "{SECRET}"}}\n', "distinct keys"),
    "keys.jsonl": ('{"id": 1}\n{"ID": 2}\n', "differ only in case"),
    "cut.json": (f'[{{"id": "{SECRET}"}},', "the array is never closed"),
    "bad.json": (f'[{{"id": 1}},\n{{"id": {SECRET}}}]', "line 2"),
    "cut.parquet": (b"PAR1" + SECRET.encode(), "magic bytes"),
    "cut.xlsx": (b"PK\3\4" + SECRET.encode(), "is cut short, or is no workbook"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_broken_file(write, name):
    content, message = FAULTS[name]
    with pytest.raises(SourceError, match=message) as caught:
        check(path := write(content, name), "notNull", "id")
    assert path in str(caught.value)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_a_broken_reference_file(write):
    write(f"id,v\n1,{SECRET},x\n", "reference.csv")
    with pytest.raises(SourceError, match=r"reference\.csv' is malformed or cut short at line 2"):
        check(write(GOOD), "existsIn", "id", ref_table="reference.csv")
