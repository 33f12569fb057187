"""Files as each format version wrote them. They must always open: add to `formats/`, never remake one."""

from pathlib import Path

import pandas as pd

from corrpipe import load
from corrpipe.review.drawing import draw
from corrpipe.review.pool import Pool

FORMATS = Path(__file__).with_name("formats")


def test_a_model_of_format_1_predicts_what_it_did():
    table = pd.read_csv(FORMATS / "model-1.csv")
    predictions = load(FORMATS / "model-1").predict(table)
    pd.testing.assert_frame_equal(predictions, table[["score", "probability", "prediction"]], atol=1e-9)


def test_a_review_pool_of_format_1_can_be_drawn_from():
    assert len(set(draw(Pool.load(FORMATS / "pool-1.npz"), 40, "informative", 0).positions)) == 40
