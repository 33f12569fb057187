"""Table 2 and Figure 1 of Menon et al. 2015: as the paper did them, and with corrpipe's defaults."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from benchmarks import tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import means, table
from benchmarks.pictures import save
from corrpipe.learning.recipe import Recipe, make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.registry import Registry
from corrpipe.rows import Rows

TRIALS = {"spambase": 20, "segment": 20, "mnist": 3}
TABLE_RATES = ((0.0, 0.0), (0.1, 0.0), (0.1, 0.2), (0.2, 0.4))
FIGURE_RATES = (0.0, 0.1, 0.2, 0.3, 0.4, 0.49)
MEASURES = {"auc_loss": "1−AUC", "ber": "BER", "err": "ERR_max", "err_oracle": "ERR_oracle"}
BOOTSTRAPS = 10
#: Table 2, in percent: a row for each of TABLE_RATES, and a column for each of MEASURES.
PUBLISHED = {
    "spambase": [
        (2.49, 6.93, 6.52, 6.52),
        (2.67, 7.10, 6.88, 6.89),
        (3.01, 7.66, 7.51, 7.48),
        (4.91, 10.52, 10.82, 10.26),
    ],
    "segment": [
        (0.00, 0.00, 0.00, 0.00),
        (0.00, 0.01, 0.01, 0.01),
        (0.02, 0.90, 0.31, 0.30),
        (0.03, 3.24, 0.31, 0.27),
    ],
    "mnist": [
        (0.92, 3.63, 3.63, 3.63),
        (0.95, 3.56, 3.55, 3.55),
        (0.97, 3.63, 3.62, 3.62),
        (1.17, 4.06, 4.06, 4.05),
    ],
}
CELL = ["table", "rho_pos", "rho_neg"]


@cache
def registry() -> Registry:
    return Registry([Path(__file__).parents[1] / "plugins" / "menon_network.py"])


def recipe(seed: int, noise: Any = "ccn", **choices: Any) -> Recipe:
    return make_recipe(registry(), noise=noise, seed=seed, threads=1, **choices)


def losses(truth: np.ndarray, scores: Any, balanced: Any, estimated: Any, oracle: Any) -> Row:
    """The four measures, from the scores and from the predictions at each of the three thresholds."""
    return {
        "auc_loss": 1 - roc_auc_score(truth, scores),
        "ber": 1 - balanced_accuracy_score(truth, balanced),
        "err": np.mean(estimated != truth),
        "err_oracle": np.mean(oracle != truth),
    }


def as_the_paper(table: str, rho_pos: float, rho_neg: float, seed: int, bootstraps: int = 0) -> Row:
    """The ends of the output on the test rows give the rates (Eq. 17), which set ERR's cut (Eq. 13)."""
    data = tables.split(table, rho_pos, rho_neg, seed)
    backend = {"name": "menon_network", "bootstraps": bootstraps}
    learned = train(Rows.of(data.features, data.labels.astype(float)), recipe(seed, backend=backend)).learned
    test = learned.encoder.transform(data.test_features)
    scores = np.mean([scorer.inner.output(test) for scorer in learned.fit.scorers], axis=0)
    found_pos, found_neg = np.clip([1 - scores.max(), scores.min()], 0, 1)
    cuts = data.labels.mean(), (1 - found_pos + found_neg) / 2, (1 - rho_pos + rho_neg) / 2
    return {**losses(data.test_truth, scores, *(scores > cut for cut in cuts)), "bias": found_pos - rho_pos}


def with_defaults(table: str, rho_pos: float, rho_neg: float, seed: int) -> Row:
    data = tables.split(table, rho_pos, rho_neg, seed)
    dataset = Rows.of(data.features, data.labels.astype(float))
    trained = train(dataset, recipe(seed))
    given = {"name": "ccn", "rho_pos": rho_pos, "rho_neg": rho_neg}
    recipes = recipe(seed, measure="ber"), recipe(seed), recipe(seed, given)
    fits = [finish(trained, each) for each in recipes]
    answers = [fit.model.predict(data.test_features) for fit in fits]
    found = fits[1].result.noise["rho_pos"]
    return {
        **losses(data.test_truth, answers[1]["score"], *(each["prediction"] for each in answers)),
        "bias": found.value - rho_pos,
        "covered": found.low <= rho_pos <= found.high,
        "verdict": fits[1].result.verdict,
    }


def cases_of(names: Sequence[str], rates: Sequence[tuple[float, float]], options: Options) -> list[Row]:
    return [
        {"table": name, "rho_pos": rho_pos, "rho_neg": rho_neg, "seed": seed}
        for name in names
        for seed in range(options.count(TRIALS[name], 2))
        for rho_pos, rho_neg in rates
    ]


def all_cases(options: Options) -> list[Row]:
    rates = dict.fromkeys([*TABLE_RATES, *((rate, rate) for rate in FIGURE_RATES)])
    return cases_of(["spambase"] if options.quick else list(TRIALS), list(rates), options)


