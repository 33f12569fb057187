"""The parts of a result that judge a model: on test rows, against another, and by its calibration."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from corrpipe.result.figures import ClassFigures, Figure, Figures, Gain, Verdict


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
        Those of six ranges of probability that have evidence, from the lowest up.
    """

    status: Literal["calibrated", "miscalibrated", "undecided", "unknown"]
    reason: str
    error: Figure | None = None
    rows: int = 0
    tolerance: float | None = None
    bands: tuple[Band, ...] = ()
