import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import Census


def make_table(rows, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
        "centred": rng.normal(size=rows),
        "weight": rng.normal(70, 12, rows),
        "income": rng.lognormal(10, 2, rows),
        "wild": rng.standard_cauchy(rows),
        "refund": np.where(rng.random(rows) < 0.06, rng.gamma(2, 20, rows), 0),
        "seldom": np.where(rng.random(rows) < 0.1, rng.normal(5, 1, rows), np.nan),
        "stars": rng.choice([1, 2], rows, p=[0.05, 0.95]),
        "member": rng.random(rows) < 0.2,
        "plan": rng.choice(["basic", "plus", "pro"], rows, p=[0.7, 0.2, 0.1]),
        "shop": [f"s{each}" for each in rng.integers(0, 600, rows)],
        "rate": [f"{each}%" for each in rng.integers(5, 60, rows)],
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def encoder():
    return Encoder.from_dict(json.loads(json.dumps(Encoder.fit(make_table(1000)).to_dict(), allow_nan=False)))


def drift(encoder, table):
    features, notices = encoder.transform_noting(table)
    return {notice.code: notice.message for notice in encoder.drift(encoder.census(features), notices)}


@pytest.mark.parametrize("seed", [0, 1], ids=["training rows", "new rows"])
def test_an_ordinary_sample_of_any_size_draws_no_warning(encoder, seed):
    features, notices = encoder.transform_noting(make_table(1000, seed))
    rng = np.random.default_rng(0)
    assert encoder.drift(encoder.census(features), notices) == []
    features = features.take(np.flatnonzero(~np.isnan(features.values[:, -2])))  # the known shops
    samples = [[row] for row in range(len(features))]
    samples += [rng.choice(len(features), size) for size in (0, 2, 5, 15, 40, 200, 9000) for _ in range(10)]
    assert not any(encoder.drift(encoder.census(features.take(rows)), []) for rows in samples)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_nor_does_one_of_a_wide_and_heavy_tailed_matrix(form):
    rng = np.random.default_rng(0)
    matrix = form(rng.standard_cauchy((1500, 400)) * (rng.random((1500, 400)) < np.linspace(0, 0.3, 400)))
    encoder = Encoder.fit(matrix)
    assert not any(drift(encoder, matrix[rng.choice(1500, size)]) for size in (1, 3, 20, 100, 3000) * 4)
    assert "'x399' is about" in drift(encoder, matrix * np.append(np.ones(399), 100))["rescaled_columns"]


@pytest.mark.parametrize(
    ("column", "change", "code", "says"),
    [
        ("rate", lambda x: x.str.rstrip("%"), "rescaled", "12% is read as 0.12"),
        ("centred", lambda x: x * 10, "rescaled", "times larger"),
        ("weight", lambda x: x * 2.2046, "rescaled", "about 2.2 times larger"),
        ("income", lambda x: x / 1000, "rescaled", "times smaller"),
        ("refund", lambda x: x * 100, "rescaled", "times larger"),
        ("seldom", lambda x: x / 100, "rescaled", "times smaller"),
        ("weight", lambda x: x.mask(x.index % 10 == 0, x * 1000), "rescaled", "range in 10% of"),
        ("centred", lambda x: x + 1, "shifted", "is higher"),
        ("centred", lambda x: x - 5, "shifted", "is lower"),
        ("weight", lambda x: x * 0, "shifted", "is 0 in 100%"),
        ("weight", lambda x: (x - 70) / 5 + 70, "shifted", "is less spread out"),
        ("stars", lambda x: 1, "shifted", "is lower"),
        ("member", lambda x: x | True, "shifted", "is false in 0%"),
        ("plan", lambda x: "pro", "shifted", "has 'pro' in 100%"),
        ("plan", lambda x: None, "blank", "blank in 100% of the rows, against 0%"),
        ("opened", lambda x: None, "blank", "blank in 100%"),
        ("seldom", lambda x: np.nan, "blank", "blank in 100%"),
        ("wild", lambda x: x.mask(x.index % 2 == 0), "blank", "blank in 50%"),
    ],
)
def test_a_changed_column_is_named_with_the_cause(encoder, column, change, code, says):
    table = make_table(500, seed=1)
    found = drift(encoder, table.assign(**{column: change(table[column])}))
    assert list(found) == [f"{code}_columns"]
    assert says in found[f"{code}_columns"]
    assert [name for name in table if repr(name) in found[f"{code}_columns"]] == [column]


def test_one_row_shows_a_blank_or_a_scale_that_training_never_had(encoder):
    row = make_table(1000).head(1)
    assert list(drift(encoder, row.assign(rate="12"))) == ["rescaled_columns"]
    assert list(drift(encoder, row.assign(rate=None))) == ["blank_columns"]


def test_later_dates_slight_shifts_and_unread_cells_are_not_drift(encoder):
    table = make_table(5000, seed=1)
    later = table["opened"] + pd.Timedelta(days=9000)
    assert not drift(encoder, table.assign(opened=later, centred=table["centred"] + 0.3, plan="gold"))


def test_the_batches_of_a_sorted_table_add_up_to_the_whole(encoder):
    features = encoder.transform(
        make_table(1000).sample(10_050, replace=True, random_state=0).sort_values("weight")
    )
    batches = [encoder.census(features.take(slice(at, at + 5000))) for at in (0, 5000, 10_000)]
    assert all(encoder.drift(batch, []) for batch in batches)
    assert encoder.drift(sum(batches, Census()), []) == []


def test_the_profile_quotes_no_row():
    matrix = np.random.default_rng(0).lognormal(8, 1, (60, 3)).astype(np.float32)
    matrix[1:, 2] = np.nan
    profile = Encoder.fit(matrix).to_dict()["profile"]
    stored = np.concatenate([profile[name] for name in ("edges", "bounds", "counts")])
    assert not np.isin(matrix, stored.astype(np.float32)).any()
    assert not np.isclose(stored, np.log(matrix[0, 2]), atol=0.01).any()


def test_an_encoder_that_was_stored_without_a_profile_says_nothing(encoder):
    saved = {key: value for key, value in encoder.to_dict().items() if key != "profile"}
    pickled = pickle.loads(pickle.dumps(encoder))
    del vars(pickled)["profile"]
    for old in (Encoder.from_dict({**saved, "format_version": 1}), pickled):
        assert not drift(old, make_table(50).assign(weight=None))
