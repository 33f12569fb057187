"""The presenter of a monitored batch."""

import re
import shlex

from corrpipe.monitoring import messages
from corrpipe.report import verdict
from corrpipe.report.batch import tables
from corrpipe.report.figures import on_own_rows
from corrpipe.report.formatting import Json, brief, is_open, percent, span, stated
from corrpipe.report.intervals import Interval, picture_of
from corrpipe.report.next_step import predict
from corrpipe.report.own_words import in_own_words
from corrpipe.report.presenter import Aside, Drawing, PageSection, Presenter, Step, Topic
from corrpipe.report.tags import figure_tags
from corrpipe.tables.features.drift import DRIFT_CODES
from corrpipe.tables.names import counted, listed

#: The summary describes this many of the moved columns. The report has them all.
MOST_MOVED = 3
#: The rows that a batch's random sample should have, as for a first review.
EXPLORED = 300
_FITS = "The scores do not suggest that the model has stopped holding."


class BatchPresenter(Presenter):
    def topics(self) -> list[Topic]:
        result = self.result
        unused = "No label was used." * ("data.label" in result["params"] and not result["batch"]["labelled"])
        doubt = verdict.doubt(result) if result["verdict"] == "uncertain" else ""
        unseen = messages.UNSEEN_KIND * (messages.UNSEEN_KIND in result["reasons"])
        basis = [doubt, unused, f"Assumed: {result['batch']['assumption']}", unseen]
        return [
            Topic("Batch", self._positives()),
            Topic("Model", self._flags()),
            Topic("Columns", [self._moved(), Aside(_FITS if messages.FITS in result["reasons"] else "")]),
            verdict.topic(result, [in_own_words(each, self.word) for each in basis]),
        ]

    def _positives(self) -> list[str]:
        result, batch = self.result, self.result["batch"]
        prior, rows = result["noise"]["prior"], counted(result["rows"], "row")
        truly = f"{'may be' if is_open(prior) else 'are'} truly {self.word}"
        found = f"By weight, {stated(prior)} of the {rows} {truly}."
        if batch["weight"] is None:
            found = (
                f"{stated(batch['positives'], '{:,.0f}'.format)} of the {rows} {truly}, or {_short(prior)}."
            )
        before = batch["training"].get("prior")
        return [found, f"In training, {_short(before)} were." if before else ""]

    def _flags(self) -> list[str]:
        batch, found = self.result["batch"], self.result["metrics"]
        if not batch["flagged"] or not found["precision"]:
            return ["The model flags none of them, so it finds none."]
        precision, recall = (batch["training"].get(name) for name in ("precision", "recall"))
        return [
            f"The model flags {batch['flagged']:,} of them. Expect a precision of "
            f"{stated(found['precision'])} and a recall of {stated(found['recall'])}.",
            f"In training they were {_short(precision)} and {_short(recall)}."
            if precision and recall
            else "",
        ]

    def _moved(self) -> str:
        """Which columns moved, with what happened to the first few that no warning describes."""
        if (moves := self.result["batch"]["moved"]) is None:
            return "This model keeps no profile of its columns, so none could be compared."
        if not moves:
            return "No column has moved."
        warned = " ".join(each["message"] for each in self.result["warnings"] if each["code"] in DRIFT_CODES)
        others = [each for each in moves if f"{each['column']!r} " not in warned]
        parts = [f"{listed([each['column']])} {each['how']}" for each in others[:MOST_MOVED]]
        if len(parts) < len(moves):
            parts.append(
                f"see the {'report' if others[MOST_MOVED:] else 'warnings'}" + " for the rest" * bool(parts)
            )
        cause = f", as the share of {self.word} rows would move {'them' if moves[1:] else 'it'}"
        cause *= all(each["explained"] for each in moves)
        return f"{counted(len(moves), 'column')} moved{cause}: {'; '.join(parts)}."

    def _reasons(self) -> list[str]:
        """The reasons for the verdict that no warning gives, and how many labels were used."""
        batch, found = self.result["batch"], verdict.reasons(self.result)
        if batch["labelled"] and batch["weight"] is None:
            found.append(
                f"{batch['labelled_positive']:,.0f} of {batch['labelled']:,.0f} labels are positive."
            )
        return found

    def step(self) -> Step:
        """Check training rows, if those are the doubt; or else score the batch, with a sample if need be."""
        advice, around = self.result["next_step"], self.around
        # `predict` knows only the project's own store, and so only its registry.
        is_elsewhere = "--tracking-uri" in around.options and "/" in self.result["params"].get("model", "")
        if not around.table or is_elsewhere or advice == messages.TRAIN_AGAIN:
            return Step(advice)
        name = shlex.quote(self.result["params"]["model"])
        if advice == messages.CHECK_MODEL and re.fullmatch("latest|[0-9a-f]+", name):
            command = f"corrpipe review {name}{around.options} --rows {EXPLORED} --out {around.sheet}"
            return Step("Have some of the training rows checked, and train again:", command)
        if advice in (messages.CHECK, messages.CHECK_MODEL):
            sample = f"sample.csv --top {max(self.result['batch']['flagged'], 1)} --explore {EXPLORED}"
            words = "Check flagged and random rows (fewer, if you must), and train again with them:"
            return Step(words, predict(name, around, sample))
        return Step(f"{advice} To score this batch:", predict(name, around, "scores.csv"))

    def picture(self) -> Drawing | None:
        now, before = tables.figures(self.result), self.result["batch"]["training"]
        intervals = [
            Interval(f"{title}, {rows}", figure, is_marked=figures is now)
            for name, title in self._titles().items()
            for rows, figures in (
                (f"of this batch's {counted(self.result['rows'], 'row')}", now),
                ("in training", before),
            )
            if (figure := figures.get(name))
        ]
        return picture_of("This batch, against the training rows", intervals)

    def _titles(self) -> dict[str, str]:
        """The figures that are followed from batch to batch."""
        return {"prior": f"Truly {self.word}", "precision": "Precision", "recall": "Recall"}

    def sections(self) -> list[PageSection]:
        from corrpipe.report.batch.plots import batch_plots

        result, batches = self.result, self.around.batches
        found = [
            PageSection(
                "This batch",
                [in_own_words(each, self.word) for each in self._reasons()],
                [tables.figures_table(result), tables.moved_table(result)],
            )
        ]
        if not batches:
            return found
        note = "In the order of their first runs. A batch that was monitored again shows its last figures."
        plots = batch_plots(batches, result["batch"]["training"], self._titles()) if batches[1:] else []
        return [*found, PageSection("This model's batches", (), [tables.batches_table(batches)], plots, note)]

    def tags(self) -> dict[str, str]:
        result, measured = self.result, on_own_rows(self.result)
        flags = [
            f"{name} {brief(measured.metrics[name])}"
            for name in ("precision", "recall")
            if name in measured.metrics
        ]
        answers = {
            "labels": f"True share {brief(result['noise']['prior'])}",
            "model": f"{', '.join(flags).capitalize()} on {measured.rows}",
            "evidence": verdict.tag(result),
        }
        return answers | figure_tags(result)


def _short(figure: Json) -> str:
    """A figure's value alone, or its range if it has no value."""
    return span(figure, percent) if is_open(figure) else percent(figure["value"])
