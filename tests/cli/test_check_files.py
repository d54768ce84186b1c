import json
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate, load_checks
from airflow_dq_provider.core.checks.files import read_check_file
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Between, NotNull
from scripts.reference import BUILT_IN, examples
from tests.cli.conftest import execute, write_checks

GOOD = """\
checks:
  - rule: notNull
    field: Größe
  - rule: between
    field: amount
    min: 0
    max: "{{ params.most }}"
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("checks") / "orders.yml"

    def write_and_read(content, reader=read_check_file):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(path)

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_gives_the_checks_that_python_would(read, encoding, line_end):
    checks = read(GOOD.replace("\n", line_end).encode(encoding), load_checks)
    assert checks == [NotNull(field="Größe"), Between(field="amount", min=0, max="{{ params.most }}")]


@pytest.mark.parametrize(
    "word",
    [
        *("NO", "on", "Yes", "True", "=", "06:15", "2025-12-01", "2025-12-01T06:15:00+02:00"),
        *("010", "0x1F", "1_000", "1e3", "1.10", "-0", "+1", ".inf", "0.1000000000000000000001"),
    ],
)
def test_a_word_that_yaml_would_change_keeps_its_spelling(read, word):
    [check] = read(f"checks:\n- rule: expectedValues\n  field: a\n  values:\n  - {word}\n")
    assert check["values"] == [word]


def test_plain_numbers_booleans_and_nulls_are_typed(read):
    [check] = read("checks: [{rule: expectedValues, field: a, values: [42, -0.995, true, null, '7', '']}]")
    assert json.dumps(check["values"]) == '[42, -0.995, true, null, "7", ""]'


def test_the_rule_reads_a_kept_word_as_its_column_requires(shop):
    execute(
        "CREATE TABLE t (code TEXT, n INTEGER); INSERT INTO t VALUES ('NO', 10), ('010', 1000), ('1.10', 10)"
    )
    path = write_checks(
        "{rule: expectedValues, field: code, values: [NO, 010, 1.10]}",
        "{rule: expectedValues, field: n, values: [010, 1e3]}",
        "{rule: greaterThan, field: n, value: 010, inclusive: yes}",
        "{rule: greaterThan, field: n, value: 010, inclusive: no}",
    )
    report = evaluate("shop.db", load_checks(path), table="t")
    assert [check.violations for check in report.checks] == [0, 0, 0, 2]


def test_a_merged_mapping_yields_to_the_checks_own_keys(read):
    first, second = read("checks:\n- &a {rule: notNull, field: a, tags: [x]}\n- {field: b, <<: *a}")
    assert second == {"rule": "notNull", "field": "b", "tags": ["x"]}
    assert second["tags"] is not first["tags"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("between", "betwen", "line 4: check 2: There is no rule 'betwen'; did you mean 'between'"),
        ("min:", "mni:", "line 6: check 2: between: there is no argument 'mni'; did you mean 'min'"),
        ("min: 0", "min: 06:15", "line 6: check 2: between: min: '06:15' is not a number"),
        ("min: 0", "name: cap", "line 4: check 2 ('cap'): between: min is required"),
        ("min: 0", "min: 0\n    min: 1", "line 7: the key 'min' is given twice"),
        ("min: 0", "min:", "line 6: a value is missing"),
        ("min: 0", "min: {{ least }}", "line 6: a value that starts with a template must be in quotes"),
        ("min: 0", "min: {{ ds }}T00:00", "line 6: this is not valid YAML (a value that starts with a"),
        ("min: 0", "min: {% if a %}1{% endif %}", "line 6: this is not valid YAML (a value that starts"),
        ("min: 0", "min: !!python/name:os.getcwd ''", "is a YAML tag"),
        ("min: 0", 'min: "\\bword"', "line 6: in double quotes \\b is a backspace"),
        ("min: 0", "min: *nothing", "line 6: this is not valid YAML"),
        ("    min: 0", "\tmin: 0", "line 6: this is not valid YAML (it is indented with a tab"),
        ("rule: between", "rule:\xa0between", "is a non-breaking space"),
        ("min: 0", "<<: 1", "<< takes a mapping"),
        ("    field", "    name: same\n    field", "line 6: Two checks are both named 'same'"),
        ("- rule: notNull\n    field: Größe", "- notNull", "line 2: check 1: A check is"),
        ("checks:", "check:", "line 1: there is no key 'check'; did you mean 'checks'?"),
        ("checks:", "table: orders\nchecks:", "there is no key 'table'; the only top-level key is 'checks'"),
        ("checks:", "checks: []\n---\nchecks:", "line 2: this is not valid YAML"),
        (GOOD, "checks: []", "line 1: checks must be a list of 1 to 10,000 checks"),
        (GOOD, "# nothing yet", "it must hold the key 'checks:'"),
        (GOOD, "rule_type: notNull", "convert it with from_payload"),
    ],
)
def test_a_mistake_is_placed_and_named(read, old, new, message):
    with pytest.raises(ConfigurationError, match=r"orders\.yml") as refusal:
        read(GOOD.replace(old, new))
    assert message in str(refusal.value)


def test_a_file_that_cannot_be_read_says_why(read, tmp_path):
    with pytest.raises(ConfigurationError, match="line 3: this is not UTF-8"):
        read(GOOD.encode("cp1252"))
    with pytest.raises(ConfigurationError, match=r"absent\.yml: it cannot be read \(No such file"):
        load_checks(tmp_path / "absent.yml")


UNDER_A_CAP = """
import resource, sys
from airflow_dq_provider.core import load_checks
resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        print(len(load_checks(path)))
    except ValueError as error:
        print(error)
