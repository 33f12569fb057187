"""The tallies of a set of scored rows, which are all that inference needs, and their bootstrap."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import logit

from corrpipe.contracts import Floats, Ints
from corrpipe.inference.method import Method
from corrpipe.maths.bootstrap import PART_OF_BLOCK, POINT
from corrpipe.maths.metrics import binned_auc
from corrpipe.maths.mixture import ratio
from corrpipe.maths.tally import Bins, Tally, exact_auc

#: The units of the scores: a backend's margins, which are like log-odds; any others; or there are no scores.
Scale = Literal["margin", "other", "none"]


@dataclass(frozen=True)
class Summary:
    """Scored rows, tallied by block and by bin of the score. Summaries on the same bins add up."""

    bins: Bins
    rows: int
    labels: Tally
    truth: Tally
    #: The mass by label and by truth, positive first, of the rows that have both.
    confusion: Floats
    scale: Scale = "margin"
    #: Where the labels have structure: the summary of their pseudo-labels, each with its mass, and the tally
    #: in which each has its share of its row.
    pseudo_summary: "Summary | None" = None
    pseudo_shares: Tally | None = None
    #: By label, the truly positive mass by `Taught.expected` and by `Taught.posterior`, if there are those.
    taught_expected: Tally | None = None
    taught_posterior: Tally | None = None
    #: By label: the mass that no round of checks could draw, if there is any.
    unsampled: Tally | None = None
    #: With a working model, the summary of `ScoredRows.unscored`, from which verified noise rates are read.
    unscored: "Summary | None" = None

    def __add__(self, other: "Summary") -> "Summary":
        sums = {
            name: mine + getattr(other, name)
            for name in (each.name for each in fields(self))
            if name not in ("bins", "scale") and (mine := getattr(self, name)) is not None
        }
        return replace(self, **sums)

    @property
    def pseudo(self) -> "Summary":
        """The summary of the pseudo-labels. Labels with no structure are their own pseudo-labels."""
        return self.pseudo_summary or self

    @property
    def expected(self) -> Tally:
        """By label, the mass that is expected to be truly positive. By default, every label is right."""
        return self.taught_expected or Tally(self.labels.pos, 0 * self.labels.neg)

    @property
    def posterior(self) -> Tally:
        """By label, the working model's best guess at the truly positive mass."""
        return self.taught_posterior or self.expected

    @cached_property
    def resampled(self) -> "dict[tuple[int, bool], Resampled]":
        """What `resample` has made of this summary, by the seed and by whether there are two samples."""
        return {}

    def cut_at(self, edge: float) -> int:
        """The cut that a threshold at this edge of the bins makes."""
        return int(self.bins.of(np.array(edge)))

    @cached_property
    def margins(self) -> Floats:
        """The bins' centres on a scale like log-odds, on which a sigmoid can calibrate them."""
        return self.origin_margins[self.bins.origin[1]]

    @property
    def origin_margins(self) -> Floats:
        """The `margins` of all the bins that this summary's bins were chosen from."""
        centres = self.bins.origin[0].centres
        if self.scale != "other":
            return centres
        if centres[0] >= 0 and centres[-1] <= 1:
            inside = centres[(centres > 0) & (centres < 1)]
            edge = max(min(inside.min(), 1 - inside.max()) / 2, 1e-12) if len(inside) else 0.01
            return np.asarray(logit(np.clip(centres, edge, 1 - edge)) + 1e-9 * centres)
        middle = np.median(centres)
        spread = max(np.median(np.abs(centres - middle)), np.ptp(centres) * 1e-9) or 1.0
        return np.asarray(2 * np.arcsinh((centres - middle) / (2 * spread)))


