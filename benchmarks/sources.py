"""Simulated structure on public tables: independent labellers, four sources, and late reports."""

import numpy as np
import pandas as pd
from scipy.stats import gamma
from sklearn.model_selection import train_test_split

from benchmarks import tables
from benchmarks.faults import outcome_of, outcomes, result_of
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table
from benchmarks.traps import Trap, flipped, gaussians
from corrpipe import CorruptedLabelClassifier
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.registry import Registry
from corrpipe.result import Result
from corrpipe.rows import Rows

TABLES = ("spambase", "landsat", "pageblock", "wine")
#: Each source's ρ₊ and ρ₋. A fifth labeller joins them.
RATES = np.array([(0.02, 0.02), (0.45, 0.05), (0.1, 0.4), (0.3, 0.3), (0.2, 0.15)])
#: The defaults were tuned on seeds below this one.
FIRST_SEED = 100
KINDS = {"sources": "Four sources", "labellers": "Three votes a row, from five labellers"}


def _split(table: str, tied: bool, seed: int):
    """With each training row's place in (0, 1): at random, or for 70% of the rows by the rank of a column."""
    features, truth = tables.clean(table)
    luck = np.random.default_rng(seed)
    ranks = features.iloc[:, 0].sample(frac=1, random_state=seed).rank(method="first").sort_index() - 0.5
    place = np.where(tied & (luck.random(len(truth)) < 0.7), ranks / len(truth), luck.random(len(truth)))
    return luck, *train_test_split(features, truth, place, test_size=0.25, stratify=truth, random_state=seed)


def _fit(noise, features, labels, truth, seed: int) -> CorruptedLabelClassifier:
    return CorruptedLabelClassifier(noise, random_state=seed).fit(features, labels, truth=truth)


def _rates(kind: str, table: str, tied: bool, seed: int) -> Row:
    luck, features, test, truth, test_truth, place, _ = _split(table, tied, seed)
    if kind == "sources":
        source = (4 * place).astype(int)
        plain = flipped(luck, truth, *RATES[source].T)
        model = _fit({"name": "ccn", "by": "by"}, features.assign(by=source), plain, truth, seed)
    else:
        votes = np.column_stack([flipped(luck, truth, *rates) for rates in RATES])
        votes = np.where(luck.random(votes.shape).argsort(axis=1) < 3, votes, np.nan)
        model = _fit("labellers", features, votes, truth, seed)
        plain = np.nansum(votes, axis=1) >= 2
    under_ccn = _fit("ccn", features, plain.astype(int), truth, seed)
    result = model.result_
    rates = [
        (figure, rate)
        for each in result.noise_by
        for figure, rate in zip((each.rho_pos, each.rho_neg), RATES[int(each.name)], strict=True)
    ]
    return {
        "Error of the rates": np.mean([abs(figure.value - rate) for figure, rate in rates]),
        "Estimated": result.verdict == "estimated",
        "Coverage: rates": np.mean([figure.low <= rate <= figure.high for figure, rate in rates]),
        **{name.upper(): covers(result.metrics[name]) for name in ("auc", "err")},
        "Test error": np.mean(model.predict(test) != test_truth),
        "ccn's": np.mean(under_ccn.predict(test) != test_truth),
    }


def _late(table: str, tied: bool, dates: bool, seed: int) -> Row:
    """The test rows are all at most 60 days old."""
    luck, features, test, truth, test_truth, place, test_place = _split(table, tied, seed)

    def rows(features: pd.DataFrame, truth: np.ndarray, age: np.ndarray) -> Rows:
        delay = gamma(2, scale=45).rvs(len(age), random_state=luck)
        labels = truth * (luck.random(len(age)) < 0.8) * (delay <= age)
        days = pd.DataFrame({"start": 365 - age, "reported": np.where(labels, 365 - age + delay, np.nan)})
        return Rows.of(features, 1.0 * labels, truth=1.0 * truth, conditions=days.iloc[:, : 1 + dates])

    noise = {"name": "pu_delayed", "start": "start", "reported": "reported" if dates else None}
    recipe = make_recipe(Registry(), noise={**noise, "as_of": "1971-01-01"}, seed=seed)
    trained = train(rows(features, truth, 365 * place), recipe, test=rows(test, test_truth, 60 * test_place))
    found, young = finish(trained, recipe), place < 60 / 365
    result, months = found.result, pd.to_datetime(365 * (1 - place), unit="D").to_period("M").astype(str)
    cases = pd.Series(truth).groupby(months).sum()
    return {
        "Error of the prior": abs(result.noise["prior"].value - truth.mean()),
        "In the last 60 days": abs(found.posterior[young].mean() - truth[young].mean()),
        "Estimated": result.verdict == "estimated",
        "Coverage: prior": covers(result.noise["prior"]),
        "Periods": np.mean(
            [each.cases.low <= cases[each.period] <= each.cases.high for each in result.periods]
        ),
        **{f"Newest {name}": covers(result.test.metrics[name]) for name in ("precision", "recall")},
    }


