import numpy as np
import pytest
from scipy import sparse

from corrpipe.analysis.leaks import giveaways
from corrpipe.contracts import Features

ROWS = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def features(values, levels=None, wrap=np.asarray):
    return Features(wrap(np.asarray(values, dtype=np.float32)), levels or (0,) * np.shape(values)[1])


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_matrix])
def test_only_a_column_that_gives_the_label_away_is_named(rng, wrap):
    label = (rng.random(ROWS) < 0.3).astype(float)
    columns = {
        "strong": 2 * label + rng.normal(size=ROWS),
        "many": rng.permutation(ROWS) // 2,
        "copy": 1 - label,
        "filled": np.where(label == 1, rng.normal(size=ROWS), np.nan),
        "status": np.where(label == 1, 1, rng.choice([0, 2], ROWS)),
    }
    table = features(np.column_stack(list(columns.values())), (0, ROWS // 2, 0, 0, 3), wrap)
    (notice,) = giveaways(table, label, 1 - label, list(columns))
    assert "by 'copy', 'filled', 'status'." in notice.message
    shuffled = rng.permutation(label)
    assert giveaways(table, shuffled, 1 - shuffled, list(columns)) == []


def test_a_copy_of_the_confidence_is_named(rng):
    confidence = rng.uniform(0.1, 1, ROWS)
    table = features(np.column_stack([confidence + rng.normal(0, 0.1, ROWS), 100 * confidence]))
    (notice,) = giveaways(table, np.ones(ROWS), 1 / confidence - 1, ["near", "percent"])
    assert "by 'percent'." in notice.message
