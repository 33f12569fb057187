"""The parts of a result that describe the labels: by checks, labeller, period and subgroup."""

from dataclasses import dataclass

from corrpipe.result.figures import ClassFigures, Figure, Figures, Gain, Verdict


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

    The counts are rough. They take a variance to be the table's own, plus a part that falls as 1/checks.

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
