"""A backtest's windows: in a sentence or two, as a table, and as a picture."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from corrpipe.glossary import phrase_of, title_of
from corrpipe.report.formatting import Json, brief, is_open, spelling_of
from corrpipe.report.presenter import Aside, Drawing, PageSection
from corrpipe.report.text_tables import TextTable
from corrpipe.tables.names import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: More dates than this would overlap on the picture's axis.
MOST_TICKS = 4


def sentences(result: Json) -> list[str]:
    """How the target measure went over the windows, and what was hidden from their models."""
    if not (windows := result.get("windows")):
        return []
    name, figures = phrase_of(result["measure"]), list(filter(None, _figures(result)))
    spell, found = spelling_of(result["measure"]), "there are no figures"
    if figures:
        low, high = min(each["low"] for each in figures), max(each["high"] for each in figures)
        found = f"the {name} lies between {spell(low)} and {spell(high)}"
    if uncertain := sum(map(is_open, figures)):
        found += f" ({uncertain} uncertain)"
    hidden = "With no report dates, no later label could be hidden from a model."
    if windows[-1]["hidden_reports"] is not None:
        hidden = Aside("Each model saw only the reports from before its window.")
    return [
        f"Over a backtest of {counted(len(windows), 'window')} from {windows[0]['from']}, {found}.",
        hidden,
    ]


def sections(result: Json) -> list[PageSection]:
    """The backtest's table and picture, and why any window is uncertain. Empty if there is no backtest."""
    if not (windows := result.get("windows")):
        return []
    caption = "Each window is judged by a model of the rows before it, and the last model is the run's."
    caption += " Checks have no date, so a model may use any of its own rows'." * ("checked" in result)
    starts: dict[str, list[str]] = {}
    for each in windows:
        for reason in each["reasons"][:1]:
            starts.setdefault(reason, []).append(str(each["from"]))
    reasons = [f"From {', '.join(days)}: {reason}" for reason, days in starts.items()]
    plot = Drawing(f"{title_of(result['measure'])}, on each window's rows", caption, partial(_draw, result))
    return [
        PageSection(
            "The backtest", [*sentences(result), *reasons], [_table(result)], [plot] * any(_figures(result))
        )
    ]


def _figures(result: Json) -> list[Json | None]:
    return [each["metrics"].get(result["measure"]) for each in result["windows"]]


def _table(result: Json) -> TextTable:
    windows, name = result["windows"], title_of(result["measure"])
    counts = {"Rows": "rows", "Trained on": "training_rows"}
    counts |= {} if windows[-1]["hidden_reports"] is None else {"Hidden": "hidden_reports"}
    rows = [
        [
            str(each["from"]),
            *("" if each[key] is None else f"{each[key]:,}" for key in counts.values()),
            brief(figure, spelling_of(result["measure"])),
            each["verdict"] if figure else "no figures",
        ]
        for each, figure in zip(windows, _figures(result), strict=True)
    ]
    return TextTable("Test rows from", ["From", *counts, name, "Verdict"], rows, name)


def _draw(result: Json, axes: "Axes") -> None:
    from corrpipe.report.canvas import CORRECTED, OBSERVED
    from corrpipe.report.plots import metric_axis

    figures, windows = _figures(result), result["windows"]
    value, low, high, true = (
        np.array([(each or {}).get(key, np.nan) for each in figures])
        for key in ("value", "low", "high", "true")
    )
    places, is_open = (
        np.arange(len(windows)),
        np.array([(each or {}).get("source") == "uncertain" for each in figures]),
    )
    if (~is_open & ~np.isnan(value)).any():
        axes.vlines(places[~is_open], low[~is_open], high[~is_open], CORRECTED, alpha=0.45, linewidth=1.8)
        axes.plot(
            places,
            np.where(is_open, np.nan, value),
            "o-",
            color=CORRECTED,
            markersize=4,
            linewidth=1.2,
            label="True, with its 95% interval",
        )
    if is_open.any():
        axes.vlines(places[is_open], low[is_open], high[is_open], OBSERVED, linewidth=3, label="Uncertain")
    if not np.isnan(true).all():
        axes.plot(places, true, "x", color="black", markersize=4, label="By the truth column")
    ticks = places[:: -(-len(places) // MOST_TICKS)]
    axes.set_xticks(ticks, [str(windows[at]["from"])[:16].replace("T", "\n") for at in ticks])
    axes.set(xlim=(-0.5, len(places) - 0.5), xlabel="Start of the window")
    metric_axis(axes, result["measure"])
