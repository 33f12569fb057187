"""What checked rows teach, and the coverage of subgroups and of weighted figures."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks import labellers, tables, traps
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import SYMBOLS, counted, means, table
from benchmarks.natural import BUDGET, Start, checked, taught
from benchmarks.verified import started
from corrpipe import CorruptedLabelClassifier
from corrpipe.learning.sequence import finish
from corrpipe.review import drawing

#: The defaults were tuned on draws below this one.
FIRST_DRAW = 1000
SUBGROUPS = ("sex", "ethnicity")


def _noise(table: str) -> str:
    return "pu_censoring" if table == "diabetes_pu" else "ccn"


def _teaching(table: str, seed: int, draws: int) -> Row:
    """A 75/25 split. A table of the grid has flips of 0.1 and 0.2."""
    if table in tables.GRID:
        features, truth = tables.clean(table)
        labels = tables.flip(truth, 0.1, 0.2, seed)
    else:
        features, labels, truth = tables.natural(table)
    seen, test = train_test_split(np.arange(len(truth)), test_size=0.25, stratify=truth, random_state=seed)
    start = started(features.iloc[seen], labels[seen], truth[seen], _noise(table))

    def measure(found) -> pd.Series:
        scores, rest = found.model.predict(features.iloc[test]), ~found.suspects.rows.checked
        wrong = (labels != truth)[seen][rest]
        return pd.Series(
            {
                "AUC": roc_auc_score(truth[test], scores.score),
                "Error": np.mean(scores.prediction != truth[test]),
                "Suspects": average_precision_score(wrong, found.suspects.suspicion[rest]),
            }
        )

    after = sum(measure(checked(start, FIRST_DRAW + draw)) for draw in range(draws)) / draws
    return {**measure(start[-1]).add_suffix(" before"), **after}


def _votes(table: str, draws: int) -> Row:
    """ppi-python gets as many rows, drawn uniformly, and the share of votes as its prediction."""
    from ppi_py import ppi_mean_pointestimate

    features, votes, truth, text = labellers.voted(table)
    start, errors, gaps = started(features, votes, truth, "labellers", **text), [], []
    for draw in range(draws):
        trained = taught(start, FIRST_DRAW + draw, 100)
        found = finish(replace(trained, scored=replace(trained.scored, sample=None)), start[1])  # No screens.
        rest = ~found.suspects.rows.checked
        wrong = [(each.posterior > 0.5) != truth for each in (start[-1], found)]
        errors.append([each[among].mean() for among in (slice(None), rest) for each in wrong])
        gaps.append(found.result.noise["prior"].value - truth.mean())
    names = "Error before", "after", "Of the unchecked rows, before", "and after"
    row = dict(zip(names, np.mean(errors, axis=0), strict=True))
    row["RMSE of the prior"] = np.sqrt(np.mean(np.square(gaps)))
    shares = votes.mean(axis=1).to_numpy()
    orders = (np.random.default_rng(at).permutation(len(truth)) for at in range(200))
    found = [
        ppi_mean_pointestimate(1.0 * truth[at[:100]], shares[at[:100]], shares[at[100:]]) for at in orders
    ]
    row["ppi-python's"] = np.sqrt(np.mean((np.ravel(found) - truth.mean()) ** 2))
    return row


@lru_cache(1)
def _whole(table: str, *columns: str) -> Start:
    features, labels, truth = tables.natural(table)
    return started(
        features, labels, truth, _noise(table), subgroups=features[list(columns)] if columns else None
    )


def _subgroups(column: str, draw: int) -> Row:
    """The widths are against Wald's for a plain sample of as many checks as the subgroup would get in one."""
    start = _whole("overweight", column)
    groups = checked(start, FIRST_DRAW + draw).result.subgroups
    priors = [each.noise["prior"] for each in groups]
    sizes = np.array([BUDGET * each.rows / len(start[0]) for each in groups])
    plain = 2 * 1.96 * np.sqrt([each.true * (1 - each.true) for each in priors] / sizes)
    widths = np.array([each.high - each.low for each in priors]) / plain
    verified = np.mean([each.verdict == "verified" for each in groups])
    return {"Coverage": np.mean(list(map(covers, priors))), "Verified": verified, "Width": widths.mean()}


