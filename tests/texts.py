"""Made-up texts with a known truth."""

import numpy as np
import pandas as pd

LATIN = "abcdefghijklmnopqrstuvwxyz"


def make_texts(rows=600, seed=0, letters=LATIN, space=" ", noise=0.15):
    """Ten words each, of which three tell the class. The words are the same for every seed."""
    words = ["".join(word) for word in np.random.default_rng(0).choice(list(letters), (330, 4))]
    words[:2] = ("please", "why") if letters == LATIN else words[:2]
    luck = np.random.default_rng(seed)
    truth = luck.integers(2, size=rows)
    picks = np.hstack(
        [2 * luck.zipf(1.5, (rows, 3)).clip(1, 15) - 1 - truth[:, None], luck.integers(30, 330, (rows, 7))]
    )
    texts = [space.join(words[at] for at in luck.permutation(row)) for row in picks]
    return pd.DataFrame({"body": texts, "label": truth ^ (luck.random(rows) < noise), "truth": truth})
