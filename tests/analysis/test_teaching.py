import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import corrpipe
from benchmarks.harness import covers
from tests.problems import Problem


def slanted(seed, rows=4000):
    """The truth follows two columns. The labels follow only the first."""
    luck = np.random.default_rng(seed)
    X = luck.normal(size=(rows, 3))
    slack = luck.normal(0, 0.6, rows)
    return Problem(X, (X[:, 0] + slack > 0.3).astype(int), (X[:, 0] + X[:, 1] + slack > 0).astype(int))


def checked(data, first, rows=300, pick="informative"):
    sheet = first.review(rows, pick)
    return data.fit(fit={"verified": sheet.assign(verified=data.truth[sheet.row])})


@pytest.fixture(scope="module")
def models():
    data = slanted(0)
    first = data.fit()
    return first, checked(data, first)


def test_checks_teach_what_the_labels_cannot(models):
    test = slanted(1)
    before, after = (roc_auc_score(test.truth, model.predict_proba(test.X)[:, 1]) for model in models)
    result = models[1].result_
    assert after > before + 0.1
    assert result.checked.gain.low < after - before < result.checked.gain.high
    assert all(map(covers, (result.metrics["auc"], result.noise["rho_pos"], result.noise["prior"])))


def test_what_was_taught_is_stored(models, tmp_path):
    model, X = models[1], slanted(1, 50).X
    model.save(tmp_path / "model")
    expected = model.predict_proba(X)[:, 1]
    np.testing.assert_allclose(corrpipe.load(tmp_path / "model").predict(X)["probability"], expected)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X)[:, 1], expected)


def test_checks_leave_the_ranking_where_the_noise_ignores_the_features(problem):
    data = problem(3000, 3)
    first = data.fit()
    second = checked(data, first)
    assert second.result_.checked.gain is None
    assert (np.diff(second.decision_function(data.X)[first.decision_function(data.X).argsort()]) >= 0).all()


def test_both_finds_more_and_still_verifies(problem):
    data = problem(6000, 3, 0.3, 0, prior=0.15)
    first = data.fit()
    plain, both = (checked(data, first, pick=pick).result_ for pick in ("informative", "both"))
    assert both.checked.wrong > 1.4 * plain.checked.wrong
    assert both.verdict == "verified"
    assert covers(both.noise["prior"])


def test_what_censoring_assumes_is_tested_and_shown_beside(problem):
    data = problem(6000, 2, 0.3, 0, prior=0.1)
    sheet = data.fit("pu_censoring").review(300)
    assert data.labels[sheet.row].sum() >= 44
    result = data.fit("pu_censoring", fit={"verified": sheet.assign(verified=data.truth[sheet.row])}).result_
    assert 0 < result.noise["alpha"].high < 0.15
    assert result.checked.if_no_wrong_positive["prior"].low > result.noise["prior"].low


def test_a_taught_model_is_judged_on_test_rows_by_what_the_checks_showed(tmp_path, monkeypatch):
    data = slanted(2, 6000)
    frame = pd.DataFrame(data.X).add_prefix("x").assign(label=data.labels, truth=data.truth)
    frame[:3000].to_csv(tmp_path / "train.csv", index=False)
    frame[3000:].to_csv(tmp_path / "test.csv", index=False)
    pd.DataFrame({"row": range(300), "verified": data.truth[:300]}).to_csv(
        tmp_path / "checks.csv", index=False
    )
    (tmp_path / "pipeline.yaml").write_text(
        "data: {path: train.csv, test: test.csv, label: label, truth: truth, "
        "verified: {path: checks.csv, random: true}}\nnoise: ccn\nbackend: logistic\n"
    )
    monkeypatch.chdir(tmp_path)
    auc = corrpipe.run().test.metrics["auc"]
    assert auc.value == pytest.approx(auc.true, abs=0.025)
