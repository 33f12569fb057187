"""The classifier on more than two classes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, average_precision_score
from sklearn.model_selection import GridSearchCV, cross_val_predict

from corrpipe import CorruptedLabelClassifier, InputError, load
from corrpipe.learning.classes import folds
from tests.problems import make_classes

DATA = make_classes(600)
NAMES = np.array(["pear", "None", "apple"])


def classifier(**options):
    return CorruptedLabelClassifier(**{"backend": "logistic", **options})


def test_classes_are_sorted_and_every_output_follows_them(tmp_path):
    labels = NAMES[DATA.labels].astype(object)
    labels[3] = np.nan
    model, truth = classifier().fit(DATA.X, labels), NAMES[DATA.truth]
    predicted = model.predict(DATA.X)
    assert model.classes_.tolist() == sorted(NAMES)
    assert np.mean(predicted == truth) > 0.97
    for each in (model.predict_proba(DATA.X), model.decision_function(DATA.X)):
        assert (model.classes_[each.argmax(axis=1)] == predicted).all()
    assert np.mean(model.classes_[model.truth_proba_.argmax(axis=1)] == truth) > 0.97
    assert np.flatnonzero(np.isnan(model.suspicion_)).tolist() == [3]
    assert average_precision_score((labels != truth)[4:], model.suspicion_[4:]) > 0.97
    assert model.score(DATA.X, labels) == pytest.approx(
        accuracy_score(np.delete(labels, 3), np.delete(predicted, 3))
    )
    assert (pickle.loads(pickle.dumps(model)).predict(DATA.X) == predicted).all()
    model.save(tmp_path / "model")
    assert (load(tmp_path / "model").predict(DATA.X)["prediction"] == predicted).all()


def test_checks_verify_it_and_what_they_teach_is_saved(tmp_path):
    labels = np.where((DATA.truth == 0) & (DATA.X[:, 1] > 0), 1, DATA.truth)
    model = classifier().fit(DATA.X, labels)
    before, sheet = np.mean(model.predict(DATA.X) != DATA.truth), model.review(250)
    model.fit(DATA.X, labels, verified=sheet.assign(verified=DATA.truth[sheet["row"]]))
    assert model.result_.verdict == "verified"
    assert np.mean(model.predict(DATA.X) != DATA.truth) < before / 2
    model.save(tmp_path / "model")
    np.testing.assert_allclose(
        load(tmp_path / "model").predict(DATA.X).iloc[:, 2:], model.predict_proba(DATA.X)
    )


def test_it_works_in_a_search_and_with_a_scikit_learn_backend():
    model, labels = classifier(backend=LogisticRegression()), NAMES[DATA.labels]
    search = GridSearchCV(model, {"measure": ["err", "ber"]}, cv=2, error_score="raise").fit(DATA.X, labels)
    assert search.best_score_ == pytest.approx(0.8, abs=0.05)
    probabilities = cross_val_predict(model, DATA.X, labels, cv=2, method="predict_proba")
    assert np.mean(np.sort(NAMES)[probabilities.argmax(axis=1)] == NAMES[DATA.truth]) > 0.95


def test_the_figures_do_not_depend_on_the_threads():
    one, three = (classifier(threads=threads).fit(DATA.X, DATA.labels).result_ for threads in (1, 3))
    assert one == three


@pytest.mark.parametrize("features", [DATA.X, None], ids=["features", "none"])
def test_votes_give_the_true_class(features):
    luck = np.random.default_rng(1)
    votes = np.where(luck.random((600, 5)) < 0.3, luck.integers(3, size=(600, 5)), DATA.truth[:, None])
    model = classifier(noise="labellers").fit(features, pd.DataFrame(votes).mask(luck.random((600, 5)) < 0.1))
    assert np.mean(model.truth_proba_.argmax(axis=1) == DATA.truth) > (0.9 if features is None else 0.98)
    if features is not None:
        assert model.score(features, votes) > 0.9


def test_text_is_learned_and_saved(tmp_path):
    luck = np.random.default_rng(0)
    filler = [" ".join(f"word{each}" for each in luck.integers(200, size=8)) for _ in DATA.truth]
    frame = pd.DataFrame(
        {"note": [f"{word} {rest}" for word, rest in zip(NAMES[DATA.truth], filler, strict=True)]}
    )
    classifier(text="note").fit(frame, DATA.labels).save(tmp_path / "model")
    assert np.mean(load(tmp_path / "model").predict(frame)["prediction"] == DATA.truth) > 0.95


def test_what_may_be_a_yes_no_label_is_not_taken_for_classes():
    with pytest.raises(InputError, match='classes="all"'):
        classifier().fit(DATA.X, DATA.labels - 1)
    assert classifier(classes="all").fit(DATA.X, DATA.labels - 1).classes_.tolist() == [-1, 0, 1]
    assert classifier().fit(DATA.X, np.array(["yes", "Yes", "no"])[DATA.labels]).result_.classes is None


def test_folds_spread_each_class_and_keep_groups_whole():
    labels, groups = np.repeat([0, 1, 2], [400, 90, 10]), np.arange(500) // 2
    part = folds.class_folds(np.eye(3)[labels], groups, "abc", 0).part
    assert (part[::2] == part[1::2]).all()
    assert (pd.crosstab(part, labels).to_numpy() == [80, 18, 2]).all()
    with pytest.raises(InputError, match="Too few samples of 'c'"):
        folds.class_folds(np.eye(3)[labels], np.minimum(groups, 245), "abc", 0)


def test_a_large_table_is_held_out_and_says_so(monkeypatch):
    monkeypatch.setattr(folds, "HOLDOUT_FROM_CELLS", 0)
    monkeypatch.setattr(folds, "HOLDOUT_ROWS", 0)
    data = make_classes(6000)
    model = classifier().fit(data.X, data.labels)
    assert [notice.code for notice in model.result_.warnings] == ["holdout"]
    assert model.result_.noise["mislabelled"].value == pytest.approx(0.2, abs=0.03)
