import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest

from corrpipe.errors import InputError
from corrpipe.tables import writing
from corrpipe.tables.reading.reader import read_table
from corrpipe.tables.writing import write_table

TEXTS = [
    "=1+1",
    "+A1",
    "-2+3",
    "@SUM(A1)",
    "'=x",
    "''-y",
    "'plain",
    "007",
    "-5",
    'a,"b"\nc',
    "Zürich",
    "#N/A",
]
FRAME = pd.DataFrame(
    {
        "=id": TEXTS,
        "n": np.arange(len(TEXTS)) - 3,
        "score": [np.nan, *np.arange(1, len(TEXTS)) / 8],
        "day": pd.date_range("2020-04-01", periods=len(TEXTS), freq="36h", unit="us"),
    }
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "xlsx", "parquet"])
def test_what_is_written_in_batches_reads_back(tmp_path, suffix):
    write_table((FRAME[:0], FRAME[:5], FRAME[5:]), path := tmp_path / f"out.{suffix}")
    pd.testing.assert_frame_equal(read_table(path, text_columns=["=id"]).frame, FRAME)


def test_no_text_in_a_csv_file_starts_a_formula(tmp_path):
    write_table(pd.concat([FRAME, pd.DataFrame({"=id": ["\t=1", " =1"]})]), path := tmp_path / "out.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        texts = [row[0] for row in csv.reader(file)]
    assert [text for text in texts if text.lstrip().startswith(tuple("=+-@"))] == ["-5"]


def test_text_in_a_workbook_is_typed_as_text(tmp_path):
    write_table(FRAME, path := tmp_path / "out.xlsx")
    column = openpyxl.load_workbook(path).active["A"]
    assert {(cell.data_type, cell.number_format) for cell in column} == {("s", "@")}
    assert column[1].value == "=1+1"


def test_a_workbook_takes_what_a_cell_cannot_hold_as_text(tmp_path):
    frame = pd.DataFrame(
        {"id": [2**60 + 1], "x": [np.inf], "t": ["a\x07b"], "at": [pd.Timestamp(0, tz="UTC")]}
    )
    write_table(frame, path := tmp_path / "out.xlsx")
    row = read_table(path).frame.loc[0].tolist()
    assert row == [str(2**60 + 1), np.inf, "a\ufffdb", pd.Timestamp(0)]


def test_a_sheet_saved_again_in_another_locale_reads_the_same(tmp_path):
    write_table(FRAME, path := tmp_path / "out.csv")
    shown = pd.read_csv(
        path, keep_default_na=False, na_values=[""], parse_dates=["day"], date_format="ISO8601"
    )
    shown.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", encoding="cp1252")
    pd.testing.assert_frame_equal(read_table(path).frame, FRAME)


def test_only_a_file_that_needs_one_has_a_byte_order_mark(tmp_path):
    write_table(pd.DataFrame({"row": [0], "id": ["a"], "p": [None]}), path := tmp_path / "out.csv")
    assert path.read_bytes() == b"row,id,p\n0,a,\n"
    write_table(FRAME, path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")


def test_mixed_and_nested_cells_are_written_as_text(tmp_path):
    frame = pd.DataFrame({"mixed": [1, "=a"], "list": [[1], [2]], "kind": pd.Categorical(["=b", "c"])})
    write_table(frame, path := tmp_path / "out.csv")
    assert path.read_text().splitlines()[1:] == ["1,[1],'=b", "'=a,[2],c"]


def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, monkeypatch):
    def batches():
        yield FRAME
        raise KeyboardInterrupt

    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_table(batches(), path)
    monkeypatch.setattr(writing, "SHEET_ROWS", 5)
    with pytest.raises(InputError, match="at most 5 rows"):
        write_table(FRAME, tmp_path / "out.xlsx")
    with pytest.raises(InputError, match=r"End it in \.csv"):
        write_table(FRAME, tmp_path / "out.xls")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
