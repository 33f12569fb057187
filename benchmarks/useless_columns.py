"""The default model on tables in which most columns tell nothing. Labels are flipped at (0.2, 0.1)."""

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from benchmarks import history, synthetic, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, table, with_mean

#: The method was chosen on seeds below this one.
FIRST_SEED = 10
GENERATED = [(rule, rows) for rule in ("smooth", "boxes") for rows in (2_000, 5_000, 15_000)]
REAL = ("spambase", "landsat", "pageblock", "wine")
SIDES = {
    (history.RELEASE, "none"): f"Release {history.RELEASE}, with no column added",
    ("today", "normal"): "With 60 normal columns",
    ("today", "mixed"): "With 60 correlated amounts, flags, counts and categories",
}
#: The commit whose time on 784 columns is the mark.
QUICK_ON_784 = "710c449"


def _generated(rule: str, rows: int, seed: int, columns: int = 50) -> tables.Split:
    test, _, test_truth = synthetic.table(20_000, 1, columns, rule)
    return tables.Split(*synthetic.table(rows, 100 + seed, columns, rule), test, test_truth)


def _useless(kind: str, rows: int, seed: int) -> pd.DataFrame:
    """Sixty columns: normal ones, or a mix of skewed and correlated numbers, flags, counts and categories."""
    luck = np.random.default_rng([seed, 60])
    if kind == "normal":
        return pd.DataFrame(luck.standard_normal((rows, 60))).add_prefix("normal")
    shared, columns = luck.standard_normal((5, rows)), {}
    for at in range(15):
        columns[f"amount{at}"] = np.exp(shared[at % 5] + 0.7 * luck.standard_normal(rows))
        columns[f"flag{at}"] = 1 * (luck.random(rows) < 0.5 / (at + 1))
        columns[f"count{at}"] = luck.poisson(0.3 * (at + 1), rows)
        columns[f"kind{at}"] = np.char.add("kind ", luck.integers(3 + 2 * at, size=rows).astype(str))
    return pd.DataFrame(columns)


def _real(name: str, added: str, seed: int) -> tables.Split:
    features, truth = tables.clean(name)
    if added != "none":
        features = features.join(_useless(added, len(truth), seed))
    seen, test, truth, test_truth = train_test_split(
        features, truth, train_size=0.7, stratify=truth, random_state=seed
    )
    return tables.Split(seen, tables.flip(truth, 0.2, 0.1, seed), truth, test, test_truth)


def _errors(code: str, splits: dict[str, tables.Split]) -> Row:
    found = history.fits(code, list(splits.values()))
    return {name: each["test error"] for name, each in zip(splits, found, strict=True)}


def _of_generated(seed: int) -> Row:
    return _errors("today", {f"{rule}, {rows:,}": _generated(rule, rows, seed) for rule, rows in GENERATED})


def _of_real(code: str, added: str, seed: int) -> Row:
    return _errors(code, {name: _real(name, added, seed) for name in REAL})


def useless_columns(options: Options) -> Tables:
    seeds = range(FIRST_SEED, FIRST_SEED + options.count(5))
    over = f"over {counted(len(seeds), 'seed')}"
    runs = collect("useless-generated", [{"seed": seed} for seed in seeds], _of_generated, options)
    errors = runs.drop(columns="seed").mean().to_frame("Test error")
    yield table(f"Generated tables of 50 columns, {over}:", "Rule, rows", with_mean(errors), 2)

    cases = [{"code": code, "added": added, "seed": seed} for seed in seeds for code, added in SIDES]
    runs = collect("useless-real", cases, _of_real, options).drop(columns="seed")
    errors = runs.groupby(["code", "added"], sort=False).mean().set_axis(list(SIDES.values()))
    errors["Their mean, against the release's"] = errors.mean(axis=1) / errors.iloc[0].mean()
    yield table(f"Test error on real tables, with a 70/30 split, {over}:", "", errors, 2)


def useless_time(options: Options) -> Tables:
    """784 columns, of which five matter. Run it on an otherwise idle machine."""

    def measure(code: str, rows: int) -> Row:
        return history.fits(code, [_generated("smooth", rows, FIRST_SEED, 784)])[0]

    rows, names = (
        5_000 if options.quick else 50_000,
        {"today": "corrpipe", QUICK_ON_784: f"Release {QUICK_ON_784}"},
    )
    found = collect("useless-time", [{"code": code, "rows": rows} for code in names], measure, options)
    found = found.set_index("code")[["seconds", "test error"]].rename(index=names, columns=str.capitalize)
    yield table(f"Fitting {rows:,} rows of 784 columns, under the smooth rule:", "", found)
