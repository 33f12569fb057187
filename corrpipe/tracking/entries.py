"""What a run logs, as plain values that MLflow accepts: params, metrics, tags and registry names."""

import getpass
import json
import math
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corrpipe import __version__
from corrpipe.errors import InputError
from corrpipe.redaction import redact

DESCRIPTION = "mlflow.note.content"
VALUE_LENGTH = 6000
CURVE_POINTS = 200
#: A class's name is cut to this, so that the rest of a metric's key is not.
CLASS_NAME_LENGTH = 100


@dataclass(frozen=True)
class DataSource:
    """The table that a run read, and what for."""

    name: str
    fingerprint: str
    rows: int
    columns: int
    context: str = "training"


def valid_keys(keys: Iterable[str]) -> list[str]:
    """Keys that MLflow accepts on any system and database, short, and distinct even if case is ignored."""
    valid, taken = [], set()
    for key in keys:
        stem = re.sub(r"[^\w.\- ]", "_", key)[:240].strip(". ") or "_"
        candidate, count = stem, 1
        while candidate.casefold() in taken:
            count += 1
            candidate = f"{stem}_{count}"
        taken.add(candidate.casefold())
        valid.append(candidate)
    return valid


def as_text(value: Any) -> str:
    """A param or a tag as text that any store accepts, without credentials."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    # Databases refuse NUL, and the lone surrogates that stand for a file name's undecodable bytes.
    return redact(text).replace("\0", " ").encode(errors="replace").decode()[:VALUE_LENGTH]


def as_markdown(text: str) -> str:
    """The text, escaped so that MLflow's Markdown makes no link, image or HTML tag of it."""
    return re.sub(r"\](?=[(\[:])", r"\\]", redact(text)).replace("<", "&lt;")[:VALUE_LENGTH]


def texts(values: Mapping[str, Any]) -> dict[str, str]:
    """Params or tags, as MLflow takes them. What is not set is left out."""
    given = {key: value for key, value in values.items() if value is not None}
    return dict(zip(valid_keys(given), map(as_text, given.values()), strict=True))


def metrics(result: Mapping[str, Any]) -> dict[str, float]:
    """A result's numbers, under names that depend on no setting. What cannot be known is left out."""
    # MLflow's compare view plots whichever metric was logged first.
    numbers: dict[str, Any] = dict.fromkeys(["auc_observed", "err_observed"])
    numbers |= {"threshold": result["threshold"], "rows": result["rows"]}
    numbers["auc_within_strata"] = result.get("auc_within_strata")
    figures = {**result["metrics"], **result["noise"], "correction": result.get("correction")}
    if not any(result["metrics"].values()):  # An audit has no threshold to log.
        numbers["threshold"] = figures["correction"] = None
    if test := result.get("test"):
        numbers["test_rows"] = test["rows"]
        figures |= {f"test_{name}": figure for name, figure in test["metrics"].items()}
    figures |= _of_classes(result.get("classes", ())) | {"missed": result.get("missed")}
    if checked := result.get("checked"):
        numbers["checked_rows"] = checked["rows"]
    if batch := result.get("batch"):
        numbers |= {
            "flagged": batch["flagged"],
            "moved": None if batch["moved"] is None else len(batch["moved"]),
        }
        figures |= {"positives": batch["positives"], "correction": None}
    for name, figure in figures.items():
        if isinstance(figure, Mapping):
            numbers[name] = figure.get("value")
            numbers |= {f"{name}_{part}": figure.get(part) for part in ("low", "high", "observed", "true")}
    finite = {key: value for key, value in numbers.items() if value is not None and math.isfinite(value)}
    # So tiny a figure is only rounding error, though a threshold may truly be that small.
    finite |= {key: 0 for key, value in finite.items() if abs(value) < 1e-6 and key != "threshold"}
    return dict(zip(valid_keys(finite), map(float, finite.values()), strict=True))


def _of_classes(classes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each class's figures, under keys such as `class.cat.recall`."""
    names = valid_keys(each["name"][:CLASS_NAME_LENGTH] for each in classes)
    return {
        f"class.{name}.{key}": figure
        for name, each in zip(names, classes, strict=True)
        for key, figure in each.items()
    }


def sources(result: Mapping[str, Any]) -> str:
    """The source of each rate and metric, as in "auc=estimated, prior=given". A logged number has none."""
    figures = {**result["metrics"], **result["noise"]}
    return ", ".join(
        f"{name}={each['source']}"
        for name, each in figures.items()
        if isinstance(each, Mapping) and each.get("source")
    )


def learning_curve(result: Mapping[str, Any]) -> list[tuple[int, float]]:
    """Steps and held-out losses, thinned to a size that logs quickly. The last step is kept."""
    curve = result.get("curves", {}).get("learning") or {"step": [], "loss": []}
    points = [
        (int(step), float(loss))
        for step, loss in zip(curve["step"], curve["loss"], strict=True)
        if loss is not None and math.isfinite(loss)
    ]
    return points[:: -max(1, math.ceil(len(points) / CURVE_POINTS))][::-1]


def by_step(result: Mapping[str, Any]) -> list[tuple[str, int, float]]:
    """The name, step and value of each point of the learning curve, and of each window of a backtest."""
    points = [("loss", step, loss) for step, loss in learning_curve(result)]
    for step, window in enumerate(result.get("windows", ())):
        numbers = {"window_rows": window["rows"]}
        for name, figure in window["metrics"].items():
            parts = {"": "value", "_low": "low", "_high": "high"} if figure else {}
            numbers |= {f"window_{name}{suffix}": figure[part] for suffix, part in parts.items()}
        points += [
            (key, step, float(each)) for key, each in zip(valid_keys(numbers), numbers.values(), strict=True)
        ]
    return points


def plugin_tags(plugins: Iterable[Any]) -> dict[str, str]:
    """Who provides each plugin in use, a blend's members included."""
    tags = {}
    for plugin in plugins:
        tags[f"plugin.{plugin.kind}.{plugin.name}"] = f"{plugin.provider} {plugin.version or ''}".strip()
        tags |= plugin_tags(plugin.nested)
    return tags


def origin_tags(project: Path) -> dict[str, str]:
    """Who started the run, with which corrpipe, and at which commit of the project."""
    tags = {"corrpipe.version": __version__, "mlflow.source.name": "corrpipe", "mlflow.source.type": "LOCAL"}
    with suppress(KeyError, OSError):
        tags["mlflow.user"] = getpass.getuser()
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "rev-parse", "HEAD"]
        commit = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=2, check=True)
        tags["mlflow.source.git.commit"] = commit.stdout.strip()
    return tags


def check_model_name(name: str | None, alias: str | None) -> None:
    """Refuse a name or an alias that the registry would refuse, or that a model URI could not spell.

    This comes before training, not after it.
    """
    if name is not None and (not re.fullmatch(r"[^/:@?#\x00-\x1f]{1,250}", name) or name != name.strip(" .")):
        raise InputError(
            f"{name[:80]!r} cannot name a registered model. Use a name such as churn-model: at most 250 "
            "characters, none of / : @ ? #, and no space or dot at either end.",
            "tracking.register",
        )
    if alias is not None and (
        not re.fullmatch(r"[\w-]{1,250}", alias) or re.fullmatch(r"(?i)latest|v\d+", alias)
    ):
        raise InputError(
            f"{alias[:80]!r} cannot be an alias. Use letters, digits, _ and -, as in candidate; "
            "MLflow reserves latest, v1, v2 and so on.",
            "tracking.alias",
        )
