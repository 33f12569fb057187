"""The result of a fit or an evaluation, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Literal

from corrpipe.errors import Notice

FORMAT_VERSION = 1
Verdict = Literal["given", "estimated", "uncertain", "verified"]
RATES = ("rho_pos", "rho_neg", "alpha", "beta", "prior")
METRICS = ("auc", "ber", "err", "f1", "precision", "recall")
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


@dataclass(frozen=True)
class Figure:
    """An estimate with its 95% interval.

    Attributes
    ----------
    value : float
        The estimate, corrected for the noise.
    low, high : float
        The ends of the interval.
    observed : float or None
        For a metric, its value against the labels as given. For the prior, the share of positive labels.
    true : float or None
        The value against the true labels, if a `truth` was supplied.
    source : {"verified", "given", "estimated", "uncertain"} or None
        What it rests on. See `Result.verdict`. None in a result that was stored without one.
    among : str or None
        The rows that it speaks of, such as "all rows", "training rows", "rows with a vote" or "test rows".
    """

    value: float
    low: float
    high: float
    observed: float | None = None
    true: float | None = None
    source: Verdict | None = None
    among: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the figure as JSON values.

        Returns
        -------
        dict
            The fields that are not None.
        """
        return {key: value for key, value in vars(self).items() if value is not None}


#: Figures by name. None stands for a quantity that the noise model does not identify.
Figures = Mapping[str, Figure | None]


@dataclass(frozen=True)
class ClassFigures:
    """The figures of one class, where the label has more than two.

    Attributes
    ----------
    name : str
        The class, as the labels spell it.
    rows : int
        How many rows are labelled so.
    prior : Figure
        The share of rows that truly belong to it.
    mislabelled : Figure or None
        The share of its true rows that are labelled as another class. None for test rows with no labels.
    precision, recall, f1 : Figure or None
        The model's, for this class against the true label. None if there is no model.
    """

    name: str
    rows: int
    prior: Figure
    mislabelled: Figure | None
    precision: Figure | None = None
    recall: Figure | None = None
    f1: Figure | None = None


@dataclass(frozen=True)
class Gain:
    """The difference between two models or thresholds on the same rows, with its 95% interval.

    Attributes
    ----------
    measure : str
        The name of the measure in which they differ.
    value : float
        The difference, signed so that above 0 is an improvement, even for an error rate.
    low, high : float
        The ends of the interval.
    source, among : str or None
        As for a `Figure`: what it rests on, and the rows that it speaks of.
    """

    measure: str
    value: float
    low: float
    high: float
    source: Verdict | None = None
    among: str | None = None


@dataclass(frozen=True)
class Investigated:
    """The rows that have an outcome, under the noise model "selected".

    Attributes
    ----------
    rows, cases : int
        Their number, and how many of them are positive.
    alerts, alert_cases : int
        The same for those that were certain to be investigated. The others were explored.
    skipped : int
        How many more rows were picked, but have no outcome.
    metrics : dict of str to Figure or None
        The model's figures among these rows alone, which need not hold for the others. Empty with no model.
    """

    rows: int
    cases: int
    alerts: int
    alert_cases: int
    skipped: int
    metrics: Figures


@dataclass(frozen=True)
class HeldOut:
    """The model's figures on the test rows, `data.test`.

    Attributes
    ----------
    rows : int
        The number of test rows.
    metrics : dict of str to Figure or None
        As `Result.metrics`, for the test rows.
    verdict : str or None
        "verified" if a random sample of these rows was checked, or they have only true labels. Otherwise it
        is the run's verdict, but at best "estimated" where that rests on checks. None in a result that was
        stored without one.
    reasons : tuple of str
        Why the test figures are uncertain, if the run's own are not.
    checked : int
        How many of the test rows were checked.
    classes : tuple of ClassFigures, or None
        As `Result.classes`, for the test rows.
    investigated : Investigated or None
        As `Result.investigated`, for the test rows.
    """

    rows: int
    metrics: Figures
    verdict: Verdict | None = None
    reasons: tuple[str, ...] = ()
    checked: int = 0
    classes: tuple[ClassFigures, ...] | None = None
    investigated: Investigated | None = None


