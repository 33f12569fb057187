import numpy as np
import pytest

CASES = {
    "given": ({"distance": 3}, {"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}),
    "estimated": ({}, "ccn"),
    "uncertain": ({"distance": 1}, "ccn"),
    "verified": ({"distance": 1.5, "rho_pos": lambda X: np.where(X[:, 0] < 0.5, 0.6, 0.05)}, "ccn"),
}


@pytest.mark.parametrize("verdict", CASES)
def test_a_curve_passes_through_the_stated_figure_and_keeps_to_its_range(problem, verdict):
    data = problem(**CASES[verdict][0])
    checks = {"verified": np.where(np.arange(1500) < 300, data.truth, np.nan), "verified_at_random": True}
    result = data.fit(CASES[verdict][1], fit=checks if verdict == "verified" else None).result_
    assert (result.verdict, set(result.sensitivity)) == (verdict, {"rho_pos", "rho_neg"})
    for rate, curve in result.sensitivity.items():
        assert len(curve[rate]) > 5
        for name, figure in result.metrics.items():
            at_stated = np.interp(result.noise[rate].value, curve[rate], curve[name])
            assert at_stated == pytest.approx(figure.value, abs=1e-4)
            assert figure.low - 1e-5 <= min(curve[name]) <= max(curve[name]) <= figure.high + 1e-5
