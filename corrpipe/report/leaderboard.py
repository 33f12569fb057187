"""A sweep's leaderboard, as the rows of its page."""

from corrpipe.ranking import mean_figure
from corrpipe.report import wording
from corrpipe.report.formatting import Json, decimal, percent, span, with_span
from corrpipe.report.text_tables import TextTable


def board_of(sweep: Json) -> Json:
    """A sweep's ranking, with each candidate's results in place of their run ids."""
    results = {trial["run_id"]: trial for trial in sweep["trials"]}
    candidates = [
        {**candidate, "trials": [results[run_id] for run_id in candidate["run_ids"]]}
        for candidate in sweep["ranking"]["candidates"]
    ]
    failed = [trial for trial in sweep["trials"] if "error" in trial]
    return {**sweep["ranking"], "candidates": candidates, "failed": failed}


def conclusion(board: Json) -> str:
    """One sentence on which candidate is the best, and whether it can be told from the others."""
    best, *others = board["candidates"]
    if tied := [other for other in others if other["tied_with_best"]]:
        named = tied[0]["name"] if len(tied) == 1 else f"{len(tied)} others"
        return f"{best['name']} comes first, but cannot be told apart from {named}."
    if any(other["rank"] is not None for other in others):
        return f"{best['name']} is the best."
    return f"{best['name']} is the only candidate that could be ranked."


def bars(board: Json) -> list[list[float]]:
    """Each candidate's low end, value and high end on one scale, in percent; empty if it has no figure."""
    figures = [(each["low"], each["value"], each["high"]) for each in board["candidates"]]
    ends = [end for figure in figures for end in figure if end is not None]
    start, width = min(ends), (max(ends) - min(ends)) or 1
    return [[100 * (end - start) / width for end in figure if end is not None] for figure in figures]


def findings(board: Json) -> TextTable:
    """A table of each candidate's verdicts, noise rates and metrics, averaged over its seeds."""
    results = [trial for each in board["candidates"] for trial in each["trials"]]
    rates = list(dict.fromkeys(name for result in results for name in wording.main_rates(result)))
    rates += ["prior", "mislabelled"]
    rates = [name for name in rates if any(result["noise"].get(name) for result in results)]
    metrics = [name for name in ("auc", "ber", "err", "f1") if any(r["metrics"].get(name) for r in results)]
    rows = [
        [
            each["name"],
            ", ".join(sorted({trial["verdict"] for trial in each["trials"]})),
            *(_over_seeds(each["trials"], "noise", name) for name in rates),
            *(_over_seeds(each["trials"], "metrics", name) for name in metrics),
        ]
        for each in board["candidates"]
    ]
    return TextTable("Candidate", ["", "Verdict", *rates, *map(str.upper, metrics)], rows)


def behind(candidate: Json) -> str:
    """How far a candidate is behind the best one, as the text of a cell."""
    if candidate["rank"] is None:
        return "not comparable"
    gap = candidate["gap"]
    if max(abs(gap["low"]), abs(gap["high"])) < 1e-12:
        return "level" if candidate["tied_with_best"] else ""
    return with_span(gap)


def _over_seeds(trials: list[Json], block: str, name: str) -> str:
    """A cell with a figure's mean value and interval; with `?` for the value if any seed's is uncertain."""
    if not (mean := mean_figure(trials, block, name)):
        return ""
    spell = percent if block == "noise" else decimal
    is_open = wording.is_open if block == "noise" else wording.is_open_metric
    if any(is_open(one, name) for one in trials):
        return f"?\n{span(mean, spell)}"
    return spell(mean["value"]) + (f"\n{span(mean, spell)}" if mean["high"] > mean["low"] else "")
