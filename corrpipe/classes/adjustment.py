"""The part of the working model that a saved model keeps, by which checks improve its probabilities."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import log_expit, softmax

from corrpipe.analysis.teaching import LARGEST_Z, feature_odds
from corrpipe.builtin.backends.design import Design
from corrpipe.contracts import Features, Floats


@dataclass(frozen=True)
class Adjustment:
    """Gives P(y | x) = Σₛ P(s | x)·P(y | x, s) for the true class y, and so needs no label s.

    P(y | x, s) is proportional to exp(`by_label`[s, y] + `slopes`·`class_terms` + `weights`[y]·φ), where φ
    is what `design` makes of the features. There is no design if the features explained nothing.
    """

    by_label: Floats
    slopes: Floats
    weights: Floats
    design: Design | None

    def __call__(self, probabilities: Floats, margins: Floats, features: Features | None) -> Floats:
        """The new probabilities of the true classes, from those that the link gave for these `margins`."""
        odds = np.tensordot(self.slopes, class_terms(probabilities, margins), 1)
        if self.design is not None and features is not None:
            odds += feature_odds(self.design, features, self.weights)
        own, by_label = softmax(odds, axis=1), softmax(self.by_label, axis=1)
        return np.asarray(own * ((label_probabilities(margins) / (own @ by_label.T)) @ by_label))

    def save(self, path: Path) -> None:
        design = {} if self.design is None else vars(self.design)
        np.savez(path, by_label=self.by_label, slopes=self.slopes, weights=self.weights, **design)

    @classmethod
    def load(cls, path: Path) -> "Adjustment":
        with np.load(path, allow_pickle=False) as saved:
            design = Design.from_arrays(saved) if saved["weights"].size else None
            return cls(saved["by_label"], saved["slopes"], saved["weights"], design)


def label_probabilities(margins: Floats) -> Floats:
    """Each label's probability, from its margin against the rest."""
    return np.asarray(softmax(log_expit(margins), axis=1))


def soft_log(probabilities: Floats) -> Floats:
    """The logarithm, with a floor, so that no class is taken as impossible."""
    return np.asarray(np.log(probabilities + np.exp(-LARGEST_Z)))


def class_terms(probabilities: Floats, margins: Floats) -> Floats:
    """The log-probabilities of each class as the true one, and as the label: 2 by rows by classes."""
    return np.array([soft_log(probabilities), soft_log(label_probabilities(margins))])
