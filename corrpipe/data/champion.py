"""`require.beats`: the model to beat, and how a model remembers a sample of its training rows."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.data.other_models import OtherModel
from corrpipe.data.roles import Roles
from corrpipe.data.sources import blaming
from corrpipe.errors import InputError
from corrpipe.learning.model import Model
from corrpipe.learning.recipe import DEFAULT_MEASURE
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
    #: Its own, as a margin, if that was chosen for the measure that it is now judged by.
    threshold: float | None

    @property
    def name(self) -> str:
        return self.model.name

    def on(self, frame: pd.DataFrame) -> pd.DataFrame:
        """What `Rows.champion` holds."""
        with blaming("require.beats"):
            return pd.DataFrame(
                {
                    "score": self.model.scores(frame, "margin"),
                    "threshold": np.nan if self.threshold is None else self.threshold,
                    "seen": self._seen(frame),
                }
            )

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
            _refuse_misspelt(reference, settings)
            return None
        other = OtherModel.open(version, find.model(version), roles.features, vocabulary)
    if isinstance(model := other.model, Model) and model.extras.get("measure") == measure_of(settings):
        return Champion(other, model.calibration.margin_at(model.threshold))
    return Champion(other, None)


def measure_of(settings: Settings) -> dict[str, Any]:
    measure = settings.config.measure or DEFAULT_MEASURE
    return measure if isinstance(measure, dict) else {"name": measure}


def _refuse_misspelt(reference: str, settings: Settings) -> None:
    """A slip in the name would pass every run, and each would take the alias."""
    tracking = settings.config.tracking
    own = f"models:/{tracking.register_as}@{tracking.alias}"
    if (
        tracking.alias
        and get_close_matches(reference, [own], cutoff=0.9)
        and settings.store().find.registered(own)
    ):
        raise InputError(
            f"There is no {reference}, but there is {own}, which this run would replace. Name that."
        )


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
