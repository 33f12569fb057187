"""A backtest: the one sequence, run for each window on the table as it stood before that window."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from statistics import median

from corrpipe.builtin.report_dates import ReportDates, as_days
from corrpipe.data.earlier_windows import earlier_window
from corrpipe.data.labelling import read_given
from corrpipe.data.preparing import Prepared
from corrpipe.data.windows import Backtest, Span
from corrpipe.errors import InputError, Notice, Progress
from corrpipe.learning.hindsight import HindsightLearner, dated_reports, needs_hindsight
from corrpipe.learning.learners import Learner, learner_for
from corrpipe.result import Result, Window
from corrpipe.spec.plan import Plan
from corrpipe.tables.labels.conditions import read_conditions
from corrpipe.tables.names import counted

#: A last window with under this share of the usual rows has intervals twice as wide as the others'.
SHORT = 0.25
NO_REPORT_DATES = Notice(
    "no_report_dates",
    "With no report dates, no report can be hidden: each model learned from labels that may have come in "
    "after its window began, so the test figures may be too good. Give the dates as noise.reported.",
)


def learner_of(plan: Plan, prepared: Prepared) -> Learner:
    """The learner of these rows. In a backtest with late reports, it trains without the later ones."""
    if (backtest := prepared.backtest) is None or not needs_hindsight(plan.recipe):
        return learner_for(prepared.vocabulary)
    start = backtest.spans[-1].start
    day = as_days(datetime.fromisoformat(start)) if isinstance(start, str) else start
    return HindsightLearner(day, _today(plan, prepared, backtest), not isinstance(start, str))


def with_windows(result: Result, plan: Plan, last: Prepared, progress: Progress) -> Result:
    """The `result` of a backtest's last window, with the figures of every window and the warnings on them."""
    if (backtest := last.backtest) is None or (test := plan.config.data.test) is None:
        return result
    if needs_hindsight(plan.recipe) and dated_reports(plan.recipe) is None:
        result = replace(result, warnings=(*result.warnings, NO_REPORT_DATES))
    if test.every is None:
        return result
    windows = []
    for number, span in enumerate(backtest.spans[:-1], 1):
        progress(f"Backtest: window {number} of {len(backtest.spans)}, from {span.start}")
        try:
            windows.append(_tested(plan, last, backtest, span))
        except InputError as error:
            blank = dict.fromkeys(result.metrics)
            windows.append(Window(span.start, span.end, span.rows, "uncertain", blank, (str(error),)))
    windows.append(_window(plan, last, backtest.spans[-1], result))
    return replace(result, windows=tuple(windows), warnings=(*result.warnings, *_about(windows)))


def _tested(plan: Plan, last: Prepared, backtest: Backtest, span: Span) -> Window:
    """Train and test for one of the earlier windows. Raises InputError if its rows do not allow that."""
    if not span.rows:
        raise InputError("It has no rows.")
    with span.naming():
        prepared = earlier_window(plan, last, backtest, span)
        prepared = replace(prepared, backtest=replace(backtest, spans=[span]))
        learner = learner_of(plan, prepared)
        trained = learner.train(prepared.train, plan.recipe, test=prepared.test)
    result = learner.finish(trained, plan.recipe, unlabelled=prepared.unlabelled).result
    return _window(plan, prepared, span, result)


def _window(plan: Plan, prepared: Prepared, span: Span, result: Result) -> Window:
    if (test := result.test) is None:
        raise InputError("It has no test rows.")
    hidden, learner = None, learner_of(plan, prepared)
    if isinstance(learner, HindsightLearner) and (model := dated_reports(plan.recipe)):
        hidden = int(prepared.train.labels[learner.hidden(prepared.train, model)].sum())
    reasons = test.reasons or (result.reasons if test.verdict == "uncertain" else ())
    verdict, trained = test.verdict or result.verdict, (result.rows, hidden, result.threshold)
    return Window(span.start, span.end, test.rows, verdict, test.metrics, reasons, *trained)


def _today(plan: Plan, prepared: Prepared, backtest: Backtest) -> float:
    """The day on which the table was taken: `noise.as_of`, or else the last that any of its rows shows."""
    frame, roles, model = backtest.source.frame, prepared.roles, dated_reports(plan.recipe)
    if model is None or (table := read_conditions(frame, roles.noise, roles.folding)) is None:
        return float("nan")
    if model.as_of is not None:
        return model.as_of
    labels = read_given(frame, roles, plan.config, plan.reading, need_both=False).values
    return ReportDates(table, labels, model.start, model.reported).last_day()


def _about(windows: Sequence[Window]) -> list[Notice]:
    """A warning if some windows have no figures, and one if the last, which decides `require`, is small."""
    notices, last = [], windows[-1]
    if blank := [each for each in windows if not any(each.metrics.values())]:
        message = f"{counted(len(blank), 'window')} gave no figures. The first is from {blank[0].from_}."
        notices.append(Notice("windows_without_figures", " ".join([message, *blank[0].reasons[:1]])))
    if last.rows < SHORT * median(each.rows for each in windows):
        message = (
            f"The last window has only {counted(last.rows, 'row')}, and the test figures are theirs. "
            f"To end with the one before, set data.test.to to {last.from_}."
        )
        notices.append(Notice("short_last_window", message))
    return notices
