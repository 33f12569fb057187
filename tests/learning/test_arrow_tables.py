import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from corrpipe import CorruptedLabelClassifier, InputError, evaluate, load
from corrpipe.tables.features.encoder import Encoder

FORMS = {
    "polars": pl.from_pandas,
    "table": pa.Table.from_pandas,
    "batch": pa.RecordBatch.from_pandas,
    "stream": lambda frame: pa.Table.from_pandas(frame).to_reader(),
}


@pytest.fixture(scope="module")
def data(customers):
    table = customers(300)
    return table[["spend", "visits", "plan"]], table["churned"]


@pytest.fixture(scope="module")
def from_pandas(data):
    return CorruptedLabelClassifier(backend="logistic").fit(*data)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_columns_are_matched_by_name(data, from_pandas, form, tmp_path):
    X, y = data
    model = CorruptedLabelClassifier(backend="logistic").fit(form(X), y)
    expected, swapped = from_pandas.predict_proba(X), X.assign(extra=1).iloc[:, ::-1]
    assert list(model.feature_names_in_) == list(X)
    for each in (model, from_pandas):
        np.testing.assert_array_equal(each.predict_proba(form(swapped)), expected)
    model.save(tmp_path)
    np.testing.assert_array_equal(load(tmp_path).predict(form(swapped))["probability"], expected[:, 1])
    with pytest.raises(InputError, match="'spend'"):
        model.predict(form(swapped.drop(columns="spend")))


def test_polars_types_are_read_as_what_they_hold():
    days = [datetime.date(2024, 1, day) for day in (1, 2, 9)]
    columns = {
        "category": pl.Series(["a", "b", None], dtype=pl.Categorical),
        "enum": pl.Series(["a", "b", "a"], dtype=pl.Enum(["a", "b"])),
        "day": days,
        "price": [decimal.Decimal(text) for text in ("1.5", "2.5", "4.0")],
        "count": [1, None, 1],
        "flag": [True, None, False],
    }
    kinds = [column.kind for column in Encoder.fit(pl.DataFrame(columns)).encodings]
    assert kinds == ["category", "category", "date", "number", "number", "boolean"]


def test_evaluate_takes_them_for_features_and_scores(data):
    X, y = data
    scores = X[["spend", "visits"]]
    expected = evaluate(y, scores, features=X, backend="logistic")
    found = evaluate(pl.from_pandas(y), pl.from_pandas(scores), features=pa.table(X), backend="logistic")
    assert found == expected
    assert evaluate(y, pl.from_pandas(X["spend"])) == evaluate(y, X["spend"])


def test_a_positional_model_and_its_sheets_still_take_them(problem):
    data = problem(300)
    table = pl.from_pandas(pd.DataFrame(data.X, columns=list("abc")))
    model = data.fit()
    np.testing.assert_array_equal(model.predict_proba(table), model.predict_proba(data.X))
    sheet = model.review(100)
    model.fit(table, data.labels, verified=sheet.assign(verified=data.truth[sheet["row"]]))
    assert model.result_.checked is not None
