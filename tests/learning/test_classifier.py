import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from corrpipe import CorruptedLabelClassifier, InputError
from corrpipe.learning import folds
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.registry import Registry
from corrpipe.rows import Rows

MEASURES = ["ber", "auc", "minimax", "err", "f1", "fbeta", "cost", "recall_at_precision"]
EXEMPT = {"check_fit2d_1feature": "its table has 3 rows of one class, and five folds need 5"}
EXEMPT |= dict.fromkeys(
    (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")),
    "a weight is a share of the population, not a count of repeated rows",
)


def test_it_passes_scikit_learns_checks():
    results = check_estimator(
        CorruptedLabelClassifier(backend="logistic"), expected_failed_checks=EXEMPT, on_fail=None
    )
    assert {
        each["check_name"]: str(each["exception"]) for each in results if each["status"] == "failed"
    } == {}
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == set(EXEMPT)


def test_the_defaults_find_the_rates_the_true_label_and_the_wrong_rows(problem):
    data, unseen = problem(), problem(seed=1)
    model = data.fit(backend="auto")
    noise, auc = model.result_.noise, model.result_.metrics["auc"]
    assert (noise["rho_pos"].value, noise["rho_neg"].value) == pytest.approx((0.2, 0.1), abs=0.04)
    assert auc.observed < 0.9 < auc.low <= auc.true <= auc.high
    assert np.mean(model.predict(unseen.X) != unseen.truth) < 0.02
    assert average_precision_score(data.labels != data.truth, model.suspicion_) > 0.97
    assert model.score(unseen.X, unseen.labels) == pytest.approx(
        roc_auc_score(unseen.labels, model.decision_function(unseen.X))
    )
    assert ((model.predict_proba(unseen.X)[:, 1] >= 0.5) == model.predict(unseen.X)).all()


@pytest.mark.parametrize(
    "backend", ["logistic", "lightgbm", {"name": "lightgbm", "noise_aware": True}], ids=str
)
@pytest.mark.parametrize("noise", ["ccn", "pu_censoring", "pu_case_control", "mc", "pconf"])
def test_every_noise_model_runs_with_every_backend_and_measure(problem, noise, backend):
    distance = 2.5 if noise == "pconf" else 4  # Pconf needs overlap, and the others need plateaus
    data = problem(1200, distance, 0.3, 0.1 * (noise in ("ccn", "mc")), 0.5)
    unseen = problem(500, distance, seed=1)
    table = Rows.of(data.X, data.labels.astype(float))
    if noise == "pconf":
        table = Rows.of(data.X[data.truth == 1], expit(2.5 * data.X[data.truth == 1, 0]))
    registry = Registry()
    trained = train(table, make_recipe(registry, noise=noise, backend=backend, measure="ber"))
    for measure in MEASURES:
        spec = {"name": "mc", "prior": 0.4} if noise == "mc" and measure in MEASURES[3:] else noise
        fit = finish(trained, make_recipe(registry, noise=spec, backend=backend, measure=measure))
        figure = fit.result.metrics[measure]
        assert figure.low <= figure.value <= figure.high
        assert np.mean(fit.model.predict(unseen.X).prediction == unseen.truth) > 0.72, measure


def test_the_truth_changes_nothing_but_the_true_figures(problem):
    data = problem(600)

    def without_true(value):
        return (
            {k: without_true(v) for k, v in value.items() if k not in ("true", "calibration")}
            if isinstance(value, dict)
            else value
        )

    models = [data.fit(fit={"truth": truth}) for truth in (None, data.truth, 1 - data.truth)]
    results = [without_true(model.result_.to_dict()) for model in models]
    assert results[0] == results[1] == results[2]
    assert (models[0].suspicion_ == models[2].suspicion_).all()
    assert models[1].result_.metrics["auc"].true == pytest.approx(1 - models[2].result_.metrics["auc"].true)


def test_the_seed_fixes_the_figures_whatever_the_threads(problem):
    data = problem(600)
    one, two = (data.fit(backend="auto", threads=threads).result_ for threads in (1, 2))
    assert one == two
    assert data.fit(backend="auto", random_state=1).result_.metrics != one.metrics


@pytest.mark.parametrize("backend", ["auto", RandomForestClassifier(20)], ids=["auto", "forest"])
def test_figures_come_from_unseen_rows_even_when_rows_have_copies(backend):
    generator = np.random.default_rng(0)
    X, labels = np.tile(generator.normal(size=(300, 8)), (3, 1)), np.tile(generator.integers(2, size=300), 3)
    result = CorruptedLabelClassifier(backend=backend).fit(X, labels).result_
    assert result.metrics["auc"].observed < 0.65  # a copy in the training rows would give nearly 1
    assert result.metrics["auc"].low < 0.6
    assert result.verdict == "uncertain"


def test_a_group_stays_in_one_fold():
    generator = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 6)
    X = generator.normal(size=(100, 4))[groups] + generator.normal(0, 0.01, (600, 4))
    labels = generator.integers(2, size=100)[groups]
    model = CorruptedLabelClassifier(backend="lightgbm")
    assert model.fit(X, labels).result_.metrics["auc"].observed > 0.9
    assert model.fit(X, labels, groups=groups).result_.metrics["auc"].observed < 0.65


