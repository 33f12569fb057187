"""A batch's labels under the model's own noise rates: as evidence, as a test, and as a third reading."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from corrpipe.contracts import Floats, Ints
from corrpipe.maths.bootstrap import DRAW_COUNT, DRAWS, POINT
from corrpipe.maths.mixture import ratio
from corrpipe.monitoring.readings import Cells, normals, with_smooth
from corrpipe.monitoring.reference import LabelRates
from corrpipe.monitoring.tally import BLANK, NEGATIVE, POSITIVE, BatchTally

#: Strata with like ceilings are pooled into this many. That loses next to nothing, and bounds the work.
MOST_STRATA = 8
#: Labels contradict the scores if so many positive ones, or so few, are this unlikely in every scenario, and
#: if the gap amounts to this share of the batch's positives. Two sides have two tails each.
UNLIKELY, LEAST_GAP = 0.0025, 0.05
#: Labels that are this unlikely in the central scenario raise no alarm, but the intervals allow for them.
SURPRISING = 0.02
#: Labels speak for the unflagged rows if this share lie in bins with a label. Thin bins lack one by chance.
REACHED = 0.8


@dataclass(frozen=True)
class Contradiction:
    """Among the flagged rows or the others: the mass of positive labels, and what the scores would give."""

    among_flagged: bool
    seen: float
    expected: float


@dataclass(frozen=True)
class BatchLabels:
    """The labels that can be read, with the rates of their strata. `sides` marks the bins below the
    threshold in its first column, and the others in its second.
    """

    #: By label (negative, then positive), stratum and bin.
    mass: Floats
    #: By scenario, replicate and stratum.
    floor: Floats
    ceiling: Floats
    tally: BatchTally
    sides: Floats
    #: The sources that training did not have.
    unknown: list[str]

    @classmethod
    def of(
        cls,
        rates: LabelRates,
        cut: int,
        tally: BatchTally,
        lines: pd.DataFrame,
        as_of: float,
        blank: str | None,
    ) -> "BatchLabels":
        """From the tally's `lines` of labels. Those of a source that training did not have are left out.

        Where only positives are labelled, a blank is as good as a 0 unless the batch also has zeros.
        """
        strata, size = _strata(rates, lines.index, as_of), len(tally.mass)
        mass = np.zeros((len(rates.strata), 3, size))
        np.add.at(mass, strata[strata >= 0], lines.to_numpy().reshape(-1, 3, size)[strata >= 0])
        if rates.only_positives and (blank == "unlabelled" or not (blank or mass[:, NEGATIVE].any())):
            mass[:, NEGATIVE] += mass[:, BLANK]
        mass = mass[:, [NEGATIVE, POSITIVE]]
        totals, order = mass.sum(axis=(1, 2)), np.argsort(rates.fitted[1], kind="stable")
        used = order[totals[order] > 0]
        pools = np.eye(min(len(used), MOST_STRATA))
        pools = pools[np.arange(len(used)) * len(pools) // max(len(used), 1)]
        floor, ceiling = _ends(rates, used) @ ratio(pools * totals[used, None], totals[used] @ pools)
        sides = np.eye(2)[1 * (np.arange(size) >= cut)]
        return cls(
            np.einsum("slb,sp->lpb", mass[used], pools),
            with_smooth(floor),
            with_smooth(ceiling),
            tally,
            sides,
            lines.index[strata < 0].tolist(),
        )

    def cells(self) -> Cells:
        """The batch's rows by label, stratum and bin, and then by bin those that have no label."""
        labels, strata, bins = np.nonzero(self.mass)
        floor, ceiling = (np.clip(end, 1e-12, 1 - 1e-9) for end in (self.floor, self.ceiling))
        ceiling = np.maximum(ceiling, 1e-4)  # A report that seemed impossible is still a positive's.
        evidence = np.log([(1 - ceiling) / (1 - floor), ceiling / floor])[labels, :, :, strata]
        rest = self.tally.mass - self.mass.sum(axis=(0, 1))
        others = np.flatnonzero(rest > 1e-9 * self.tally.mass)
        mass, bins = np.append(self.mass[labels, strata, bins], rest[others]), np.append(bins, others)
        evidence = np.pad(np.moveaxis(evidence, 0, -1), ((0, 0), (0, 0), (0, len(others))))
        return Cells(bins, mass, mass / self.tally.unit_mass[bins], evidence)

    def contradiction(self, readings: list[Floats]) -> Contradiction | None:
        """The side of the threshold on which the labels rule out all the readings; of two, the worse one.

        A reading is a posterior by bin, from the scores alone.
        """
        chance = np.concatenate([self._chances(each) for each in readings]).max(axis=0)
        positives = self.tally.mass * readings[0][0, POINT]
        gaps = np.abs((self.alone(readings[0])[0, POINT] * self.tally.mass - positives) @ self.sides)
        if not (contradicts := (chance < UNLIKELY) & (gaps > LEAST_GAP * positives.sum())).any():
            return None
        side = int(np.argmax(gaps * contradicts))
        expected = self._expected(readings[0])[0, POINT] @ self.sides
        return Contradiction(bool(side), float(self._seen[side]), float(expected[side]))

    @property
    def reach_low_scores(self) -> bool:
        """Whether unflagged rows of nearly every score have labels, as they do not among alerts alone."""
        unflagged = self.tally.mass * self.sides[:, 0]
        return bool(unflagged @ self.mass.any(axis=(0, 1)) >= REACHED * unflagged.sum())

    def are_surprising(self, posterior: Floats) -> bool:
        """Whether the labels are unlikely under this posterior's smooth curve, if not in every scenario."""
        return bool(self._chances(posterior)[0].min() < SURPRISING)

    def alone(self, posterior: Floats) -> Floats:
        """The posterior by bin, moved on each side of the threshold until it gives the labels that are seen.

        With the noise rates right, it holds however the scores and their meaning have changed.
        """
        seen, labelled, units = self._counts
        rate = np.tile(ratio(seen, labelled), (posterior.shape[1], 1))
        rate[DRAWS] = np.random.default_rng(5).beta(
            rate[POINT] * units + 0.5, (1 - rate[POINT]) * units + 0.5, (DRAW_COUNT, 2)
        )
        span = (self.ceiling - self.floor) @ self.mass.sum(axis=0) @ self._weights
        mass = self.tally.mass @ self.sides
        before = ratio((posterior * self.tally.mass) @ self.sides, mass)
        after = before + ratio(rate * labelled - self._expected(posterior) @ self._weights, span)
        after = np.where(span > 1e-9, after, np.where(normals(6, 2).T == 0, before, normals(6, 2).T > 0))
        after = np.clip(after, ratio(self._seen, mass) * (not self.floor.any()), 1)
        down, up = np.minimum(ratio(after, before), 1), np.minimum(ratio(1 - after, 1 - before), 1)
        return np.asarray(1 - (1 - posterior * (down @ self.sides.T)) * (up @ self.sides.T))

    @property
    def _seen(self) -> Floats:
        """For each side, the mass of positive labels."""
        return np.asarray(self.mass[POSITIVE].sum(axis=0) @ self.sides)

    @property
    def _weights(self) -> Floats:
        """By bin and side, a label's design weight. Without it, many alerts would drown a few random rows."""
        return self.sides * ratio(self.tally.mass, self.mass.sum(axis=(0, 1)))[:, None]

    @property
    def _counts(self) -> tuple[Floats, Floats, Floats]:
        """For each side: the weight of positive labels, that of all labels, and their effective number."""
        by_bin, weights = self.mass.sum(axis=(0, 1)), self._weights
        labelled, squares = by_bin @ weights, (by_bin * self.tally.unit_mass) @ weights**2
        return self.mass[POSITIVE].sum(axis=0) @ weights, labelled, ratio(labelled**2, squares)

    def _chances(self, posterior: Floats) -> Floats:
        """By scenario and side, the probability of as many positive labels as are seen, or of as few."""
        seen, labelled, units = self._counts
        rates = np.clip(ratio(self._expected(posterior)[:, DRAWS] @ self._weights, labelled), 0, 1)
        yes, no = ratio(seen, labelled) * units, ratio(labelled - seen, labelled) * units
        as_many = np.where(yes > 0, betainc(yes + 1e-9, no + 1, rates), 1)
        as_few = np.where(no > 0, betainc(no + 1e-9, yes + 1, 1 - rates), 1)
        return np.asarray(np.minimum(as_many.mean(axis=1), as_few.mean(axis=1)))

    def _expected(self, posterior: Floats) -> Floats:
        """By scenario, replicate and bin, the mass of positive labels that this posterior would give."""
        labelled = self.mass.sum(axis=0)
        return np.asarray(self.floor @ labelled * (1 - posterior) + self.ceiling @ labelled * posterior)


