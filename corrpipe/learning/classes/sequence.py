"""The sequence from rows to findings, for a label with more than two classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from corrpipe.classes.assessing import assess
from corrpipe.classes.estimate import ClassEstimate
from corrpipe.classes.from_labels import estimate_from_labels
from corrpipe.classes.from_votes import estimate_from_votes
from corrpipe.classes.link import ClassLink
from corrpipe.contracts import Floats
from corrpipe.errors import InputError, NoFeaturesError, Progress, silent
from corrpipe.inference.messages import CIRCULAR
from corrpipe.learning.classes.findings import ClassFindings
from corrpipe.learning.classes.model import ClassModel
from corrpipe.learning.classes.training import TrainedClasses, train_classes, untrained
from corrpipe.learning.in_sample import UNGRADED, Doubt, doubt_about
from corrpipe.learning.probabilities import by_class, margins_of
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sequence import NO_FEATURES, about_holdout
from corrpipe.learning.sources import in_blocks, units_and_features
from corrpipe.learning.words import importance
from corrpipe.rows import Rows, ScoredRows
from corrpipe.threads import bounded

NO_THRESHOLD = (
    "With more than two classes there is no threshold: the likeliest class is predicted. Remove it."
)


@dataclass(frozen=True)
class ClassLearner:
    """The `Learner` of the classes with these names."""

    names: tuple[Any, ...]

    def train(
        self, rows: Rows, recipe: Recipe, progress: Progress = silent, test: Rows | None = None
    ) -> TrainedClasses:
        """Nothing is trained without a backend, or on votes with no features."""
        if not recipe.trains:
            return untrained(rows, recipe.seed)
        try:
            with bounded(recipe.threads):
                return train_classes(rows, self.names, recipe, progress, test)
        except NoFeaturesError:
            if rows.votes is None or test is not None:
                raise
            return untrained(rows, recipe.seed, [NO_FEATURES])

    def finish(
        self, trained: TrainedClasses, recipe: Recipe, *, unlabelled: Rows | None = None
    ) -> ClassFindings:
        with bounded(recipe.threads):
            screened = () if trained.encoder is None else trained.encoder.names
            estimate = self._estimate(trained.rows, recipe, screened)
            return self._found(trained, estimate, recipe, unlabelled)

    def judge(
        self,
        rows: Rows,
        scores: Mapping[str, Floats],
        recipe: Recipe,
        threshold: float | None = None,
        progress: Progress = silent,
        unlabelled: Rows | None = None,
        out_of_fold: bool = False,
    ) -> ClassFindings:
        """`scores` has a column for each class. Without votes, only `out_of_fold` ones show the noise."""
        if threshold is not None:
            raise InputError(NO_THRESHOLD)
        labels = rows.labels.astype(int)
        probabilities, notices = by_class(scores, self.names, labels, any_scale=not out_of_fold)
        units, features, _ = units_and_features(rows, scores, recipe)
        scored = in_blocks(rows, margins_of(probabilities), recipe.seed, units, features=features)
        doubt = doubt_about(probabilities, labels) if out_of_fold or rows.votes is not None else None
        with bounded(recipe.threads):
            if out_of_fold and doubt is None:
                estimate = self._estimate(scored, recipe)
            else:
                link = _AsGiven(np.eye(len(self.names)), np.zeros(len(self.names)))
                estimate = replace(self._without_plateaus(scored, recipe.seed, doubt), link=link)
            notices += doubt.notices if doubt else ()
            return self._found(TrainedClasses(scored, notices=notices), estimate, recipe, unlabelled)

    @property
    def _words(self) -> list[str]:
        return [str(name) for name in self.names]

    def _estimate(self, rows: ScoredRows, recipe: Recipe, screened: Sequence[str] = ()) -> ClassEstimate:
        """The estimate of the noise that no check has a part in. The `screened` features gave the scores."""
        if rows.votes is None:
            return estimate_from_labels(rows, self._words, recipe.seed, screened, recipe.threads)
        return estimate_from_votes(rows, len(self.names), recipe.seed, screened, recipe.threads)

    def _without_plateaus(self, rows: ScoredRows, seed: int, doubt: Doubt | None) -> ClassEstimate:
        """The estimate for scores that may not vouch for themselves: from the labellers' agreement, if that
        can be tested without them. Otherwise it has only the ranges that the labels allow.
        """
        if rows.votes is not None and doubt in (None, UNGRADED):
            voted = estimate_from_votes(rows, len(self.names), seed)
            if voted.plateaus is None:
                return voted
        blind = estimate_from_labels(replace(rows, scores=rows.scores[:, :0]), self._words, seed)
        return replace(blind, reasons=(doubt.reason if doubt else CIRCULAR,))

    def _found(
        self, trained: TrainedClasses, unchecked: ClassEstimate, recipe: Recipe, unlabelled: Rows | None
    ) -> ClassFindings:
        """Weigh any checks, take the figures, and build the model if a backend was trained."""
        rows, encoder, model = trained.rows, trained.encoder, None
        assessment = assess(
            rows,
            self._words,
            unchecked,
            recipe.measure.name,
            recipe.noise.name,
            recipe.seed,
            trained.test,
            unlabelled,
            feature_names=() if encoder is None else encoder.names,
            adjusts=encoder is not None,
        )
        notices = [*trained.notices, *about_holdout(len(rows), int(rows.measured.sum()))]
        result = replace(assessment.result, warnings=(*notices, *assessment.result.warnings))
        if encoder is not None:
            model = ClassModel(
                encoder,
                self.names,
                trained.scorers,
                assessment.estimate.link,
                assessment.adjustment,
                assessment.gains,
                recipe.backend.spec,
                recipe.provenance,
                threads=recipe.threads,
            )
            scorers = [scorer for each in trained.scorers for scorer in each]
            result = replace(result, importance=importance(encoder, scorers))
        return ClassFindings(result, model, self.names, assessment)


class _AsGiven(ClassLink):
    """Gives back the probabilities whose margins it is handed, for a model that is judged as it is."""

    def __call__(self, margins: Floats) -> Floats:
        return np.asarray(expit(margins))
