"""What each screen, and each part of one, earns: what is missed or falsely raised when it is switched off.

Each table is trained once. What the screens are handed is kept, and only the screens run again.
"""

import operator
import pickle
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import tables, traps
from benchmarks.faults import BACKENDS, FIRST_SEED, result_of
from benchmarks.harness import RESULTS, Options, Row, Tables, collect, covers
from benchmarks.layout import counted, table
from corrpipe import CorruptedLabelClassifier
from corrpipe.inference.from_labels import Doubts
from corrpipe.result import Result
from corrpipe.screens import dependence, findings, leaks, near_copies, reduced_models, selection

KEPT = RESULTS / "ablation-screens"
#: A function from a seed to the result of a run.
Run = Callable[[int], Result]


def _trap(make: traps.Maker, **how: Any) -> Run:
    return lambda seed: result_of(make(np.random.default_rng(seed), **how), BACKENDS[seed % 3], seed)


def _fit(features: Any, labels: Any, truth: Any, noise: str, seed: int) -> Result:
    model = CorruptedLabelClassifier(noise, backend="lightgbm", random_state=seed)
    return model.fit(features, labels, truth=truth).result_


def _injected(table: str, rates: list[tuple[float, float]], seed: int) -> Result:
    data = tables.split(table, *rates[(seed + len(table)) % len(rates)], seed)
    return _fit(data.features, data.labels, data.truth, "ccn", seed)


def _natural(table: str, seed: int) -> Result:
    return _fit(*tables.natural(table), "pu_censoring" if table == "diabetes_pu" else "ccn", seed)


def _checked(above: float, seed: int) -> Result:
    """The classes overlap, so only the 600 checks can show what the noise depends on."""
    frame = traps.by_feature(np.random.default_rng(seed), "x1", above, apart=1.5).frame
    X, model = frame.iloc[:, :5], CorruptedLabelClassifier(backend="logistic", random_state=seed)
    sheet = model.fit(X, frame.label).review(600)
    sheet["verified"] = frame.truth.to_numpy()[sheet.row]
    return model.fit(X, frame.label, verified=sheet, truth=frame.truth).result_


def _soft(copied: bool, seed: int) -> Result:
    frame = traps.gaussians(np.random.default_rng(seed), 1000, apart=2)
    soft = expit(2 * frame.x0 - 2 + frame.x1 / 2)
    X = frame.iloc[:, :5].assign(**{"percent": 100 * soft} if copied else {})
    return CorruptedLabelClassifier("soft", backend="logistic", random_state=seed).fit(X, soft).result_


#: For each warning code, the tables that should draw it. Those under "sound" should draw none.
CASES: dict[str, dict[str, Run]] = {
    "near_copies": {
        "six near-copies": _trap(traps.near_copies),
        "some columns change": _trap(traps.near_copies_that_move),
        "ten columns change": _trap(traps.near_copies_among_noise),
        "six codes stay": _trap(traps.snapshots_of_codes),
        "a balance stays": _trap(traps.snapshots_of_a_balance),
        "thirty customers": _trap(traps.FAULTS["Thirty customers, 120 rows each"]),
    },
    "label_leak": {
        "a copy": _trap(traps.leak),
        "a copy, with overlap": _trap(traps.leak, apart=1),
        "a flag": _trap(traps.near_leak),
        "a flag, with overlap": _trap(traps.near_leak, apart=0),
        "an amount": _trap(traps.partial_leak),
        "an amount, seldom filled in": _trap(traps.partial_leak, blank=0.6),
        "a flag that is often wrong": _trap(traps.near_leak, wrong=0.2),
        "a flag among weak features": _trap(traps.leak_among_weak_features),
        "a flag beside an honest one": _trap(traps.leak_beside_a_flag),
        "two flags": _trap(traps.twin_leaks),
        "a category": _trap(traps.leak_in_a_category),
        "a blurred copy": _trap(lambda luck: traps.leaks_with_little_noise(luck, 0.25)),
        "two blurred copies": _trap(lambda luck: traps.leaks_with_little_noise(luck, 0.2, 0.22)),
        "a rough flag": _trap(traps.leaks_with_little_noise, wrong=0.12),
        "a copy of a soft label": partial(_soft, True),
    },
    "feature_dependent_noise": {
        "two sources, 600 rows": _trap(traps.by_source),
        "two sources": _trap(traps.by_source, rows=2000, backend=None),
        "twelve workers": _trap(traps.by_worker),
        "a date": _trap(traps.by_date),
        "a source that tells the class": _trap(traps.by_telling_source),
        "a useless feature": _trap(traps.by_feature, column="x1", above=0),
        "the telling feature": _trap(traps.by_feature, column="x0", above=6),
        "overlap, and checks": partial(_checked, 0),
    },
    "selected_labels": {"a poor old score": _trap(traps.old_alerts, noise="ccn", blur=2, recorded=True)},
    "sound": {
        **{name: _trap(make) for name, make in traps.CONTROLS.items() if "est rows" not in name},
        "a better feature": _trap(traps.better_feature),
        "overlap, and clean labels": _trap(traps.churn),
        "plain noise, and checks": partial(_checked, -np.inf),
        "soft labels": partial(_soft, False),
        **{name: partial(_injected, name, tables.GRID_RATES) for name in tables.GRID},
        **{name: partial(_injected, name, tables.SMALL_RATES) for name in tables.SMALL},
    },
    "natural": {name: partial(_natural, name) for name in tables.NATURAL},
}