def _strata(rates: LabelRates, keys: pd.Index, as_of: float) -> Ints:
    """The stratum of each start date, which is that of the nearest age; or of each source, or else −1."""
    if rates.by_age:
        middles = (rates.strata[1:] + rates.strata[:-1]) / 2
        return np.asarray(np.searchsorted(middles, as_of - keys.to_numpy(float)))
    names = list(enumerate(rates.strata.tolist()))
    known = {name.casefold(): at for at, name in names} | {name: at for at, name in names}
    return np.array([known.get(key, known.get(key.casefold(), -1)) for key in keys], dtype=int)


def _ends(rates: LabelRates, strata: Ints) -> Floats:
    """By end, scenario and replicate, the rates of these strata, with the error of each one's own fit.

    That error is normal on the arcsine scale. Neighbouring ages share theirs, and sources do not.
    """
    floor, ceiling = rates.fitted[:, strata]
    ends = np.clip(floor + rates.places[..., None] * (ceiling - floor), 0, 1)
    errors = np.array([normals(7 + end, 1 if rates.by_age else len(strata)).T for end in range(2)])
    errors = errors / (2 * np.sqrt(np.maximum(rates.sizes[:, None, strata], 1)))
    ends = np.sin(np.clip(np.arcsin(np.sqrt(ends)) + errors[:, None], 0, np.pi / 2)) ** 2
    ends[0] *= not rates.only_positives
    return np.asarray(ends)
