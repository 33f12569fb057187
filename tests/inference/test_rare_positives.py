import numpy as np
from sklearn.metrics import f1_score

from benchmarks.harness import covers
from corrpipe import CorruptedLabelClassifier, evaluate


def test_f1_and_precision_hold_under_heavy_given_noise(problem):
    noise, held = {"name": "ccn", "rho_pos": 0.4, "rho_neg": 0.2}, []
    for seed in range(40):
        data = problem(2000, distance=3, rho_pos=0.4, rho_neg=0.2, prior=0.03, seed=seed)
        result = evaluate(data.labels, data.X[:, 0], noise, 0.0, truth=data.truth)
        held.append([covers(result.metrics[name]) for name in ("f1", "precision")])
    assert np.mean(held, axis=0).min() >= 0.9


def test_an_uncertain_threshold_is_nearly_as_good_as_one_with_the_prior_given(problem):
    data, test = (problem(rows, distance=2.4, prior=0.05, seed=rows) for rows in (4000, 40_000))
    X = np.vstack([problem(300, distance=2.4, prior=1).X, data.X])
    found, given = (
        CorruptedLabelClassifier(noise, backend="logistic").fit(X, np.arange(4300) < 300)
        for noise in ("pu_case_control", {"name": "pu_case_control", "prior": 0.05})
    )
    assert found.result_.verdict == "uncertain"
    assert f1_score(test.truth, found.predict(test.X)) > f1_score(test.truth, given.predict(test.X)) - 0.1
