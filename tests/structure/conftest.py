import numpy as np
import pytest

from benchmarks.traps import gaussians


@pytest.fixture
def luck():
    return np.random.default_rng(0)


@pytest.fixture
def table(luck):
    """The features and the truth of 2,000 rows."""
    frame = gaussians(luck, 2000, apart=5)
    return frame.drop(columns=["label", "truth"]), frame.truth.to_numpy()
