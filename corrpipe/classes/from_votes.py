"""The noise of the plurality among classes, as the labellers' agreement shows it. No check takes part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from corrpipe.classes.estimate import ClassEstimate, Tables
from corrpipe.classes.link import Link
from corrpipe.classes.votes import qualities
from corrpipe.classes.votes.crowd import Crowd, votes_of
from corrpipe.classes.votes.doubt import Doubt
from corrpipe.classes.votes.latent import Latent, Problem
from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS, POINT, block_weights
from corrpipe.result import NoiseBy, Result, Verdict
from corrpipe.rows import Rows, ScoredRows
from corrpipe.structure import crowd_estimate as binary
from corrpipe.structure.agreement import NEAR_CHANCE
from corrpipe.tables.names import listed

#: The range of 40 draws is a 95% interval. A table whose rows and confusion matrices have more cells than
#: this in all its draws gets fewer, since their luck is then far below the slack.
MOST_DRAWS, FEWEST_DRAWS, MOST_CELLS = 40, 8, 4_000_000
#: What an `uncertain` range allows for. The `class_votes` benchmark chooses it with each table left out.
IN_DOUBT = Doubt(share=0.1, factor=8.0)
#: A correlation ρ of the errors moves the log-odds of a row with three to five votes by about this times ρ.
ODDS_PER_CORRELATION = 10
#: With more classes than this, several are tilted in one scenario, which bounds the memory.
MOST_TILTS = 10
#: A class is `uncertain` with fewer rows than this that are labelled so, and are probably right.
FEWEST_CLEAR = 10

VOTED = "The figures are those of the {rows:,} rows that have a vote, and the given label is their plurality."
UNTESTED = (
    "Too few rows have enough votes to test whether the labellers err together, or to show which of them "
    "errs: it takes three that are better than chance, of which a model may be one."
)
WEAK = "For {classes}, too few rows have clear votes, or the plurality is too often wrong, to show the noise."


@dataclass(frozen=True, kw_only=True)
class VotedEstimate(ClassEstimate):
    """An estimate from votes. `refits` has a fit for each distinct draw of the bootstrap, and `slack` is how
    far the posteriors may be off in the classes that are `estimated`.
    """

    crowd: Crowd
    refits: tuple[Latent, ...]
    slack: Doubt
    seed: int

    def posterior(self, rows: ScoredRows) -> Floats:
        posterior = self.crowd.problem(rows, rows.scores).posterior(self.crowd.fit).astype(float)
        return np.asarray(posterior / posterior.sum(axis=1, keepdims=True))

    def tables(
        self, rows: ScoredRows, predictions: Ints | None, among: Mask | None = None
    ) -> Sequence[Tables]:
        """The first scenario is the fit's. The others favour or disfavour the label, the prediction, or a
        class, and move all replicates as far as they move the value.
        """
        kept = rows.measured & ~np.isnan(rows.labels) & (True if among is None else among)
        rows, count = rows.without_columns().take(kept), len(self.sources)
        columns = [rows.labels.astype(int), *([] if predictions is None else [predictions[kept]])]
        marks = [np.eye(count, dtype=bool)[each] for each in columns]
        cells = sparse.csr_matrix(np.hstack(marks), dtype=float).T

        def crossed(weights: Floats, truth: Floats) -> Floats:
            sums = (cells.multiply(weights) @ truth).reshape(-1, count, count)
            return np.asarray(sums.transpose(0, 2, 1) / max(weights.sum(), np.finfo(float).tiny))

        problem = self.crowd.problem(rows, rows.scores)
        posterior, fixed = problem.posterior(self.crowd.fit), block_weights(self.seed)[: DRAWS.start]
        drawn = [crossed(weights, np.eye(count)[truth]) for weights, truth in self._draws(rows, problem)]
        parts = [crossed(rows.weight * each[rows.blocks], posterior) for each in fixed]
        first = np.array(parts + [drawn[at % len(drawn)] for at in range(DRAW_COUNT)])
        shifts = (
            crossed(rows.weight, each) - first[POINT] for each in self._tilted(problem, posterior, marks)
        )
        return [_tables(first), *(_tables(np.maximum(first + shift, 0)) for shift in shifts)]

    def added_to(self, result: Result, rows: ScoredRows) -> Result:
        """The result with each labeller's accuracy and kappa, and their agreement.

        Any labellers that the result already has were verified by checks, and stay. The others become
        `uncertain` if the checks contradict the model.
        """
        votes, found = votes_of(rows), self._labellers(rows, "uncertain" in self.sources)
        checked = {each.name: each for each in result.noise_by or ()}
        is_refuted = any(_differ(each, checked[each.name]) for each in found if each.name in checked)
        if is_refuted or (result.checked is not None and result.checked.contradicts_noise_model):
            found = self._labellers(rows, True)
        found = [checked.get(each.name, each) for each in found]
        largest_first = sorted((each for each in found if each.rows), key=lambda each: -each.rows)
        return replace(result, noise_by=tuple(largest_first), agreement=qualities.agreement(votes))

    def _labellers(self, rows: ScoredRows, is_uncertain: bool) -> list[NoiseBy]:
        problem = self.crowd.problem(rows, rows.scores)
        posterior, draws = problem.posterior(self.crowd.fit), self._draws(rows, problem)
        doubted = (self._loose(problem, posterior), IN_DOUBT) if is_uncertain else (posterior, self.slack)
        source: Verdict = "uncertain" if is_uncertain else "estimated"
        return qualities.modelled(votes_of(rows), rows.weight, posterior, draws, doubted, source)

    def _draws(self, rows: ScoredRows, problem: Problem) -> Iterator[tuple[Floats, Ints]]:
        """Each draw's weights of the rows, and true classes drawn from its posterior, since the figures are
        of these very rows.
        """
        luck = np.random.default_rng([self.seed, 4])
        for fit, weights in zip(self.refits, block_weights(self.seed)[DRAWS], strict=False):
            below = problem.posterior(fit).cumsum(axis=1)[:, :-1] < luck.random((len(rows), 1))
            yield rows.weight * weights[rows.blocks], below.sum(axis=1)

    def _loose(self, problem: Problem, posterior: Floats) -> Floats:
        """The posterior that an `uncertain` range starts from, in which every vote keeps some weight."""
        return replace(problem, panel=self.crowd.panel).pulled(posterior, problem.priors(self.crowd.fit))

    def _tilted(self, problem: Problem, posterior: Floats, marks: list[Mask]) -> Iterator[Floats]:
        """The posterior of each further scenario. `marks` has each row's label, and any prediction."""
        is_uncertain = np.array(self.sources) == "uncertain"
        loose, groups = self._loose(problem, posterior), is_uncertain.cumsum() % MOST_TILTS
        start, doubt = (loose, IN_DOUBT) if is_uncertain.all() else (posterior, self.slack)
        for toward in marks:
            yield from (doubt.tilted(start, each) for each in (toward, ~toward))
        for group in np.unique(groups[is_uncertain]):
            toward = is_uncertain & (groups == group)
            for tilted in (IN_DOUBT.tilted(loose, each) for each in (toward, ~toward)):
                rest = posterior * ~toward + loose * ~toward * np.finfo(np.float32).eps
                rest *= (tilted @ ~toward / rest.sum(axis=1))[:, None]
                yield tilted if is_uncertain.all() else np.where(toward, tilted, rest)


