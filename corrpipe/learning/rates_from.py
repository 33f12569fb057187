"""`noise.rates_from`: finding the earlier result, and refusing one whose rates cannot be carried over."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from corrpipe.contracts import NoiseModel
from corrpipe.errors import InputError, Notice
from corrpipe.inference.earlier import EarlierRun, Json
from corrpipe.result import RATES, Result
from corrpipe.tables.labels.distinct import key_of
from corrpipe.tables.labels.vocabulary import Vocabulary

KEY = "noise.rates_from"
#: Gives the result.json, or its folder, that a text stands for.
Locate = Callable[[str], Path]


def read_earlier(given: Any, locate: Locate) -> tuple[str, Json]:
    """The name by which to record the earlier result, and that result in its JSON form."""
    if isinstance(given, Result | Mapping):
        result = given.to_dict() if isinstance(given, Result) else given
        return result.get("run_id") or "an earlier result", result
    path = locate(str(given))
    try:
        result = json.loads((path / "result.json" if path.is_dir() else path).read_bytes())
        return result["run_id"] if given == "latest" else str(given), result
    except (OSError, ValueError):
        message = f"{str(given)!r} holds no result. Give an earlier run's result, or its result.json."
        raise InputError(message, KEY) from None


def earlier_run(name: str, result: Json, options: Mapping[str, Any], noise: NoiseModel) -> EarlierRun:
    """The rates to carry over to this noise model, which was given these other `options`.

    A result whose own rates were carried over passes on those of the run that found them.
    """
    varying = getattr(noise, "varying", None)
    if noise.label_kind in ("confidence", "probability", "selected") or (
        varying and set(varying.columns.values()) - {"category"}
    ):
        raise InputError("This noise model has no fixed rates to carry over. Remove rates_from.", KEY)
    if known := [rate for rate in RATES if rate in options and not (rate == "prior" and noise.two_samples)]:
        raise InputError(f"rates_from gives the rates, so {known[0]} cannot be given too. Remove one.", KEY)
    if isinstance(result, Mapping) and "noise_matrix" in result:
        raise InputError(
            f"{name} had more than two classes, and only the rates of a yes/no label can be carried over. "
            "Remove rates_from, and check some rows with `corrpipe review`.",
            KEY,
        )
    try:
        result = result.get("rates_from") or result
        needed = [
            result["noise"][rate]
            for rate in (("alpha", "beta") if noise.two_samples else ("rho_pos", "rho_neg"))
        ]
        had_votes = len(result.get("noise_by", ())) > 1 and "auc_within_strata" not in result
        earlier = EarlierRun.of(
            f"run {result['run_id'][:8]}" if result.get("run_id") else "the earlier result", result
        )
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{name} is not the result of a run.", KEY) from None
    if not all(needed) or "investigated" in result or had_votes != (noise.label_kind == "votes"):
        raise InputError(
            f"The rates of {earlier.name} are those of the noise model {result['noise']['name']}, and do not "
            "describe these labels. Use the same noise model and label columns as then.",
            KEY,
        )
    return earlier


def about_other_labels(earlier: EarlierRun | None, vocabulary: Vocabulary, label: Any = None) -> list[Notice]:
    """A warning if the earlier rates are another `label` column's. Those of the other class are refused."""
    if earlier is None:
        return []
    positive, before = earlier.record.get("positive_label"), earlier.record["label"]
    if positive and vocabulary.spelling and key_of(positive) == key_of(vocabulary.spelling[0]):
        raise InputError(
            f"{positive!r} was the positive label in {earlier.name}, and is the negative one here, so its "
            f"rates would be swapped. Make {positive!r} the positive label.",
            KEY,
        )
    if not (isinstance(before, str) and isinstance(label, str)) or key_of(before) == key_of(label):
        return []
    message = (
        f"The rates of {earlier.name} are those of the column {before!r}, and these labels are {label!r}. "
        "Unless both are one labeller's, the figures are wrong: name another run in rates_from."
    )
    return [Notice("rates_of_other_labels", message)]