@dataclass(frozen=True)
class Window:
    """One window of a backtest, judged by a model that saw only what was known before it.

    Attributes
    ----------
    from_, to : str or float
        Its first time, and the first after it, as ISO dates or numbers. In JSON the former is "from".
    rows : int
        The number of its test rows.
    verdict : str
        As `HeldOut.verdict`, for these rows.
    metrics : dict of str to Figure or None
        As `HeldOut.metrics`. Each is None if the window is empty, or no model could be trained before it.
    reasons : tuple of str
        Why the figures are uncertain, or why there are none.
    training_rows : int or None
        The number of labelled rows before it, if a model was trained on them.
    hidden_reports : int or None
        How many of their positive labels were hidden, as reported too late. None without report dates.
    threshold : float or None
        Its model's threshold.
    """

    from_: str | float
    to: str | float
    rows: int
    verdict: Verdict
    metrics: Figures
    reasons: tuple[str, ...] = ()
    training_rows: int | None = None
    hidden_reports: int | None = None
    threshold: float | None = None

    #: A sweep reads its trials' results back from JSON.
    __pydantic_config__: ClassVar = {"alias_generator": lambda name: name.removesuffix("_")}


@dataclass(frozen=True)
class Comparison:
    """Two scores of the same rows, compared by `evaluate`. The result's own figures are the first's.

    Attributes
    ----------
    names : tuple of (str, str)
        The names of the first score and the second.
    better : str or None
        The name of the better score, by the first of `differences` whose interval excludes 0. None if the
        two cannot be told apart.
    differences : tuple of Gain
        The first score's lead in the target measure, and then in the AUC.
    rival_threshold : float
        The second score's threshold.
    rival_metrics : dict of str to Figure or None
        The second score's metrics.
    """

    names: tuple[str, str]
    better: str | None
    differences: tuple[Gain, ...]
    rival_threshold: float
    rival_metrics: Figures


@dataclass(frozen=True)
class Challenge:
    """The new model against the champion, the version that `require.beats` names, on the test rows.

    Attributes
    ----------
    model : str or None
        The champion's version, or None if there is no champion yet.
    gain : Gain or None
        The new model's lead in the target measure.
    metrics : dict of str to Figure or None, or None
        The champion's metrics.
    conclusive : bool
        Whether the interval of `gain` can be relied on to decide between the two.
    """

    model: str | None
    gain: Gain | None = None
    metrics: Figures | None = None
    conclusive: bool = False


@dataclass(frozen=True)
class Checked:
    """What was found in the rows whose true label someone looked up.

    Attributes
    ----------
    rows : int
        The number of checked rows.
    sampled : int
        How many of them form a random sample. Only those verify a figure.
    wrong : int
        How many of the checked rows had a wrong label.
    contradicts_noise_model : bool
        Whether the answers conflict with the noise model or its given rates. `Result.reasons` says how.
    gain : Gain or None
        What the checks added to the true AUC, if they changed the ranking.
    if_no_wrong_positive : dict of str to Figure or None, or None
        The rates on the assumption that no positive label is wrong. It is present if the noise model
        assumes so and no check found otherwise.
    looked_again : int
        How many rows got more than one answer, the test rows included. A second look goes mostly to rows in
        doubt, so the checkers agree on them less often than on the rest.
    agreed : int
        On how many of those all the answers were the same.
    unsettled : int
        On how many the answers were tied. Those count as skipped, and not as checked.
    """

    rows: int
    sampled: int
    wrong: int
    contradicts_noise_model: bool
    gain: Gain | None = None
    if_no_wrong_positive: Figures | None = None
    looked_again: int = 0
    agreed: int = 0
    unsettled: int = 0


@dataclass(frozen=True)
class NoiseBy:
    """The noise rates of one labeller, or of one source of labels.

    Attributes
    ----------
    name : str
        The labeller or source.
    rows : int
        How many rows it labelled.
    rho_pos, rho_neg : Figure or None
        The share of true positives that it does not label positive, and of true negatives that it does.
        None with more than two classes.
    accuracy, kappa : Figure or None
        The share of its labels that are right, and Cohen's kappa between them and the true labels.
    """

    name: str
    rows: int
    rho_pos: Figure | None
    rho_neg: Figure | None
    accuracy: Figure | None = None
    kappa: Figure | None = None


@dataclass(frozen=True)
class Period:
    """The rows that started in one period, where positives are reported late.

    Attributes
    ----------
    period : str
        The name of the period.
    rows : int
        How many rows started in it.
    reported : int
        How many of them are labelled positive so far.
    cases : Figure
        How many of them are truly positive, reported or not.
    """

    period: str
    rows: int
    reported: int
    cases: Figure


@dataclass(frozen=True)
class Subgroup:
    """The figures for the rows that have one value in one of the `subgroups` columns.

    Attributes
    ----------
    column, value : str
        The column, and the value that these rows have in it.
    rows : int
        The number of such rows.
    verdict : str
        As `Result.verdict`, for these rows.
    noise, metrics : dict of str to Figure or None
        As in `Result`. Every figure is None if the subgroup is too small.
    differs : tuple of str
        The names of the figures that differ from the other rows' by more than chance.
    share : float or None
        These rows' share of the table's weight, or of its rows if it has no weights.
    classes : tuple of ClassFigures, or None
        As `Result.classes`, for these rows. "prior" is in `differs` if any class's share does.
    """

    column: str
    value: str
    rows: int
    verdict: Verdict
    noise: Figures
    metrics: Figures
    differs: tuple[str, ...] = ()
    share: float | None = None
    classes: tuple[ClassFigures, ...] | None = None