def targets(rows: Rows, count: int) -> Floats:
    """Rows by classes, to train on: the posterior from the votes alone or, with rules, the shares of votes.

    A model can learn a rule by heart, and would then confirm whatever was first believed of that rule.
    """
    crowd = Crowd.of(rows, np.empty((len(rows), 0)))
    problem = crowd.problem(rows, np.empty((len(rows), 0)))
    found = (
        problem.tally + np.finfo(np.float32).tiny if crowd.panel.rules.any() else problem.posterior(crowd.fit)
    )
    return np.ascontiguousarray(found / found.sum(axis=1, keepdims=True, dtype=float))


def estimate_from_votes(rows: ScoredRows, count: int, seed: int) -> VotedEstimate:
    """Estimate how the true classes turned into the plurality, from how the votes and any margins agree."""
    crowd = Crowd.of(rows, rows.scores)
    problem, fit, objections = crowd.problem(rows, rows.scores), crowd.fit, _objections(crowd, rows)
    posterior = problem.posterior(fit)
    is_uncertain = _weak(rows, posterior) | bool(objections)
    if is_uncertain.any() and not objections:
        objections = [WEAK.format(classes=f"{is_uncertain.sum()} of the classes")]
    draws = int(np.clip(MOST_CELLS // (posterior.size + fit.confusions.size), FEWEST_DRAWS, MOST_DRAWS))
    refits = (
        fit if is_uncertain.all() else problem.resampled(fit, weights[rows.blocks])
        for weights in block_weights(seed)[DRAWS][:draws]
    )
    hidden = crowd.independence.hidden if crowd.independence and not is_uncertain.all() else 0
    return VotedEstimate(
        sources=tuple("uncertain" if each else "estimated" for each in is_uncertain),
        link=_link(rows, fit, posterior),
        reasons=(*(objections or [binary.AGREEMENT]), VOTED.format(rows=len(rows))),
        notices=tuple(binary.about_labellers(votes_of(rows), crowd.panel.kin, _guessers(crowd, problem))),
        crowd=crowd,
        refits=tuple(refits),
        slack=Doubt(binary.SLACK, float(np.exp(ODDS_PER_CORRELATION * hidden))),
        seed=seed,
    )


def _link(rows: ScoredRows, fit: Latent, posterior: Floats) -> Link:
    return Link(fit.slope * np.eye(rows.scores.shape[1], len(fit.bias)), fit.bias.astype(float))


def _objections(crowd: Crowd, rows: Rows) -> list[str]:
    """Why the labellers' agreement cannot be trusted to show how they err."""
    if crowd.independence is None:
        return [
            binary.RULES.format(
                names=listed(np.array(votes_of(rows).counted.names)[crowd.panel.rules].tolist())
            )
        ]
    if (finding := crowd.independence.finding) is None:
        return [] if crowd.independence.is_tested else [UNTESTED]
    # EM takes near-copies to be right, and so the tests would blame the other labellers.
    has_kin = len(set(crowd.panel.kin)) < len(crowd.panel.kin)
    return [binary.TOGETHER.format(how=", and some are near-copies" if has_kin else finding)]


def _weak(rows: Rows, posterior: Floats) -> Mask:
    """The classes that have few clear rows, or whose own label hardly leads the one most confused with it."""
    counts = posterior.T @ np.eye(posterior.shape[1])[rows.labels.astype(int)]
    right = np.diag(counts)
    lead = right - (counts - np.diag(right)).max(axis=1)
    return np.asarray((right < FEWEST_CLEAR) | (lead < binary.LEAST_GAP * counts.sum(axis=1)))


def _guessers(crowd: Crowd, problem: Problem) -> list[str]:
    """The labellers whose kappa may be 0, and is surely small."""
    votes, posterior = problem.votes, problem.posterior(crowd.fit)
    found = qualities.modelled(
        votes, np.ones(len(posterior)), posterior, [], (posterior, Doubt(0, 1)), "estimated"
    )
    return [
        each.name
        for each, is_rule in zip(found, crowd.panel.rules, strict=True)
        if each.kappa and each.kappa.low <= 0 and each.kappa.high < NEAR_CHANCE and each.rows and not is_rule
    ]


def _differ(one: NoiseBy, two: NoiseBy) -> bool:
    """Whether two intervals of a labeller's accuracy have no point in common."""
    first, second = one.accuracy, two.accuracy
    return bool(first and second and (first.low > second.high or first.high < second.low))


def _tables(replicates: Floats) -> Tables:
    """From replicates by kinds of table, with each table's shares made to sum to 1."""
    shares = replicates / np.maximum(replicates.sum(axis=(2, 3), keepdims=True), np.finfo(float).tiny)
    return Tables(shares[:, 0], shares[:, 1] if shares.shape[1] > 1 else None)