def summarise(
    values: Floats, pos: Floats, neg: Floats, blocks: Ints, truth: tuple[Floats, Floats] | None, bins: Bins
) -> Summary:
    """Tally rows by block and by the bin of their `values`: their labels' masses, and those of any
    `truth`.
    """
    bin_of_row = bins.of(values)

    def tally(rows: slice | Ints, pos: Floats, neg: Floats) -> Tally:
        counted = Tally.count(bins, bin_of_row[rows], blocks[rows], pos, neg)
        return replace(counted, auc=exact_auc(values[rows], pos, neg)) if has_both(counted) else counted

    known = np.empty(0, dtype=int) if truth is None else np.flatnonzero(truth[0] + truth[1])
    true = np.empty((2, 0)) if truth is None else np.array([truth[0][known], truth[1][known]])
    confusion = np.array([pos[known], neg[known]]) @ (true / true.sum(axis=0)).T
    return Summary(bins, len(values), tally(slice(None), pos, neg), tally(known, *true), confusion)


def has_both(tally: Tally) -> bool:
    """Whether the tally holds some positive and some negative mass."""
    return bool(tally.pos.any() and tally.neg.any())


class Resampled:
    """A tally summed over its blocks under each replicate's weights. `pos` and `neg` are replicates by
    bins.

    With `two_samples`, each replicate keeps both samples at their own sizes.
    """

    def __init__(self, tally: Tally, weights: Floats, two_samples: bool = False) -> None:
        self.tally, self.weights = tally, weights
        filled = np.flatnonzero(tally.pos.any(axis=1) | tally.neg.any(axis=1))  # A subgroup fills only a few.
        blocks = filled if len(filled) < len(tally.pos) / 2 else slice(None)
        pos, neg, weights = tally.pos[blocks], tally.neg[blocks], weights[:, blocks]
        self._filled = PART_OF_BLOCK[blocks], pos, neg, weights
        self.pos, self.neg = weights @ pos, weights @ neg
        self._totals = self.pos.sum(axis=1), self.neg.sum(axis=1)
        if two_samples:
            self.pos *= (self._totals[0][POINT] / self._totals[0])[:, None]
            self.neg *= (self._totals[1][POINT] / self._totals[1])[:, None]
        self.base_rate = np.clip(self.pos.sum(axis=1) / (self.pos + self.neg).sum(axis=1), 1e-9, 1 - 1e-9)
        self._rates: dict[bytes, tuple[Floats, Floats]] = {}

    @cached_property
    def auc(self) -> Floats:
        """The AUC of the scores against the tally's classes, in each replicate."""
        binned = binned_auc(self.pos, self.neg)
        return binned if self.tally.auc is None else binned + (self.tally.auc - binned[POINT])

    def rates(self, cuts: Ints) -> tuple[Floats, Floats]:
        """The FPR and the FNR in each replicate, when each part of the rows is cut at its own entry of
        `cuts`.
        """
        if (key := cuts.tobytes()) not in self._rates:
            parts, pos, neg, weights = self._filled
            called = np.arange(pos.shape[1]) >= cuts[parts, None]
            false_pos, false_neg = weights @ (neg * called).sum(axis=1), weights @ (pos * ~called).sum(axis=1)
            self._rates[key] = ratio(false_pos, self._totals[1]), ratio(false_neg, self._totals[0])
        return self._rates[key]

    def rates_flagging(self, share: float, weight: Floats) -> tuple[Floats, Floats]:
        """The FPR and the FNR in each replicate, when just the top `share` of the population is flagged.

        `weight` is the positives' share of the population. The bin at the edge is flagged in part.
        """
        top = [np.cumsum(np.pad(each[:, ::-1], ((0, 0), (1, 0))), axis=1) for each in (self.neg, self.pos)]
        fpr, tpr = (each / np.maximum(each[:, -1:], 1e-300) for each in top)
        flagged = np.maximum.accumulate(weight[:, None] * tpr + (1 - weight[:, None]) * fpr, axis=1)
        at = np.array(
            [[np.interp(share, x, y) for x, y in zip(flagged, rate, strict=True)] for rate in (fpr, tpr)]
        )
        return at[0], 1 - at[1]


def resample(method: Method, summary: Summary) -> Resampled:
    """The tally of the labels, with its pseudo-counts, in every replicate of the run's bootstrap."""
    if (key := (method.seed, method.noise.two_samples)) not in summary.resampled:
        summary.resampled[key] = Resampled(summary.labels.with_pseudo_counts(), method.weights, key[1])
    return summary.resampled[key]
