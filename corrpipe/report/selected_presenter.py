"""The presenter of a result under the noise model `selected`, whose labels are investigations' outcomes."""

from dataclasses import replace

from corrpipe.report import backtest, model, subgroups
from corrpipe.report.figures import ModelFigures, has_model, is_uncertain, leading, own_rows, rate
from corrpipe.report.formatting import Json, brief, is_open, stated
from corrpipe.report.next_step import use_the_model
from corrpipe.report.presenter import PageSection, Step, Topic
from corrpipe.report.run_presenter import RunPresenter, label_sections
from corrpipe.tables.names import counted

_COUNT = "{:,.0f}".format
_NOTE = "“Observed” counts every row that was not investigated as negative, and “True” does not."


class SelectedPresenter(RunPresenter):
    def topics(self) -> list[Topic]:
        return [
            replace(each, heading="Cases") if each.heading == "Labels" else each for each in super().topics()
        ]

    def about_the_labels(self) -> list[str]:
        """How many cases the alerts miss; or, if every row was investigated, how many there are."""
        result = self.result
        own, missed, prior = result["investigated"], result.get("missed"), rate(result, "prior") or {}
        share = f"{stated(prior)} of those rows {'may be' if is_open(prior) else 'are'} truly {self.word}."
        if missed is None:
            found = f"Of {counted(own['rows'], 'investigated row')}, {own['cases']:,} were {self.word}."
            return [found, share * (own["rows"] < result["rows"] or not is_uncertain(result))]
        count = stated({"source": result["verdict"], **missed}, _COUNT)
        found = (
            f"the alerts {'may ' * is_uncertain(result)}miss {count} cases, and catch {own['alert_cases']:,}"
        )
        if not own["alerts"]:
            found = f"there are {count} cases, of which {own['cases']:,} were found"
        return [f"Among the {own_rows(result)}, {found}.", share]

    def measured(self) -> list[ModelFigures]:
        """The leading metrics; or those of their investigated rows, if no others are known."""
        result, found = self.result, leading(self.result)
        rows = result["test"] if result.get("test") and any(result["test"]["metrics"].values()) else result
        own = rows.get("investigated", {})
        if found[1:] or found[0].verdict != "uncertain" or not any(own.get("metrics", {}).values()):
            return found
        named = counted(own["rows"], "investigated row" if rows is result else "investigated test row")
        return [ModelFigures.of(own["metrics"], result["measure"], named, "verified")]

    def about_the_model(self) -> list[str]:
        """Against the labels, a row with no outcome counts as negative. That is no figure to lead with."""
        measured = [
            replace(each, metrics={name: _unobserved(figure) for name, figure in each.metrics.items()})
            for each in self.measured()
        ]
        return [*model.answers(self.result, measured, self.word), *backtest.sentences(self.result)]

    def basis(self) -> list[str]:
        own, sheets = self.result["investigated"], self.result.get("checked", {}).get("sampled")
        if is_uncertain(self.result):
            return ["Only the investigated rows' figures are known. A warning says why."]
        counts = {"alert": own["alerts"], "explored row": own["rows"] - own["alerts"], "reviewed row": sheets}
        parts = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
        return [f"It rests on the outcomes of {parts}."]

    def step(self) -> Step:
        result, own = self.result, self.result["investigated"]
        if not result["run_id"] or is_uncertain(result) or not 0 < own["alerts"] < own["rows"]:
            return super().step()
        out = f"alerts.csv --top {own['alerts']} --explore {own['rows'] - own['alerts']}"
        step = use_the_model(result, self.around, "With the next batch in place of this table:", out)
        return replace(step, words=f"Keep exploring with each batch of alerts. {step.words}")

    def sections(self) -> list[PageSection]:
        result = self.result
        if not has_model(result):
            groups = [subgroups.section(result, self.word)] if "subgroups" in result else []
            return [*label_sections(result, self.word), *groups]
        first, *others = super().sections()
        own = [model.metric_table(each) for each in self.measured() if each not in leading(result)]
        return [replace(first, tables=[*own, *first.tables], note=_NOTE), *others]

    def suspects_caption(self) -> str:
        return "The likeliest cases among the rows with no outcome" * has_model(self.result)

    def tags(self) -> dict[str, str]:
        return super().tags() | _own_tags(self.result)


def _unobserved(figure: Json) -> Json:
    return {key: value for key, value in figure.items() if key != "observed"}


def _own_tags(result: Json) -> dict[str, str]:
    tags = {}
    if not is_uncertain(result):
        tags["evidence"] = f"{result['verdict']}: {counted(result['investigated']['rows'], 'outcome')}"
    if missed := result.get("missed"):
        tags["labels"] = f"Missed cases {brief({'source': result['verdict'], **missed}, _COUNT)}"
    return tags
