"""What a text model leans on: which column, and which words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corrpipe.contracts import Floats, Scorer
from corrpipe.tables.text.columns import TextColumns

MOST_WORDS = 15


def column_shares(text: TextColumns, scorers: Sequence[Scorer]) -> dict[str, float]:
    """How the text's importance is shared among its columns."""
    weights = _mean_weights(scorers)
    sizes = np.add.reduceat(np.append(weights**2, 0), text.starts(len(weights))) + 1e-12
    return dict(zip(text.ngrams, (sizes / sizes.sum()).tolist(), strict=True))


def telling_words(text: TextColumns, scorers: Sequence[Scorer]) -> dict[str, dict[str, float]]:
    """For each column, the words that count most each way, by weight, and by how common they are."""
    weights, found = _mean_weights(scorers), {}
    for (name, ngrams), start in zip(text.ngrams.items(), text.starts(len(weights)), strict=True):
        count = len(ngrams.words)
        effects = weights[start : start + count] * (ngrams.counts[:count] / ngrams.texts) ** 0.25
        order = np.argsort(-effects, kind="stable")
        ends = dict.fromkeys([*order[:MOST_WORDS], *order[-MOST_WORDS:]])
        found[name] = {ngrams.words[at]: round(float(effects[at]), 6) for at in ends}
    return found


def _mean_weights(scorers: Sequence[Any]) -> Floats:
    return np.asarray(np.mean([mix.scorers[1].weights for mix in scorers], axis=0))
