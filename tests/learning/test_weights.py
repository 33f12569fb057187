import numpy as np
import pytest

from benchmarks.harness import covers
from corrpipe import InputError, evaluate


@pytest.fixture(scope="module")
def data(problem):
    return problem(3000, prior=0.5)


def test_figures_are_the_populations_at_any_scale(data):
    weights = np.where(data.truth, 1.0, 4.0)
    one, other = (data.fit(fit={"sample_weight": weights * scale}).result_ for scale in (1, 12_345.6))
    assert one.noise == other.noise
    assert one.noise["prior"].true == pytest.approx(0.2, abs=0.02)
    assert all(map(covers, (one.noise["prior"], one.noise["rho_pos"], one.metrics["err"])))


def test_intervals_follow_the_effective_size(data):
    def width(weights):
        noise = {"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}
        prior = evaluate(data.labels, data.X[:, 0], noise=noise, sample_weight=weights).noise["prior"]
        return prior.high - prior.low

    assert width(1.0 * (np.arange(3000) % 4 == 0)) / width(None) == pytest.approx(2, rel=0.2)


def test_checks_are_weighted_too(data):
    given = {"sample_weight": np.where(data.truth, 1.0, 4.0)}
    sheet = data.fit(fit=given).review(300)
    result = data.fit(fit={**given, "verified": sheet.assign(verified=data.truth[sheet.row])}).result_
    assert result.verdict == "verified"
    assert result.noise["prior"].value == pytest.approx(0.2, abs=0.04)


@pytest.mark.parametrize(("first", "rest", "says"), [(-1, 1, "is -1"), (np.nan, 1, "blank"), (0, 0, "zero")])
def test_unusable_weights_are_refused(data, first, rest, says):
    with pytest.raises(InputError, match=says):
        data.fit(fit={"sample_weight": np.append(first, np.full(2999, rest))})