def claims(luck, delay=90, slow=None, dates=True, newest=True, stray=None, rows=4000) -> Trap:
    """The claims of 2024, of whose cases 80% are reported, after `delay` days on average.

    With `slow`, half of the cases are of a second kind, which takes that many days. The last quarter is held
    out if `newest`, and else a quarter of the rows at random. `stray` is the column, the label and the new
    date of one training row.
    """
    frame = gaussians(luck, rows, 0.3, 5, (0.2, 0))
    second = (frame.truth == 1) & (luck.random(rows) < 0.5) & bool(slow)
    frame = frame.assign(x0=frame.x0 - 5 * second, x1=frame.x1 + 5 * second)
    opened = pd.Series(np.datetime64("2024-01-01") + np.sort(luck.integers(366, size=rows)))
    told = opened + pd.to_timedelta(luck.exponential(np.where(second, slow or 0, delay)).round(), "D")
    frame["label"] *= told < "2025-01-01"
    held_out = opened >= "2024-10-01" if newest else luck.random(rows) < 0.25
    frame = frame.assign(
        opened=opened, told=told.where(frame.label == 1), part=np.where(held_out, "test", "")
    )
    if stray:
        frame.loc[((frame.label == stray[1]) & ~held_out).idxmax(), stray[0]] = pd.Timestamp(stray[2])
    data = {"time": "opened", "test": {"where": {"part": "test"}}}
    noise = {"name": "pu_delayed", "reported": "told" if dates else None}
    return Trap(frame if dates else frame.drop(columns="told"), data, noise)


#: The arguments of `claims` for each fault, and for each control.
DELAYS = {
    "No report dates": {"dates": False},
    "No report dates, delays of 12 days": {"dates": False, "delay": 12},
    "A report in 2042": {"stray": ("told", 1, "2042-03-01")},
    "A report in 2025": {"stray": ("told", 1, "2025-03-01")},
    "A report on 9999-12-31": {"stray": ("told", 1, "9999-12-31")},
    "A report in 2026 on a row labelled 0": {"stray": ("told", 0, "2026-03-01")},
    "A start in 2042": {"stray": ("opened", 0, "2042-03-01")},
    "Half of the cases take 400 days, the others 30": {"delay": 30, "slow": 400},
    "Control: report dates": {},
    "Control: no report dates, random test rows": {"dates": False, "newest": False},
    "Control: delays of 400 days, random test rows": {"delay": 400, "newest": False},
}


def _delay_fault(case: str, seed: int) -> Row:
    return outcome_of(result_of(claims(np.random.default_rng(seed), **DELAYS[case]), "logistic", seed))


def violations(as_of: str, backend: str = "auto") -> Result:
    """The result for `violations_delay` as it stood on that day."""
    frame = tables.read("natural", "violations_delay").query("meta_event_date < @as_of")
    reported = frame.meta_report_date.where(pd.to_datetime(frame.meta_report_date) < as_of)
    features = tables.features_of(frame).assign(start=frame.meta_event_date, reported=reported)
    noise = {"name": "pu_delayed", "start": "start", "reported": "reported", "as_of": as_of}
    model = CorruptedLabelClassifier(noise, backend=backend)
    return model.fit(features, reported.notna(), truth=frame.y_true).result_


def _violations(as_of: str) -> Row:
    result = violations(as_of)
    prior = result.noise["prior"]
    return {
        "Verdict": f"`{result.verdict}`",
        "Lower end": 100 * prior.low,
        "Upper end": 100 * prior.high,
        "True prior": 100 * prior.true,
    }


def _cases(options: Options) -> list[Row]:
    return [
        {"table": name, "tied": tied, "seed": FIRST_SEED + seed}
        for seed in range(options.count(3))
        for name in TABLES[: 1 if options.quick else None]
        for tied in (False, True)
    ]


def _tied(runs: pd.DataFrame) -> pd.Series:
    return runs.tied.map({False: "", True: ", tied"})


def sources(options: Options) -> Tables:
    cases = [{"kind": kind, **case} for case in _cases(options) for kind in list(KINDS)[: 2 - case["tied"]]]
    runs = collect("sources", cases, _rates, options)
    headings = {
        "Error of the rates": "Error of the rates",
        "Estimated": "`estimated`, %",
        "Coverage: rates": "Coverage of the rates, %",
        "AUC": "Of AUC, %",
        "ERR": "Of ERR, %",
        "Test error": "Test error",
        "ccn's": "Under `ccn`",
    }
    found = means(runs, runs.kind.map(KINDS) + _tied(runs), headings).sort_index()
    yield table(f"Over the tables and {counted(runs.seed.nunique(), 'seed')}:", "Structure", found)


def late_reports(options: Options) -> Tables:
    cases = [{**case, "dates": dates} for case in _cases(options) for dates in (True, False)]
    runs = collect("late", cases, _late, options)
    headings = {
        "Error of the prior": "Error of the prior",
        "In the last 60 days": "In the last 60 days",
        "Estimated": "`estimated`, %",
        "Coverage: prior": "Coverage of the prior, %",
        "Periods": "Of the periods, %",
        "Newest precision": "Of the newest rows' precision, %",
        "Newest recall": "Of their recall, %",
    }
    found = means(runs, runs.dates.map({True: "With", False: "Without"}) + _tied(runs), headings).sort_index()
    yield table(f"Over the tables and {counted(runs.seed.nunique(), 'seed')}:", "Report dates", found)

    seeds = range(FIRST_SEED, FIRST_SEED + options.count(40))
    cases = [{"case": case, "seed": seed} for seed in seeds for case in DELAYS]
    yield outcomes("Faults of late reports", collect("late-faults", cases, _delay_fault, options))

    days = [{"as_of": f"{year}-01-01"} for year in range(1996, 2009, 12 if options.quick else 1)]
    found = collect("violations", days, _violations, options).set_index("as_of")
    yield table("The prior of `violations_delay`, as the table stood on each day:", "Day", found, 0)