def _trained(kind: str, case: str, seed: int) -> tuple[tuple[Any, ...], Result]:
    """The arguments that a run hands to the screens, and its result if they find nothing."""
    path = KEPT / f"{kind} {case} {seed}.pickle"
    if not path.exists():
        with patch.object(findings, "screen", return_value=(Doubts(), [])) as screen:
            result = CASES[kind][case](seed)
        KEPT.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((screen.call_args.args[:2], result)))
    return pickle.loads(path.read_bytes())


def _gives(value: Any) -> Callable[..., Any]:
    return lambda *arguments: value


def _only_tries(function: Callable[..., list[Any]], *kept: int) -> Callable[..., list[Any]]:
    return lambda *arguments: [each for at, each in enumerate(function(*arguments)) if at in kept]


def _only_gap(in_all: bool, gap: Callable[..., bool] = near_copies._gap_in_labels) -> Callable[..., bool]:
    return lambda *arguments: (arguments[-1] == 1) == in_all and gap(*arguments)


#: Each switch replaces one name in one module.
SWITCHES: dict[str, tuple[ModuleType, str, Any]] = {
    "Nothing": (findings, "NEAR_COPIES", findings.NEAR_COPIES),
    "Near-copies: the whole screen": (near_copies, "has_near_copies", _gives(False)),
    "ties in one column": (near_copies, "_ties_agree", _gives(False)),
    "a gap in all columns": (near_copies, "_gap_in_labels", _only_gap(in_all=False)),
    "a gap in the columns that share labels": (near_copies, "_gap_in_labels", _only_gap(in_all=True)),
    "Leaks: the reduced model": (leaks, "candidates", _gives([])),
    "its second try, without only the best columns": (leaks, "candidates", _only_tries(leaks.candidates, 0)),
    "the column with pure groups": (leaks, "_purest", _gives(np.empty(0, int))),
    "sparing a number that shows the noise": (leaks, "_shows_noise", _gives(False)),
    "the warning from the AUC alone": (leaks, "giveaways", _gives([])),
    "perfect separation": (leaks, "separating", _gives([])),
    "copies of a soft label": (leaks, "copies_of_soft_labels", _gives([])),
    "Dependent noise: the reduced model": (reduced_models, "uneven_columns", _gives([])),
    "its first try, without the weak columns": (
        reduced_models,
        "uneven_columns",
        _only_tries(reduced_models.uneven_columns, 1),
    ),
    "its second try, without all uneven columns": (
        reduced_models,
        "uneven_columns",
        _only_tries(reduced_models.uneven_columns, 0),
    ),
    "steps in the plateaus": (dependence, "steps_in_plateaus", _gives([])),
    "errors among checks": (dependence, "among_checks", _gives([])),
    "sparing what overlap explains": (reduced_models, "beyond_overlap", reduced_models.without),
    "Alerts: a cut in a column": (selection, "cut_columns", _gives([])),
    "Reduced models: sparing a better feature": (reduced_models, "_is_better_feature", _gives(False)),
    "the least gain": (reduced_models, "LEAST_GAIN", 0),
}
#: These give the same answer for a table under any switch in another module, so they run once.
SLOW = (
    (near_copies, "has_near_copies"),
    (leaks, "column_aucs"),
    (selection, "cut_columns"),
    (reduced_models, "uneven_columns"),
    (dependence, "steps_in_plateaus"),
)


