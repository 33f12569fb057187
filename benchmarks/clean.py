"""The wrong labels that `corrpipe clean` leaves, beside cleanlab's relabelling."""

import numpy as np

from benchmarks import natural, peers, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, rates_of, table
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.learning.yes_no_findings import YesNoFindings
from corrpipe.registry import Registry
from corrpipe.review.cleaning import INFERRED, CleanLabels, best_labels
from corrpipe.rows import Rows


def _cleaned(found: YesNoFindings) -> Row:
    rows = found.suspects.rows
    best = best_labels(found.suspects, found.assessments[0])
    labels = CleanLabels.of(rows.positions, rows.labels, rows.answers, *best)
    wrong, inferred = labels.labels != rows.truth, labels.sources == INFERRED
    return {
        "Given": np.sum(rows.labels != rows.truth),
        "Left": wrong.sum(),
        "Changes by inference": inferred.sum(),
        "Of those, wrong": wrong[inferred].sum(),
        "Expected": np.sum(1 - labels.probability[inferred], dtype=float),
    }


def _injected(table: str, rho_pos: float, rho_neg: float, seed: int) -> Row:
    data = tables.split(table, rho_pos, rho_neg, seed)
    rows = Rows.of(data.features, data.labels.astype(float), truth=data.truth.astype(float))
    recipe = make_recipe(Registry(), noise="ccn", seed=seed)
    return _cleaned(finish(train(rows, recipe), recipe))


def _cleanlab(table: str, rho_pos: float, rho_neg: float, seed: int) -> Row:
    data = tables.split(table, rho_pos, rho_neg, seed)
    labels = peers.cleanlab_labels(tables.as_numbers(data.features)[0], data.labels, seed)
    return {"Left by cleanlab": np.sum(labels != data.truth)}


def _natural(table: str, draw: int | None) -> Row:
    start = natural.whole(table, 0)
    return _cleaned(start[-1] if draw is None else natural.checked(start, draw))


def clean(options: Options) -> Tables:
    """Counts of wrong labels: on the grid, and on the natural tables without checks and with 300."""
    cases = [
        {"table": name, "rho_pos": rho_pos, "rho_neg": rho_neg, "seed": 0}
        for name in tables.GRID[: 2 if options.quick else None]
        for rho_pos, rho_neg in tables.GRID_RATES
    ]
    runs = collect("clean", cases, _injected, options).merge(
        collect("clean-peers", cases, _cleanlab, options)
    )
    runs["Tables made worse"] = runs["Left"] > runs["Given"]
    counts = runs.drop(columns=list(cases[0])).groupby(rates_of(runs)).sum()
    yield table("Summed over the grid's tables, at one seed:", "ρ₊, ρ₋", counts, 0)

    # The rule was settled on the first ten draws, so the figures come from later ones.
    names, draws = ("music", "wilms") if options.quick else tables.NATURAL, options.count(6, 2)
    cases = [{"table": name, "draw": draw} for name in names for draw in (None, *range(10, 10 + draws))]
    runs = collect("clean-natural", cases, _natural, options)
    is_checked = runs.pop("draw").notna()
    yield table("Natural noise, from labels alone:", "Table", runs[~is_checked].set_index("table"), 0)
    by_table = runs[is_checked].groupby("table", sort=False)
    counts = by_table.mean().assign(**{"Left by the worst draw": by_table["Left"].max()})
    yield table(f"With {natural.BUDGET} checks, as means of {counted(draws, 'draw')}:", "Table", counts, 0)
