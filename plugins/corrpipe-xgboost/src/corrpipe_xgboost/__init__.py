"""An XGBoost backend for corrpipe. Every command imports this module, so XGBoost itself is imported late."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveInt

from corrpipe.contracts import Backend, Context, Sample, Scorer, hookimpl

Share = Annotated[float, Field(gt=0, le=1)]


@dataclass(frozen=True)
class XGBoost(Backend):
    """XGBoost's boosted trees, early-stopped on the corrupted loss."""

    max_depth: PositiveInt = 4
    learning_rate: Share = 0.08
    min_child_weight: NonNegativeFloat = 3.0
    subsample: Share = 0.8
    colsample_bynode: Share = 0.5
    rounds: PositiveInt = 1000
    patience: PositiveInt = 30

    def fit(self, train: Sample, valid: Sample, context: Context) -> Scorer:
        from corrpipe_xgboost.trees import Trees

        settings = asdict(self) | {"seed": context.seed, "nthread": context.threads}
        rounds, patience = settings.pop("rounds"), settings.pop("patience")
        return Trees.fit(train, valid, settings, rounds, patience)

    def load(self, folder: Path) -> Scorer:
        from corrpipe_xgboost.trees import Trees

        return Trees.load(folder)


@hookimpl
def corrpipe_backends() -> dict[str, type[Backend]]:
    return {"xgboost": XGBoost}