def _remembered(function: Callable[..., Any], key: Callable[..., Any]) -> Callable[..., Any]:
    answers: dict[Any, Any] = {}

    def remembered(*arguments: Any) -> Any:
        if (known := key(*arguments)) not in answers:
            answers[known] = function(*arguments)
        return answers[known]

    return remembered


def _screened(kind: str, case: str, seed: int) -> Row:
    """For each switch: the warnings, whether they cast doubt, and whether the unscreened run is wrong."""
    arguments, unscreened = _trained(kind, case, seed)
    wrong = unscreened.verdict == "estimated" and not _rates_covered(unscreened)
    fit = _remembered(reduced_models._fit, lambda features, *_: features.values.tobytes())
    slow = [(module, name, _remembered(getattr(module, name), _gives(None))) for module, name in SLOW]
    found = {}
    for title, switch in SWITCHES.items():
        with ExitStack() as patches:
            for each in (switch, (reduced_models, "_fit", fit), *(s for s in slow if s[0] is not switch[0])):
                patches.enter_context(patch.object(*each))
            doubts, notices = findings.screen(*arguments)
        doubted = bool(doubts.about_scores or doubts.about_estimates)
        found[title] = {"codes": [each.code for each in notices], "doubted": doubted, "wrong": wrong}
    return found


def _rates_covered(result: Result) -> bool:
    return all(covers(each) for each in result.noise.values() if each and each.true is not None)


def _intervals(case: str, seed: int) -> Row:
    """Whole runs, with and without the reduced model's estimates of the floor and the ceiling."""
    run = CASES["label_leak"][case]
    with patch.object(findings, "Doubts", lambda other_ends, **reasons: Doubts(**reasons)):
        without = run(seed)
    return {
        f"{figure}, {name}": value
        for name, result in (("with", run(seed)), ("without", without))
        for figure, value in (
            ("Coverage", _rates_covered(result)),
            ("Width for ρ₊", result.noise["rho_pos"].high - result.noise["rho_pos"].low),
        )
    }


def _counts(kinds: pd.Series, outcomes: pd.Series) -> Row:
    runs = pd.DataFrame(outcomes.tolist())
    faulty, warned = ~kinds.isin(["sound", "natural"]), runs.codes.map(bool)
    counted = {
        "Faults named": (faulty, pd.Series(map(operator.contains, runs.codes, kinds))),
        "Faults wrong and not doubted": (faulty, runs.wrong & ~runs.doubted),
        "Sound, warned": (kinds == "sound", warned),
        "Sound, doubted": (kinds == "sound", runs.doubted),
        "Natural, warned": (kinds == "natural", warned),
    }
    return {f"{name}, of {among.sum()}": (among & each).sum() for name, (among, each) in counted.items()}


def ablation_screens(options: Options) -> Tables:
    """The natural tables run at the first seed only. A quick run has two tables of each kind."""
    if options.fresh:
        shutil.rmtree(KEPT, ignore_errors=True)
    seeds = range(FIRST_SEED, FIRST_SEED + options.count(3))
    cases = [
        {"kind": kind, "case": case, "seed": seed}
        for seed in seeds
        for kind, runs in CASES.items()
        for case in list(runs)[: 2 if options.quick else None]
        if kind != "natural" or seed == FIRST_SEED
    ]
    runs = collect("ablation-screens", cases, _screened, options)
    found = pd.DataFrame({each: _counts(runs.kind, runs[each]) for each in SWITCHES}).T
    yield table(f"Counts of runs, over {counted(len(seeds), 'seed')}:", "Switched off", found)

    cases = [{"case": case, "seed": seed} for seed in seeds for case in ("a flag", "a blurred copy")]
    runs = collect("ablation-screens-intervals", cases, _intervals, options).drop(columns="seed")
    caption = "The rates' intervals beside a leak, with and without the reduced model's rates, in percent:"
    yield table(caption, "Leak", 100 * runs.groupby("case").mean(), 0)
