"""Training on the labels as they stood at some time, and judging later rows by all that is known today.

The model, its threshold and the figures of its training rows come from a plain run on the earlier table. The
test rows' noise is then fitted apart, to the same out-of-fold scores and today's labels.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from corrpipe.analysis.scored import Scored
from corrpipe.builtin.delayed import Delayed
from corrpipe.contracts import Mask
from corrpipe.contracts.varying import PLAIN_NUMBERS
from corrpipe.errors import InputError, Progress, silent
from corrpipe.learning import judging, sequence
from corrpipe.learning.model import mean_of
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sequence import Trained, scored_test_rows
from corrpipe.learning.sources import encode_test, in_blocks
from corrpipe.registry.varying_guard import Averaged
from corrpipe.rows import Rows, ScoredRows, Taught
from corrpipe.structure.opening import open_structure
from corrpipe.threads import bounded


def needs_hindsight(recipe: Recipe) -> bool:
    """Whether the noise depends on a date, so that the test rows' dates would shape a plain run's strata."""
    return recipe.method.varying is not None and "date" in recipe.method.varying.columns.values()


def dated_reports(recipe: Recipe) -> Delayed | None:
    """The noise model, if it knows when each label was reported."""
    model = getattr(recipe.noise.instance, "inner", None)
    return model if isinstance(model, Delayed) and model.reported is not None else None


@dataclass(frozen=True)
class HindsightLearner:
    """The `Learner` that knows only the reports from before `start`, and tests as of `today`.

    Both are in days since 1970, unless the times `are_numbers`. Without report dates, neither is used.
    """

    start: float
    today: float
    are_numbers: bool

    finish = staticmethod(sequence.finish)
    judge = staticmethod(judging.judge)

    def train(
        self, rows: Rows, recipe: Recipe, progress: Progress = silent, test: Rows | None = None
    ) -> Trained:
        then = sequence.train(self._as_it_stood(rows, recipe), _as_of(recipe, self.start), progress)
        recipe = _as_of(recipe, self.today)
        structure = open_structure(recipe.method, rows, test)
        if test is None or then.learned is None or structure is None:
            return then
        with bounded(recipe.threads):
            today = _relabelled(then.scored, rows)
            today = replace(today, structure=structure.fitted(today.for_structure))
            own = encode_test(test, rows, then.learned.encoder, recipe, progress)
            margins = mean_of(then.learned.fit.scorers).margin(own.features, recipe.threads)
            if then.working_model is not None and then.working_model.ranker is not None:
                margins = then.working_model.ranker.margins(margins, own.features)
            scored = in_blocks(test, margins, recipe.seed + 1, own.units, features=own.features)
            score = partial(Scored.whole, scored, recipe.seed + 1, (), notices=own.notices)
            return replace(then, test=scored_test_rows(score, today, None, recipe), today=today)

    def hidden(self, rows: Rows, model: Delayed) -> Mask:
        """Which of the rows have a report that is dated `start` or later."""
        if (PLAIN_NUMBERS in rows.conditions.attrs) != self.are_numbers:
            raise InputError(
                f"Of data.time and {model.reported!r}, one holds dates and the other numbers. Write both "
                "alike, or give their type in data.read.types.",
                "data.time",
            )
        return np.asarray(rows.conditions[model.reported] >= self.start)

    def _as_it_stood(self, rows: Rows, recipe: Recipe) -> Rows:
        if (model := dated_reports(recipe)) is None:
            return rows
        late, conditions = self.hidden(rows, model), rows.conditions.copy()
        conditions.loc[late, model.reported] = np.nan
        if not (labels := np.where(late, 0.0, rows.labels)).any():
            raise InputError("No positive had been reported yet. Start later.", "data.label")
        return replace(rows, labels=labels, conditions=conditions)


def _as_of(recipe: Recipe, day: float) -> Recipe:
    """The recipe for a table that was taken on this day."""
    if (model := dated_reports(recipe)) is None:
        return recipe
    noise = Averaged(model.until(day), f"The noise model {recipe.noise.name!r}")
    return replace(recipe, noise=replace(recipe.noise, instance=noise), variants=(noise,))


def _relabelled(scored: Scored, today: Rows) -> Scored:
    """The scored training rows with today's labels and conditions. A case that was reported since is sure."""

    def relabel(rows: ScoredRows) -> ScoredRows:
        now, taught = replace(today, columns=None).take(rows.positions), rows.taught
        if taught is not None:
            expected, posterior = np.maximum([taught.expected, taught.posterior], now.labels - rows.labels)
            taught = Taught(expected, posterior, taught.untaught)
        return replace(rows, labels=now.labels, conditions=now.conditions, taught=taught)

    sample = None if scored.sample is None else relabel(scored.sample)
    return replace(scored, pieces=[relabel(each) for each in scored.pieces], sample=sample)
