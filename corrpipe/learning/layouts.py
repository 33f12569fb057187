"""What a model folder holds for each kind of model, beside the encoder and the list of plugins.

Format 1 is a yes/no model, 2 is one with text or a ranker, 3 is a model of more classes, and 4 is a yes/no
model with an additive member or selected columns. A model is written in the lowest format that holds it, so
that the most releases can open it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import singledispatch
from pathlib import Path
from typing import Any

import numpy as np

from corrpipe.analysis.teaching import Ranker
from corrpipe.builtin.backends import additive, on_columns, projection
from corrpipe.classes.adjustment import Adjustment
from corrpipe.classes.link import ClassLink
from corrpipe.contracts import Backend, Scorer
from corrpipe.inference.posterior import Posterior
from corrpipe.learning.classes.model import ClassModel
from corrpipe.learning.model import Model, Predictor
from corrpipe.maths.calibration import Calibration
from corrpipe.monitoring.reference import Reference

SCORERS, CHECKS, LINK, REFERENCE = "scorers", "checks.npz", "link.npz", "reference.npz"


@singledispatch
def write_parts(model: Predictor, folder: Path) -> dict[str, Any]:
    """Write the model's own files, and return its entries in the manifest."""
    raise NotImplementedError(type(model))


@write_parts.register
def _write_yes_no(model: Model, folder: Path) -> dict[str, Any]:
    if model.ranker is not None:
        model.ranker.save(folder / CHECKS)
    if model.reference is not None:  # An earlier release predicts without it, so the format stays.
        model.reference.save(folder / REFERENCE)
    scorers = _write_scorers(model.scorers, folder / SCORERS)
    files = {path.name for path in (folder / SCORERS).rglob("*")}
    needs_version = {
        1: True,
        2: model.ranker is not None or model.encoder.text is not None,
        4: not files.isdisjoint({additive.FILE, projection.FILE, on_columns.FILE}),
    }
    return {
        "format_version": max(version for version, is_needed in needs_version.items() if is_needed),
        "threshold": model.threshold,
        "scorers": scorers,
        "calibration": asdict(model.calibration),
        "posterior": asdict(model.posterior),
    }


def _read_yes_no(manifest: Mapping[str, Any], home: Path, loader: Backend, **common: Any) -> Model:
    posterior = {**manifest["posterior"], "curve": _calibration(manifest["posterior"]["curve"])}
    return Model(
        scorers=_read_scorers(manifest["scorers"], home / SCORERS, loader),
        calibration=_calibration(manifest["calibration"]),
        posterior=Posterior(**posterior),
        threshold=manifest["threshold"],
        ranker=Ranker.load(home / CHECKS) if CHECKS in manifest["files"] else None,
        reference=Reference.load(home / REFERENCE) if REFERENCE in manifest["files"] else None,
        **common,
    )


@write_parts.register
def _write_classes(model: ClassModel, folder: Path) -> dict[str, Any]:
    """A class's subfolder is named by its code, since its name may be any text."""
    model.link.save(folder / LINK)
    if model.adjustment is not None:
        model.adjustment.save(folder / CHECKS)
    return {
        "format_version": 3,
        "classes": model.classes,
        "gains": model.gains.tolist(),
        "scorers": [
            _write_scorers(each, folder / SCORERS / str(at)) for at, each in enumerate(model.scorers)
        ],
    }


def _read_classes(manifest: Mapping[str, Any], home: Path, loader: Backend, **common: Any) -> ClassModel:
    counts = enumerate(manifest["scorers"])
    return ClassModel(
        classes=tuple(manifest["classes"]),
        scorers=[_read_scorers(count, home / SCORERS / str(at), loader) for at, count in counts],
        link=ClassLink.load(home / LINK),
        adjustment=Adjustment.load(home / CHECKS) if CHECKS in manifest["files"] else None,
        gains=np.array(manifest["gains"]),
        **common,
    )


#: By format, what makes a model of a manifest, its folder, its backend, and the fields that all models have.
READERS = {1: _read_yes_no, 2: _read_yes_no, 3: _read_classes, 4: _read_yes_no}


def _write_scorers(scorers: Sequence[Scorer], folder: Path) -> int:
    """Give each scorer a numbered subfolder, and return their number."""
    for position, scorer in enumerate(scorers):
        (inner := folder / str(position)).mkdir(parents=True)
        scorer.save(inner)
    return len(scorers)


def _read_scorers(count: int, folder: Path, loader: Backend) -> list[Scorer]:
    return [loader.load(folder / str(position)) for position in range(count)]


def _calibration(saved: Mapping[str, Any]) -> Calibration:
    return Calibration(saved["floor"], saved["ceiling"], tuple(saved["knots"]), tuple(saved["log_odds"]))
