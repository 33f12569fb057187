"""Simulated votes: judges who err together, and the time of a large crowd."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import traps
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.labellers import FIRST_SEED
from benchmarks.layout import counted, means, table
from benchmarks.processes import USAGE, command
from corrpipe import CorruptedLabelClassifier

JUDGES = {"two": "Two", "three": "Three", "tie-breaker": "Two, and a tie-breaker"}


def _judged(design: str, correlation: float, apart: float, seed: int) -> Row:
    """Each judge misses 20% of the positives, and passes 10% of the negatives."""
    luck = np.random.default_rng(seed)
    frame = traps.gaussians(luck, 2000, apart=apart).drop(columns="label")
    truth, count = frame.pop("truth").to_numpy()[:, None], 2 if design == "two" else 3
    shared, own = luck.normal(size=(2000, 1)), luck.normal(size=(2000, count))
    is_wrong = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own > np.where(truth, 0.84, 1.28)
    votes = 1.0 * (truth != is_wrong)
    if design == "tie-breaker":
        votes[votes[:, 0] == votes[:, 1], 2] = np.nan
    model = CorruptedLabelClassifier("labellers", backend="logistic", random_state=seed)
    result = model.fit(frame, votes, truth=truth[:, 0]).result_
    figures = [*(result.noise[name] for name in ("rho_pos", "rho_neg", "prior")), result.metrics["auc"]]
    estimated = result.verdict == "estimated"
    return {"Estimated": estimated, "Estimated, and missed": estimated and not all(map(covers, figures))}


def judges(options: Options) -> Tables:
    """How often judges whose errors are correlated are `estimated`, and a rate or the AUC then misses."""
    seeds = options.count(10)
    cases = [
        {"design": design, "correlation": correlation, "apart": apart, "seed": FIRST_SEED + seed}
        for seed, apart, design, correlation in itertools.product(
            range(seeds), (3.5, 2.0), JUDGES, (0, 0.3, 0.5)
        )
    ]
    runs = collect("judges", cases, _judged, options)
    rows = runs.design.map(JUDGES) + runs.correlation.map("; {:g}".format)
    found = means(runs, rows, {"Estimated": "`estimated`, %", "Estimated, and missed": "And missed, %"})
    yield table(f"Over {counted(seeds, 'seed')} at each distance:", "Judges; correlation", found)


def _large(noise: str, rows: int) -> Row:
    """Five votes a row, from 5,000 labellers. Under ccn, the label is their majority."""
    luck = np.random.default_rng(0)
    frame = traps.gaussians(luck, rows, apart=3).rename_axis("item").reset_index()
    item, worker = (
        np.repeat(frame["item"], 5),
        (luck.integers(5000, size=(rows, 1)) + np.arange(5) * 997) % 5000,
    )
    rates = luck.uniform(0.05, 0.4, (2, 5000))[:, worker.ravel()]
    answers = traps.flipped(luck, frame.truth.to_numpy()[item], *rates)
    votes = "votes: {path: votes.parquet, id: item, labeller: worker, label: answer}, ignore: label"
    with tempfile.TemporaryDirectory() as folder:
        frame.assign(label=answers.reshape(-1, 5).sum(axis=1) > 2).to_parquet(Path(folder, "table.parquet"))
        pd.DataFrame({"item": item, "worker": worker.ravel(), "answer": answers}).to_parquet(
            Path(folder, "votes.parquet")
        )
        keys = votes if noise == "labellers" else "label: label"
        Path(folder, "pipeline.yaml").write_text(
            f"data: {{path: table.parquet, id: item, truth: truth, {keys}}}\nnoise: {noise}\n"
        )
        return command(["run"], folder)


def labellers_time(options: Options) -> Tables:
    rows = 20_000 if options.quick else 200_000
    runs = collect(
        "labellers-time", [{"noise": noise, "rows": rows} for noise in ("labellers", "ccn")], _large, options
    )
    caption = f"`corrpipe run` on {rows:,} rows with five votes each, and on their majority:"
    yield table(caption, "Noise model", runs.set_index("noise")[list(USAGE)].rename(columns=USAGE), [1, 2])