"""


def test_a_hostile_file_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    def tower(template):
        return "a0: &a0 {x: x}\n" + "".join(
            f"a{level + 1}: &a{level + 1} {template.replace('*', f'*a{level}')}\n" for level in range(30)
        )

    cases = {
        "checks: " + "[" * 1_000_000: "nest",
        "- " * 500_000: "nested more than 20 deep",
        "checks: &a [*a]": "nested more than 20 deep",
        tower("[*]"): "nested more than 20 deep",
        tower("[*, *, *, *, *, *, *, *, *]"): "counting each use of an alias",
        tower("{<<: [*, *, *, *, *, *, *, *, *]}"): "counting each use of an alias",
        f"a: &a {'x' * 1_000_000}\nb: [{'*a, ' * 10_000}]": "counting each use of an alias",
        f"[{'1,' * 990_000}]": "more than 150,000 values",
        "#" * 2_000_001: "larger than 2,000,000 bytes",
        "checks:\n" + "- {rule: rowCount, min: 1}\n" * 10_001: "1 to 10,000 checks",
        f"checks: [{{rule: minValue, field: a, value: {'9' * 100_000}}}]": "not a finite number",
    }
    paths = [tmp_path / f"{number}.yml" for number in range(len(cases))]
    for path, content in zip(paths, cases, strict=True):
        path.write_text(content)
    lines = subprocess.check_output([sys.executable, "-c", UNDER_A_CAP, *paths], text=True).splitlines()
    for line, expected in zip(lines, cases.values(), strict=True):
        assert expected in line


PIECES = [*"[]{}:,-?&*!|>'\"#%\\\n\t\0 ", "\n  ", "<<: ", "&a ", "*a", "{{", "null", "\ufeff", '"\\ud800"']
ODD_VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 0.5, 10**30, "", "a", "1e999", "5%", "2h", "2025-01-01", "{{ x }}"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=3,
)
ARGUMENTS = st.sampled_from(
    [(example, name) for example in examples() for name in ["rule", *BUILT_IN[example["rule"]].model_fields]]
)


@given(st.lists(st.tuples(st.integers(0, len(GOOD)), st.integers(0, 5), st.sampled_from(PIECES)), max_size=4))
def test_damaged_text_is_read_or_refused_but_never_crashes(read, edits):
    text = GOOD
    assert load_rules(read, text)
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    with suppress(ConfigurationError):
        assert load_rules(read, text)


@given(st.binary())
def test_arbitrary_bytes_are_refused(read, content):
    with pytest.raises(ConfigurationError):
        read(content)


@given(ARGUMENTS, ODD_VALUES)
def test_any_value_for_any_argument_is_read_or_refused(read, argument, value):
    example, name = argument
    assert load_rules(read, json.dumps({"checks": [example] * 2})) == {example["rule"]}
    with suppress(ConfigurationError):
        assert load_rules(read, json.dumps({"checks": [{**example, name: value}] * 2})) == {example["rule"]}


def load_rules(read, text):
    return {check.rule for check in read(text, load_checks)}
