import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from corrpipe import CorruptedLabelClassifier
from corrpipe.errors import InputError
from corrpipe.tables.labels.column import read_labels, read_truth
from corrpipe.tables.labels.vocabulary import Vocabulary

NAN = np.nan
PU = "positive_unlabelled"


@pytest.mark.parametrize(
    "column",
    [
        [1, 0, 1],
        [1.0, -1.0, 1.0],
        [True, False, True],
        ["+1", "−1", "1"],
        ["1,0", "0,0", "1.0"],
        [" YES", "no ", "Yes"],
        ["TRUE", "f", "y"],
        ["WAHR", "FALSCH", "WAHR"],
        ["positive", "negative", "Positive"],
        pd.Series(["yes", "no", "yes"], dtype="category", index=[5, 5, 1]),
        pd.Series([True, False, True], dtype="boolean"),
        np.array([[1], [0], [1]]),
    ],
)
def test_familiar_spellings_need_no_setting(column):
    assert read_labels(column, "binary").values.tolist() == [1, 0, 1]


@pytest.mark.parametrize("spelling", [(0, 1), (-1, 1), (False, True), ("No", "Yes")])
def test_the_spelling_is_the_callers(spelling):
    found = read_labels(np.array(spelling), "binary").spelling
    assert (found, list(map(type, found))) == (spelling, list(map(type, spelling)))


@pytest.mark.parametrize("column", [[1, 2], ["spam", "ham"], [0, -1], ["yes", "later"]])
def test_unfamiliar_spellings_ask_for_the_positive(column):
    with pytest.raises(InputError, match=r"Set data\.positive") as raised:
        read_labels(column, "binary")
    assert raised.value.key == "data.positive"
    assert read_labels(column, "binary", positive=str(column[1]).upper()).values.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("column", "positive", "expected"),
    [
        (["Yes", "No", "y"], True, [1, 0, 1]),
        ([1, 0], "no", [0, 1]),
        ([" >50K", "<=50K.", ">50K.", "<=50K"], ">50K", [1, 0, 1, 0]),
        ([0, 1, 2, 3], [0, "2"], [1, 0, 1, 0]),
        (["fraud", "none"], "fraud", [1, 0]),
        (["NA", "EU"], "NA", [1, 0]),
        (["+", "-"], "+", [1, 0]),
        (["a", "b", "c"] * 5, "b", [0, 1, 0] * 5),
    ],
)
def test_the_positive_may_be_a_value_or_a_list(column, positive, expected):
    assert read_labels(column, "binary", positive=positive).values.tolist() == expected


def test_all_that_a_list_makes_negative_is_named():
    (notice,) = read_labels(["a", "b", "b", "c"], "binary", positive=["a"]).notices
    assert "'b' (2 rows, first row 1), 'c' (1 row, first row 3)" in notice.message


def test_a_positive_that_never_occurs_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'spam'"):
        read_labels(["spam", "ham"], "binary", positive="spma")


@pytest.mark.parametrize(
    ("pair", "stray", "positive"),
    [
        (["yes", "no"], "maybe", None),
        (["yes", "no"], "maybe", "yes"),
        ([1, 0], 2, None),
        ([1, 0], -1, None),
        ([1, 0], 2, 1),
        (["spam", "ham"], "hma", "spam"),
        (["spam", "ham"], "hma", None),
    ],
)
def test_a_stray_third_value_is_named_with_its_row(pair, stray, positive):
    with pytest.raises(InputError, match=f"'{stray}' in row 120"):
        read_labels([*pair * 10, stray], "binary", positive=positive, rows=range(100, 121))


def test_blank_labels_are_left_out_and_counted():
    labels = read_labels(["yes", None, "no", " ", "N/A"], "binary")
    np.testing.assert_array_equal(labels.values, [1, NAN, 0, NAN, NAN])
    assert "3 rows" in labels.notices[0].message


@pytest.mark.parametrize(
    ("column", "spelling"),
    [([1, NAN], (0, 1)), (["Yes", ""], ("No", "Yes")), (["x", None], ("unlabelled", "x"))],
)
def test_under_pu_a_blank_beside_one_value_is_unlabelled(column, spelling):
    labels = read_labels(column, PU)
    assert (labels.values.tolist(), labels.spelling, labels.notices) == ([1, 0], spelling, [])
    with pytest.raises(InputError, match=r"only one class.*pu_censoring"):
        read_labels(column, "binary")


def test_under_pu_a_blank_beside_both_values_needs_a_meaning():
    with pytest.raises(InputError, match=r"Set data\.blank"):
        read_labels([1, 0, NAN], PU)
    assert read_labels([1, 0, NAN], PU, blank="unlabelled").values.tolist() == [1, 0, 0]
    np.testing.assert_array_equal(read_labels([1, 0, NAN], PU, blank="skip").values, [1, 0, NAN])


@pytest.mark.parametrize("column", [[1, 1], ["no", "No"], [None, None], []])
def test_one_class_is_refused_in_training_only(column):
    with pytest.raises(InputError, match=r"only one class|no labels"):
        read_labels(column, "binary")
    assert len(read_labels(column, "binary", need_both=False).values) == len(column)


def test_held_out_labels_are_not_all_taken_for_negatives_because_of_their_spelling():
    with pytest.raises(InputError, match="unclear which is positive"):
        read_labels(["spam", "spam"], "binary", need_both=False)
    with pytest.raises(InputError, match="never holds the positive value"):
        read_labels([1, 0], "binary", positive="spam", need_both=False)


