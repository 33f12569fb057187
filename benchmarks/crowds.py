"""Simulated crowds that vote among more than two classes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Design:
    """Each row gets `votes` votes, from labellers drawn at random. Each labeller has its own accuracy."""

    rows: int = 2000
    classes: int = 5
    labellers: int = 30
    votes: int = 5
    accuracy: tuple[float, float] = (0.55, 0.9)
    #: The share of labellers who ignore the row. Half of them always give the first class.
    spammers: float = 0.0
    #: Whether a wrong vote goes to a neighbouring class, and not by a labeller's own random habits.
    ordinal: bool = False
    #: How many more columns repeat the first labeller's, with 2% of the votes drawn anew.
    copies: int = 0
    #: The share of votes that repeat one careless reading of their row, which all labellers have in common.
    shared: float = 0.0
    #: How far apart the classes lie in the features, which have one column a class. 0 means no features.
    apart: float = 0.0
    #: How many times larger the first class is than the last.
    skew: float = 3.0

    def draw(self, seed: int) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
        """The features, the votes as rows by labellers with NaN for none, and the truth."""
        luck, count = np.random.default_rng(seed), self.classes
        sizes = np.geomspace(self.skew, 1, count)
        truth = luck.choice(count, self.rows, p=sizes / sizes.sum())
        who = luck.random((self.rows, self.labellers)).argsort(axis=1)[:, : self.votes]
        matrices = self._matrices(luck)
        said = _drawn(luck, matrices[who, truth[:, None]])
        common = _drawn(luck, matrices.mean(axis=0)[truth])[:, None]
        votes = np.full((self.rows, self.labellers), np.nan)
        np.put_along_axis(votes, who, np.where(luck.random(who.shape) < self.shared, common, said), axis=1)
        is_anew = (luck.random((self.rows, self.copies)) < 0.02) & ~np.isnan(votes[:, :1])
        copies = np.where(is_anew, luck.integers(count, size=is_anew.shape), votes[:, :1])
        features = luck.normal(size=(self.rows, count)) + self.apart * np.eye(count)[truth]
        return features if self.apart else None, np.hstack([votes, copies]), truth

    def _matrices(self, luck: np.random.Generator) -> np.ndarray:
        """Labellers by true classes by answers."""
        count, right = self.classes, np.eye(self.classes)
        steps = np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
        habits = luck.gamma(1, size=(count, count)) * luck.gamma(2, size=(self.labellers, count, count))
        wrong = (0.2**steps if self.ordinal else habits) * (1 - right)
        accuracy = luck.uniform(*self.accuracy, self.labellers)[:, None, None]
        matrices = accuracy * right + (1 - accuracy) * wrong / wrong.sum(axis=-1, keepdims=True)
        spammers = round(self.spammers * self.labellers)
        matrices[:spammers], matrices[: spammers // 2] = 1 / count, right[0]
        return matrices


def _drawn(luck: np.random.Generator, probabilities: np.ndarray) -> np.ndarray:
    return (probabilities.cumsum(axis=-1)[..., :-1] < luck.random((*probabilities.shape[:-1], 1))).sum(
        axis=-1
    )


DESIGNS = {
    "Five votes a row": Design(),
    "Three labellers": Design(labellers=3, votes=3, accuracy=(0.7, 0.9)),
    "Four votes, 300 labellers": Design(labellers=300, votes=4, accuracy=(0.7, 0.9)),
    "Ten classes, 700 rows, features": Design(rows=700, classes=10, labellers=44, votes=4, apart=2.5),
    "Spammers": Design(votes=7, spammers=0.3),
    "Ordinal": Design(ordinal=True, accuracy=(0.6, 0.8)),
    "Fifty classes": Design(rows=4000, classes=50),
    "Fifty ordinal classes": Design(rows=4000, classes=50, ordinal=True, accuracy=(0.7, 0.9)),
    "Three votes, features": Design(votes=3, apart=2.0),
    "Two votes, features": Design(votes=2, accuracy=(0.7, 0.9), apart=2.5),
    "Two votes, clear features": Design(votes=2, accuracy=(0.7, 0.9), apart=4.0),
    "Two votes, clear features, half shared": Design(votes=2, accuracy=(0.7, 0.9), apart=4.0, shared=0.5),
    "A rare class": Design(skew=100, classes=4, rows=1000),
    "A tenth of the votes shared": Design(shared=0.1),
    "300 rows": Design(rows=300, classes=3, labellers=8),
    "Two votes": Design(votes=2),
    "Near-copies": Design(labellers=5, copies=4),
    "A fifth of the votes shared": Design(shared=0.2),
    "Half of the votes shared": Design(shared=0.5),
    "Four labellers, half shared": Design(labellers=4, votes=4, accuracy=(0.7, 0.9), shared=0.5),
    "Three labellers, features, half shared": Design(labellers=3, votes=3, shared=0.5, apart=2.0),
    "Three labellers, half shared": Design(labellers=3, votes=3, accuracy=(0.7, 0.9), shared=0.5),
}
