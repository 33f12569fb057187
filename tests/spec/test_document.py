import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrpipe.errors import InputError
from corrpipe.spec.document import (
    MAX_BYTES,
    dump_document,
    dump_value,
    parse_document,
    parse_value,
    read_document,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
tricky = st.sampled_from(["yes", "No", "1e-3", "007", "null", "TRUE", "1.", "<<", ">50K", "a: b", "", " x "])
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-(10**20), 10**20),
    st.floats(allow_nan=False, allow_infinity=False),
    st.text(max_size=8),
    tricky,
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5) | tricky, inner, max_size=3)
    ),
    max_leaves=8,
)


def parsed(text):
    return parse_document(text, "p.yaml").value


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("yes", "yes"),
        ("No", "No"),
        ("off", "off"),
        ("true", True),
        ("False", False),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("-1", -1),
        ("010", "010"),
        ("12:30", "12:30"),
        ("2024-13-45", "2024-13-45"),
        ("1e999", "1e999"),
        ("'1'", "1"),
        ("~", None),
    ],
)
def test_scalars_mean_what_was_typed(text, meant):
    for value in (parsed(f"key: {text}")["key"], parse_value(text, "--set")):
        assert value == meant
        assert type(value) is type(meant)


@pytest.mark.parametrize("text", [">50K", "a: b", "*_id", "#1", r"C:\data\new.csv", "http://host:5000"])
def test_a_plain_value_on_the_command_line_needs_no_quotes(text):
    assert parse_value(text, "--set") == text


@seeded
@given(values)
def test_what_is_written_is_read_back(value):
    assert repr(parsed(dump_document({"key": value}))["key"]) == repr(value)
    assert repr(parsed(f"key: {dump_value(value)}")["key"]) == repr(value)


@seeded
@given(st.text(alphabet="ab1 \n\t:-[]{},&*!'\"\\#|>?<%@\x00\xa0U", max_size=30))
def test_any_text_is_parsed_or_refused_by_name(text):
    try:
        document = parse_document(text, "p.yaml")
    except InputError as error:
        assert str(error).startswith("p.yaml")
    else:
        assert all(1 <= line <= text.count("\n") + 1 for line in document.lines.values())


def test_keys_and_list_items_know_their_lines():
    lines = parse_document("a: 1\n\nb:\n  c: 2\n  d:\n    - x\n    - y\n", "p.yaml").lines
    assert lines == {"a": 1, "b": 3, "b.c": 4, "b.d": 5, "b.d.0": 6, "b.d.1": 7}


def test_aliases_and_merges_give_separate_copies():
    value = parsed("a: &base {x: 1, y: 2}\nb: {<<: *base, y: 3}\nc: *base")
    assert value == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": {"x": 1, "y": 2}}
    assert value["a"] is not value["c"]


def doubling(levels):
    return "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(levels))


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("data:\n  label: a\n  label: b", r"line 3: data\.label is set twice, here and on line 2"),
        ("data:\n\tlabel: a", "line 2: .*spaces, not tabs"),
        ('a: 1\npath: "C:\\data"', "line 2: .*forward slashes"),
        ("a: 1\npositive: >50K", "line 2: .*quotes"),
        ("a: 1\nignore: [*_id]", "line 2: .*quotes"),
        ("a: [1, 2\nb: 3", "line 1: "),
        ("a: 1\n---\nb: 2", "line 2: .*second document"),
        ("a: !!python/name:os.getcwd", "line 1: tags are not accepted"),
        ("a: &a [*a]", "alias holds itself"),
        ("a: &a {<<: *a}", "alias holds itself"),
        pytest.param("[" * 100_000, "20 levels", id="deep"),
        pytest.param(doubling(12), "over 100,000 values", id="aliases"),
        ("[a]: 1", "key must be a name"),
        ("a: \x00", "plain UTF-8"),
    ],
)
def test_faults_are_named(text, says):
    with pytest.raises(InputError, match=says):
        parsed(text)


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + "data:\r\n  label: größe\r\n".encode(),
        "data:\n  label: größe".encode("utf-16"),
        "data:\n  label: größe".encode("cp1252"),
        "data:\n\xa0\xa0label:\xa0größe".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "p.yaml").write_bytes(content)
    assert read_document(tmp_path / "p.yaml", "p.yaml").value == {"data": {"label": "größe"}}


def test_a_file_that_is_absent_or_huge_is_refused(tmp_path):
    with pytest.raises(InputError, match="corrpipe init"):
        read_document(tmp_path / "p.yaml", "p.yaml")
    (tmp_path / "p.yaml").write_text("#" * (MAX_BYTES + 1))
    with pytest.raises(InputError, match="limit of 256 KiB"):
        read_document(tmp_path / "p.yaml", "p.yaml")
