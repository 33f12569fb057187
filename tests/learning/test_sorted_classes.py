import pickle
import warnings

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict

from corrpipe import CorruptedLabelClassifier, InputError

SORTED = CorruptedLabelClassifier(backend="logistic", positive="fraud", sorted_classes=True)


@pytest.fixture(scope="module")
def data(problem):
    data = problem(300)
    return data.X, np.where(data.labels, "fraud", "legit"), np.where(data.truth, "fraud", "legit")


def test_only_the_order_changes_and_the_scorers_are_right(data):
    X, y, truth = data
    with pytest.warns(UserWarning, match="sorted_classes=True"):
        default = clone(SORTED).set_params(sorted_classes=False).fit(X, y)
    with warnings.catch_warnings(action="error"):
        model = clone(SORTED).fit(X, y)
    assert (list(default.classes_), list(model.classes_)) == (["legit", "fraud"], ["fraud", "legit"])
    assert (model.predict(X) == default.predict(X)).all()
    assert (model.predict_proba(X) == default.predict_proba(X)[:, ::-1]).all()
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(default.score(X, y))
    assert model.score(X, y) == default.score(X, y) > 0.75
    assert get_scorer("neg_log_loss")(model, X, truth) > -0.2


def test_calibration_is_right(data):
    X, y, truth = data
    assert np.mean(CalibratedClassifierCV(SORTED, cv=2).fit(X, y).predict(X) == truth) > 0.9


def test_tools_that_recode_the_labels_are_refused_with_a_fix_that_works(data):
    X, y, truth = data
    with pytest.raises(InputError, match="True for positive"):
        VotingClassifier([("one", SORTED)], voting="soft").fit(X, y)
    with pytest.raises(InputError, match="True for positive"):
        cross_val_predict(SORTED, X, y, cv=2, method="predict_proba")
    unnamed = clone(SORTED).set_params(positive=None)
    found = cross_val_predict(unnamed, X, y == "fraud", cv=2, method="predict_proba")
    assert np.mean((found[:, 1] > 0.5) == (truth == "fraud")) > 0.9


def test_a_positive_of_zero_survives_recoding(data):
    X, y, truth = data
    voting = VotingClassifier([("one", clone(SORTED).set_params(positive=0))], voting="soft")
    assert np.mean(voting.fit(X, y).predict(X) == truth) > 0.9


def test_a_pickle_without_the_setting_keeps_its_order(data):
    X, y, truth = data
    model = clone(SORTED).set_params(sorted_classes=False).fit(X, y)
    del model.sorted_classes
    model = pickle.loads(pickle.dumps(model))
    assert clone(model).sorted_classes is False
    assert np.mean(model.predict(X) == truth) > 0.9
