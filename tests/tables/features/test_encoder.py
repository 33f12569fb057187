import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from corrpipe.errors import InputError
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.unreadable import merge_notices
from tests.tables.support import kinds_of

ROWS = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def frame(rng):
    columns = {
        'a "b": [c], {d}': rng.normal(size=ROWS),
        "count": pd.array([None, *rng.integers(0, 9, ROWS - 1)], dtype="Int64"),
        "grade": rng.choice(["1", "2", "A"], ROWS, p=[0.6, 0.3, 0.1]),
        "member": rng.choice(["Yes", "no ", "YES"], ROWS),
        "since": pd.Timestamp("2020-01-01", tz="Asia/Tokyo")
        + pd.to_timedelta(rng.integers(0, 10**4, ROWS), "h"),
        "wait": pd.to_timedelta(rng.integers(0, 99, ROWS), "s"),
        7: pd.Categorical(rng.integers(0, 3, ROWS)),
    }
    return pd.DataFrame(columns).set_axis(pd.MultiIndex.from_product([["x", "x"], range(ROWS // 2)]))


def test_each_kind_is_recognised_and_the_frame_is_untouched(frame):
    before = frame.copy(deep=True)
    encoder = Encoder.fit(frame)
    features = encoder.transform(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert " ".join(kinds_of(encoder).values()) == "number number category boolean date number category"
    assert encoder.names[4:8] == ["since", "since (month)", "since (weekday)", "since (hour)"]
    assert features.levels == (0, 0, 3, 0, 0, 0, 0, 0, 0, 3)
    assert (features.values.dtype, features.values.flags.c_contiguous) == (np.float32, True)
    np.testing.assert_array_equal(features.values[:, 2], frame["grade"].map({"1": 0, "2": 1, "A": 2}))
    np.testing.assert_array_equal(features.values[:, 3], frame["member"] != "no ")
    utc = frame["since"].dt.tz_convert("UTC").dt
    np.testing.assert_array_equal(features.values[:, 5:8].T, [utc.month, utc.day_of_week, utc.hour])


def test_a_saved_encoder_gives_each_row_alone_what_it_gave_in_the_batch(frame):
    encoder = Encoder.fit(frame)
    loaded = Encoder.from_dict(json.loads(json.dumps(encoder.to_dict())))
    alone = [loaded.transform(frame.iloc[[row]]).values[0] for row in range(10)]
    np.testing.assert_array_equal(alone, encoder.transform(frame).values[:10])
    assert loaded.transform(frame.iloc[:0]).values.shape == (0, 10)


def test_the_encoding_does_not_depend_on_the_order_of_rows(frame):
    assert Encoder.fit(frame.sample(frac=1, random_state=0)) == Encoder.fit(frame)


def test_a_damaged_or_newer_encoding_is_refused(frame):
    saved = Encoder.fit(frame).to_dict()
    with pytest.raises(InputError, match="newer corrpipe"):
        Encoder.from_dict(saved | {"format_version": 99})
    with pytest.raises(InputError, match="damaged"):
        Encoder.from_dict(saved | {"columns": [{"name": "a", "kind": "sound"}]})


def test_columns_are_found_by_name_in_any_order_and_case(frame):
    encoder = Encoder.fit(frame)
    later = frame.iloc[:, ::-1].rename(columns={"grade": " GRADE"}).assign(extra=1)
    np.testing.assert_array_equal(encoder.transform(later).values, encoder.transform(frame).values)
    with pytest.raises(InputError, match=r"needs: 'member'\. Did you mean 'membre'"):
        encoder.transform(frame.rename(columns={"member": "membre"}))


@pytest.mark.parametrize(
    ("training", "later", "expected"),
    [
        (["1", "1", "A"], [1, 1.0], [0, 0]),
        (["007", "007", "120"], [7, 120], [0, 1]),
        (["true", "true", "maybe"], [True, "TRUE"], [0, 0]),
        (["New York", "New\u00a0York", "Zu\u0308rich"], ["new york", "Zürich"], [0, 1]),
        ([True, False, True], ["true", "No"], [1, 0]),
        (["yes", "no", "no"], [1, False], [1, 0]),
        ([1, 0, 0], [True, "false"], [1, 0]),
        ([1.5, 2.5, 4.0], ["1.5", " 2"], [1.5, 2]),
        (["a", "b", "b"], [np.nan, np.nan], [np.nan, np.nan]),
        (["2020-01-01", "2020-01-08", "2020-01-15"], pd.to_datetime(["2020-01-09"]), [1]),
    ],
)
def test_a_column_may_come_back_as_another_type(training, later, expected):
    features, notices = Encoder.fit(pd.DataFrame({"x": training})).transform_noting(
        pd.DataFrame({"x": later})
    )
    np.testing.assert_array_equal(features.values[:, 0], expected)
    assert notices == []


def test_what_is_taken_as_missing_is_counted_over_batches():
    encoder = Encoder.fit(pd.DataFrame({"c": ["a", "b"], "b": ["yes", "no"], "n": [1.0, 2.0]}))
    later = pd.DataFrame({"c": ["z", "a", None], "b": ["maybe", "2", "no"], "n": ["lots", "inf", "1e99"]})
    features, notices = encoder.transform_noting(later)
    assert np.isnan(features.values).tolist() == [[True] * 3, [False, True, True], [True, False, True]]
    messages = {notice.code: notice.message for notice in merge_notices(notices + notices)}
    assert "2 rows of 'c' (such as 'z'), 4 rows of 'b'" in messages["unseen_categories"]
    assert "2 rows of 'n' (such as 'lots')" in messages["unreadable_values"]
    assert "4 rows of 'n'" in messages["infinite_values"]


def test_ids_free_text_and_constants_are_left_out_aloud(rng):
    words = np.array(["the", "parcel", "came", "late", "and", "was", "wet"])
    useless = {
        "serial": rng.permutation(ROWS) + 1000,
        "with gaps": np.sort(rng.choice(2 * ROWS, ROWS, replace=False)).astype(float),
        "Unnamed: 0": np.arange(ROWS) % 100,
        "customerId": rng.choice(10**9, ROWS, replace=False),
        "code": [f"C-{row}" for row in range(ROWS)],
        "note": [" ".join(rng.choice(words, 6)) for _ in range(ROWS)],
        "one": 1.0,
        "word": "same",
        "blank": None,
    }
    useful = {
        "height": rng.normal(size=ROWS),
        "income": np.sort(rng.choice(10**6, ROWS, replace=False)),
        "grid": np.linspace(0, 1, ROWS),
        "flag": np.where(rng.random(ROWS) < 0.5, "x", None),
        "rare": np.arange(ROWS) == 7,
        "answer": rng.choice(["I do not agree at all", "I agree with all of it"], ROWS),
    }
    encoder = Encoder.fit(pd.DataFrame(useless | useful))
    assert encoder.columns == list(useful)
    assert all(repr(name) in " ".join(notice.message for notice in encoder.notices) for name in useless)
    with pytest.raises(InputError, match=r"No column is left.*'serial'"):
        Encoder.fit(pd.DataFrame(useless)[["serial"]])


def test_a_declared_column_is_never_left_out(read):
    content = "year,k\n" + "".join(f"{1950 + row},{row % 3}\n" for row in range(60))
    assert Encoder.fit(read(content).frame).columns == ["k"]
    assert Encoder.fit(read(content, types={"year": "number"}).frame).columns == ["year", "k"]


def test_a_few_words_among_numbers_are_missing_aloud():
    frame = pd.DataFrame(
        {"x": [*(f"{row}.5" for row in range(30)), "refused"], "few": ["1", "2", "3+"] * 10 + ["1"]}
    )
    encoder = Encoder.fit(frame)
    assert kinds_of(encoder) == {"x": "number", "few": "category"}
    assert "'refused'; the first is row 30" in encoder.notices[0].message


def test_many_padded_numbers_are_categories_aloud():
    encoder = Encoder.fit(pd.DataFrame({"x": [f"{row % 40:03d}" for row in range(ROWS)]}))
    assert (encoder.levels, encoder.notices[0].code) == ((40,), "code_column")


@pytest.mark.parametrize(
    ("one", "other", "said"),
    [
        ("2024-01-{:02d}", "454{:02d}", "mixes dates with values such as '454"),
        ("{}.5", "under {}", "mixes numbers with values such as 'under "),
        ("{}", "B{}", None),
    ],
)
def test_quantities_among_much_else_are_categories_aloud(one, other, said):
    cells = [each.format(1 + row % 20) for each in (one, other) for row in range(100)]
    encoder = Encoder.fit(pd.DataFrame({"x": cells}))
    assert kinds_of(encoder) == {"x": "category"}
    assert [said in each.message for each in encoder.notices] == ([True] if said else [])


def test_letters_that_are_codes_are_not_booleans():
    frame = pd.DataFrame({"codes": ["n", "f", "t"], "pair": ["t", "f", "t"]})
    assert kinds_of(Encoder.fit(frame)) == {"codes": "category", "pair": "boolean"}


def test_a_hundred_thousand_categories_that_repeat_are_kept(rng):
    frame = pd.DataFrame({"shop": "s" + pd.Series(rng.permutation(200_000) // 2).astype(str)})
    features = Encoder.fit(frame).transform(frame)
    assert features.levels == (100_000,)
    assert set(np.bincount(features.values[:, 0].astype(int))) == {2}


def test_a_float32_array_is_neither_copied_nor_changed():
    array = np.array([[0, 1, np.nan], [1, 1, 2]], dtype=np.float32)
    array.flags.writeable = False
    encoder = Encoder.fit(array)
    assert encoder.transform(array).values is array
    infinite = np.array([[0, -np.inf, 1]], dtype=np.float32)
    np.testing.assert_array_equal(encoder.transform(infinite).values, [[0, np.nan, 1]])
    assert infinite[0, 1] == -np.inf


@pytest.mark.parametrize(
    "wrap", [list, np.array, np.asfortranarray, lambda rows: np.array(rows, dtype=object), sparse.coo_array]
)
def test_arrays_are_taken_by_position_with_every_column(wrap):
    rows = [[row, 1, row % 2] for row in range(50)]
    encoder = Encoder.fit(wrap(rows))
    values = encoder.transform(wrap(rows)).values
    assert (values.toarray() if sparse.issparse(values) else values).tolist() == rows
    assert encoder.transform(pd.DataFrame(rows, columns=list("abc"))).values.tolist() == rows
    with pytest.raises(InputError, match="X has 2 features"):
        encoder.transform(np.ones((1, 2)))


def test_an_array_may_stand_for_the_frame_of_training():
    frame = pd.DataFrame({"same": 1, "word": ["a", "b", "b"], "n": [1.5, 2, 3]})
    assert Encoder.fit(frame).transform(frame.to_numpy()).values.tolist() == [[1, 1.5], [0, 2], [0, 3]]


def test_a_sparse_matrix_stays_sparse_and_unchanged():
    matrix = sparse.csr_matrix(np.array([[0, np.inf], [2, 0]], dtype=np.float32))
    values = Encoder.fit(matrix).transform(matrix).values
    assert (values.format, matrix[0, 1]) == ("csr", np.inf)
    np.testing.assert_array_equal(values.toarray(), [[0, np.nan], [2, 0]])


def test_odd_objects_and_repeated_names_are_taken():
    frame = pd.DataFrame([[{"a": 1}, 1, b"\xff"], [[2], 2, "\ud800"]], columns=["x", "x", "y"], dtype=object)
    encoder = Encoder.fit(frame)
    assert kinds_of(encoder) == {"x": "category", "x.1": "number", "y": "category"}
    assert not np.isnan(encoder.transform(frame).values).any()


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones(3), "Reshape your data"),
        (np.ones((3, 0)), "0 feature"),
        (np.ones((0, 3)), "0 sample"),
        (np.ones((3, 2), dtype=complex), "Complex data"),
        ([[1, 2], [3]], "differ in length"),
    ],
)
def test_what_is_not_a_table_is_refused(features, message):
    with pytest.raises(InputError, match=message):
        Encoder.fit(features)