def report_table(runs: Mapping[str, pd.DataFrame], smoothed: pd.DataFrame) -> Tables:
    trials = runs["Defaults"].groupby("table", sort=False).seed.nunique()
    index = pd.MultiIndex.from_tuples(
        [(name, *rates) for name in trials.index for rates in TABLE_RATES], names=CELL
    )
    published = pd.DataFrame([row for name in trials.index for row in PUBLISHED[name]], index, MEASURES)
    grouped = {who: frame.groupby(CELL)[list(MEASURES)] for who, frame in runs.items()}
    found = {who: 100 * each.mean().reindex(index) for who, each in grouped.items()}
    first, network, defaults = (each.map("{:.2f}".format) for each in (published, *found.values()))
    cells = (first + " / " + network + " / " + defaults).set_axis(
        ["{}, {:g}, {:g}".format(*each) for each in index]
    )
    caption = "Table 2, in percent, as published / network / defaults:"
    yield table(caption, "Table, ρ₊, ρ₋", cells.rename(columns=MEASURES))

    summary = {"Trials": trials}
    for who, each in grouped.items():
        summary[f"{who}: cells better than published, of 16"] = (
            (found[who] < published).sum(axis=1).groupby("table").sum()
        )
        summary[f"{who}: largest standard error"] = (
            100 * each.sem().reindex(index).max(axis=1).groupby("table").max()
        )
    yield table("By table:", "Table", pd.DataFrame(summary, trials.index), 2)

    both = pd.concat([runs["Network"].merge(smoothed[[*CELL, "seed"]]), smoothed], ignore_index=True)
    rows = both.table + np.repeat(["", ", smoothed"], len(smoothed))
    effect = means(both.assign(off=both.bias.abs()), rows, MEASURES | {"off": "Error of ρ₊"}).sort_index()
    yield table(
        f"The network over Table 2's settings, without and with {BOOTSTRAPS} bootstraps:", "Table", effect, 2
    )


def report_bias(runs: Mapping[str, pd.DataFrame], options: Options) -> Tables:
    runs = {who: frame[frame.rho_pos == frame.rho_neg] for who, frame in runs.items()}
    stacked = pd.concat(frame.assign(table=frame.table + f", {who.lower()}") for who, frame in runs.items())
    bias = 100 * stacked.pivot_table("bias", "table", "rho_pos").rename(columns="{:g}".format)
    yield table("Figure 1: the mean bias of the estimated ρ₊.", "ρ₊ = ρ₋ =", bias)
    ours = runs["Defaults"]
    uncertain = ours.verdict == "uncertain"
    counts = {
        "Runs": 1,
        "`uncertain`": uncertain,
        "`estimated`, and ρ₊ was missed": ~uncertain & ~ours.covered,
    }
    trust = pd.DataFrame(counts).groupby(ours.rho_pos.map("{:g}".format)).sum()
    yield table("The verdicts of the defaults:", "ρ₊ = ρ₋ =", trust.T)
    save(violins(runs), "menon-bias", options)


def violins(runs: Mapping[str, pd.DataFrame]) -> Figure:
    names = runs["Defaults"].table.unique()
    figure = Figure(figsize=(3.3 * len(names), 3.3), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    colours = dict(zip(runs, ("#d55e00", "#0072b2"), strict=True))
    places = np.arange(len(FIGURE_RATES))
    for panel, name in zip(panels, names, strict=True):
        panel.axhline(0, color="0.6", linewidth=0.8)
        for (who, frame), shift in zip(runs.items(), (-0.2, 0.2), strict=True):
            biases = [100 * each.to_numpy() for _, each in frame[frame.table == name].groupby("rho_pos").bias]
            for body in panel.violinplot(biases, places + shift, widths=0.38, showextrema=False)["bodies"]:
                body.set(facecolor=colours[who], alpha=0.5)
            panel.plot(places + shift, [each.mean() for each in biases], ".", color=colours[who])
        panel.set_xticks(places, [f"{rate:g}" for rate in FIGURE_RATES])
        panel.set(title=f"{name}, {len(biases[0])} trials", xlabel="True ρ₊ = ρ₋")
    panels[0].set_ylabel("Estimated − true ρ₊, in points")
    panels[0].legend(
        handles=[Patch(color=colour, label=who) for who, colour in colours.items()], frameon=False
    )
    return figure


def menon(options: Options) -> Tables:
    """Three tables under injected flips."""
    cases = all_cases(options)
    runs = {
        "Network": collect("menon-network", cases, as_the_paper, options),
        "Defaults": collect("menon-defaults", cases, with_defaults, options),
    }
    smoothed = collect(
        "menon-smoothed",
        cases_of(["spambase"] if options.quick else ["spambase", "segment"], TABLE_RATES, options),
        partial(as_the_paper, bootstraps=BOOTSTRAPS),
        options,
    )
    yield from report_table(runs, smoothed)
    yield from report_bias(runs, options)