def _picks(pick: str, draw: int) -> Row:
    start = _whole("diabetes_pu")
    result, promise = (
        checked(start, FIRST_DRAW + draw, pick=pick).result,
        drawing.draw(start[-1].pools["labelled"], BUDGET, pick, 0).expectation,
    )
    prior, alpha = result.noise["prior"], result.noise["alpha"]
    return {
        "Wrong labels found": result.checked.wrong,
        "Width of the prior": 100 * (prior.high - prior.low),
        "As promised": 2 * float(promise.split("±")[2].split()[0]),
        "Its coverage": 100 * covers(prior),
        "Upper end of α": 100 * alpha.high,
    }


def _weighted(seed: int) -> Row:
    """A stratum of a fifth of the population, with more positives, makes up 60% of the sample."""
    luck = np.random.default_rng(FIRST_DRAW + seed)

    def sample(share: float) -> tuple[pd.DataFrame, np.ndarray]:
        rich = luck.random(3000) < share
        return traps.gaussians(luck, 3000, np.where(rich, 0.6, 0.15), 5), np.where(
            rich, 0.2 / share, 0.8 / (1 - share)
        )

    figures, effect = [], 1.0
    for share in (0.6, 0.2):
        frame, weights = sample(share)
        model = CorruptedLabelClassifier(backend="logistic", random_state=seed)
        result = model.fit(frame.iloc[:, :5], frame.label, sample_weight=weights, truth=frame.truth).result_
        figures.append({**result.metrics, **result.noise, "prior": replace(result.noise["prior"], true=0.24)})
        effect = max(effect, float(np.sqrt(np.mean(weights**2)) / weights.mean()))
    names = ("prior", "rho_pos", "rho_neg", "auc", "err")
    widths = [[each[name].high - each[name].low for name in names] for each in figures]
    return {
        **{name: covers(figures[0][name]) for name in names},
        "Width": np.mean(np.divide(*widths)) / effect,
    }


def checks(options: Options) -> Tables:
    names, draws = (
        ("music", "segment") if options.quick else (*tables.NATURAL, *tables.GRID),
        options.count(5),
    )
    splits = [(name, 1) for name in names] + [
        ("overweight", seed) for seed in range(2, 7) if not options.quick
    ]
    cases = [{"table": name, "seed": seed, "draws": draws} for name, seed in splits]
    runs = collect("teaching", cases, _teaching, options)
    headings = {
        "AUC before": "AUC before",
        "AUC": "After",
        "Error before": "Error before",
        "Error": "After",
        "Suspects before": "Average precision of suspects before",
        "Suspects": "After",
    }
    found = means(runs, runs.table.mask(runs.table.isin(tables.GRID), "The grid's tables"), headings)
    yield table(f"Before and after {BUDGET} checks, over {counted(draws, 'draw')}:", "Table", found)

    names, draws = labellers.TABLES[4:7] if options.quick else labellers.TABLES, options.count(10, 2)
    runs = collect("checked-votes", [{"table": name, "draws": draws} for name in names], _votes, options)
    headings = {
        "Error before": "Error before",
        "after": "After",
        "Of the unchecked rows, before": "On unchecked rows, before",
        "and after": "After",
        "RMSE of the prior": "RMSE of the prior",
        "ppi-python's": "PPI++'s",
    }
    caption = f"The labels inferred from votes, before and after 100 checks, over {counted(draws, 'draw')}:"
    yield table(caption, "Table", means(runs, "table", headings, "Mean"))

    draws = range(options.count(40, 2))
    over = f"with {BUDGET} checks, over {counted(len(draws), 'draw')}"
    cases = [{"column": column, "draw": draw} for column in SUBGROUPS for draw in draws]
    headings = {
        "Verified": "`verified`, %",
        "Coverage": "Coverage, %",
        "Width": "Width against a plain sample's, %",
    }
    found = means(collect("subgroups", cases, _subgroups, options), "column", headings)
    yield table(f"Subgroups' priors on `overweight`, {over}:", "By", found)

    cases = [{"pick": pick, "draw": draw} for pick in ("informative", "both") for draw in draws]
    found = collect("picks", cases, _picks, options).drop(columns="draw").groupby("pick", sort=False).mean()
    yield table(
        f"Sheets on `diabetes_pu`, {over}:",
        "`--pick`",
        found.rename(columns={"Its coverage": "Its coverage, %"}),
    )

    runs = collect("weighted", [{"seed": seed} for seed in draws], _weighted, options).drop(columns="seed")
    found = 100 * runs.mean().rename(SYMBOLS | {"Width": "Width, against what the effective size explains"})
    caption = f"Coverage on a stratified sample, in percent, over {counted(len(draws), 'seed')}:"
    yield table(caption, "", found.to_frame("Weighted").T, 0)
