"""The presenter of a yes/no result with a model, or with scores that were evaluated."""

from corrpipe.glossary import phrase_of
from corrpipe.report import backtest, gaps, labellers, model, noise, subgroups, verdict
from corrpipe.report.figures import ModelFigures, has_votes, is_stronger, leading, own_rows, rate
from corrpipe.report.formatting import Json, capitalised, quoted, spelling_of
from corrpipe.report.intervals import Interval, picture_of
from corrpipe.report.next_step import next_step
from corrpipe.report.periods import periods_table
from corrpipe.report.presenter import Aside, Drawing, PageSection, Presenter, Step, Topic
from corrpipe.report.tags import figure_tags


class RunPresenter(Presenter):
    def topics(self) -> list[Topic]:
        result = self.result
        both = [Topic("Labels", self.about_the_labels()), Topic("Model", self.about_the_model())]
        groups = [Topic("Groups", subgroups.summary(result))] if "subgroups" in result else []
        both = both[::-1] if model_leads(result) else both
        return [*both, *groups, verdict.topic(result, self.basis())]

    def about_the_labels(self) -> list[str]:
        result = self.result
        return [
            noise.wrong_labels(result, self.word),
            noise.true_share(result, self.word),
            Aside(noise.unmarked(result)),
            Aside(labellers.worst(result)),
            self.correctable(),
        ]

    def about_the_model(self) -> list[str]:
        return [*model.answers(self.result, self.measured(), self.word), *backtest.sentences(self.result)]

    def basis(self) -> list[str]:
        return verdict.basis(self.result, self.word)

    def step(self) -> Step:
        return next_step(self.result, self.around)

    def picture(self) -> Drawing | None:
        result = self.result
        labels = label_intervals(result, self.word)
        models = [interval for each in self.measured() for interval in model_intervals(each)]
        shown = models + labels if model_leads(result) else labels + models
        return picture_of(f"The labels of the {own_rows(result)}, and the model", shown)

    def measured(self) -> list[ModelFigures]:
        """The metrics that answer how good the model is."""
        return leading(self.result)

    def sections(self) -> list[PageSection]:
        from corrpipe.report.plots import model_plots

        result = self.result
        about = [*model.differences(result), model.threshold(result), model.correction(result)]
        return [
            PageSection(
                "The model", about, model.metric_tables(result), model_plots(result), model.note(result)
            ),
            *label_sections(result, self.word),
            *([subgroups.section(result, self.word)] if "subgroups" in result else []),
            *backtest.sections(result),
        ]

    def tags(self) -> dict[str, str]:
        result = self.result
        answers = {"labels": noise.tag(result), "model": model.tag(self.measured()[0])}
        return answers | {"evidence": verdict.tag(result)} | figure_tags(result)


def model_leads(result: Json) -> bool:
    """Whether the model comes before the labels: if test rows or a second score judge it, and as surely."""
    is_judged = "test" in result or "comparison" in result
    return is_judged and not is_stronger(result["verdict"], leading(result)[0].verdict)


def label_intervals(result: Json, word: str) -> list[Interval]:
    """The main rates and the prior, for the picture."""
    found = [
        Interval(noise.TITLES[name].format(word), each) for name, each in noise.shown_rates(result).items()
    ]
    if prior := rate(result, "prior"):
        found.append(Interval(f"Truly {word}, of {noise.prior_rows(result)}", prior))
    return found


def model_intervals(measured: ModelFigures) -> list[Interval]:
    """The target measure, for the picture, if there is a figure for it."""
    whose = quoted(measured.name) if measured.name else "the model"
    return [
        Interval(
            capitalised(f"{phrase_of(name)} of {whose}, on the {measured.rows}"), figure, spelling_of(name)
        )
        for name, figure in list(measured.metrics.items())[:1]
    ]


def label_sections(result: Json, word: str) -> list[PageSection]:
    """The noise in a yes/no label: its rates, its labellers, and its course over time."""
    from corrpipe.report.plots import noise_plots
    from corrpipe.report.structure_plots import labeller_plots, time_plots

    more = gaps.more_checks(result) * ("subgroups" not in result)
    about = [
        *verdict.reasons(result, word),
        *verdict.about_the_checks(result),
        labellers.accuracy(result),
        more,
    ]
    found = [PageSection("The noise", about, [noise.rates_table(result)], noise_plots(result))]
    if labellers.has_rates(result) and result["noise_by"][1:]:
        title, tables = (
            "The labellers" if has_votes(result) else "The sources",
            [labellers.labellers_table(result)],
        )
        found.append(
            PageSection(title, [labellers.agreement(result)], tables, labeller_plots(result), labellers.NOTE)
        )
    return [*found, PageSection("The labels over time", (), [periods_table(result)], time_plots(result))]
