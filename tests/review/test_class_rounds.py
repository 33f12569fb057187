"""The review loop over the codes of more than two classes."""

import numpy as np
import pandas as pd
import pytest

from corrpipe.review import allocation
from corrpipe.review.drawing import draw
from corrpipe.review.frames import Frames
from corrpipe.review.identity import Identity
from corrpipe.review.looks import draw_again, overturned
from corrpipe.review.pool import CLASSES, Pool
from corrpipe.review.rounds import settled
from corrpipe.review.sheets import Sheet, make_sheet, read_sheets
from corrpipe.review.widths import half_widths
from corrpipe.rows import Rows

LABELS = np.repeat([0.0, 1, 2, 3], [2000, 1000, 900, 100])
ROWS = np.arange(len(LABELS))
#: A fifth of the labels are wrong, and class 0 is never one side of the mistake.
TRUTH = np.where((LABELS > 0) & (ROWS % 5 < 2), LABELS % 3 + 1, LABELS)


def identity_of(labels=LABELS, ids=ROWS):
    names = ("'a'", "'b'", "'c'", "'d'")
    return Identity.of(None, Rows.of(None, labels), ROWS, pd.Series(ids, name="id"), names)


@pytest.fixture(scope="module")
def pool():
    ones, wrong = np.ones(len(ROWS)), 0.4 * (LABELS > 0)
    priority = np.sqrt(wrong * (1 - wrong) + 0.01)
    return Pool(ROWS, LABELS, ones, priority, wrong, ROWS, wrong, len(ROWS), 0, 0, CLASSES, "uncertain")


@pytest.fixture(scope="module")
def sheet(pool):
    frame = make_sheet(draw(pool, 200, "informative", 0), identity_of()).reset_index(drop=True)
    return Sheet("sheet", frame, TRUTH[frame["row"]])


@pytest.mark.parametrize(
    ("looks", "answer"), [([3], 3), ([0, 2], np.nan), ([0, 1, 2], np.nan), ([0, 3, 1, 3], 3)]
)
def test_looks_settle_on_the_most_frequent_answer(looks, answer):
    np.testing.assert_equal(settled(looks), answer)


def test_a_sample_within_each_label_is_weighted_by_that_label():
    def checks(rows):
        return read_sheets([Sheet.of_column("mine", rows, TRUTH[rows], "within_label")], identity_of())

    rows = (np.array([0, 2000, 3000, 3900])[:, None] + np.arange(20)).ravel()
    np.testing.assert_allclose(checks(rows).checks.design_weights[::20], [100, 50, 45, 5])
    without_c = checks(rows[LABELS[rows] != 2])
    assert "no row whose label is 'c'" in without_c.notices[0].message
    assert not without_c.checks.rounds.any()


def test_a_rare_label_gets_its_quota_and_the_forecast_width_holds(pool):
    inclusion = allocation.informative(pool, 200)
    assert np.bincount(LABELS.astype(int), inclusion).min() > 25
    generator, shares = np.random.default_rng(0), []
    for _ in range(300):
        picks = allocation.systematic(inclusion, ROWS, 200, generator)
        shares.append(((generator.random(200) < pool.wrong[picks]) / inclusion[picks]).sum() / len(ROWS))
    assert 1 < half_widths(pool, inclusion, 200)[1] / (1.96 * np.std(shares)) < 1.5


def test_a_second_look_takes_every_overturned_label(sheet):
    identities = {"labelled": identity_of()}
    wrong = sorted(row for row in sheet.frame["row"] if TRUTH[row] != LABELS[row])
    assert overturned([sheet], identities) == [("labelled", row, LABELS[row], TRUTH[row]) for row in wrong]
    again = draw_again([sheet], ["sheet"], identities, None, 0)[0]["labelled"].positions
    assert set(wrong) < set(again) < set(sheet.frame["row"])


def test_answers_that_were_written_back_are_undone_and_other_ids_are_seen(sheet, tmp_path):
    (frames := Frames(tmp_path)).remember(identity_of())
    edited = np.where(np.isin(ROWS, sheet.frame["row"]), TRUTH, LABELS)
    answers = read_sheets([sheet], identity_of(edited), frames)
    assert answers.onto(Rows.of(None, edited)).labels.tolist() == LABELS.tolist()

    moved = identity_of(np.where(LABELS > 0, LABELS % 3 + 1, 0))
    assert not read_sheets([sheet], moved, frames).checks.rounds.any()
