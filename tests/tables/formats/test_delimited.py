"""However a table is saved as text, it reads as the clean one does, or is refused with the cause."""

import bz2
import gzip
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from corrpipe.errors import InputError
from corrpipe.tables.formats import delimited, streams
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.reading.reader import read_batches, read_table

CLEAN = pd.DataFrame(
    {
        "age": [31, 45, 27, 52, 38, 60],
        "spend": [1.5, 20.25, 3.0, 1234.5, 0.75, 8.0],
        "city": ["Zürich", "Lyon", "Lyon", "Málaga", "Zürich", "Lyon"],
        "label": ["yes", "no", "no", "yes", "no", "yes"],
    }
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = TEXT.splitlines(keepends=True)
BODY = "".join(ROWS)

FORMS = {
    "clean": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", "  "),
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "a space before each quote": CLEAN.to_csv(index=False, quoting=1).replace(",", ", "),
    "padded": TEXT.replace(",", " , "),
    "windows line ends": TEXT.replace("\n", "\r\n"),
    "doubled carriage returns": TEXT.replace("\n", "\r\r\n"),
    "old mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "dos end mark": TEXT + "\x1a",
    "bom": "\ufeff" + TEXT,
    "a bom misread and saved": "ï»¿" + TEXT,
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "utf-16 without a bom": TEXT.encode("utf-16-be"),
    "cp1252": TEXT.encode("cp1252"),
    "sep line": "sep=^\n" + TEXT.replace(",", "^"),
    "title": "Customers, by city\n\n" + TEXT,
    "padded title": "Customers,,,\nExported,2024-01-31,,\n,,,\n" + TEXT,
    "a title as wide as the table": "Sales,north,2024,draft\n" + TEXT,
    "group names above": "person,,place,\n" + TEXT,
    "units below": HEADER + "years,EUR,,\n" + BODY,
    "a comment as wide as the table": "# one, two, three, four\n" + TEXT,
    "a rule below": HEADER + "---,-,,\n" + BODY,
    "comments": "# exported\n" + HEADER + ROWS[0] + "# page 2\n" + "".join(ROWS[1:]),
    "empty rows": "\n" + HEADER + "\n,,,\n  \n".join(ROWS) + ",,,\n\n",
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators in rows only": HEADER + BODY.replace("\n", ",\n"),
    "an empty first column": "".join(f",{line}" for line in [HEADER, *ROWS]),
    "a repeated column": CLEAN[[*CLEAN, "label"]].to_csv(index=False),
    "the header again": HEADER + "".join(ROWS[:3]) + HEADER + "".join(ROWS[3:]),
    "a total": TEXT + "Total,1268,,\n",
    "a footer": TEXT + "\n(6 rows)\nSource: the sales system\n",
    "nul padding": TEXT.replace("Lyon", "Lyon\0"),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "zstd": pa.compress(TEXT.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_ordinary_file_reads_as_the_clean_one(read, form):
    table = read(FORMS[form])
    pd.testing.assert_frame_equal(table.frame, CLEAN)
    pd.testing.assert_frame_equal(read(FORMS[form], **table.assumed).frame, CLEAN)


@pytest.mark.parametrize(
    ("form", "code"),
    [
        ("title", "title_rows"),
        ("units below", "units_row"),
        ("comments", "comment_rows"),
        ("the header again", "repeated_header"),
        ("a total", "footer_rows"),
        ("a footer", "footer_rows"),
        ("cp1252", "assumed_encoding"),
        ("a repeated column", "repeated_columns"),
    ],
)
def test_what_is_skipped_or_presumed_is_said(read, form, code):
    assert code in [notice.code for notice in read(FORMS[form]).notices]


def test_the_guesses_are_recorded(read):
    table = read(("Report\n" + FORMS["decimal commas"]).encode("cp1252"))
    assert table.assumed == {"encoding": "cp1252", "separator": ";", "header_row": 2, "decimal": ","}
    assert read(TEXT).notices == []


def test_each_guess_can_be_overridden(read):
    assert read("miasto,n\nŁódź,1\n".encode("cp1250"), encoding="cp1250").frame["miasto"][0] == "Łódź"
    assert list(read("a;b,c\n1;2,3\n", separator="comma").frame) == ["a;b", "c"]
    assert list(read("x,y\na,b\n1,2\n", header_row=2).frame) == ["a", "b"]
    assert read("1,2.5\n3,4.5\n", header_row=0).frame["column_2"].tolist() == [2.5, 4.5]


@pytest.mark.parametrize(
    "options", [{"separator": ";;"}, {"encoding": "rot13"}, {"decimal": "x"}, {"sep": ";"}]
)
def test_a_wrong_setting_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ReadOptions(**options)


def test_a_zip_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", TEXT)
        archive.writestr("__MACOSX/._t.csv", "x")
    pd.testing.assert_frame_equal(read_table(path).frame, CLEAN)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", TEXT)
    with pytest.raises(InputError, match=r"'t\.csv', 'other\.csv'"):
        read_table(path)


@pytest.mark.parametrize("index_label", [None, False], ids=["pandas", "R"])
def test_row_names_get_a_column_of_their_own(read, index_label):
    frame = read(CLEAN.to_csv(index_label=index_label)).frame
    pd.testing.assert_frame_equal(frame.drop(columns="Unnamed: 0"), CLEAN)


def test_headers_are_tidied_and_made_unique(read):
    frame = read(' a ,"b\nc",a,A,2020\n1,2,3,4,5\n6,7,8,9,0\n').frame
    assert list(frame) == ["a", "b c", "a.1", "A", "2020"]
    assert list(read("# of rooms,b\n1,2\n3,4\n").frame) == ["# of rooms", "b"]
    assert list(read("0,1,2\n0.5,0.25,1\n0.1,0.2,0\n").frame) == ["0", "1", "2"]


def test_one_column_has_no_separator(read):
    assert read("price\n1,5\n2,25\n3,5\n").frame["price"].tolist() == [1.5, 2.25, 3.5]
    assert read("home town\nNew York\nLa Paz\n").frame["home town"].tolist() == ["New York", "La Paz"]


def test_a_table_of_words_keeps_its_first_row_as_the_header(read):
    frame = read(",colour,size\nann,red,small\nbob,blue,large\ncy,red,large\n").frame
    assert frame["colour"].tolist() == ["red", "blue", "red"]


def test_quotes_may_hold_separators_line_breaks_and_quotes(read):
    frame = read('note,n\n"a,b\nc",1\n"say ""hi""",2\n5" disk,3\n').frame
    assert frame["note"].tolist() == ["a,b\nc", 'say "hi"', '5" disk']


def test_a_short_row_is_padded_aloud(read):
    table = read(TEXT + "70,2.5\n")
    assert table.frame.iloc[-1].isna().tolist() == [False, False, True, True]
    assert "line 8" in table.notices[0].message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (BODY, "data.read.header_row"),
        (TEXT + "70,1,234.5,Lyon,no\n", "Line 8 .* has 5 cells"),
        (TEXT + '70,2,Lyon,"no\n71,3,Lyon,yes\n', "quote that opens in line 8"),
        (TEXT + '70,2,Lyon,"no', "quote that opens in line 8"),
        (TEXT + '70,2,"Lyon,no\n71,3,"Lyon",yes\n', "quote that opens in line 8"),
        (TEXT.encode() + "70,2,Genève,no\n".encode("cp1252"), "line 8.*data.read.encoding"),
        (gzip.compress(TEXT.encode())[:-20], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0" + bytes(range(256)), "not a text table"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as plain xlsx"),
        ("<!DOCTYPE html><p>Please log in", "web page"),
    ],
    ids=range(12),
)
def test_a_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_suggests_its_neighbour(saved):
    with pytest.raises(InputError, match=r"Did you mean 'table\.csv'"):
        read_table(saved(TEXT).with_name("tabel.csv"))


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_excess_expansion_is_refused(read, monkeypatch, compress):
    monkeypatch.setattr(streams, "FREE_BYTES", 1000)
    with pytest.raises(InputError, match="limit on decompressed size"):
        read(compress(b"a,b\n" + b"0,0\n" * 100_000))
    assert len(read(compress((HEADER + BODY * 50).encode())).frame) == 300


def test_an_endless_line_or_header_is_refused(read, monkeypatch):
    with pytest.raises(InputError, match="the limit is 100,000"):
        read("a," * 100_001 + "\n", header_row=1, separator=",")
    monkeypatch.setattr(streams, "LONGEST_LINE", 100)
    with pytest.raises(InputError, match="a line of over 100 characters"):
        read("a,b\n" + "x" * 200)


def test_batches_join_up_wherever_they_are_cut(saved, monkeypatch):
    rows = "".join(f'{row},"line\nbreak"\n' if row % 7 == 0 else f"{row},plain\n" for row in range(200))
    path = saved(f"n,note\n{rows}Total,\n")
    whole = read_table(path, as_text=True)
    monkeypatch.setattr(delimited, "_CHUNK", 149)
    batches = list(read_batches(path))
    assert len(batches) > 5
    pd.testing.assert_frame_equal(pd.concat(batch.frame for batch in batches), whole.frame)
    assert [notice for batch in batches for notice in batch.notices] == whole.notices
    assert len(whole.frame) == 200


def test_a_header_alone_gives_one_empty_batch(saved):
    (batch,) = read_batches(saved(HEADER))
    assert batch.frame.shape == (0, 4)


@pytest.mark.parametrize(
    ("row", "stray", "last"),
    [
        ("Oslo,{},1", '",5,1', 30),
        ("Oslo,{},1", '",5,1', 11),
        ("{};Oslo;1", '5;";1', 30),
        ("{}, 1, Oslo", '5, 1, "', 30),
        ("red,flat,x{}", 'red,",x', 30),
    ],
)
def test_a_cell_that_swallows_rows_is_named_with_its_line(read, row, stray, last):
    lines = ["a;b;c" if ";" in row else "a,b,c", *map(row.format, range(1, 50))]
    lines[10] = lines[last] = stray
    (notice,) = read("\n".join(lines)).notices
    assert notice.code == "swallowed_rows"
    assert f"{last - 9} lines of table.csv (the first is line 11)" in notice.message


@pytest.mark.parametrize(
    "cell",
    ["Flat 2, Rose Court\n12, High Street", "Dear Ann,\n\nthanks, Bo", "a, b\n" + "c, d, e\n" * 9 + "f, g"],
)
def test_prose_may_have_as_many_commas_as_a_row(read, cell):
    table = read(f'n,note,y\n1,plain,0\n7,"{cell}",1\n')
    assert (table.frame["note"].tolist(), table.notices) == (["plain", cell], [])
