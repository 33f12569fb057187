"""What each part of the default backend earns: the change in test error when it alone is switched off.

The backend is called through its contract, with no screens or intervals. A test row counts as positive where
a sigmoid with a free floor and ceiling, fitted to the out-of-fold margins, is past its midpoint.
"""

from functools import lru_cache
from unittest.mock import patch

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks import synthetic, tables, text
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, number, table
from corrpipe.builtin.backends import auto, blend, feature_selection, terms
from corrpipe.builtin.backends.lightgbm import lockstep
from corrpipe.contracts import Context, Sample
from corrpipe.learning import text as with_text
from corrpipe.learning.folds import make_folds
from corrpipe.learning.model import mean_of
from corrpipe.maths.link import fit_link
from corrpipe.tables.features.copies import copy_groups
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.text.columns import TextSpec
from corrpipe.threads import bounded

#: The parts were chosen on seeds below this one.
FIRST_SEED = 10
#: The benchmarks that are cheap enough for several seeds.
CHEAP = ("grid", "small")
#: Each benchmark's tables, with any flip rates. One that is named by a number has that many generated rows.
BENCHMARKS = {
    "grid": [f"{table} {rates}" for table in tables.GRID for rates in ("0.1 0.2", "0.2 0.4")],
    "small": [f"{table} 0.15 0.15" for table in tables.SMALL],
    "5,000": [f"{rule} 0.2 0.1" for rule in synthetic.RULES],
    "text": text.TABLES[:3],
}


def _name(member: auto.Member) -> str:
    backend = getattr(member.backend, "backend", member.backend)
    return getattr(backend, "features", type(backend).__name__)


def _without(name: str):
    members = auto._members
    return patch.object(auto, "_members", lambda *args: [m for m in members(*args) if _name(m) != name])


def _one_side_of_text(position: int):
    return patch.object(with_text, "blend", lambda fits, *_: fits[position])


def _unscaled(matrix, pos, neg):
    return np.ones((matrix.shape[1], pos.shape[1]), np.float32)


TABULAR = [*CHEAP, "5,000"]
#: For each part: the patch that switches it off, and the benchmarks that it serves.
OF_THE_BLEND = {
    "Trees": (_without("BudgetedTrees"), TABULAR),
    "Additive model": (_without("Additive"), TABULAR),
    "Kernel model": (_without("rbf"), TABULAR),
    "Neighbours": (_without("Neighbours"), TABULAR),
    "Fitted weights": (patch.object(blend, "CHANCE_SAVING", 1e9), TABULAR),
    "Shrinking the weights": (patch.object(blend, "CHANCE_SAVING", 1e-9), TABULAR),
    "Model of the terms": (_one_side_of_text(0), ["text"]),
    "Scaling of the terms": (patch.object(terms, "_scales", _unscaled), ["text"]),
    "Backend beside the terms": (_one_side_of_text(1), ["text"]),
}
#: The parts for which the members must be fitted again.
OF_THE_MEMBERS = {
    "Noise-aware loss": (patch.object(lockstep, "range_of", lambda *_: (0.0, 1.0)), TABULAR),
    "Dropping columns": (patch.object(feature_selection, "FEWEST_DROPPED", np.inf), ["5,000"]),
}
SWITCHES = {"nothing": (patch.dict({}), list(BENCHMARKS)), **OF_THE_BLEND, **OF_THE_MEMBERS}


def _split(benchmark: str, table: str, seed: int) -> tables.Split:
    name, *rates = table.split()
    if benchmark in CHEAP:
        return tables.split(name, *map(float, rates), seed)
    if benchmark == "text":
        texts, labels, truth = text.one_vote(table, seed)
        seen, test = train_test_split(np.arange(len(truth)), test_size=0.2, stratify=truth, random_state=seed)
        return tables.Split(texts.iloc[seen], labels[seen], truth[seen], texts.iloc[test], truth[test])
    features, _, truth = synthetic.table(int(benchmark.replace(",", "")), 100 + seed, rule=name)
    test, _, test_truth = synthetic.table(30_000, 1, rule=name)
    return tables.Split(features, tables.flip(truth, *map(float, rates), seed), truth, test, test_truth)


@lru_cache(1)
def _prepared(benchmark: str, table: str, seed: int):
    """The encoded table, and a store for its members' fits, which most switches leave as they are."""
    data = _split(benchmark, table, seed)
    encoder = Encoder.fit(data.features, *[TextSpec(("text",))] * (benchmark == "text"))
    sample = Sample(encoder.transform(data.features), 1.0 * data.labels, 1.0 - data.labels)
    folds = make_folds(sample.pos, sample.neg, copy_groups(sample.features, None), seed)
    return sample, folds, encoder.transform(data.test_features), data.test_truth, {}


def _measure(benchmark: str, table: str, seed: int, off: str) -> Row:
    sample, folds, test, test_truth, fits = _prepared(benchmark, table, seed)
    fit_member = auto.Member.fit

    def fit_once(member, *args):
        name = _name(member)
        key = name, off if off in OF_THE_MEMBERS else None
        if key not in fits:
            fits[key] = fit_member(member, *args)
        return fits[key]

    backend = with_text.WithText(auto.Auto()) if benchmark == "text" else auto.Auto()
    with bounded(1), patch.object(auto.Member, "fit", fit_once), SWITCHES[off][0]:
        fit, held = backend.cross_fit(sample, folds, Context(seed)), folds.part >= 0
        link = fit_link(fit.margins[held, None], sample.pos[held], sample.neg[held])
        predictions = link(mean_of(fit.scorers).margin(test)[:, None]) > (link.floor + link.ceiling) / 2
    return {"error": 100 * np.mean(predictions != test_truth)}


def ablation_backends(options: Options) -> Tables:
    cases = [
        {"benchmark": benchmark, "table": table, "seed": FIRST_SEED + seed, "off": off}
        for benchmark, names in BENCHMARKS.items()
        for seed in range(options.count(3 if benchmark in CHEAP else 1))
        for table in names[: 1 if options.quick else None]
        for off, (_, served) in SWITCHES.items()
        if benchmark in served
    ]
    runs = collect("ablation-backends", cases, _measure, options)
    whole = runs[runs.off == "nothing"].drop(columns="off")
    runs = runs[runs.off != "nothing"].merge(whole, on=["benchmark", "table", "seed"], suffixes=("", "_on"))
    parts = runs.assign(rise=runs.error - runs.error_on).groupby(["off", "benchmark"], sort=False)
    rises = parts.rise.mean().apply(number, digits=2) + " ± " + parts.rise.sem().apply(number, digits=2)
    found = rises.unstack().reindex(index=list(SWITCHES), columns=list(BENCHMARKS))
    found.loc["nothing"] = whole.groupby("benchmark").error.mean().apply(number, digits=2)
    found = found.rename(index={"nothing": "Nothing: the test error"}, columns={"5,000": "generated"})
    caption = (
        "The rise in test error, with its standard error over the runs. "
        f"A table has at most {counted(whole.seed.nunique(), 'seed')}."
    )
    yield table(caption, "Switched off", found.rename(columns=str.capitalize))
