"""The subgroups of a yes/no result: which of them differ, their figures, and their pictures."""

from corrpipe.glossary import phrase_of, title_of
from corrpipe.report import gaps, noise
from corrpipe.report.figures import is_uncertain, is_verified, main_rates, names_param, own_rows
from corrpipe.report.formatting import NAME_LENGTH, Json, brief, capitalised, quoted, spelling_of
from corrpipe.report.intervals import Interval, picture_of
from corrpipe.report.presenter import Drawing, PageSection
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import counted, shortened

#: A sentence names this many subgroups, and a picture draws this many. The table has them all.
MOST_NAMED, MOST_DRAWN = 3, 24
NOT_TESTED = "Not tested: uncertain figures cannot show whether the subgroups differ."


def summary(result: Json) -> list[str]:
    """Which subgroups differ, and what that assumes. Where nothing was tested, nothing is assumed."""
    found = finding(result)
    return [found] if found == NOT_TESTED else [found, caution(result)]


def finding(result: Json) -> str:
    """A sentence on which subgroups differ from the rest, or that this was not tested."""
    groups = result["subgroups"]
    untested = sum(each["verdict"] == "uncertain" for each in groups)
    if apart := [each for each in groups if each["differs"]]:
        names = [f"{name_of(each)} ({', '.join(map(_phrase, each['differs']))})" for each in apart]
        more = f"; and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        return f"Unlike the other rows: {'; '.join(names[:MOST_NAMED])}{more}."
    if untested == len(groups):
        return NOT_TESTED
    but = f", but {untested:,} of the {len(groups):,} could not be tested" * bool(untested)
    return f"No subgroup can be shown to differ from the rest{but}."


def caution(result: Json) -> str:
    """A sentence on what the subgroups' figures lack or assume, if anything."""
    groups = result["subgroups"]
    if is_uncertain(result):
        return "Any gap may be the labels' own, since they may favour a subgroup."
    if is_verified(result):
        is_short = any(each["verdict"] == "uncertain" and each["noise"]["prior"] for each in groups)
        return "A subgroup with too few checks has only a range." * is_short
    if names_param(result, "noise.rates_from"):
        is_open = any(each["prior"]["source"] == "uncertain" for each in result.get("differences", ()))
        return "Some subgroups have no checked rates that fit, so their gaps are left open." * is_open
    return "This assumes that the labels err alike in every subgroup." * (not has_own_rates(result))


def has_own_rates(result: Json) -> bool:
    """Whether each subgroup's noise rates are its own, and not the whole table's."""
    return is_verified(result) or "auc_within_strata" in result


def name_of(group: Json) -> str:
    return f"{shortened(group['column'], NAME_LENGTH)} {quoted(group['value'])}"


def section(result: Json, word: str) -> PageSection:
    rates = ["prior", *main_rates(result) * has_own_rates(result)]
    return PageSection(
        "The subgroups",
        [caution(result), gaps.real_gaps(result), gaps.more_checks(result)],
        [table(result, rates, list(dict.fromkeys([result["measure"], "auc"]))), gaps.gaps_table(result)],
        [drawing for name in rates if (drawing := _drawing(result, name, word))],
        "A star marks a figure that differs from the other rows' by more than chance."
        * any(each["differs"] for each in result["subgroups"]),
    )


def table(result: Json, rates: list[str], metrics: list[str]) -> TextTable:
    """These rates and metrics for each subgroup, with a star on those that differ from the rest."""
    columns = [("noise", name) for name in rates] + [("metrics", name) for name in metrics]

    def cell(group: Json, block: str, name: str) -> str:
        figure = group[block].get(name) and {"source": group["verdict"], **group[block][name]}
        text = brief(figure) if block == "noise" else brief(figure, spelling_of(name))
        return text + "*" * (name in group["differs"])

    rows = [
        [f"{each['column']}: {each['value']}", f"{each['rows']:,}", *(cell(each, *at) for at in columns)]
        for each in result["subgroups"]
    ]
    header = ["", "Rows", *(noise.HEADINGS[name] for name in rates), *map(title_of, metrics)]
    return filled_table(f"Of the {own_rows(result)}", header, rows)


def _drawing(result: Json, name: str, word: str) -> Drawing | None:
    groups = [each for each in result["subgroups"] if each["noise"].get(name)]
    shown = sorted(groups, key=lambda each: name not in each["differs"])[:MOST_DRAWN]
    intervals = [
        Interval(
            f"{name_of(each)}, {counted(each['rows'], 'row')}",
            {"source": each["verdict"], **each["noise"][name]},
            is_marked=name in each["differs"],
        )
        for each in groups
        if each in shown
    ]
    caption = "Orange differs from the rest." * any(each.is_marked for each in intervals)
    caption += " A bare range was not tested against the rest." * any(
        each["verdict"] == "uncertain" for each in shown
    )
    caption += f" The table has all {len(groups):,}." * (len(shown) < len(groups))
    title = f"{capitalised(noise.TITLES[name].format(word))}, among the {own_rows(result)}"
    return picture_of(title, intervals, caption, width=5.2)


def _phrase(name: str) -> str:
    return noise.HEADINGS[name].lower() if name in noise.HEADINGS else phrase_of(name)
