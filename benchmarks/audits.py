"""Each system's true rate, and the differences between systems, against ppi-python's PPI++."""

from functools import cache

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table
from corrpipe import audit
from corrpipe.review import drawing
from corrpipe.review.routing import LABELLED
from corrpipe.review.sheets import make_sheet

#: The method was tuned on draws below this one.
FIRST_DRAW = 1000
CHECKS = 600
JUDGES = {"all": "all judges", "main": "the main judge"}
PAIRED_BY = {"nq301": ["meta_question"], "summeval": ["meta_document", "meta_aspect"]}


@cache
def _judged(table: str) -> pd.DataFrame:
    """The rows that the main judge labelled, since PPI++ can use no others."""
    frame = tables.read("systems", table).dropna(subset="y_noisy").reset_index(drop=True)
    return frame.assign(item=frame.groupby(PAIRED_BY[table]).ngroup())


def _audit(frame: pd.DataFrame, judges: str, draw: int, **checks):
    labels = frame.filter(like="rater_") if judges == "all" else frame.y_noisy
    by = frame[["meta_system"]]
    return audit(labels, subgroups=by, pair=frame["item"], truth=frame.y_true, random_state=draw, **checks)


@cache
def _unchecked(table: str, judges: str):
    return _audit(_judged(table), judges, 0)


def _answered(frame: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    return sheet.assign(verified=frame.y_true.to_numpy()[sheet.row])


def _rates(table: str, judges: str, draw: int) -> Row:
    """corrpipe checks its own sheet, and PPI++ a uniform draw."""
    from ppi_py import ppi_mean_pointestimate

    frame, start = _judged(table), _unchecked(table, judges)
    sheet = make_sheet(
        drawing.draw(start._table.pools[LABELLED], CHECKS, "informative", draw),
        start._table.identities[LABELLED],
    )
    result = _audit(frame, judges, draw, verified=_answered(frame, sheet))
    priors, errors = [each.noise["prior"] for each in result.subgroups], []
    checked = np.random.default_rng(draw).permutation(len(frame)) < CHECKS
    for _, rows in frame.groupby("meta_system"):
        at, (truth, labels) = checked[rows.index], rows[["y_true", "y_noisy"]].to_numpy(float).T
        errors.append(ppi_mean_pointestimate(truth[at], labels[at], labels[~at]).item() - truth.mean())
    return {
        "ours": np.mean([(each.value - each.true) ** 2 for each in priors]),
        "PPI++": np.mean(np.square(errors)),
        "Rates covered": np.mean([covers(each) for each in priors]),
        "Differences covered": np.mean([covers(each.prior) for each in result.differences]),
    }


def _widths(table: str, draw: int) -> Row:
    """Both get the main judge, and the same checks: every system's row of some items, drawn uniformly."""
    from ppi_py import ppi_mean_ci

    frame = _judged(table)
    truths, labels = (
        frame.pivot(index="item", columns="meta_system", values=name) for name in ("y_true", "y_noisy")
    )
    checked = np.random.default_rng(draw).permutation(len(truths)) < CHECKS // truths.shape[1]
    answers = frame.y_true.where(checked[frame["item"]])
    found = []
    for each in _audit(frame, "main", draw, verified=answers, verified_at_random=True).differences:
        true, judged = ((wide[each.of] - wide[each.over]).to_numpy(float) for wide in (truths, labels))
        both = ~np.isnan(true)
        ends = ppi_mean_ci(true[both & checked], judged[both & checked], judged[both & ~checked], alpha=0.05)
        (low, high), ours = np.ravel(ends), each.prior
        found.append((ours.high - ours.low, high - low, covers(ours), low <= true[both].mean() <= high))
    return dict(zip(("Width", "PPI++'s", "Covered", "By PPI++"), np.mean(found, axis=0), strict=True))


def equal_systems(systems: int, items: int, seed: int) -> pd.DataFrame:
    """Systems that each pass half of the items, and a judge that passes 10 points more of the first one's."""
    luck = np.random.default_rng([seed, systems])
    item, system = np.divmod(np.arange(items * systems), systems)
    truth = luck.random(len(item)) < luck.beta(1, 1, items)[item]
    passed = luck.random(len(item)) < np.where(truth, 0.9, 0.1 + 0.2 * (system == 0))
    return pd.DataFrame({"item": item, "meta_system": system, "y_true": 1 * truth, "y_noisy": 1 * passed})


def _false_alarm(systems: int, draw: int) -> Row:
    frame = equal_systems(systems, 1000, draw)
    result = _audit(
        frame, "main", draw, verified=_answered(frame, _audit(frame, "main", draw).review(CHECKS))
    )
    return {"Any gap is called real": any(each.differs for each in result.differences)}


def audits(options: Options) -> Tables:
    draws = range(FIRST_DRAW, FIRST_DRAW + options.count(100))
    over = f"over {counted(len(draws), 'draw')}"
    cases = [{"table": name, "draw": draw} for name in PAIRED_BY for draw in draws]
    runs = collect(
        "audits-rates", [{**case, "judges": each} for each in JUDGES for case in cases], _rates, options
    )
    headings = {
        "ours": "RMSE of a rate",
        "PPI++": "PPI++'s",
        "Rates covered": "Coverage of the rates, %",
        "Differences covered": "Of the differences, %",
    }
    found = means(runs, runs.table + ", " + runs.judges.map(JUDGES), headings).sort_index()
    found.iloc[:, :2] = 100 * np.sqrt(found.iloc[:, :2] / 100)
    yield table(f"Each system's rate, {over}:", "Table", found)

    headings = {"Width": "Width", "PPI++'s": "PPI++'s", "Covered": "Coverage, %", "By PPI++": "PPI++'s, %"}
    found = means(collect("audits-widths", cases, _widths, options), "table", headings)
    yield table(f"Paired differences, from the same items and the main judge, {over}:", "Table", found)

    cases = [{"systems": systems, "draw": draw} for systems in (2, 8) for draw in draws]
    runs = collect("audits-equal", cases, _false_alarm, options)
    found = means(runs, "systems", {"Any gap is called real": "Some gap is called real, %"})
    yield table(
        f"Equal systems of 1,000 items, of which the judge favours one by 10 points, {over}:",
        "Systems",
        found,
    )
