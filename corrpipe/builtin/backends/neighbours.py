"""Nearest neighbours on small clusters: weak alone, but they see what trees and kernels smooth away."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import logit

from corrpipe.builtin.backends.clusters import Search, cluster_means
from corrpipe.builtin.backends.design import Design, learning_rows
from corrpipe.contracts import Backend, Context, CrossFit, Features, Floats, Folds, Ints, Sample, Scorer

FILE = "neighbours.npz"
MOST_CLUSTERS = 1_500
#: A row is scored by its six nearest clusters, and gives its label to the first four, with these weights.
RANK_WEIGHTS = np.arange(1.0, 7) ** -1.3
GIVEN_TO = 4
PRIOR_MASS = 0.2


@dataclass(frozen=True)
class Clusters(Scorer):
    design: Design
    centres: Floats
    rates: Floats

    def margin(self, features: Features) -> Floats:
        return self.margin_near(Search(self.centres).nearest(self.design(features), len(RANK_WEIGHTS)))

    def margin_near(self, clusters: Ints) -> Floats:
        return np.asarray(logit(0.05 + 0.9 * self.rates[clusters] @ RANK_WEIGHTS / RANK_WEIGHTS.sum()))

    def save(self, folder: Path) -> None:
        np.savez_compressed(folder / FILE, centres=self.centres, rates=self.rates, **vars(self.design))


class Neighbours(Backend):
    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        rows = learning_rows(sample.features, context.seed)
        design = Design.fit(rows, squash=True)
        centres = cluster_means(design(rows), MOST_CLUSTERS)
        near = Search(centres).nearest(design(sample.features), len(RANK_WEIGHTS))
        scorers, margins = [], np.empty(len(near))
        for train, held in folds.splits():
            pos, mass = (
                np.bincount(
                    near[train, :GIVEN_TO].ravel(),
                    np.outer(each, RANK_WEIGHTS[:GIVEN_TO]).ravel(),
                    len(centres),
                )
                for each in (sample.pos[train], sample.weight[train])
            )
            rates = (pos + PRIOR_MASS * pos.sum() / mass.sum()) / (mass + PRIOR_MASS)
            scorers.append(Clusters(design, centres, rates))
            scored = slice(None) if folds.is_holdout else held
            margins[scored] = scorers[-1].margin_near(near[scored])
        return CrossFit(scorers, margins)

    def load(self, folder: Path) -> Scorer:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            return Clusters(Design.from_arrays(saved), saved["centres"], saved["rates"])