def test_a_large_table_is_held_out_and_says_so(problem, monkeypatch):
    monkeypatch.setattr(folds, "HOLDOUT_FROM_ROWS", 20_000)
    data = problem(20_000)
    for backend in ("lightgbm", "blend"):
        model = data.fit(backend=backend)
        assert [notice.code for notice in model.result_.warnings] == ["holdout"]
        assert model.result_.noise["rho_pos"].value == pytest.approx(0.2, abs=0.03)
        assert average_precision_score(data.labels != data.truth, model.suspicion_) > 0.98
    sheet = model.review(200)
    result = data.fit(fit={"verified": sheet.assign(verified=data.truth[sheet.row])}).result_
    assert result.verdict == "verified"
    assert result.noise["prior"].value == pytest.approx(0.4, abs=0.03)


def test_it_works_in_a_pipeline_and_a_grid_search_and_pickles(problem):
    data = problem(400)
    steps = make_pipeline(StandardScaler(), CorruptedLabelClassifier(backend="logistic"))
    grid = {"corruptedlabelclassifier__noise": ["ccn", {"name": "ccn", "rho_neg": 0.1}]}
    search = GridSearchCV(steps, grid, cv=2, error_score="raise").fit(data.X, data.labels)
    assert np.mean(pickle.loads(pickle.dumps(search)).predict(data.X) == data.truth) > 0.97


