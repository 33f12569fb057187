"""The built-in plugins, registered through the same hooks as anyone's."""

from collections.abc import Callable, Mapping

from corrpipe.builtin import delayed, estimators, measures, noise, pooled, selected
from corrpipe.contracts import Backend, Estimator, Measure, NoiseModel, VaryingNoise, hookimpl


@hookimpl
def corrpipe_noise_models() -> Mapping[str, Callable[..., NoiseModel | VaryingNoise]]:
    return {
        "ccn": pooled.ccn,
        "pu_censoring": pooled.pu_censoring,
        "pu_case_control": noise.CaseControl,
        "mc": noise.MutualContamination,
        "pconf": noise.PositiveConfidence,
        "soft": noise.Soft,
        "labellers": pooled.Labellers,
        "pu_delayed": delayed.Delayed,
        "selected": selected.Selected,
    }


@hookimpl
def corrpipe_backends() -> Mapping[str, Callable[..., Backend]]:
    from corrpipe.builtin.backends import auto, blend, logistic
    from corrpipe.builtin.backends.lightgbm.backend import LightGBM

    return {
        "auto": auto.Auto,
        "blend": blend.Blend,
        "lightgbm": LightGBM,
        "logistic": logistic.Logistic,
    }


@hookimpl
def corrpipe_estimators() -> Mapping[str, Callable[..., Estimator]]:
    return {
        "plateau": estimators.Plateau,
        "quantile": estimators.Quantile,
        "top_bin": estimators.TopBin,
        "bbe": estimators.BestBin,
        "likelihood": estimators.Likelihood,
        "elkan_noto": estimators.ElkanNoto,
    }


@hookimpl
def corrpipe_measures() -> Mapping[str, Callable[..., Measure]]:
    return {
        "err": measures.Error,
        "ber": measures.BalancedError,
        "auc": measures.auc,
        "f1": measures.f1,
        "fbeta": measures.FBeta,
        "cost": measures.Cost,
        "minimax": measures.Minimax,
        "recall_at_precision": measures.RecallAtPrecision,
        "recall_at_capacity": measures.RecallAtCapacity,
    }
