"""A probability for every row, which is taken as calibrated, and so is its own evened label."""

import numpy as np
from scipy.special import logit

from corrpipe.contracts import Floats
from corrpipe.inference.assessment import resample
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.from_structure import Details, StructuredEstimate, known_ends, mean_ends
from corrpipe.inference.method import Method
from corrpipe.inference.plateaus import read_sides
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Summary
from corrpipe.maths.bootstrap import BLOCKS
from corrpipe.rows import Rows
from corrpipe.structure.channel import Channel, Evened

CALIBRATED = (
    "The probabilities are taken as calibrated: of the rows with 0.7, 70% are truly positive. The given "
    "label is positive from {cut:.2g}."
)
MORE = (
    "The metrics' values hold if the features add nothing to the probabilities. Their intervals also allow "
    "that they do, as for a share of votes. Give the votes themselves, under labellers, to settle that."
)


class Chances(Channel):
    def evened(self, rows: Rows) -> Evened:
        known = 1.0 * ~np.isnan(rows.labels)
        return Evened(np.nan_to_num(_chances(rows)), known, known)

    def odds(self, rows: Rows, from_features: Floats) -> Floats:
        return np.asarray(logit(_chances(rows)))

    def estimate(
        self, method: Method, rows: Rows, sizes: Floats, summary: Summary, doubts: Doubts
    ) -> StructuredEstimate:
        assert summary.evened is not None
        evened, chances = resample(method, summary.evened), _chances(rows)
        # If the probabilities are noisy readings of the truth, these are their means in each class.
        floor, ceiling = mean_ends(chances, chances[:, None], np.ones((len(rows), 1)))
        sides = read_sides(evened, summary.margins, (None, None), method.estimator)
        widest = (
            np.minimum(floor, 1 - sides["floor"].estimate),
            np.maximum(ceiling, sides["ceiling"].estimate),
        )
        scenarios = [Scenario.solve(method.noise, evened.base_rate, *ends) for ends in ((0.0, 1.0), widest)]
        reasons = [CALIBRATED.format(cut=chances[rows.labels == 1].min())]
        common = known_ends(
            scenarios, "given", reasons + [MORE] * bool(widest[1][0] - widest[0][0] < 0.95), doubts
        )
        cells = (2 * rows.blocks.astype(int) + rows.labels.astype(int), 2 * BLOCKS)
        counts, true = (
            np.bincount(cells[0], each, cells[1]) for each in (rows.weight, rows.weight * chances)
        )
        weights = np.repeat(method.weights[:, :BLOCKS].T, 2, axis=0) * counts[:, None]
        ends = mean_ends(np.arange(2.0 * BLOCKS) % 2, (true / np.maximum(counts, 1e-12))[:, None], weights)
        given = Scenario.solve(method.noise, resample(method, summary).base_rate, *ends)
        return StructuredEstimate.of(method, common, [given], Details(_chances))


def _chances(rows: Rows, _from_features: Floats | None = None) -> Floats:
    assert rows.chances is not None
    return rows.chances
