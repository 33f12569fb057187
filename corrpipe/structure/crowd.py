"""Several votes a row. The evened label is the posterior from the votes alone."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from corrpipe.contracts import Floats, Mask, VaryingNoise
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.from_structure import StructuredEstimate
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary
from corrpipe.rows import Rows
from corrpipe.structure import agreement
from corrpipe.structure.channel import Channel, Evened
from corrpipe.structure.crowd_estimate import Tallied, estimate_from_votes
from corrpipe.structure.latent import Ballots, Latent, Problem
from corrpipe.tables.labels.votes import Votes

#: A rule's silence is filled in for every row, so only a table with no more labellers than this can have any.
MOST_WITH_RULES = 200
#: Where labellers err together, n votes count as n / (1 + (n − 1)·this). EM hides most of their correlation,
#: so it is not estimated. More wastes good votes, and less follows a clique: see the `labellers` benchmark.
CORRELATION = 0.15
#: Their rates are then also drawn this far toward those against the share of votes, so that EM cannot drift.
PULL = 0.2
#: The correlation with the votes from which the features count. Below it EM drifts on one vote a row.
LEAST_TELLING = 0.3


@dataclass(frozen=True, eq=False)
class Crowd(Channel):
    """`ways` is 1 or −1 for a rule that votes only that way, and else 0.

    `doubt` says how the labellers err together, if they do.
    """

    noise: VaryingNoise
    names: tuple[str, ...]
    ways: Floats
    problem: Problem | None = None
    fit: Latent | None = None
    doubt: str | None = None

    @classmethod
    def of(cls, noise: VaryingNoise, rows: Rows) -> "Crowd":
        assert rows.votes is not None
        crowd = cls(noise, rows.votes.names, _one_way(rows.votes))
        return crowd.refitted(replace(rows, scores=np.zeros(len(rows))))

    def refitted(self, rows: Rows) -> "Crowd":
        assert rows.votes is not None
        strata = pd.DataFrame({"labeller": self.names, "rule": self.ways != 0})
        problem, share = (
            Problem(self.noise, strata, self._ballots(rows), rows.scores),
            vote_shares(rows.votes),
        )
        if problem.ballots.cast.nnz < 2 * len(rows) and not _tell(problem.z[:, 0], share):
            problem = replace(problem, anchor=share[:, None], pull=1.0)  # Nothing shows the rates.
        fit = problem.solve(share)
        if doubt := agreement.erring_together(problem, fit, self.names):
            trust, temper = agreement.trust(problem, share), _temper(rows.votes)[:, None]
            problem = replace(problem, trust=trust, temper=temper, anchor=share[:, None], pull=PULL)
            fit = problem.solve(share)
        return replace(self, problem=problem, fit=fit, doubt=doubt)

    def evened(self, rows: Rows) -> Evened:
        assert self.fit is not None
        known = 1.0 * ~np.isnan(rows.labels)
        return Evened(self.posterior(rows, self.fit.posterior.mean()), known, known)

    def odds(self, rows: Rows, from_features: Floats) -> Floats:
        return np.asarray(logit(self.posterior(rows, expit(from_features))))

    def sizes(self, rows: Rows) -> Floats:
        assert rows.votes is not None
        return np.asarray(rows.votes.matrix.getnnz(axis=0), dtype=float)

    def posterior(self, rows: Rows, chances: Floats) -> Floats:
        assert self.problem is not None
        assert self.fit is not None
        assert rows.votes is not None
        evidence = self._ballots(rows).evidence(self.fit.floor, self.fit.ceiling, self.problem.trust)[:, 0]
        return np.asarray(
            expit(logit(chances) + evidence * (_temper(rows.votes) if self.doubt else 1)), float
        )

    def estimate(
        self, method: Method, rows: Rows, sizes: Floats, summary: Summary, doubts: Doubts
    ) -> StructuredEstimate:
        assert self.problem is not None
        assert self.fit is not None
        assert rows.votes is not None
        doubts = replace(doubts, about_estimates=[*filter(None, [self.doubt]), *doubts.about_estimates])
        read = Tallied(self.problem, self.fit, self.evened(rows).target, vote_shares(rows.votes), sizes)
        return estimate_from_votes(method, rows, summary, doubts, read, self.posterior)

    def _ballots(self, rows: Rows) -> Ballots:
        """A rule's silence is its other answer."""
        assert rows.votes is not None
        votes = rows.votes.matrix
        if self.ways.any():
            voted = sparse.csr_matrix(~np.isnan(rows.labels)[:, None])
            votes = votes + votes @ sparse.diags(np.abs(self.ways)) - voted @ sparse.csr_matrix(self.ways)
        return Ballots(*(sparse.csr_matrix(each, dtype=np.float32) for each in (votes > 0, votes < 0)))


def vote_shares(votes: Votes) -> Floats:
    return np.asarray(0.5 + np.asarray(votes.matrix.sum(axis=1)).ravel() / votes.matrix.getnnz(axis=1) / 2)


def _tell(margins: Floats, shares: Floats) -> bool:
    """Whether standardised margins say enough of the votes to stand in for a second one."""
    return bool(margins @ shares > LEAST_TELLING * len(shares) * shares.std())


def _temper(votes: Votes) -> Floats:
    return np.asarray(1 / (1 + CORRELATION * np.maximum(votes.matrix.getnnz(axis=1) - 1, 0)))


def _one_way(votes: Votes) -> Floats:
    """A labeller with one answer is a rule if most are like it, or if the rows that it votes on lean its way.

    A worker who always says no, or who met no positive, is given rows at random.
    """
    yes, no = (np.asarray(each.sum(axis=0)).ravel() for each in (votes.matrix > 0, votes.matrix < 0))
    ways, sizes, cast = np.sign(yes) - np.sign(no), yes + no, abs(votes.matrix)
    share, leads = yes.sum() / sizes.sum(), np.asarray(votes.matrix.sum(axis=1)).ravel()
    by_chance = share**sizes + (1 - share) ** sizes
    are_usual = np.average((ways != 0) - by_chance, weights=sizes) > 0.4
    others = (cast.T @ leads - (yes - no)) / np.maximum(cast.T @ cast.getnnz(axis=1) - sizes, 1)
    leans: Mask = (ways * (others - (2 * share - 1)) * np.sqrt(sizes) > 4) & (by_chance < 1e-6)
    return np.asarray(ways * (leans | are_usual) * (len(ways) <= MOST_WITH_RULES), dtype=float)
