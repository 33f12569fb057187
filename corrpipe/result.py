"""The result of a fit or an evaluation, and its JSON form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from corrpipe.errors import Notice

FORMAT_VERSION = 1
Verdict = Literal["given", "estimated", "uncertain", "verified"]
RATES = ("rho_pos", "rho_neg", "alpha", "beta", "prior")
METRICS = ("auc", "ber", "err", "f1", "precision", "recall")
#: The fields that the JSON form leaves out when they are None.
_OPTIONAL = (
    "test",
    "checked",
    "comparison",
    "words",
    "noise_by",
    "periods",
    "auc_within_strata",
    "subgroups",
    "champion",
    "baseline",
)


@dataclass(frozen=True)
class Figure:
    """A number with its 95% interval. A rate has a `source`, and a metric is also given as `observed`."""

    value: float
    low: float
    high: float
    observed: float | None = None
    true: float | None = None
    source: Verdict | None = None

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


#: Figures by name. None stands for a quantity that the noise model does not identify.
Figures = Mapping[str, Figure | None]


@dataclass(frozen=True)
class Gain:
    """A paired difference in one measure, signed so that more is better, with its 95% interval."""

    measure: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class HeldOut:
    """The figures on `data.test`.

    `verdict` is the run's, or `uncertain` for the `reasons` given, or `verified` where a truth alone judges
    the rows. It is None in a result that was stored without one.
    """

    rows: int
    metrics: Figures
    verdict: Verdict | None = None
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """The judged scores against a rival's. `better` is None when the two cannot be told apart.

    Each difference is positive when the first is the better.
    """

    names: tuple[str, str]
    better: str | None
    differences: tuple[Gain, ...]
    rival_threshold: float
    rival_metrics: Figures


@dataclass(frozen=True)
class Challenge:
    """The new model against the version that `require.beats` names, if there is one yet, on the test rows.

    `gain` is the new model's lead in the target measure, and `metrics` are the champion's.
    """

    model: str | None
    gain: Gain | None = None
    metrics: Figures | None = None


@dataclass(frozen=True)
class Checked:
    """The rows whose true label is known: all of them, and those that form a random sample.

    `gain` is what they added to the true AUC, if they changed the ranking. `if_no_wrong_positive` has the
    rates under a noise model's assumption that no positive label is wrong, if none was found to be.
    """

    rows: int
    sampled: int
    wrong: int
    contradicts_noise_model: bool
    gain: Gain | None = None
    if_no_wrong_positive: Figures | None = None


@dataclass(frozen=True)
class NoiseBy:
    """The rates of one labeller or source, which gave a label to this many rows."""

    name: str
    rows: int
    rho_pos: Figure
    rho_neg: Figure


@dataclass(frozen=True)
class Period:
    """The rows that started in one period: how many are labelled positive, and how many truly are."""

    period: str
    rows: int
    reported: int
    cases: Figure


@dataclass(frozen=True)
class Subgroup:
    """The rows with one `value` of a `column`. `differs` names the figures that differ from the other
    rows'."""

    column: str
    value: str
    rows: int
    verdict: Verdict
    noise: Figures
    metrics: Figures
    differs: tuple[str, ...] = ()


class Shown:
    """A result that prints as its summary, and shows its report in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def report(self, path: str | Path) -> None:
        """Write the report as one HTML page."""
        _display().write_page(self.to_dict(), path)

    def __str__(self) -> str:
        return str(_display().as_text(self.to_dict()))

    def _repr_html_(self) -> str:
        return str(_display().as_html(self.to_dict()))


def _display() -> ModuleType:
    """Reports are made of results, and are slow to import."""
    return import_module("corrpipe.report.display")


@dataclass(frozen=True)
class Result(Shown):
    """How noisy the labels are, how good the model really is, and how far to trust that.

    `metrics` holds `METRICS`, and the target measure under its own name if it is not among them.
    `correction` is what the corrected threshold gains over `uncorrected_threshold`. `best_threshold`
    differs from `threshold` only when the caller of `evaluate` fixed the latter.

    `curves` holds columns of equal length, ready to plot; a column that cannot be known is absent:

    - `calibration`: `score`, `label_rate`, `low`, `high`, for groups of rows from the lowest score up
    - `thresholds`: `threshold`, `fpr`, `recall`, `precision`, `measure`, and the last four as `*_observed`
    - `learning`: `step`, `loss`
    - `labels_over_time`, `test_labels_over_time`: `day` (since 1970) or `at`, `rows`, `share`,
      `low`, `high`
    - `noise_by_age`, or by whatever number the rates follow: `at`, `rho_pos`, `rho_neg`, `*_low`, `*_high`

    `score_range` is the floor and the ceiling of the corrupted probability. `sensitivity` maps the name of
    a rate to columns: that rate across its interval, and each metric at that rate.
    """

    rows: int
    threshold: float
    verdict: Verdict
    reasons: tuple[str, ...]
    next_step: str
    noise_name: str
    noise: Figures
    measure: str
    metrics: Figures
    correction: Gain
    best_threshold: float
    uncorrected_threshold: float
    score_range: tuple[float, float]
    curves: Mapping[str, Mapping[str, list[float]]] = field(repr=False)
    sensitivity: Mapping[str, Mapping[str, list[float]]] = field(repr=False)
    importance: Mapping[str, float] = field(default_factory=dict, repr=False)
    warnings: tuple[Notice, ...] = ()
    test: HeldOut | None = None
    checked: Checked | None = None
    comparison: Comparison | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    run_id: str | None = None
    model_uri: str | None = None
    #: For each text column, the words that count most: above 0 toward positive, and below toward negative.
    words: Mapping[str, Mapping[str, float]] | None = field(default=None, repr=False)
    noise_by: tuple[NoiseBy, ...] | None = field(default=None, repr=False)
    periods: tuple[Period, ...] | None = field(default=None, repr=False)
    #: Where the rates vary by row: the observed AUC among rows with the same rates. Sweeps rank by it.
    auc_within_strata: float | None = None
    subgroups: tuple[Subgroup, ...] | None = field(default=None, repr=False)
    champion: Challenge | None = field(default=None, repr=False)
    #: By how much the error rate is lower than that of always giving the commoner answer.
    baseline: Gain | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON values."""
        document = {name: _plain(value) for name, value in vars(self).items()}
        document["noise"] = {"name": document.pop("noise_name"), **document["noise"]}
        for optional in _OPTIONAL:
            if document.get(optional) is None:
                document.pop(optional, None)
        first = {key: document.pop(key) for key in ("run_id", "model_uri", "params")}
        return {"format_version": FORMAT_VERSION, **first, **document}


def _plain(value: Any) -> Any:
    if isinstance(value, Figure):
        return value.to_dict()
    if isinstance(
        value, Gain | HeldOut | Comparison | Challenge | Checked | Notice | NoiseBy | Period | Subgroup
    ):
        return _plain(vars(value))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
