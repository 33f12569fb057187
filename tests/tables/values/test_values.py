"""Numbers, dates and missing values in their usual spellings; doubts are settled by evidence, or refused."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from corrpipe.errors import InputError
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.formats import delimited
from corrpipe.tables.values.cells import loose_keys
from corrpipe.tables.values.parsing import read_numbers, spelt_kind
from corrpipe.tables.values.spelling import Spelling
from tests.tables.support import kinds_of

NUMBERS = {
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1,234,567": 1234567,
    "1.234.567": 1234567,
    "1\u00a0234,5": 1234.5,
    "1'234.5": 1234.5,
    "12,34,567": 1234567,
    "0,125": 0.125,
    "$1,200": 1200,
    "-$12.50": -12.5,
    "12,5 €": 12.5,
    "CHF 12": 12,
    "(12)": -12,
    "12-": -12,
    "−12": -12,
    "12.5%": 0.125,
    "1,5E+03": 1500,
    "１２": 12,
    "-inf": -np.inf,
    "1:30 pm": 13.5 * 3600,
}
DATES = {
    "2020-04-13": "2020-04-13",
    "2020/4/13": "2020-04-13",
    "13/04/2020": "2020-04-13",
    "4/13/20": "2020-04-13",
    "03.04.2020": "2020-04-03",
    "13-Apr-99": "1999-04-13",
    "13. März 2020": "2020-03-13",
    "April 3rd, 2020": "2020-04-03",
    "Apr 2020": "2020-04-01",
    "2020-04": "2020-04-01",
    "4/13/2020 12:05 AM": "2020-04-13 00:05",
    "2020-04-13T10:00:30.5+02:00": "2020-04-13 08:00:30.5",
    "Mon, 13 Apr 2020 10:00:00 GMT": "2020-04-13 10:00",
}


@pytest.mark.parametrize("cell", NUMBERS)
def test_numbers_in_their_usual_spellings(cell):
    assert read_numbers(pd.Series([cell]), "x").tolist() == [NUMBERS[cell]]


@pytest.mark.parametrize("cell", [*NUMBERS, *DATES, "∞", "-Infinity"])
def test_each_spelling_is_enough_to_tell_a_columns_kind(cell):
    kind = spelt_kind(pa.array([cell, "n/a"], pa.large_string()), Spelling())
    assert kind == ("date" if cell in DATES else "number")


@pytest.mark.parametrize(
    "cell", ["1,23,4", "1.2.3", "12-34", "--1", "(12", "12 34", "10²", "0x1A", "1e", "$"]
)
def test_what_only_resembles_a_number_is_named_with_its_row(cell):
    with pytest.raises(InputError, match="row 1 has"):
        read_numbers(pd.Series(["1", cell]), "x")


@pytest.mark.parametrize("cell", DATES)
def test_dates_in_their_usual_spellings(read, cell):
    assert read(f"when\tn\n{cell}\t1\n").frame["when"][0] == pd.Timestamp(DATES[cell])


@pytest.mark.parametrize("cell", ["2021-02-29", "31/31/2020", "1.2.10", "12 Foo 2020"])
def test_what_only_resembles_a_date_stays_text(read, cell):
    assert read(f"when\tn\n{cell}\t1\n").frame["when"][0] == cell


@pytest.mark.parametrize("word", ["", " ", "NA", "n/a", "#N/A", "NULL", "NaN", "?", "-", "\\N"])
def test_the_usual_spellings_of_missing(read, word):
    frame = read(f"n,day,word,k\n1,2020-01-02,red,1\n{word},{word},{word},2\n3,2020-01-09,blue,3\n").frame
    features, notices = Encoder.fit(frame).transform_noting(frame)
    assert np.isnan(features.values).all(axis=0).sum() == 0
    assert np.isnan(features.values[1]).tolist() == [True, True, True, False]
    assert notices == []


def test_na_among_codes_and_none_among_words_are_categories(predict):
    training = "region,cover\nEU,None\nNA,Full\nNA,None\nAPAC,Full\nNA,None\n"
    assert predict(training, "region,cover\nNA,None\n").tolist() == [[0, 0]]


def test_the_words_for_missing_can_be_replaced(predict):
    training = "name,n\nNA,1\nNA,-999\nAnn,3\nunknown,4\n"
    features = predict(training, training, missing=["unknown", -999])
    np.testing.assert_array_equal(features, [[0, 1], [0, np.nan], [1, 3], [np.nan, 4]])


@pytest.mark.parametrize(
    ("content", "setting", "choices"),
    [
        ("x;k\n1,234;a\n2,345;b\n", "decimal", {",": 1.234, ".": 1234}),
        ("x;k\n1.234;a\n2.345;b\n", "decimal", {".": 1.234, ",": 1234}),
        ("x\tk\n1,234\ta\n1,5\tb\n1.5\tb\n", "decimal", {",": 1.234, ".": 1234}),
        (
            "x,k\n03/04/2020,a\n05/06/2020,b\n",
            "date_order",
            {"day_first": pd.Timestamp("2020-04-03"), "month_first": pd.Timestamp("2020-03-04")},
        ),
    ],
)
def test_a_doubt_is_refused_with_the_setting_that_settles_it(read, content, setting, choices):
    frame = read(content).frame
    with pytest.raises(InputError, match=rf"'x' has '.*' in row 0.*data\.read\.{setting}") as raised:
        Encoder.fit(frame)
    assert raised.value.key == f"data.read.{setting}"
    assert Encoder.fit(frame[["k"]]).columns == ["k"]
    for choice, value in choices.items():
        assert read(content, **{setting: choice}).frame["x"][0] == value


def test_another_cell_or_column_settles_a_doubt(read):
    assert read("x;y\n1.234;0,5\n2.345;1\n").frame["x"][0] == 1234
    assert read("x\ty\n1,200\t1\n950\t2\n").frame["x"][0] == 1200
    assert read("x,y\n03/04/2020,25/12/2020\n").frame["x"][0] == pd.Timestamp("2020-04-03")


def test_between_commas_a_comma_is_presumed_aloud_to_group_thousands(read):
    table = read('x,k\n"1,234",a\n"2,345",b\n')
    assert (table.frame["x"][0], table.assumed["decimal"]) == (1234, ".")
    assert "data.read.decimal" in table.notices[0].message


@pytest.mark.parametrize(
    ("cells", "codes"), [("$5 €6", ["mixed_units"]), ("5% 6", ["mixed_units"]), ("5% 0", []), ("$5 6", [])]
)
def test_mixed_units_draw_a_warning(read, cells, codes):
    frame = read("x\n" + cells.replace(" ", "\n")).frame
    assert [notice.code for notice in Encoder.fit(frame).notices] == codes


def test_codes_keep_their_digits_unless_declared_numbers(read):
    content = "zip,card,k\n007,12345678901234567891,1\n120,12345678901234567892,2\n"
    assert read(content).frame.loc[0].tolist() == ["007", "12345678901234567891", 1]
    frame = read(content, types={"ZIP": "number", "k": "category"}).frame
    assert kinds_of(Encoder.fit(frame)) == {"zip": "number", "card": "category", "k": "category"}
    with pytest.raises(InputError, match="Did you mean 'card'"):
        read(content, types={"crad": "number"})


@pytest.mark.parametrize(
    ("training", "row"),
    [
        ("x;k\n1,234;a\n0,5;b\n", "1,234;a"),
        ("x;k\n1.234;a\n1.000.000;b\n", "1.234;a"),
        ('x,k\n"1,234",a\n"0,5",b\n', '"1,234",a'),
        ("x,k\n03/04/2020,a\n25/12/2020,b\n", "03/04/2020,a"),
        ("x,k\n03/04/2020,a\n12/25/2020,b\n", "03/04/2020,a"),
        ("x,k\n007,a\n7,b\n7,b\n", "007,a"),
        ("x,k\n1.10,a\n1.1,b\nbeta,b\n", "1.10,a"),
        ("x,k\nNA,a\nEU,b\n", "NA,a"),
    ],
)
def test_a_row_alone_is_read_as_it_was_in_training(predict, training, row):
    alone = predict(training, f"{training.splitlines()[0]}\n{row}\n")
    assert not np.isnan(alone).any()
    np.testing.assert_array_equal(alone[0], predict(training, training)[0])


def test_a_later_file_from_another_locale_is_read_its_own_way_or_refused(predict):
    german, english = "x;k\n0,5;a\n1.000;b\n", "x,k\n0.5,a\n1000,b\n"
    assert predict(german, "x,k\n1.25,a\n")[0, 0] == 1.25
    assert predict(german, "x,k\n1.125,a\n")[0, 0] == 1.125
    assert predict(english, "x;k\n1,125;a\n1,5;a\n")[0, 0] == 1.125
    with pytest.raises(InputError, match=r"data\.read\.decimal"):
        predict(english, "x;k\n1,125;a\n")


def test_evidence_in_a_late_batch_settles_the_early_ones(predict, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK", 300)
    training = "x,k\n2020-04-03,a\n2020-12-25,b\n"
    features = predict(training, "x,k\n" + "03/04/2020,a\n" * 100 + "25/12/2020,b\n")
    np.testing.assert_array_equal(features[[0, -1]], predict(training, training))


def test_loose_keys_agree_across_spellings():
    keys = loose_keys(pd.Series(["007", 7, 7.0, " TRUE", True, "1e2", 100, None, "-0.0"]))
    assert keys.tolist() == ["7", "7", "7", "true", "true", "100", "100", None, "0"]
