"""Finding repeated and near-identical texts, by MinHash over their words and pairs of words."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from corrpipe.contracts import Ints
from corrpipe.tables.text.tokens import tokens, with_pairs

BANDS, BAND_SIZE = 16, 3
#: The share of their terms that two texts must have in common. One word changed in ten leaves 0.73. Texts
#: from one template can chain into a group that would swamp a fold, which is then split at the next level.
LIKENESS = (0.6, 0.9)
#: No group is larger than this many rows, or this share of the table if that is more.
HANDFUL, LARGEST_SHARE = 50, 0.05
_DIGITS = re.compile(r"\d+")


def text_groups(texts: Sequence[str]) -> Ints:
    """A key for each row, which those with nearly the same text share. Blanks share none."""
    from sklearn.feature_extraction import FeatureHasher

    codes, distinct = pd.factorize(np.array(texts, dtype=object))
    terms = (
        with_pairs([word for word in tokens(_DIGITS.sub("0", text)) if _is_word(word)]) for text in distinct
    )
    hashed = FeatureHasher(2**30, input_type="string", alternate_sign=False).transform(
        each or [text] for each, text in zip(terms, distinct, strict=True)
    )
    pairs, likeness = _like_pairs(hashed)
    keys, largest = np.arange(len(codes)), max(HANDFUL, LARGEST_SHARE * len(codes))
    for level, least in enumerate((np.inf, *reversed(LIKENESS)), 1):
        chosen = pairs[:, likeness >= least]
        links = sparse.coo_matrix((np.ones(chosen.shape[1]), tuple(chosen)), (len(distinct),) * 2)
        groups = connected_components(links, directed=False)[1][codes]
        fits = (np.bincount(groups)[groups] <= largest) & (distinct != "")[codes]
        keys = np.where(fits, level * len(codes) + groups, keys)
    return keys


def _is_word(token: str) -> bool:
    return len(token) > 1 or token.isalnum()


def _like_pairs(hashed: Any) -> tuple[Ints, Any]:
    """Pairs of rows that agree in a whole band, and the share of all the hashes in which they agree."""
    luck = np.random.default_rng(0)
    terms, pairs = hashed.indices.astype(np.uint64), []
    factors = luck.integers(2**63, size=BANDS * BAND_SIZE, dtype=np.uint64) * 2 + 1
    least = np.array([np.minimum.reduceat((terms + 1) * factor, hashed.indptr[:-1]) for factor in factors])
    for band in least.reshape(BANDS, BAND_SIZE, -1).sum(axis=1):
        order = np.argsort(band, kind="stable")
        pairs.append(np.array([order[:-1], order[1:]])[:, np.diff(band[order]) == 0])
    found = np.unique(np.hstack(pairs), axis=1)
    return found, sum(each[found[0]] == each[found[1]] for each in least) / len(least)
