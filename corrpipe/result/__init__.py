"""The result of a fit or an evaluation, and its JSON form.

Every part of a result is also named here, which is where released pickles look for it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from corrpipe.errors import Notice
from corrpipe.result.batch import Batch as Batch
from corrpipe.result.batch import Move as Move
from corrpipe.result.figures import METRICS as METRICS
from corrpipe.result.figures import RATES as RATES
from corrpipe.result.figures import ClassFigures as ClassFigures
from corrpipe.result.figures import Figure as Figure
from corrpipe.result.figures import Figures as Figures
from corrpipe.result.figures import Gain as Gain
from corrpipe.result.figures import Verdict as Verdict
from corrpipe.result.labels import Checked as Checked
from corrpipe.result.labels import Difference as Difference
from corrpipe.result.labels import MoreChecks as MoreChecks
from corrpipe.result.labels import NoiseBy as NoiseBy
from corrpipe.result.labels import Period as Period
from corrpipe.result.labels import Subgroup as Subgroup
from corrpipe.result.model import Band as Band
from corrpipe.result.model import Challenge as Challenge
from corrpipe.result.model import Comparison as Comparison
from corrpipe.result.model import HeldOut as HeldOut
from corrpipe.result.model import Investigated as Investigated
from corrpipe.result.model import Reliability as Reliability
from corrpipe.result.model import Window as Window

FORMAT_VERSION = 1
#: The fields that the JSON form leaves out when they are None.
_OPTIONAL = (
    "investigated",
    "missed",
    "test",
    "checked",
    "comparison",
    "words",
    "noise_by",
    "periods",
    "auc_within_strata",
    "subgroups",
    "differences",
    "more_checks",
    "champion",
    "baseline",
    "agreement",
    "positive_label",
    "rates_from",
    "classes",
    "noise_matrix",
    "batch",
    "windows",
    "calibration",
    "fingerprint",
    "test_fingerprint",
    "versions",
)


class Shown:
    """A result that prints as its summary, and shows its report in a notebook."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def report(self, path: str | Path) -> None:
        """Write the report as one HTML page.

        Parameters
        ----------
        path : str or Path
            The file to write.
        """
        _display().write_page(self.to_dict(), path)

    def __str__(self) -> str:
        return str(_display().as_text(self.to_dict()))

    def _repr_html_(self) -> str:
        return str(_display().as_html(self.to_dict()))


def _display() -> ModuleType:
    """Import the report's code on first use, since it is slow to import and itself imports this module."""
    return import_module("corrpipe.report.display")


