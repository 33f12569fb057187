"""A column of lists of numbers is that many features, in whatever form it comes."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corrpipe.errors import InputError
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.selection import free_text
from corrpipe.tables.reading.reader import read_batches, read_table
from corrpipe.tables.writing import write_table

#: Quarters, which every type of float holds exactly. One list has a gap, and one row has no list.
NUMBERS = np.random.default_rng(0).integers(-40, 40, (60, 30)) / 4
NUMBERS[3, 5] = NUMBERS[7] = np.nan
LISTS = [None if np.isnan(row).all() else [None if x != x else x for x in row.tolist()] for row in NUMBERS]


def frame(spell):
    """A table of the rows of NUMBERS, each as `spell` gives it."""
    return pd.DataFrame({"v": [None if np.isnan(row).all() else spell(row) for row in NUMBERS]})


def arrow(kind):
    return pa.table({"v": pa.array(LISTS, kind)})


FORMS = {
    "lists": pd.DataFrame({"v": LISTS}),
    "tuples": frame(tuple),
    "float16": frame(lambda row: row.astype(np.float16)),
    "decimals": frame(lambda row: [Decimal(x) for x in row]),
    "empty for null": pd.DataFrame({"v": [each or [] for each in LISTS]}),
    "list": arrow(pa.list_(pa.float32())),
    "large_list": arrow(pa.large_list(pa.float64())),
    "fixed_size_list": arrow(pa.list_(pa.float32(), 30)),
    "ArrowDtype": arrow(pa.list_(pa.float32(), 30)).to_pandas(types_mapper=pd.ArrowDtype),
    "Polars List": pl.DataFrame({"v": LISTS}),
    "Polars Array": pl.DataFrame({"v": LISTS}, {"v": pl.Array(pl.Float32, 30)}),
    "JSON": pd.DataFrame({"v": map(json.dumps, LISTS)}),
    "printed array": frame(str),
    "printed numpy numbers": frame(lambda row: str(list(row))),
    "printed decimals": frame(lambda row: str([Decimal(x) for x in row])),
    "PostgreSQL": frame(lambda row: "{" + ",".join(map(str, row)).replace("nan", "NULL") + "}"),
}


@pytest.fixture(scope="module")
def encoder():
    return Encoder.fit(FORMS["lists"])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_features(encoder, form):
    assert Encoder.fit(FORMS[form]) == encoder
    features, notices = Encoder.from_dict(encoder.to_dict()).transform_noting(FORMS[form])
    np.testing.assert_array_equal(features.values, NUMBERS)
    assert notices == []


@pytest.mark.parametrize("kind", [np.int8, np.uint64, bool])
def test_whole_numbers_and_booleans_are_numbers(kind):
    numbers = np.random.default_rng(0).integers(3, size=(40, 5)).astype(kind)
    table = pd.DataFrame({"v": list(numbers)})
    np.testing.assert_array_equal(Encoder.fit(table).transform(table).values, numbers)


@pytest.mark.parametrize("suffix", ["parquet", "csv", "xlsx"])
@pytest.mark.parametrize("form", ["lists", "float16", "ArrowDtype"])
def test_lists_are_written_whole(encoder, tmp_path, suffix, form):
    write_table(FORMS[form].assign(x=1), tmp_path / f"t.{suffix}")
    np.testing.assert_array_equal(
        encoder.transform(read_table(tmp_path / f"t.{suffix}").frame).values, NUMBERS
    )


def test_a_batch_counts_the_numbers_in_lists(tmp_path):
    lists = pa.FixedSizeListArray.from_arrays(np.zeros(1_500 * 4_096, np.int8), 4_096)
    pq.write_table(pa.table({"v": lists}), tmp_path / "t.parquet")
    assert [len(each.frame) for each in read_batches(tmp_path / "t.parquet")] == [1_024, 476]


@pytest.mark.parametrize(
    ("cell", "cause"), [([1.0] * 29, "Row 9 .* 29 numbers, where most have 30"), ("[1 2 ... 3]", "Parquet")]
)
def test_uneven_lists_are_left_out_at_training_and_refused_at_prediction(encoder, cell, cause):
    table = pd.DataFrame({"v": [*LISTS[:9], cell, *LISTS[10:]], "x": NUMBERS[:, 0]})
    fitted = Encoder.fit(table)
    assert fitted.columns == ["x"]
    assert pd.Series([each.message for each in fitted.notices]).str.contains(cause).tolist() == [True]
    assert free_text(table) == []
    with pytest.raises(InputError, match=r"29 numbers in row 9, but the model takes lists of 30|Row 9"):
        encoder.transform(table)


def test_what_is_no_list_of_numbers_counts_as_missing(encoder):
    table = pd.DataFrame({"v": ["oops", ["a"] * 30, [np.inf] * 30, 1.5, "NA", LISTS[0]]})
    features, (notice,) = encoder.transform_noting(table)
    assert np.isnan(features.values).all(axis=1).tolist() == [True] * 5 + [False]
    assert "4 rows of 'v'" in notice.message


@pytest.mark.parametrize(
    "cells", [[["a"], ["b"]], [["1"], ["2"]], [[1], [1, 2]], [[7], [9]], ["[0, 5)", "[5, 9)"]]
)
def test_other_lists_that_repeat_are_categories(cells):
    assert Encoder.fit(pd.DataFrame({"v": cells * 20})).levels == (2,)


@pytest.mark.parametrize(
    "cells",
    [([], ["vip"]), ("[]", '["vip"]'), ("{}", '{"vip": true}'), ("{}", "{vip}"), ("[18, 65]", "other")],
)
@pytest.mark.parametrize("rest", [10, 99])
def test_tags_and_bands_are_categories_even_if_most_look_like_lists_of_numbers(cells, rest):
    assert Encoder.fit(pd.DataFrame({"v": ([cells[0]] * rest + [cells[1]]) * 20})).levels == (2,)


@pytest.mark.parametrize("spell", [list, json.dumps])
def test_an_embedding_that_is_mostly_empty_is_still_one(encoder, spell):
    assert Encoder.fit(pd.DataFrame({"v": map(spell, [[]] * 999 + LISTS[:7])})).levels == encoder.levels


def test_single_numbers_that_seldom_repeat_are_numbers():
    numbers = np.random.default_rng(0).normal(size=(200, 1)).round(2).astype(np.float32)
    table = pd.DataFrame({"v": list(numbers)})
    np.testing.assert_array_equal(Encoder.fit(table).transform(table).values, numbers)


def test_only_an_encoding_with_a_vector_takes_the_newer_format(encoder):
    assert [each.to_dict()["format_version"] for each in (Encoder.fit(NUMBERS), encoder)] == [2, 3]


def test_drift_names_the_column_once():
    old, new = np.random.default_rng(0).normal(size=(2, 500, 40))
    encoder = Encoder.fit(pd.DataFrame({"v": list(old), "x": old[:, 0]}))

    def told(numbers):
        features = encoder.transform(pd.DataFrame({"v": list(numbers), "x": new[:, 0]}))
        return " ".join(each.message for each in encoder.drift(encoder.census(features), []))

    assert told(new) == ""
    assert ": 'v' has moved in 3 of the 40 numbers that are watched." in told(new + 2 * (np.arange(40) > 36))
    assert ": 'v' is about 3 times larger." in told(3 * new)
    assert told(new * np.nan).count("'v' is blank") == 1