def test_confidences_lie_above_zero_and_up_to_one():
    labels = read_labels(["0,5", "100%", ""], "confidence")
    np.testing.assert_array_equal(labels.values, [0.5, 1, NAN])
    assert labels.notices[0].code == "blank_labels"
    for column, message in [([0.5, 0], "0 in row 1"), ([80, 95], "Divide percentages"), ([1, 1], "below 1")]:
        with pytest.raises(InputError, match=message):
            read_labels(column, "confidence")
    with pytest.raises(InputError, match="pconf"):
        read_labels([0.2, 0.7, 0.9, 1], "binary")


def test_a_truth_may_be_spelt_as_the_label_is_or_as_usual():
    truth = read_truth(["spam", "HAM", "1", "no", None], spelling=("ham", "spam"))
    np.testing.assert_array_equal(truth, [1, 0, 1, 0, NAN])
    assert read_truth(["yes", "no", 1], positive=[0, 2, 4], spelling=(1, 0)).tolist() == [1, 0, 0]
    assert read_truth([1, 2], positive=2, spelling=(1, 2)).tolist() == [0, 1]
    assert read_truth(
        ["y", "no"], positive="yes", spelling=("no", "yes"), classes=["yes", "y", "no"]
    ).tolist() == [1, 0]
    classes = read_labels(list("abcd"), "binary", positive=["a", "b"]).classes
    assert read_truth(["c", "b"], positive=["a", "b"], classes=classes).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("column", "label"),
    [
        (["yes", "unsure"], {}),
        ([1, 0], {"positive": 2, "spelling": (1, 2)}),
        (["a", "unsure"], {"positive": ["a", "b"], "classes": "abcd"}),
    ],
)
def test_any_other_truth_is_named_with_its_row(column, label):
    with pytest.raises(InputError, match=f"'{column[1]}' in row 1"):
        read_truth(column, **label)


@pytest.mark.parametrize(
    ("column", "abstain"),
    [
        ([1, -1, 0, -1], [-1.0]),
        ([1.0, -1.0, 0.0, NAN], ["-1"]),
        (["1", "−1", "0", "-1,0"], [-1]),
        ([1, 0, -1, 0], [0]),
        (["yes", " UNSURE", "no", "none"], ["Unsure"]),
        (pd.Series(["y", "skip", "n", "9"], dtype="category"), ["skip", 9]),
    ],
)
def test_an_abstention_is_no_label_however_it_is_spelt(column, abstain):
    labels = read_labels(column, "binary", abstain=abstain)
    np.testing.assert_array_equal(labels.values, [1, NAN, 0, NAN])
    assert "Left out 2 rows" in labels.notices[0].message


def test_under_pu_an_abstention_is_what_a_blank_is():
    assert read_labels([1, -1, NAN], PU, abstain=[-1]).values.tolist() == [1, 0, 0]
    with pytest.raises(InputError, match=r"1 blank or '-1'.*Set data\.blank"):
        read_labels([1, 0, -1], PU, abstain=[-1])
    assert read_labels([1, 0, -1], PU, abstain=[-1], blank="unlabelled").values.tolist() == [1, 0, 0]
    np.testing.assert_array_equal(read_labels([1, 0, -1], PU, abstain=[-1], blank="skip").values, [1, 0, NAN])


@pytest.mark.parametrize("column", [[0.5, -1], ["0.5", "Unsure"], np.float32([0.5, -0.1])])
def test_an_abstention_is_no_confidence(column):
    with pytest.raises(InputError, match=r"data\.abstain"):
        read_labels(column, "confidence")
    np.testing.assert_array_equal(
        read_labels(column, "confidence", abstain=[-1, "unsure", -0.1]).values, [0.5, NAN]
    )


def test_a_value_cannot_be_both_positive_and_no_label():
    with pytest.raises(InputError, match="in both"):
        read_labels([1, 2, 3], "binary", positive=2, abstain=["2.0"])


@pytest.mark.parametrize("abstentions", [5, 80])
def test_from_python_a_third_value_is_counted_and_never_advised_to_be_negative(abstentions):
    labels = pd.Series([1, 0] * 10 + [-1] * abstentions).rename(lambda row: row + 1000)
    with pytest.raises(
        InputError, match=rf"'-1' in row 20 \({abstentions} rows in all\).*abstain.*NaN"
    ) as raised:
        CorruptedLabelClassifier().fit(np.zeros((len(labels), 1)), labels)
    assert "data.positive" not in str(raised.value)


@pytest.mark.parametrize(
    ("abstain", "column", "expected"),
    [(-1, [1, 0, -1], [1, 0, NAN]), (0, [1, -1, 0], [1, 0, NAN]), (0, [1, 0], [1, 0])],
)
def test_a_truth_may_abstain_too(abstain, column, expected):
    labels = read_labels([1, 0, -1], "binary", abstain=[abstain])
    vocabulary = Vocabulary(labels.spelling, None, labels.classes, (abstain,))
    np.testing.assert_array_equal(vocabulary.read(pd.Series(column), "truth", "data.truth"), expected)


@pytest.mark.parametrize(
    "column",
    [
        [["a"], ["a", "b"]],
        [np.array([1]), np.array([1, 0])],
        pd.Series([{"a"}, None]),
        pd.Series([[1], [0]], dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
    ],
)
def test_lists_are_not_labels(column):
    with pytest.raises(InputError, match="several values in one cell: row 0"):
        CorruptedLabelClassifier().fit(np.zeros((2, 1)), column)
    with pytest.raises(InputError, match="several values in one cell: row 0"):
        read_labels(column, "confidence")
