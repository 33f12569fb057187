"""The choice between the yes/no core and the layer for more classes. No other module makes it."""

from collections.abc import Mapping
from typing import Any, Protocol

from corrpipe.contracts import Floats
from corrpipe.errors import Progress, silent
from corrpipe.learning import judging, sequence
from corrpipe.learning.classes.sequence import ClassLearner
from corrpipe.learning.findings import Findings
from corrpipe.learning.recipe import Recipe
from corrpipe.rows import Rows
from corrpipe.tables.labels.classes import ClassVocabulary
from corrpipe.tables.labels.vocabulary import Vocabulary


class Learner(Protocol):
    """The way from rows to findings, for one kind of label."""

    def train(self, rows: Rows, recipe: Recipe, progress: Progress = silent, test: Rows | None = None) -> Any:
        """The costly half, which a sweep shares between trials. Only `finish` reads what it returns."""

    def finish(self, trained: Any, recipe: Recipe, *, unlabelled: Rows | None = None) -> Findings:
        """Estimate the noise, and measure the model. `unlabelled` are the training rows with no label."""

    def judge(
        self,
        rows: Rows,
        scores: Mapping[str, Floats],
        recipe: Recipe,
        threshold: float | None = None,
        progress: Progress = silent,
        unlabelled: Rows | None = None,
        out_of_fold: bool = False,
    ) -> Findings:
        """The findings for a caller's own scores, which show the noise if they are `out_of_fold`."""


class YesNoLearner:
    train = staticmethod(sequence.train)
    finish = staticmethod(sequence.finish)
    judge = staticmethod(judging.judge)


def learner_for(vocabulary: Vocabulary) -> Learner:
    return ClassLearner(vocabulary.names) if isinstance(vocabulary, ClassVocabulary) else YesNoLearner()
