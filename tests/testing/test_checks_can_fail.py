"""Each check refuses a plugin that breaks one of its laws, and says which."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse

from corrpipe.builtin.pooled import BySource, pooled
from corrpipe.contracts import Backend, CrossFit, Estimator, Measure, NoiseModel, Scorer
from corrpipe.maths.mixture import mixture_from_range
from corrpipe.testing import check_backend, check_estimator, check_measure, check_noise_model


def variant(base, **changes):
    return type("Variant", (base,), changes)()


class Error(Measure):
    def value(self, fpr, fnr, prior):
        return prior * fnr + (1 - prior) * fpr


class Flips(NoiseModel):
    def mixture(self, evidence):
        return mixture_from_range(evidence.base_rate, evidence.floor, evidence.ceiling)


class Top(Estimator):
    def ceiling(self, scores, pos, neg):
        return scores[pos + neg > 0].max()


def first_column(features):
    column = features.values[:, :1]
    return np.nan_to_num(column.toarray() if sparse.issparse(column) else column).ravel()


@dataclass
class Line(Scorer):
    slope: float

    def margin(self, features):
        return self.slope * first_column(features)

    def save(self, folder):
        (folder / "slope").write_text(str(self.slope))


class Pickled(Line):
    def save(self, folder):
        (folder / "slope").write_bytes(pickle.dumps(self.slope))


class Centred(Line):
    def margin(self, features):
        return super().margin(features) - super().margin(features).mean()


class Unsaved(Line):
    save = Scorer.save


@dataclass
class Memory(Line):
    seen: dict

    def margin(self, features):
        return super().margin(features) + np.array([self.seen.get(x, 0) for x in first_column(features)])


class Linear(Backend):
    scorer = Line

    def fit(self, train, valid, context):
        return self.scorer(float(4 * np.cov(first_column(train.features), train.target)[0, 1]))

    def load(self, folder):
        return Line(float((folder / "slope").read_text()))


def fit_hard_labels(self, train, valid, context):
    return Line(float(4 * np.cov(first_column(train.features), train.pos > 0)[0, 1]))


def cross_fit_and_fill(self, sample, folds, context):
    np.nan_to_num(sample.features.values, copy=False)
    return Backend.cross_fit(self, sample, folds, context)


def cross_fit_on_all_rows(self, sample, folds, context):
    seen = dict(zip(first_column(sample.features), (sample.target - 0.5) / 4, strict=True))
    scorer = Memory(self.fit(sample, sample, context).slope, seen)
    return CrossFit([scorer for _ in folds.splits()], scorer.margin(sample.features))


def scale_in_place(self, scores, pos, neg):
    pos *= 2
    return Top.ceiling(self, scores, pos, neg)


def test_the_sound_plugins_pass():
    check_measure(Error())
    check_noise_model(Flips())
    check_estimator(Top())
    check_backend(Linear())
    check_backend(variant(Linear, scorer=Unsaved), saves=False)


@pytest.mark.parametrize(
    ("changes", "law"),
    [
        ({"greater_is_better": True}, "must beat a coin"),
        ({"needs_prior": False}, "needs_prior must be True"),
        ({"cutoff": lambda self, prior: prior}, "objective is highest at 0.50"),
        ({"value": lambda self, fpr, fnr, prior: np.where(fnr < 1, fpr, np.nan)}, "NaN .* fnr 1"),
        ({"value": lambda self, fpr, fnr, prior: fpr + fnr.mean()}, "element by element"),
        ({"objective": lambda self, fpr, fnr, prior: fpr}, "highest for a perfect model"),
    ],
)
def test_a_faulty_measure_fails(changes, law):
    with pytest.raises(AssertionError, match=law):
        check_measure(variant(Error, **changes))


@pytest.mark.parametrize(
    ("changes", "law"),
    [
        ({"mixture": lambda self, evidence: Flips().mixture(evidence)[::-1]}, "swapped"),
        ({"mixture": lambda self, evidence: (evidence.floor, 1 - evidence.ceiling)}, "flip rates"),
        ({"mixture": lambda self, evidence: (0.6, 0.4)}, "below 1"),
        ({"masses": lambda self, labels: (labels + 1, labels * 0)}, "some negative mass"),
        ({"masses": lambda self, labels: (np.sort(labels), 1 - np.sort(labels))}, "order of the rows"),
        ({"prior": lambda self, alpha, beta, base_rate: beta or None}, "always or never"),
        ({"two_samples": True, "without_rates": lambda self: Flips()}, "must keep"),
    ],
)
def test_a_faulty_noise_model_fails(changes, law):
    with pytest.raises(AssertionError, match=law):
        check_noise_model(variant(Flips, **changes))


@pytest.mark.parametrize(
    ("ceiling", "law"),
    [
        (lambda self, scores, pos, neg: 0.9, "level off"),
        (lambda self, scores, pos, neg: pos @ scores / pos.sum(), "needs_clean_positives"),
        (lambda self, scores, pos, neg: scores.max(), "no mass"),
        (lambda self, scores, pos, neg: scores[pos > 0][-5], "IndexError"),
        (scale_in_place, "must not write"),
    ],
)
def test_a_faulty_estimator_fails(ceiling, law):
    with pytest.raises(AssertionError, match=law):
        check_estimator(variant(Top, ceiling=ceiling))


@pytest.mark.parametrize(
    ("changes", "law"),
    [
        ({"fit": lambda *_: Line(-1.0)}, "did not learn from noisy labels"),
        ({"fit": lambda *_: Line(1 + np.random.default_rng().random())}, "same seed"),
        ({"fit": fit_hard_labels}, "soft targets"),
        ({"cross_fit": cross_fit_and_fill}, "must not write"),
        ({"scorer": Centred}, "alone as in a batch"),
        ({"scorer": Pickled}, "wrote a pickle"),
        ({"scorer": Unsaved}, "cannot be saved"),
        ({"load": lambda self, folder: Line(0.1)}, "loaded scorer"),
    ],
)
def test_a_faulty_backend_fails(changes, law):
    with pytest.raises(AssertionError, match=law):
        check_backend(variant(Linear, **changes))


def test_a_backend_that_trains_on_held_out_rows_fails():
    with pytest.raises(AssertionError, match="held-out rows were trained on"):
        check_backend(variant(Linear, cross_fit=cross_fit_on_all_rows), saves=False)


@pytest.mark.parametrize(
    ("members", "law"),
    [
        ({"ends": lambda self, strata, no, yes: (pooled(yes), pooled(no))}, "must fit the counts"),
        (
            {"ends": lambda self, strata, no, yes: (pooled(no), pooled(yes) * 0 + pooled(yes)[0])},
            "each replicate",
        ),
        ({"ends": lambda self, strata, no, yes: (0.1, 0.7)}, "returned shape"),
        ({"conditions": lambda self, table, labels: table.assign(size=len(table))}, "each row alone"),
    ],
)
def test_a_wrong_varying_noise_model_fails(members, law):
    with pytest.raises(AssertionError, match=law):
        check_noise_model(type("Wrong", (BySource,), members)("site", "binary"))
