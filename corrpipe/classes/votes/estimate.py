"""The estimate from votes among classes: its posteriors, its scenarios, and each labeller's figures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from corrpipe.classes.crossing import as_shares, one_hot
from corrpipe.classes.estimate import ClassEstimate, ClassTables
from corrpipe.classes.votes import qualities
from corrpipe.classes.votes.crowd import ClassCrowd, votes_of
from corrpipe.classes.votes.doubt import Allowance
from corrpipe.classes.votes.latent import ClassLatent, ClassProblem
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS, POINT, block_weights
from corrpipe.maths.mixture import ratio
from corrpipe.result import NoiseBy, Result, Verdict
from corrpipe.rows import ScoredRows

#: What an `uncertain` range allows for: one row in twenty that misleads everyone, and odds that are off by
#: the factor that the benchmark `class_votes` chooses, with each table left out in turn.
IN_DOUBT = Allowance(share=0.05, factor=8.0)
#: With more classes than this, several are favoured in one scenario, which bounds the memory.
MOST_TILTS = 10


@dataclass(frozen=True, kw_only=True)
class VotedEstimate(ClassEstimate):
    """An estimate from a `crowd`, with a refit for each distinct draw of the bootstrap."""

    crowd: ClassCrowd
    refits: tuple[ClassLatent, ...]
    #: How far the posteriors may be off in the classes that are `estimated`.
    slack: Allowance
    #: The estimate from the plurality and the margins, if it stands in for the tests of independence.
    plateaus: ClassEstimate | None
    seed: int

    def posterior(self, rows: ScoredRows) -> Floats:
        posterior = self.crowd.problem(rows, rows.scores).posterior(self.crowd.fit).astype(float)
        return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[ClassTables]:
        """The first scenario is the fit's. The next ones favour or disfavour the label, the prediction, or a
        class, and move all replicates as far as they move the value. The last are those of any `plateaus`.
        """
        others = () if self.plateaus is None else self.plateaus.tables(rows, predictions, among)
        kept = rows.measured & ~np.isnan(rows.labels) & (True if among is None else among)
        rows, count = rows.without_columns().take(kept), len(self.sources)
        marks = [one_hot(rows.labels, count) > 0]
        marks += [] if predictions is None else [one_hot(predictions[kept], count) > 0]
        cells = sparse.csr_matrix(np.hstack(marks), dtype=float).T

        def crossed(weights: Floats, truth: Floats) -> Floats:
            """The shares by kind of table, true class and column."""
            sums = (cells @ (weights[:, None] * truth)).reshape(-1, count, count)
            return ratio(sums.transpose(0, 2, 1), weights.sum())

        problem = self.crowd.problem(rows, rows.scores)
        posterior, fixed = problem.posterior(self.crowd.fit), block_weights(self.seed)[: DRAWS.start]
        drawn = [crossed(weights, one_hot(truth, count)) for weights, truth in self._draws(rows, problem)]
        parts = [crossed(rows.weight * each[rows.blocks], posterior) for each in fixed]
        first = np.array(parts + [drawn[at % len(drawn)] for at in range(DRAW_COUNT)])
        values = [first[POINT], *(crossed(rows.weight, q) for q in self._tilted(problem, posterior, marks))]
        return [*(_tables(first + (each - first[POINT])) for each in values), *others]

    def added_to(self, result: Result, rows: ScoredRows) -> Result:
        """The result with each labeller's accuracy and kappa, the busiest first, and their agreement.

        Any labellers that the result already has were verified by checks, and stay. The others become
        `uncertain` if the checks contradict the model.
        """
        found = self._labellers(rows, "uncertain" in self.sources or self.plateaus is not None)
        checked = {each.name: each for each in result.noise_by or ()}
        is_refuted = any(_differ(each, checked[each.name]) for each in found if each.name in checked)
        if is_refuted or (result.checked is not None and result.checked.contradicts_noise_model):
            found = self._labellers(rows, True)
        found = [checked.get(each.name, each) for each in found if each.rows]
        found.sort(key=lambda each: -each.rows)
        return replace(result, noise_by=tuple(found), agreement=qualities.agreement(votes_of(rows)))

    def _labellers(self, rows: ScoredRows, is_uncertain: bool) -> list[NoiseBy]:
        problem = self.crowd.problem(rows, rows.scores)
        posterior, draws = problem.posterior(self.crowd.fit), self._draws(rows, problem)
        source: Verdict = "uncertain" if is_uncertain else "estimated"
        doubted = self._doubted(problem, posterior, is_uncertain)
        return qualities.by_labeller(votes_of(rows), rows.weight, posterior, draws, doubted, source)

    def _draws(self, rows: ScoredRows, problem: ClassProblem) -> Iterator[tuple[Floats, Ints]]:
        """Each draw's weights of the rows, and true classes drawn from its posterior, since the figures are
        of these very rows.
        """
        luck = np.random.default_rng([self.seed, 4])
        for fit, weights in zip(self.refits, block_weights(self.seed)[DRAWS], strict=False):
            below = problem.posterior(fit).cumsum(axis=1)[:, :-1] < luck.random((len(rows), 1))
            yield rows.weight * weights[rows.blocks], below.sum(axis=1)

    def _doubted(
        self, problem: ClassProblem, posterior: Floats, is_uncertain: bool
    ) -> tuple[Floats, Allowance]:
        """The posterior that a range starts from, and how far it may be off. In an `uncertain` one, every
        vote keeps some weight, and a row with few votes may be of any class.
        """
        if not is_uncertain:
            return posterior, self.slack
        return replace(problem, panel=self.crowd.panel).pulled(posterior, problem.even), IN_DOUBT

    def _tilted(self, problem: ClassProblem, posterior: Floats, marks: list[Mask]) -> Iterator[Floats]:
        """The posterior of each further scenario. `marks` has each row's label, and any prediction."""
        is_uncertain = np.array(self.sources) == "uncertain"
        start, doubt = self._doubted(problem, posterior, bool(is_uncertain.all()))
        if is_uncertain.all():  # Then even the labels as given may all be right.
            yield 1.0 * marks[0]
        for toward in marks:
            least, most = doubt.tilted(start, toward)
            yield from (least, doubt.utmost(most, toward))
        groups = is_uncertain.cumsum() % MOST_TILTS
        for group in np.unique(groups[is_uncertain]):
            yield from replace(doubt, factor=IN_DOUBT.factor).tilted(start, is_uncertain & (groups == group))


def _differ(one: NoiseBy, two: NoiseBy) -> bool:
    """Whether two intervals of a labeller's accuracy have no point in common."""
    first, second = one.accuracy, two.accuracy
    return bool(first and second and (first.low > second.high or first.high < second.low))


def _tables(replicates: Floats) -> ClassTables:
    """The tables in an array of replicates by kinds of table, where a cell may have fallen below 0."""
    labelled, *predicted = (as_shares(np.maximum(each, 0)) for each in replicates.swapaxes(0, 1))
    return ClassTables(labelled, predicted[0] if predicted else None)
