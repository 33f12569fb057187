"""The cells that `data.abstain` and `data.test.where` name."""

import numpy as np
import pandas as pd
import pytest

from corrpipe.data.preparing import prepare
from corrpipe.errors import InputError
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import Settings

TABLE = pd.DataFrame({"x": np.sin(np.arange(12)), "y": [1, 1, 0, 0] * 3})


@pytest.fixture
def prepared(tmp_path):
    def read(data, noise="ccn", **files):
        for name, frame in files.items():
            frame.to_csv(tmp_path / name, index=False)
        source = {"path": "t", "label": "y"} if "t" in files else {}
        return prepare(make_plan(Settings({"data": source | data, "noise": noise}, tmp_path)))

    return read


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["2024-10", "2024-11"], "2024-11"),
        (["2024-10", "2024-11"], "2024-11-01"),
        (["Oct 2024", "Nov 2024"], "Nov 2024"),
        (["10/2024", "11/2024"], "11/2024"),
        (["2024-10-31", "2024-11-15"], "2024-11"),
        (["13/04/2020", "03/04/2020"], "03/04/2020"),
        (["2024-11-04 23:59", "2024-11-05 10:00"], "2024-11-05"),
        (["2024-11-05 09:00", "2024-11-05 10:00"], "2024-11-05 10:00"),
        (["", "2024-11"], "2024-11"),
        (["5%", "12%"], "12%"),
        (["$950", "$1,200"], "$1,200"),
    ],
)
def test_test_rows_are_picked_by_what_the_file_says(prepared, cells, value):
    data = prepared({"test": {"where": {"part": value}}}, t=TABLE.assign(part=cells * 6))
    assert list(data.test.columns.index) == [1, 3, 5, 7, 9, 11]


@pytest.mark.parametrize("value", ["2024-12", "test"])
def test_a_value_that_no_date_has_is_refused(prepared, value):
    with pytest.raises(InputError, match="No row has"):
        prepared({"test": {"where": {"part": value}}}, t=TABLE.assign(part=["", "2024-11"] * 6))


def test_abstentions_are_left_out_of_training_and_test_rows(prepared):
    table = TABLE.assign(y=[1, -1, 0] * 4)
    data = prepared({"abstain": -1, "test": "later"}, t=table, later=table.astype(float))
    assert data.train.labels.tolist() == data.test.labels.tolist() == [1, 0] * 4


def test_test_rows_that_all_abstain_are_not_unlabelled_rows(prepared):
    settings = {"abstain": -1, "blank": "unlabelled", "test": "later", "truth": "gold"}
    table = TABLE.assign(gold=TABLE["y"])
    data = prepared(settings, "pu_censoring", t=table, later=table.assign(y=-1))
    assert np.isnan(data.test.labels).all()


def test_with_two_files_only_a_truth_can_abstain(prepared):
    settings = {"positives": "p", "unlabelled": "u", "abstain": -1}
    files = {"p": TABLE[:2], "u": TABLE[2:4].assign(y=[0, -1])}
    data = prepared(settings | {"truth": "y"}, "pu_case_control", **files)
    np.testing.assert_array_equal(data.train.truth, [1, 1, 0, np.nan])
    with pytest.raises(InputError, match="no column of labels"):
        prepared(settings, "pu_case_control", **files)
