"""A sweep's leaderboard, as the rows of its page."""

from dataclasses import dataclass
from statistics import fmean

from corrpipe.report import wording
from corrpipe.report.formatting import Document, decimal, measure_title, percent, span
from corrpipe.report.grids import Grid


@dataclass(frozen=True)
class Standing:
    """One candidate. `bar` places the low end, the value and the high end on the shared scale, in percent."""

    rank: str
    name: str
    figure: str
    interval: str
    bar: tuple[float, float, float] | None
    behind: str
    leads: bool


def ranking_title(board: Document) -> str:
    name = board["ranked_by"]
    return "Observed AUC" if name == "auc_observed" else f"{measure_title(name)}, by checked rows"


def answer(board: Document) -> str:
    if not board["candidates"]:
        return "No trial finished."
    best, *others = board["candidates"]
    if tied := [other for other in others if other["tied_with_best"]]:
        rivals = tied[0]["name"] if len(tied) == 1 else f"{len(tied)} others"
        return f"{best['name']} comes first, but cannot be told apart from {rivals}."
    if any(other["rank"] is not None for other in others):
        return f"{best['name']} is the best."
    return f"{best['name']} is the only candidate that could be ranked."


def standings(board: Document) -> list[Standing]:
    candidates = board["candidates"]
    ends = [each[end] for each in candidates for end in ("low", "value", "high") if each.get(end) is not None]
    start, width = min(ends, default=0), (max(ends, default=0) - min(ends, default=0)) or 1
    rows = []
    for place, each in enumerate(candidates):
        bounded = each.get("low") is not None and each.get("high") is not None
        low, value, high = (
            100 * (each[end] - start) / width if bounded else 0 for end in ("low", "value", "high")
        )
        rows.append(
            Standing(
                rank="–" if each["rank"] is None else str(each["rank"]),
                name=each["name"],
                figure="" if each["value"] is None else decimal(each["value"]),
                interval=span(each) if bounded else "",
                bar=(low, value, high) if bounded else None,
                behind=_behind(each) if place else "",
                leads=place == 0 or each["tied_with_best"],
            )
        )
    return rows


def findings(board: Document) -> Grid:
    """What each candidate says about the noise and about itself, over its seeds."""
    results = [trial for each in board["candidates"] for trial in each["trials"]]
    rates = list(dict.fromkeys(name for result in results for name in [*wording.main_rates(result), "prior"]))
    rates = [name for name in rates if any(result["noise"].get(name) for result in results)]
    metrics = [
        name for name in ("auc", "ber", "err", "f1") if any(each["metrics"].get(name) for each in results)
    ]
    rows = [
        [
            each["name"],
            ", ".join(sorted({trial["verdict"] for trial in each["trials"]})),
            *(_over_seeds(each["trials"], "noise", name) for name in rates),
            *(_over_seeds(each["trials"], "metrics", name) for name in metrics),
        ]
        for each in board["candidates"]
    ]
    return Grid("Candidate", ["", "Verdict", *rates, *map(str.upper, metrics)], rows)


def _behind(candidate: Document) -> str:
    if candidate["rank"] is None:
        return "not comparable"
    gap = candidate["gap"]
    if gap is None or max(abs(gap["low"]), abs(gap["high"])) < 1e-12:
        return "level" if candidate["tied_with_best"] else ""
    return f"{decimal(gap['value'])} ({span(gap)})"


def _over_seeds(trials: list[Document], block: str, name: str) -> str:
    """The mean figure and the mean interval; only the interval if any seed leaves the figure open."""
    figures = [trial[block].get(name) for trial in trials]
    if not figures or not all(figures):
        return ""
    spell = percent if block == "noise" else decimal
    mean = {end: fmean(figure[end] for figure in figures) for end in ("value", "low", "high")}
    if any(
        wording.is_open(each, name) if block == "noise" else wording.is_uncertain(each) for each in trials
    ):
        return f"?\n{span(mean, spell)}"
    return (
        f"{spell(mean['value'])}\n{span(mean, spell)}" if mean["high"] > mean["low"] else spell(mean["value"])
    )
