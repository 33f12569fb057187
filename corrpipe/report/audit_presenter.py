"""The presenter of a yes/no result with no model."""

from corrpipe.report import gaps, labellers, noise, subgroups, verdict
from corrpipe.report.figures import has_votes, is_uncertain, is_verified, names_param, own_rows, rate
from corrpipe.report.formatting import NAME_LENGTH, Json, brief, fine_percent, is_open, quoted, stated
from corrpipe.report.intervals import Interval, picture_of
from corrpipe.report.next_step import next_step
from corrpipe.report.own_words import POSITIVE
from corrpipe.report.presenter import Aside, Drawing, PageSection, Presenter, Step, Topic
from corrpipe.report.run_presenter import label_intervals, label_sections
from corrpipe.report.tags import figure_tags
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import counted, shortened

#: In a narrow ranking, a longer list of the subgroups that one is above is given as their number.
ABOVE_LENGTH = 20


class AuditPresenter(Presenter):
    @property
    def word(self) -> str:
        """An audit's column is often named after its judge, so that name alone is no word for a positive."""
        word = super().word
        return f"yes for {word}" if word == f"'{self.result['params'].get('data.label')}'" else word

    def topics(self) -> list[Topic]:
        result, columns = self.result, list(gaps.rankings(self.result))
        column = result["params"].get("data.label")
        labels = f"labels in {quoted(column)}" if isinstance(column, str) else ""
        wrong = [noise.wrong_labels(result, self.word, labels), Aside(labellers.accuracy(result))]
        wrong = [] if self._tells_nothing else wrong
        found = [Topic("Share", [self._share()]), Topic("Labels", wrong)]
        if columns:
            tops = [gaps.top_gap(result, each) for each in columns]
            found.append(Topic("Gap", [*tops, subgroups.caution(result), Aside(gaps.unsettled(result))]))
        return [*found, verdict.topic(result, [*self._basis(), Aside(self._reuse())])]

    def _reuse(self) -> str:
        """Whether another batch may take these rates. Rates that vary with a column hold for no other mix."""
        result = self.result
        if not (result["run_id"] and is_verified(result)):
            return ""
        if any(each["code"] == "feature_dependent_noise" for each in result["warnings"]):
            return "The labels err more in some rows than in others, so another batch needs its own checks."
        return f"The next batch can reuse these rates, with --rates-from {result['run_id'][:8]}."

    @property
    def _tells_nothing(self) -> bool:
        return noise.is_unknown(self.result["noise"]["prior"])

    def _share(self) -> str:
        """The true share of positives, beside the labels' own."""
        result = self.result
        prior = rate(result, "prior") or {}
        found = f"{'may be' if is_open(prior) else 'is'} {stated(prior, fine_percent)}"
        if self._tells_nothing:
            found = "cannot be told"
        what, labels = (
            "positives" if self.word == POSITIVE else self.word,
            noise.labels_say(result, fine_percent),
        )
        return f"Of {noise.prior_rows(result)}, the true share of {what} {found}{labels}."

    def _basis(self) -> list[str]:
        result = self.result
        if names_param(result, "noise.rates_from") and not is_verified(result):
            reasons = verdict.reasons(result, self.word)
            # Why the rates are in doubt matters more than what they assume.
            return [*(reasons[1:] + reasons[:1] if is_uncertain(result) else reasons), verdict.sample(result)]
        if is_uncertain(result) and not has_votes(result):
            return [verdict.doubt(result, self.word), verdict.sample(result)]
        return verdict.basis(result, self.word)

    def step(self) -> Step:
        return next_step(self.result, self.around, gaps.more_checks(self.result))

    def tables(self) -> list[TextTable]:
        result = self.result
        rankings = [self._ranking(column, narrow=True) for column in gaps.rankings(result)]
        several = labellers.has_rates(result) and result["noise_by"][1:]
        return [*rankings, labellers.labellers_table(result, narrow=True)] if several else rankings

    def picture(self) -> Drawing | None:
        """The first column's subgroups in order, or else the rates. A range of anything is not drawn."""
        result = self.result
        if self._tells_nothing:
            return None
        for column, groups in gaps.rankings(result).items():
            known = [each for each in groups if each["noise"]["prior"]]
            intervals = [
                Interval(
                    f"{shortened(each['value'], 2 * NAME_LENGTH)}, {counted(each['rows'], 'row')}",
                    each["noise"]["prior"],
                    fine_percent,
                )
                for each in known[: subgroups.MOST_DRAWN]
            ]
            rest = f"These are the highest of {len(known):,}." * (len(known) > len(intervals))
            return picture_of(
                f"Truly {self.word}, by {column}, among the {own_rows(result)}", intervals, rest
            )
        *rates, prior = label_intervals(result, self.word)
        return picture_of(
            f"The labels of the {own_rows(result)}",
            [Interval(prior.title, prior.figure, fine_percent), *rates],
        )

    def sections(self) -> list[PageSection]:
        result = self.result
        if "subgroups" not in result:
            return label_sections(result, self.word)
        tables = [*map(self._ranking, gaps.rankings(result)), gaps.gaps_table(result)]
        note = "A gap is called real only after allowing for their number." if tables[-1].rows else ""
        return [
            PageSection("The subgroups", [gaps.more_checks(result)], tables, (), note),
            *label_sections(result, self.word),
        ]

    def suspects_caption(self) -> str:
        return super().suspects_caption() * has_votes(self.result)

    def tags(self) -> dict[str, str]:
        result = self.result
        labels = f"True share {brief(rate(result, 'prior'), fine_percent)}"
        if self._tells_nothing:
            labels = "Cannot be told"
        elif noise.shown_rates(result):
            labels += f"; {noise.tag(result).lower()}"
        return {"labels": labels, "evidence": verdict.tag(result)} | figure_tags(result)

    def _ranking(self, column: str, narrow: bool = False) -> TextTable:
        """A column's subgroups from the highest true share down. A `narrow` table lacks their noise rates."""
        result = self.result
        own_rates = not narrow and subgroups.has_own_rates(result)
        rows = [
            [
                group["value"],
                f"{group['rows']:,}",
                *self._shares(group["noise"]["prior"]),
                *(brief(group["noise"][name]) * own_rates for name in ("rho_pos", "rho_neg")),
                _names(gaps.surely_below(result, group), narrow),
            ]
            for group in gaps.rankings(result)[column]
        ]
        header = ["", "Rows", "True share", "Labels say", "Misses", "False alarms", "Truly above"]
        return filled_table(column, header, rows, "True share")

    def _shares(self, prior: Json | None) -> tuple[str, str]:
        """A subgroup's true share, and the labels' own. Its range says nothing if the table's does not."""
        if not prior:
            return "too few rows", ""
        is_known = not (self._tells_nothing or noise.is_unknown(prior))
        observed = fine_percent(prior["observed"]) if "observed" in prior else ""
        return brief(prior, fine_percent) if is_known else "", observed


def _names(names: list[str], narrow: bool) -> str:
    joined = ", ".join(names)
    if narrow and len(joined) > ABOVE_LENGTH:
        return f"{len(names)} others" if names[1:] else shortened(joined, ABOVE_LENGTH)
    return joined
