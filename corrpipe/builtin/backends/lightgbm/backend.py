"""The `lightgbm` backend: its options, their defaults by size, and its saved form."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from corrpipe.contracts import (
    Backend,
    ClusterSample,
    Context,
    CrossFit,
    Features,
    Floats,
    Folds,
    InputError,
    Sample,
    Scorer,
)
from corrpipe.errors import did_you_mean

TREES = "trees.txt"
SCOUTING_ROUNDS = 15
#: Parameters that the method depends on, or that would read or write files or open sockets.
RESERVED = frozenset(
    {
        *("objective", "metric", "num_class", "is_unbalance", "scale_pos_weight", "sigmoid", "boosting"),
        *("early_stopping_round", "categorical_feature", "num_threads", "seed", "tree_learner"),
        *("machines", "machine_list_filename", "num_machines", "local_listen_port"),
        *("forcedsplits_filename", "forcedbins_filename", "parser_config_file", "config", "task"),
    }
)


@dataclass(frozen=True)
class Trees(Scorer):
    booster: Any
    offset: float = 0.0

    def margin(self, features: Features, threads: int = 0) -> Floats:
        """With no `threads`, OpenMP's own limit holds."""
        raw = self.booster.predict(features.values, raw_score=True, num_threads=threads)
        return np.asarray(raw + self.offset)

    def importance(self) -> Floats:
        return np.asarray(self.booster.feature_importance("gain"))

    def save(self, folder: Path) -> None:
        (folder / TREES).write_text(self.booster.model_to_string(), encoding="utf-8")
        (folder / "offset.json").write_text(json.dumps(self.offset))


class LightGBM(Backend):
    """Gradient-boosted trees, early-stopped on the corrupted loss. Takes LightGBM's own parameters too.

    With `noise_aware`, a short first pass finds the floor and the ceiling, and the loss has them built in.
    """

    def __init__(self, noise_aware: bool = False, **params: Any) -> None:
        self.noise_aware = noise_aware
        self.params = _checked(params) if params else {}

    def settings(self, rows: int, context: Context) -> dict[str, Any]:
        """LightGBM's parameters for a table of this many rows."""
        common = {
            "objective": "cross_entropy",
            "metric": "None",
            "verbosity": -1,
            "deterministic": True,
            "force_col_wise": True,
            "feature_pre_filter": False,
            "bin_construct_sample_cnt": 50_000,
            "max_bin": 63,
            "lambda_l2": 5.0,
            "seed": context.seed,
            "num_threads": context.threads,
        }
        return {**common, **_by_size(rows), **self.params}

    def cross_fit(self, sample: Sample, folds: Folds, context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.lockstep import Boosting

        boosting = Boosting(sample, folds, self.settings(len(sample.features), context))
        if not self.noise_aware:
            return boosting.run()
        return boosting.run(boosting.ranges(boosting.run(rounds=SCOUTING_ROUNDS).margins, context))

    def fit_on_cluster(self, sample: ClusterSample, context: Context) -> CrossFit:
        from corrpipe.builtin.backends.lightgbm.data_parallel import boost

        return boost(sample, self.settings(sample.rows, context), context, self.noise_aware)

    def load(self, folder: Path) -> Scorer:
        import lightgbm

        booster = lightgbm.Booster(model_str=(folder / TREES).read_text(encoding="utf-8"))
        return Trees(booster, float(json.loads((folder / "offset.json").read_text())))


def _by_size(rows: int) -> dict[str, Any]:
    if rows < 30_000:
        return {
            "num_iterations": 400,
            "learning_rate": 0.1,
            "num_leaves": 15,
            "feature_fraction": 0.5,
            "min_data_in_leaf": int(np.clip(rows // 100, 3, 20)),
            "min_data_per_group": 10,
        }
    if rows < 300_000:
        return {"num_iterations": 300, "learning_rate": 0.12, "num_leaves": 31, "feature_fraction": 0.7}
    return {"num_iterations": 80, "learning_rate": 0.25, "num_leaves": 31, "min_data_in_leaf": 100}


def _checked(params: dict[str, Any]) -> dict[str, Any]:
    """The parameters under their main names. LightGBM itself ignores a misspelt one in silence."""
    import lightgbm

    aliases = lightgbm.basic._ConfigAliases._get_all_param_aliases()
    main_names = {alias: main for main, names in aliases.items() for alias in names}
    checked: dict[str, Any] = {}
    for name, value in params.items():
        main = main_names.get(name)
        if main is None:
            hint = did_you_mean(name, [*main_names, "noise_aware"])
            raise InputError(f"LightGBM has no parameter {name!r}. {hint}", name)
        if main in RESERVED:
            raise InputError(f"corrpipe sets LightGBM's {name!r} itself. Leave it out.", name)
        if main in checked:
            raise InputError(f"{name!r} is another name for {main!r}, which is also set. Keep one.", name)
        _try_out(name, main, value)
        checked[main] = value
    return checked


def _try_out(name: str, main: str, value: Any) -> None:
    """Let LightGBM judge a value now, so that a bad one is refused before any training."""
    import lightgbm

    if main == "num_iterations" and (type(value) is not int or value < 1):
        raise InputError(f"{name} is {value!r}. Give a whole number of at least 1.", name)
    if isinstance(value, list):  # one entry a column, so it can be judged only against the real table
        return
    try:
        lightgbm.Dataset(np.eye(2), params={"verbosity": -1, main: value}).construct()
    except (lightgbm.basic.LightGBMError, TypeError, ValueError) as error:
        reason = str(error).split(" at /")[0].strip()
        raise InputError(f"LightGBM refuses {name}: {value!r}. {reason}", name) from None
