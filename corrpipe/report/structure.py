"""The tables of labellers, sources and periods."""

from collections.abc import Callable

from corrpipe.report import wording
from corrpipe.report.formatting import Json, percent, span
from corrpipe.report.text_tables import TextTable, filled_table

MOST_SHOWN = 12


def structure_tables(result: Json) -> list[TextTable]:
    return [table(result) for key, table in (("noise_by", _rates), ("periods", _periods)) if key in result]


def _rates(result: Json) -> TextTable:
    every, who = result["noise_by"], "labeller" if wording.has_votes(result) else "source"
    names = [name for name in ("rho_pos", "rho_neg") if any(each[name]["high"] for each in every)]
    rows = [
        [each["name"], f"{each['rows']:,}", *(_cell(each[name], percent) for name in names)]
        for each in every[:MOST_SHOWN]
    ]
    title = f"By {who}" if len(every) <= MOST_SHOWN else f"The {MOST_SHOWN} busiest of {len(every):,} {who}s"
    return filled_table(title, ["", "Rows", *names], rows, "")


def _periods(result: Json) -> TextTable:
    rows = [
        [each["period"], f"{each['rows']:,}", f"{each['reported']:,}", _cell(each["cases"], "{:,.0f}".format)]
        for each in result["periods"][-MOST_SHOWN:]
    ]
    title = "By period" if len(rows) == len(result["periods"]) else "The latest periods"
    return filled_table(title, ["", "Rows", "Reported", "Cases"], rows, "Cases")


def _cell(figure: Json, spell: Callable[[float], str]) -> str:
    reach = span(figure, spell)
    return reach if figure["source"] == "uncertain" else f"{spell(figure['value'])} ({reach})"