def test_frames_keep_their_spelling_and_are_not_modified(problem):
    data = problem(500)
    frame = pd.DataFrame(data.X, index=np.arange(500)[::-1] // 2, columns=["a b", 7, "{c}"])
    frame["kind"] = np.where(data.X[:, 1] > 0, "x", None)
    labels = pd.Series(np.where(data.labels, "Yes", "No"), dtype=object)
    labels[3] = None
    before = frame.copy()
    model = CorruptedLabelClassifier(backend="logistic").fit(frame, labels)
    pd.testing.assert_frame_equal(frame, before)
    assert np.mean(model.predict(frame.iloc[:, ::-1]) == np.where(data.truth, "Yes", "No")) > 0.97
    assert np.flatnonzero(np.isnan(model.suspicion_)).tolist() == [3]


def test_unfamiliar_labels_are_settled_aloud_or_by_positive(problem):
    data = problem(400)
    labels = np.where(data.labels, "fraud", "ok")
    with pytest.warns(UserWarning, match="'ok' is taken as the positive"):
        CorruptedLabelClassifier(backend="logistic").fit(data.X, labels)
    model = CorruptedLabelClassifier(backend="logistic", positive="fraud").fit(data.X, labels)
    assert model.classes_.tolist() == ["ok", "fraud"]
    assert roc_auc_score(data.truth, model.predict_proba(data.X)[:, 1]) > 0.99


def test_sparse_and_dense_rows_score_alike(problem):
    data = problem(400)
    model = CorruptedLabelClassifier().fit(sparse.csr_matrix(data.X), data.labels)
    np.testing.assert_allclose(
        model.decision_function(sparse.csc_array(data.X)), model.decision_function(data.X)
    )
    assert np.mean(model.predict(data.X) == data.truth) > 0.96


def test_a_label_that_cannot_be_wrong_has_no_suspicion_and_a_zero_estimate_still_ranks(problem):
    data = problem(600, rho_pos=0, rho_neg=0)
    model = data.fit("pu_censoring")
    assert not model.suspicion_[data.labels == 1].any()
    unlabelled = data.labels == 0
    assert (
        pd.Series(model.suspicion_[unlabelled]).corr(pd.Series(data.X[unlabelled, 0]), method="spearman")
        > 0.8
    )


def test_rare_positives_are_found(problem):
    data = problem(25_000, 7, 0.3, 0, prior=0.002)
    model = data.fit("pu_censoring", "lightgbm", measure="f1")
    assert model.predict(data.X)[data.truth == 1].mean() > 0.85
    assert model.result_.noise["prior"].low <= data.truth.mean() <= model.result_.noise["prior"].high


def test_a_scikit_learn_backend_gets_weights_or_is_refused():
    X = np.random.default_rng(0).normal(0.5, 1, (1000, 1))
    model = CorruptedLabelClassifier("pconf", backend=LogisticRegression()).fit(X, expit(X[:, 0]))
    assert model.predict_proba([[0.0], [1.0]])[:, 1] == pytest.approx([0.5, expit(1)], abs=0.02)
    with pytest.raises(InputError, match="would drop the weights"):
        clone(model).set_params(backend=KNeighborsClassifier()).fit(X, expit(X[:, 0]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": "mc"}, "needs the true share of positives"),
        ({"noise": {"name": "ccn", "rho_pos": 0.6, "rho_neg": 0.4}}, "sum to 1"),
        ({"noise": {"name": "ccn", "rho_pos": 0.7, "rho_neg": 0.6}}, "swapped"),
        ({"noise": {"name": "ccn", "rho_pos": {"low": 0.3, "high": 0.1}}}, "two numbers in order"),
        ({"noise": {"name": "pu_censoring", "prior": 30}}, "between 0 and 1"),
        ({"noise": "pconf"}, "confidence"),
        ({"estimator": "elkan_noto"}, "no positive label is wrong"),
        ({"backend": {"name": "lightgbm", "num_leafs": 3}}, "Did you mean 'num_lea"),
        ({"backend": {"name": "lightgbm", "num_leaves": 1}}, "LightGBM refuses"),
        ({"backend": {"name": "lightgbm", "application": "poisson"}}, "sets LightGBM's"),
        ({"backend": LinearRegression()}, "Use a classifier"),
    ],
)
def test_wrong_settings_are_refused_with_the_fix(problem, options, message):
    data = problem(100)
    with pytest.raises(InputError, match=message):
        CorruptedLabelClassifier(**options).fit(data.X, data.labels)


@pytest.mark.parametrize("backend", ["auto", "blend", KNeighborsClassifier(3)], ids=str)
def test_too_few_of_a_class_is_refused_or_uncertain(backend):
    X = np.random.default_rng(0).normal(size=(12, 2))
    with pytest.raises(InputError, match="at least 5 are needed"):
        CorruptedLabelClassifier(backend=backend).fit(X, np.arange(12) < 4)
    assert CorruptedLabelClassifier(backend=backend).fit(X, np.arange(12) < 5).result_.verdict == "uncertain"


def test_mc_without_a_prior_has_no_probabilities(problem):
    data = problem(300)
    with pytest.raises(InputError, match="Probabilities need the prior"):
        data.fit("mc", measure="ber").predict_proba(data.X)


def test_the_library_imports_no_mlflow_and_prints_nothing():
    program = (
        "import sys, corrpipe, numpy as np; X = np.arange(80.0).reshape(40, 2);"
        "corrpipe.CorruptedLabelClassifier(threads=2).fit(X, X[:, 0] > 30); print('mlflow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"
