"""Fitting each labeller's confusion matrix, by EM over the unknown true classes (Dawid and Skene 1979).

A row's posterior is q = softmax(slope · margins + bias + Σ log P(vote | class)), over its votes.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from corrpipe.classes.link import ClassLink, clipped
from corrpipe.classes.votes.confusions import firing, pooled
from corrpipe.classes.votes.panel import ClassPanel
from corrpipe.contracts import Floats
from corrpipe.structure.latent import EDGE
from corrpipe.structure.panel import CORRELATION, PULL
from corrpipe.tables.labels.class_votes import ClassVotes

#: EM stops when a step moves less than this share of the posteriors' mass, or after this many steps.
SETTLED, MOST_STEPS = 2e-4, 50
#: The largest step of the slope, in standard deviations of the margins. A longer one could overshoot.
LONGEST_STEP = 1.0
#: The steps of a fit with few parameters: that which starts EM, and the link.
SHORT_RUN = 8
#: The least log-odds that a vote adds to its class at the start, so that the largest class cannot take all.
LEAST_LEAD = 1.0


@dataclass(frozen=True, eq=False)
class ClassLatent:
    """A fit by EM. `logs` has the log likelihood of each true class, for each column of the ballots."""

    logs: Floats
    slope: float
    bias: Floats


@dataclass(frozen=True, eq=False)
class ClassProblem:
    """Some rows' votes, without those of copies, and their margins, with no column if there is no model.

    With a `panel`, the votes are read with caution, just as between two classes: each counts by its
    labeller's weight, and for less the more votes its row has.
    """

    votes: ClassVotes
    scores: Floats
    panel: ClassPanel | None = None

    @cached_property
    def margins(self) -> Floats:
        shape = len(self.scores), self.votes.count
        return np.asfortranarray(
            clipped(self.scores) if self.scores.shape[1] else np.zeros(shape), np.float32
        )

    @cached_property
    def ballots(self) -> Any:
        return self.votes.ballots()

    @cached_property
    def tally(self) -> Floats:
        return np.asfortranarray(self.votes.tally(self.panel.weights if self.panel else 1.0), np.float32)

    @cached_property
    def discounted(self) -> Any:
        """The ballots, with what each vote counts for in place of 1."""
        if self.panel is None:
            return self.ballots
        temper = 1 / (1 + CORRELATION * np.maximum(self.tally.sum(axis=1, keepdims=True) - 1, 0))
        by_column = np.repeat(self.panel.weights, self.votes.count)
        return self.ballots.multiply(by_column).multiply(temper).tocsr().astype(np.float32)

    @property
    def even(self) -> Floats:
        """The same probability for every class."""
        return np.full(self.votes.count, 1 / self.votes.count, np.float32)

    def priors(self, fit: ClassLatent) -> Floats:
        """Each row's probability of each true class, by its margins alone."""
        return np.asarray(softmax(fit.slope * self.margins + fit.bias, axis=1))

    def posterior(self, fit: ClassLatent) -> Floats:
        # Sums over the few classes of a row are several times faster with the classes as contiguous columns.
        evidence = np.asfortranarray(self.discounted @ fit.logs)
        return np.asarray(softmax(fit.slope * self.margins + fit.bias + evidence, axis=1))

    def pulled(self, posterior: Floats, priors: Floats) -> Floats:
        """The posterior, moved under caution part of the way to the shares of the votes. That keeps EM from
        drifting to classes other than those that the labellers were asked for. In those shares, the row's
        `priors` are one more vote.
        """
        if self.panel is None:
            return posterior
        shares = (self.tally + priors) / (self.tally.sum(axis=1, keepdims=True) + 1)
        return np.asarray(posterior + PULL * (shares - posterior))

    def solve(self) -> ClassLatent:
        """Run EM, from the posterior under a single accuracy for all labellers and classes.

        From the shares of the votes, a rare class would start with all that a common one leaks into it, and
        could end up as a second copy of that class.
        """
        votes, posterior = self.tally.sum(), softmax(self.tally, axis=1)
        for _ in range(SHORT_RUN):
            accuracy = ((posterior * self.tally).sum() + 1) / (votes + 2)
            lead = max(np.log(accuracy * (self.votes.count - 1) / max(1 - accuracy, EDGE)), LEAST_LEAD)
            posterior = softmax(np.float32(lead) * self.tally + np.log(posterior.sum(axis=0) + 1), axis=1)
        blank = ClassLatent(np.empty(0), 0.0, np.log(self.even))
        return self._run(blank, posterior, np.ones((len(posterior), 1), np.float32))

    def resampled(self, fit: ClassLatent, weights: Floats) -> ClassLatent:
        """Run EM again from `fit`, with these bootstrap weights of the rows."""
        return self._run(fit, self.posterior(fit), weights.astype(np.float32)[:, None])

    def link(self, fit: ClassLatent, weights: Floats) -> ClassLink:
        """The link from the margins to the posterior itself, which caution does not pull."""
        column = weights.astype(np.float32)[:, None]
        masses = column * self.posterior(fit)
        for _ in range(SHORT_RUN):
            priors = self.priors(fit)
            fit = ClassLatent(fit.logs, *self._line(fit, priors, column * priors, masses))
        return ClassLink(fit.slope * np.eye(self.scores.shape[1], self.votes.count), fit.bias.astype(float))

    def _run(self, fit: ClassLatent, posterior: Floats, weights: Floats) -> ClassLatent:
        for step in range(MOST_STEPS):
            priors = self.priors(fit)
            masses = weights * (self.pulled(posterior, priors) if step else posterior)
            fit = ClassLatent(self._logs(masses), *self._line(fit, priors, weights * priors, masses))
            before, posterior = posterior, self.posterior(fit)
            if step > 1 and np.abs(posterior - before).sum() < 2 * SETTLED * len(posterior):
                break
        return fit

    def counts(self, masses: Floats) -> Floats:
        """Labellers by answers by true classes: the sums of these masses, which are rows by classes."""
        return np.asarray(self._by_answer @ masses).reshape(-1, self.votes.count, self.votes.count)

    def _logs(self, masses: Floats) -> Floats:
        found, squares = self.counts(masses), self.counts(masses**2)
        rules = self.panel.rules if self.panel else np.zeros(len(found), bool)
        found[rules] = firing(found[rules], masses.sum(axis=0))
        found[~rules] = pooled(found[~rules], squares[~rules])
        return np.asarray(np.log(found + np.finfo(np.float32).tiny)).reshape(-1, self.votes.count)

    def _line(self, fit: ClassLatent, priors: Floats, fitted: Floats, masses: Floats) -> tuple[float, Floats]:
        """One step for the slope and the bias, toward those whose `fitted` masses best match `masses`.

        The slope takes Newton's step, with each class's margins centred so that it leaves the bias alone. The
        bias is scaled to give each class its mass, plus one row so that none dies out.
        """
        sizes = fitted.sum(axis=0) + 1
        bias = fit.bias + np.log((masses.sum(axis=0) + 1) / sizes)
        if not self.scores.shape[1]:
            return 0.0, bias
        apart = self.margins - (priors * self.margins).sum(axis=1, keepdims=True)
        centres = (fitted * apart).sum(axis=0) / sizes
        apart -= centres
        step = ((masses - fitted) * apart).sum() / ((fitted * apart**2).sum() + 1)
        step = float(step / max(1, abs(step) * self._spread / LONGEST_STEP))
        return fit.slope + step, bias - step * centres

    @cached_property
    def _by_answer(self) -> Any:
        return self.ballots.T

    @cached_property
    def _spread(self) -> float:
        return float(self.margins.std(axis=0).mean())
