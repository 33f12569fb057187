"""`require.beats`: the model to beat, and how a model remembers a sample of its training rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.data.other_models import OtherModel
from corrpipe.data.roles import Roles
from corrpipe.data.sources import blaming
from corrpipe.learning.model import Model
from corrpipe.spec.settings import Settings
from corrpipe.tables.features.copies import row_hashes
from corrpipe.tables.hashing import Hashes, mixed, text_hashes
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import match_column

#: Enough that a test set with a hundredth of the training rows in it shows some twenty of them.
REMEMBERED_ROWS = 2_000
#: Where a larger share of the rows repeat each other, a match says nothing.
MOST_REPEATS = 0.02


@dataclass(frozen=True)
class Champion:
    model: OtherModel

    @property
    def name(self) -> str:
        return self.model.name

    def on(self, frame: pd.DataFrame) -> pd.DataFrame:
        """What `Rows.champion` holds."""
        with blaming("require.beats"):
            return pd.DataFrame({"score": self.model.leads(frame), "seen": self._seen(frame)})

    def _seen(self, frame: pd.DataFrame) -> Any:
        """NaN if the model does not remember."""
        model = self.model.model
        if not isinstance(model, Model) or not (memory := model.extras.get("trained_on")):
            return np.nan
        if memory["id"] is None:
            keys = _feature_keys(model, frame)
        elif (column := match_column(memory["id"], frame.columns)) is not None:
            keys = text_hashes(frame[column])
        else:
            return np.nan
        return np.isin(keys, np.frombuffer(bytes.fromhex(memory["keys"]), "<u8")) * memory["each"]


def find_champion(settings: Settings, vocabulary: Vocabulary, roles: Roles) -> Champion | None:
    """None if there is no model to beat, or none yet."""
    if (reference := settings.config.require.get("beats")) is None:
        return None
    with blaming("require.beats"):
        find = settings.store().find
        if (version := find.registered(reference)) is None:
            return None
        return Champion(OtherModel.open(version, find.model(version), roles.features, vocabulary))


def memory_of(model: Model, columns: pd.DataFrame, ids: pd.Series | None, rows: int) -> dict[str, Any] | None:
    """Hashes of a sample of the training rows: of their ids if those are unique, else of their features."""
    by_id = ids is not None and ids.is_unique
    count = len(columns) if ids is None or not by_id else len(ids)
    chosen = np.random.default_rng(0).choice(count, min(count, REMEMBERED_ROWS), replace=False)
    keys = (
        text_hashes(ids.iloc[chosen])
        if by_id and ids is not None
        else _feature_keys(model, columns.iloc[chosen])
    )
    if len(distinct := np.unique(keys)) < (1 - MOST_REPEATS) * len(keys):
        return None
    name = model.extras["id"] if by_id else None
    return {"id": name, "keys": distinct.astype("<u8").tobytes().hex(), "each": rows / len(keys)}


def _feature_keys(model: Model, frame: pd.DataFrame) -> Hashes:
    return mixed(row_hashes(replace(model.encoder, text=None).transform(frame).values))
