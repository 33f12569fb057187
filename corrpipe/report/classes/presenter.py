"""The presenter of a run, an evaluation or an audit with more than two classes."""

from corrpipe.report import backtest, labellers, model, verdict
from corrpipe.report.classes import tables, wording
from corrpipe.report.classes.matrix import Matrix
from corrpipe.report.figures import has_model, has_votes, leading, own_rows
from corrpipe.report.formatting import brief
from corrpipe.report.next_step import next_step
from corrpipe.report.presenter import Aside, PageSection, Presenter, Step, Topic
from corrpipe.report.run_presenter import model_leads
from corrpipe.report.tags import figure_tags
from corrpipe.report.text_tables import TextTable

_CLASSES = (
    "“Labels” counts the rows that are labelled so, and “Mislabelled” is the share of the true class that "
    "got another label."
)


class ClassPresenter(Presenter):
    template = "classes.html"

    def topics(self) -> list[Topic]:
        result = self.result
        labels = [
            wording.wrong_labels(result),
            *map(Aside, wording.confusions(result)),
            Aside(wording.worst_labeller(result)),
            self.correctable(),
        ]
        both = [
            Topic("Labels", labels),
            Topic("Model", [*model.answers(result, leading(result)), *backtest.sentences(result)]),
        ]
        groups = Topic("Groups", [wording.odd_subgroups(result)])
        return [
            *both[:: -1 if model_leads(result) else 1],
            groups,
            verdict.topic(result, wording.basis(result)),
        ]

    def step(self) -> Step:
        return next_step(self.result, self.around)

    def tables(self) -> list[TextTable]:
        return [tables.classes_table(self.result, narrow=True)]

    def picture(self) -> None:
        """The page draws the `matrix` instead."""

    @property
    def matrix(self) -> Matrix:
        return Matrix.of(self.result)

    def sections(self) -> list[PageSection]:
        result, rows = self.result, own_rows(self.result)
        found = [
            PageSection(
                "Each class",
                [*wording.reasons(result), *verdict.about_the_checks(result)],
                [
                    tables.test_classes_table(result),
                    tables.classes_table(result),
                    tables.confusions_table(result),
                ],
                note=_CLASSES + " Precision, recall and F1 are the model's." * has_model(result),
            ),
            PageSection(
                "The model",
                (),
                model.metric_tables(result),
                note=f"{model.note(result)} BER and F1 are means over the classes.",
            ),
        ]
        if has_votes(result):
            note = "Accuracy and Cohen's kappa are against the true labels. The order is by the high end."
            found.append(
                PageSection(
                    "The labellers",
                    [labellers.agreement(result)],
                    [tables.labellers_table(result)],
                    note=note,
                )
            )
        if "subgroups" in result:
            alike = "This assumes that the labels err alike in every subgroup."
            star = "A star marks a figure that differs from the other rows' by more than chance."
            found.append(
                PageSection(
                    f"The subgroups of the {rows}",
                    [alike * (result["verdict"] != "verified" and not has_votes(result))],
                    [tables.subgroups_table(result), tables.shares_table(result)],
                    note=star * any(each["differs"] for each in result["subgroups"]),
                )
            )
        return [*found, *backtest.sections(result)]

    def suspects_caption(self) -> str:
        is_ranked = has_model(self.result) or has_votes(self.result)
        return f"{super().suspects_caption()}, each with its likeliest true class" * is_ranked

    def tags(self) -> dict[str, str]:
        result = self.result
        wrong = (
            "Cannot be told"
            if wording.tells_nothing(result)
            else f"Wrong labels {brief(result['noise']['mislabelled'])}"
        )
        answers = {"labels": wrong, "model": model.tag(leading(result)[0]), "evidence": verdict.tag(result)}
        return {name: text for name, text in answers.items() if text} | figure_tags(result)