@dataclass(frozen=True)
class Result(Shown):
    """How noisy the labels are, how good the model really is, and how far to trust that.

    `run`, `evaluate`, `audit` and `monitor` return one, and a fitted classifier has one as `result_`. It
    prints as a summary, and shows its report in a notebook. A figure that cannot be known is None.

    Attributes
    ----------
    rows : int
        The number of labelled rows.
    threshold : float
        Scores at or above it count as positive. `metrics` are taken there.
    verdict : {"verified", "given", "estimated", "uncertain"}
        What the noise rates rest on, from strongest to weakest: a random sample of checked rows; what the
        user supplied; the data, under the noise model's assumptions; or too little.
    reasons : tuple of str
        Why the verdict is what it is.
    next_step : str
        What to do next, for figures that can be trusted more.
    noise_name : str
        The name of the noise model.
    noise : dict of str to Figure or None
        "rho_pos" is the share of true positives not labelled positive, and "rho_neg" the share of true
        negatives labelled positive. "alpha" is the share of positive labels that are wrong, and "beta" the
        share of the other rows that are truly positive. "prior" is the true share of positives.
    measure : str
        The name of the target measure, which the best threshold optimises.
    metrics : dict of str to Figure or None
        "auc", "ber" (balanced error), "err" (error rate), "f1", "precision", "recall" and the target
        measure, each against the true label.
    correction : Gain
        What `best_threshold` gains over `uncorrected_threshold`, in the target measure.
    best_threshold : float
        The best threshold for the true label. It is `threshold`, unless the caller fixed that.
    uncorrected_threshold : float
        The best threshold for the labels as given, or the one that the caller fixed.
    score_range : tuple of (float, float)
        The floor and the ceiling: the probability of a positive label for a certain negative, and for a
        certain positive.
    curves : dict of str to dict of str to list of float
        Tables to plot, each as columns of equal length. A column that cannot be known is absent.

        - "calibration": `score`, `label_rate`, `low`, `high`, for groups of rows from the lowest score up
        - "thresholds": `threshold`, `fpr`, `recall`, `precision`, `measure`; the last four as `*_observed`
        - "learning": `step`, `loss`
        - "labels_over_time", "test_labels_over_time": `day` (since 1970) or `at`, `rows`, `share`, `low`,
          `high`
        - "noise_by_age", or by another number: `at`, `rho_pos`, `rho_neg`, `*_low`, `*_high`
    sensitivity : dict of str to dict of str to list of float
        For each rate, a table of values across its interval, and of each metric at those values.
    importance : dict of str to float
        How much each feature matters to the model.
    warnings : tuple of Notice
        What casts doubt on the input or the figures, each with a `code` and a `message`.
    test : HeldOut or None
        The figures on the test rows, if there are any.
    checked : Checked or None
        What the checked rows showed, if there are any.
    comparison : Comparison or None
        The first score against the second, if `evaluate` was given two.
    params : dict
        The settings that gave this result, as JSON values.
    run_id, model_uri : str or None
        The MLflow run and its model, if the run was tracked.
    words : dict of str to dict of str to float, or None
        For each text column, the words that count most: above 0 toward positive, and below toward
        negative.
    noise_by : tuple of NoiseBy, or None
        The rates of each labeller or source, where the noise model tells them apart.
    agreement : float or None
        Krippendorff's alpha among the labellers, if rows have several votes.
    periods : tuple of Period, or None
        The true number of positives in each period, where positives are reported late.
    auc_within_strata : float or None
        Where the rates vary by row, the observed AUC among rows with the same rates. Sweeps rank by it.
    subgroups : tuple of Subgroup, or None
        The figures for each value of each of the `subgroups` columns.
    differences : tuple of Difference, or None
        The gap in the prior between each two subgroups of a column, where both have a prior.
    more_checks : MoreChecks or None
        How many more checks would halve the prior's interval, or settle a gap. None if checks cannot show
        the prior.
    positive_label : str or None
        The labels' own word for a positive, unless that is 1, "yes" or the like. None from `evaluate`.
    rates_from : dict or None
        If the rates were carried over, and are "given": the noise figures of the run that found them, as
        JSON values. A run that takes its rates from this one reads those.
    champion : Challenge or None
        The model against the champion, under `require.beats`.
    baseline : Gain or None
        By how much the error rate is lower than that of always predicting the commoner class.
    classes : tuple of ClassFigures, or None
        Each class's figures, if there are more than two. `noise` then has "mislabelled", the share of all
        labels that are wrong, and `metrics` has "err", with "ber" and "f1" as means over the classes. The
        other rates and metrics are None, and so are the thresholds and `score_range`.
    noise_matrix : tuple of tuple of Figure, or None
        `noise_matrix[true][given]` is the share of a class's true rows that got each label, in the order
        of `classes`.
    investigated : Investigated or None
        Under the noise model "selected", the counts and the figures of the rows that have an outcome.
    missed : Figure or None
        Under "selected", the number of cases that the alerts miss, those found by exploring included. It
        counts training rows, whatever their weights.
    batch : Batch or None
        In the result of `monitor`, whose `rows`, prior and `metrics` are the new batch's.
    windows : tuple of Window, or None
        The windows of a backtest, in order. `test` has the last one's figures, and all else is its run's.
    calibration : Reliability or None
        How well the probabilities fit the true label, or why that cannot be known.
    fingerprint, test_fingerprint : str or None
        A digest of the values of the labelled training rows, and of the test rows.
    versions : dict of str to str, or None
        Those of corrpipe, Python, the libraries that decide the numbers, and each plugin.
    """

    rows: int
    threshold: float | None
    verdict: Verdict
    reasons: tuple[str, ...]
    next_step: str
    noise_name: str
    noise: Figures
    measure: str
    metrics: Figures
    correction: Gain
    best_threshold: float | None
    uncorrected_threshold: float | None
    score_range: tuple[float, float] | None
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
    words: Mapping[str, Mapping[str, float]] | None = field(default=None, repr=False)
    noise_by: tuple[NoiseBy, ...] | None = field(default=None, repr=False)
    periods: tuple[Period, ...] | None = field(default=None, repr=False)
    auc_within_strata: float | None = None
    subgroups: tuple[Subgroup, ...] | None = field(default=None, repr=False)
    champion: Challenge | None = field(default=None, repr=False)
    baseline: Gain | None = field(default=None, repr=False)
    agreement: float | None = field(default=None, repr=False)
    differences: tuple[Difference, ...] | None = field(default=None, repr=False)
    more_checks: MoreChecks | None = field(default=None, repr=False)
    positive_label: str | None = field(default=None, repr=False)
    rates_from: Mapping[str, Any] | None = field(default=None, repr=False)
    classes: tuple[ClassFigures, ...] | None = field(default=None, repr=False)
    noise_matrix: tuple[tuple[Figure, ...], ...] | None = field(default=None, repr=False)
    investigated: Investigated | None = field(default=None, repr=False)
    missed: Figure | None = field(default=None, repr=False)
    batch: Batch | None = field(default=None, repr=False)
    windows: tuple[Window, ...] | None = field(default=None, repr=False)
    calibration: Reliability | None = field(default=None, repr=False)
    fingerprint: str | None = field(default=None, repr=False)
    test_fingerprint: str | None = field(default=None, repr=False)
    versions: Mapping[str, str] | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Give the result as JSON values.

        Returns
        -------
        dict
            What `corrpipe run --json` prints. `noise_name` is under "noise", as "name".
        """
        document = {name: _plain(value) for name, value in vars(self).items() if name[0] != "_"}
        document["noise"] = {"name": document.pop("noise_name"), **document["noise"]}
        for optional in _OPTIONAL:
            if document.get(optional) is None:
                document.pop(optional, None)
        first = {key: document.pop(key) for key in ("run_id", "model_uri", "params")}
        return {"format_version": FORMAT_VERSION, **first, **document}


def _plain(value: Any) -> Any:
    if isinstance(value, str | float | int):
        return value
    if isinstance(value, Figure):
        return value.to_dict()
    if is_dataclass(value):
        fields = {key.removesuffix("_"): each for key, each in vars(value).items()}
        return _plain(
            {key: each for key, each in fields.items() if key not in ("classes", "investigated") or each}
        )
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
