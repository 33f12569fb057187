"""Which columns, and which words in the columns of text, matter most to a fitted model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats, Scorer
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.text.columns import TextColumns

MOST_WORDS = 15


def importance(encoder: Encoder, scorers: Sequence[Scorer]) -> dict[str, float]:
    """Each feature's share, largest first. The features of a vector count as one."""
    known = [each for scorer in scorers if (each := scorer.importance()) is not None and each.any()]
    if not known:
        return {}
    shares, names = np.mean([each / each.sum() for each in known], axis=0), encoder.names
    if encoder.text is not None:
        shares, topics = shares[: len(names)], shares[len(names) :].sum()
        for name, share in _column_shares(encoder.text, scorers).items():
            shares[names.index(name)] += share * topics
    totals = pd.Series(shares).groupby(np.array(names, object), sort=False).sum()
    largest = totals.sort_values(ascending=False, kind="stable").head(100)
    return {str(name): round(share, 6) for name, share in largest.items()}


def _column_shares(text: TextColumns, scorers: Sequence[Scorer]) -> dict[str, float]:
    """Each text column's share of the sum of the terms' squared coefficients."""
    weights = _mean_weights(scorers)
    sizes = np.add.reduceat(np.append(weights**2, 0), text.starts(len(weights))) + 1e-12
    return dict(zip(text.ngrams, (sizes / sizes.sum()).tolist(), strict=True))


def telling_words(text: TextColumns, scorers: Sequence[Scorer]) -> dict[str, dict[str, float]]:
    """For each text column, the words that most raise and most lower the score, with their effects.

    A word's effect is its coefficient times the fourth root of the share of texts that have it, so that
    rare words do not fill the list.
    """
    weights, found = _mean_weights(scorers), {}
    for (name, ngrams), start in zip(text.ngrams.items(), text.starts(len(weights)), strict=True):
        count = len(ngrams.words)
        effects = weights[start : start + count] * (ngrams.counts[:count] / ngrams.texts) ** 0.25
        order = np.argsort(-effects, kind="stable")
        ends = dict.fromkeys([*order[:MOST_WORDS], *order[-MOST_WORDS:]])
        found[name] = {ngrams.words[at]: round(float(effects[at]), 6) for at in ends}
    return found


def _mean_weights(scorers: Sequence[Any]) -> Floats:
    """Each term's coefficient, averaged over the folds. The scorers are those of `WithText`."""
    return np.asarray(np.mean([mix.scorers[1].weights for mix in scorers], axis=0))