@dataclass(frozen=True)
class Difference:
    """The gap between two subgroups in their true shares of positives.

    Attributes
    ----------
    column : str
        The column of `subgroups`.
    of, over : str
        Two of its values. `of` is the one that comes later in `Result.subgroups`.
    prior : Figure
        The true share of positives in `of`, minus that in `over`. Its interval is for this pair alone.
    differs : bool
        Whether the gap is real. If the subgroups are all equal, the probability that any gap is called real
        is at most 5%. It is False unless the gap is "verified" or "given", since labels may favour one side.
    """

    column: str
    of: str
    over: str
    prior: Figure
    differs: bool


@dataclass(frozen=True)
class MoreChecks:
    """About how many more rows a review would have to check, for a sharper result.

    Attributes
    ----------
    to_halve : int or None
        To halve the interval of the prior, or the widest among the classes. None if the prior is uncertain,
        or if checking every row would not, since the table is itself only a sample.
    to_settle : int or None
        To show, four times in five, that the gap between `of` and `over` is real, if it is as large as it
        now seems. None if there is no open gap that checks could settle.
    column, of, over : str or None
        That gap: of those in `Result.differences` that are not yet called real, the one that needs fewest.
    """

    to_halve: int | None
    to_settle: int | None = None
    column: str | None = None
    of: str | None = None
    over: str | None = None


@dataclass(frozen=True)
class Move:
    """A column whose values in a new batch are unlike those of training.

    Attributes
    ----------
    column : str
        Its name.
    size : Figure
        The share of its values that would have to change for it to look as in training.
    how : str
        What happened, as the end of a sentence that names the column, such as "is higher".
    explained : bool or None
        Whether a change in the share of positives accounts for the move. None if the model cannot tell.
    """

    column: str
    size: Figure
    how: str
    explained: bool | None


@dataclass(frozen=True)
class Batch:
    """What `monitor` found in a new batch, beside its prior and its metrics.

    Attributes
    ----------
    positives : Figure
        How many of its rows are truly positive, or with weights how much of their weight.
    flagged : int
        How many of its rows are predicted positive.
    assumption : str
        What the figures assume, in words.
    moved : tuple of Move, or None
        The columns that have moved: first those that are not explained, and then by size. None if the model
        keeps no profile of its columns.
    training : dict of str to Figure
        The prior and the metrics of the training rows, where the model remembers them.
    labelled, labelled_positive : float
        How many rows have a label that was used, and a positive one; or with weights, how much weight.
    weight : float or None
        The rows' total weight, unless that is their number.
    """

    positives: Figure
    flagged: int
    assumption: str
    moved: tuple[Move, ...] | None
    training: Figures
    labelled: float = 0.0
    labelled_positive: float = 0.0
    weight: float | None = None


@dataclass(frozen=True)
class Band:
    """The rows whose probability lies in one range.

    Attributes
    ----------
    probability : float
        Their mean probability.
    share : float
        Their share of the population.
    rate : Figure
        The share of them that is truly positive, or with classes, truly of their likeliest class.
    """

    probability: float
    share: float
    rate: Figure


@dataclass(frozen=True)
class Reliability:
    """How well the probabilities are calibrated against the true label.

    Attributes
    ----------
    status : {"calibrated", "miscalibrated", "undecided", "unknown"}
        Whether the interval of `error` lies under `tolerance`, over it, or neither; or there is no `error`.
        Estimated noise never gives "calibrated".
    reason : str
        What it was measured by, or why it cannot be known.
    error : Figure or None
        The expected calibration error: the mean gap between probability and true rate, over the `bands`.
    rows : int
        How many checks, true labels or labels it rests on.
    tolerance : float or None
        0.05, or a quarter of the share of the rarer outcome if that is less.
    bands : tuple of Band
        The ranges of probability that have evidence, from the lowest up.
    """

    status: Literal["calibrated", "miscalibrated", "undecided", "unknown"]
    reason: str
    error: Figure | None = None
    rows: int = 0
    tolerance: float | None = None
    bands: tuple[Band, ...] = ()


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

    `evaluate` and `run` return one, and a fitted classifier has one as `result_`. It prints as a summary,
    and shows its report in a notebook. A figure is None where the noise model cannot identify it.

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
        In the result of a run or an audit, the labels' own word for a positive, unless that is 1, "yes" or
        the like.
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
