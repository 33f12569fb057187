import numpy as np
import pandas as pd
import pytest

from corrpipe import InputError
from corrpipe.tables.labels.class_column import holds_classes, read_classes
from corrpipe.tables.labels.classes import ClassVocabulary
from corrpipe.tables.labels.column import read_labels


def read(cells, classes="all", **how):
    return read_classes(pd.Series(cells, dtype=object), classes, "y", **how)


@pytest.mark.parametrize(
    "column",
    [
        [0, 1, 2] * 9,
        [0, 1] * 300 + [2, 3] * 6,
        [1.0, 2.0, 3.0, np.nan] * 9,
        [-2, -1, 0, 1, 2] * 9,
        ["positive", "negative", "neutral"] * 9,
        list("ACGTN") * 9,
        ["none", "mild", "severe"] * 9,
        ["cat", "dog"] * 300 + ["owl"] * 6,
    ],
)
def test_classes_are_seen_and_a_pipeline_is_offered_them(column):
    assert holds_classes(column)
    with pytest.raises(InputError, match=r"data\.classes"):
        read_labels(column, "binary")


@pytest.mark.parametrize(
    "column",
    [
        [-1, 0, 1] * 9,
        [0, 1] * 99 + [2],
        [0, 1, 99] * 9,
        ["yes", "no", "maybe"] * 9,
        ["yes", "no", "partly"] * 9,
        ["yes", "no"] * 99 + ["yse", "ys"],
        ["spam", "ham"] * 300 + ["spma"] * 6,
    ],
)
def test_a_pair_with_strays_is_a_doubt_that_the_classes_can_settle(column):
    assert not holds_classes(column)
    with pytest.raises(InputError, match=r"data\.abstain.*data\.classes"):
        read_labels(column, "binary")
    assert read(column, list(dict.fromkeys(column)), trains=False)[1].values[:2].tolist() == [0, 1]


@pytest.mark.parametrize("column", [["yes", "Yes", "no"], [1, "true", 0, "N", "none"], ["a", "A ", "b"]])
def test_the_spellings_of_two_classes_are_two_classes(column):
    assert not holds_classes(column * 9)


@pytest.mark.parametrize("rows", [10, 2000])
@pytest.mark.parametrize("scale", [1, 30])
def test_continuous_labels_are_called_so(rows, scale):
    column = scale * np.random.default_rng(0).random(rows)
    assert not holds_classes(column)
    with pytest.raises(InputError, match="continuous"):
        read_labels(column, "binary")


@pytest.mark.parametrize(
    ("cells", "names", "codes"),
    [
        (["Cat", "cat ", "Cat", "Dog", "Owl", "", "n/a"], ("Cat", "Dog", "Owl"), [0, 0, 0, 1, 2, -1, -1]),
        ([10, 1.0, "1", 1, 2.0], (1, 2, 10), [2, 0, 0, 0, 1]),
        (["A-", "A+", "A", "none"], ("A", "A+", "A-", "none"), [2, 1, 0, 3]),
    ],
)
def test_spellings_are_folded_and_classes_stay_apart(cells, names, codes):
    vocabulary, labels = read(cells * 5)
    assert repr(vocabulary.names) == repr(names)
    assert np.nan_to_num(labels.values, nan=-1).tolist() == codes * 5


def test_a_list_sets_the_order_and_may_name_a_word_for_missing():
    vocabulary, labels = read(["EU", "NA", "Apac", "skip"] * 5, ["NA", "apac", "EU"], abstain=["skip"])
    assert vocabulary.names == ("NA", "Apac", "EU")
    np.testing.assert_array_equal(labels.values[:4], [2, 0, 1, np.nan])
    np.testing.assert_array_equal(vocabulary.read_argument(["na", None, "SKIP"], "t"), [0, np.nan, np.nan])


@pytest.mark.parametrize(
    ("cells", "classes", "message"),
    [
        (["a", "b", "c"] * 99 + ["rare"] * 2, "all", r"too few rows: 'rare' \(2 rows\).*row 297"),
        (list("abc") * 9, list("abcd"), r"too few rows: 'd' \(0 rows\)"),
        (["cat", "dog", "owl", "dgo"] * 9, ["cat", "dog", "owl"], "'dgo' in row 3.*Did you mean 'dog'"),
        ([f"c{at}" for at in range(51)] * 9, "all", "51 classes, and at most 50.*'c50'"),
        (["yes", "Yes", "no"] * 9, "all", "has only 'yes', 'no'"),
        (list("abc") * 9, list("aAbc"), "which are one class"),
    ],
)
def test_a_refusal_names_the_classes_at_fault(cells, classes, message):
    with pytest.raises(InputError, match=message):
        read(cells, classes)


@pytest.mark.parametrize(
    ("cells", "codes"),
    [
        ([-1, 0, 1, 2], ["abstention_as_class"]),
        ([-2, -1, 0, 1, 2], []),
        (["AA", "Aa", "AB", "BB"], ["classes_merged"]),
    ],
)
def test_what_may_be_an_accident_draws_a_warning(cells, codes):
    assert [notice.code for notice in read(cells * 9)[1].notices] == codes


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        ("abc", "123"),
        (range(10), "0123456789"),
        ((-1, 0, 1), "201"),
        (range(1, 11), "1234567890"),
        (range(11), [f"{at:02}" for at in range(11)]),
    ],
)
def test_each_class_has_a_key_and_a_number_keeps_its_own(names, keys):
    assert ClassVocabulary.of(names).shortcuts == {key: code for code, key in enumerate(keys)}
