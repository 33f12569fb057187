"""Detecting that a model was trained on the rows that it is evaluated on, from hashes that it stores."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.learning.model import Predictor
from corrpipe.tables.features.copies import row_hashes
from corrpipe.tables.hashing import Hashes, mixed, text_hashes
from corrpipe.tables.names import match_column
from corrpipe.tables.values.cells import loose_keys

#: Enough that a test set with a hundredth of the training rows in it shows some twenty of them.
REMEMBERED_ROWS = 2_000
#: If a larger share of the training rows are duplicates, new rows would match them by coincidence.
MOST_REPEATS = 0.02


def memory_of(
    model: Predictor, columns: pd.DataFrame, ids: pd.Series | None, rows: int
) -> dict[str, Any] | None:
    """What a model stores to recognise its `rows` training rows: hashes of a random sample of them.

    The ids are hashed if they are unique, and else the features. None if too many rows are alike to be
    told apart.
    """
    ids = ids if ids is not None and ids.is_unique else None
    count = len(columns if ids is None else ids)
    chosen = np.random.default_rng(0).choice(count, min(count, REMEMBERED_ROWS), replace=False)
    keys = _feature_keys(model, columns.iloc[chosen]) if ids is None else _id_keys(ids.iloc[chosen])
    if len(distinct := np.unique(keys)) < (1 - MOST_REPEATS) * len(keys):
        return None
    name = None if ids is None else model.extras["id"]
    return {"id": name, "keys": distinct.astype("<u8").tobytes().hex(), "each": rows / len(keys)}


def seen_by(model: object, frame: pd.DataFrame) -> Floats | float:
    """For each row, a count whose sum estimates how many of these rows the model was trained on.

    A row in the stored sample counts for the inverse of the sampling rate, and any other for 0. NaN if the
    model stored no sample, or the frame lacks its id column.
    """
    if not isinstance(model, Predictor) or not (memory := model.extras.get("trained_on")):
        return np.nan
    if memory["id"] is None:
        keys = _feature_keys(model, frame)
    elif (column := match_column(memory["id"], frame.columns)) is not None:
        keys = _id_keys(frame[column])
    else:
        return np.nan
    return np.asarray(np.isin(keys, np.frombuffer(bytes.fromhex(memory["keys"]), "<u8")) * memory["each"])


def _id_keys(ids: pd.Series) -> Hashes:
    """A hash of each id that ignores its spelling, since one export's 000123 is another's 123."""
    return text_hashes(pd.Series(loose_keys(ids)))


def _feature_keys(model: Predictor, frame: pd.DataFrame) -> Hashes:
    return mixed(row_hashes(replace(model.encoder, text=None).transform(frame).values))
