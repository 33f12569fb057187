"""A small subgroup is tallied on only the bins that it fills, which must move no figure."""

import numpy as np
import pandas as pd
import pytest

from corrpipe import evaluate
from corrpipe.maths.bootstrap import DRAWS, interval
from corrpipe.maths.tally import Bins


def figures(checked):
    generator = np.random.default_rng(0)
    truth = generator.random(2000) < 0.4
    labels, scores = truth ^ (generator.random(2000) < 0.15), generator.normal(4.0 * truth)
    by = pd.DataFrame({"by": np.minimum(np.arange(2000) // 90, 3).astype(str)})
    checks = {"verified": np.where(np.arange(2000) % 2, truth, np.nan), "verified_at_random": True}
    result = evaluate(1 * labels, scores, subgroups=by, **(checks if checked else {}))
    return pd.json_normalize(result.to_dict()["subgroups"])


@pytest.mark.parametrize("checked", [False, True])
def test_the_figures_are_those_on_all_the_bins(checked, monkeypatch):
    on_few = figures(checked)
    monkeypatch.setattr(Bins, "only", lambda bins, kept: bins)
    pd.testing.assert_frame_equal(on_few, figures(checked), atol=1e-9, rtol=0)


@pytest.mark.parametrize("draws", [1, 10, 240])
def test_an_interval_lies_between_weibull_s_quantiles(draws):
    replicates = np.random.default_rng(0).normal(size=DRAWS.start + draws)
    replicates[: DRAWS.start] = np.median(replicates[DRAWS])
    assert interval(replicates) == pytest.approx(
        np.quantile(replicates[DRAWS], [0.025, 0.975], method="weibull")
    )
