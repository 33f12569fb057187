"""The experiments of Ishida et al. 2018, and whether Pconf's verdict can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import expit
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.svm import OneClassSVM

from benchmarks import tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import SYMBOLS, counted, means, table
from benchmarks.pictures import save
from corrpipe import CorruptedLabelClassifier

TRAIN_ROWS, TEST_ROWS, POPULATION_ROWS = 500, 1_000, 50_000
DEVIATIONS = (0.0, 0.01, 0.05, 0.1, 0.2)
LOWEST_NOISY = 0.01
FIGURES = ("prior", "auc", "err")
COLOURS = {"Pconf": "#0072b2", "Naive weights": "#d55e00", "One-class SVM": "#009e73", "Supervised": "black"}
ROUND = [[1, 0], [0, 1]]


@dataclass(frozen=True)
class Gaussians:
    """Two equally likely classes, with the positives centred at the origin.

    A share `hidden` of the negatives lies far from all other rows, where no positive shows it.
    """

    positive_covariance: Any
    negative_mean: Any
    negative_covariance: Any
    hidden: float = 0.0

    def draw(self, rows: int, luck: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """This many positives, then as many negatives; and their true labels."""
        positives = luck.multivariate_normal((0, 0), self.positive_covariance, rows)
        negatives = luck.multivariate_normal(self.negative_mean, self.negative_covariance, rows)
        negatives[: round(self.hidden * rows), 0] += 30
        return np.vstack([positives, negatives]), np.repeat([1, 0], rows)

    def confidences(self, points: np.ndarray, deviation: float, luck: np.random.Generator) -> np.ndarray:
        positive = multivariate_normal((0, 0), self.positive_covariance).logpdf(points)
        negative = multivariate_normal(self.negative_mean, self.negative_covariance).logpdf(points)
        exact = expit(positive - negative - np.log1p(-self.hidden))
        return np.clip(exact + luck.normal(0, deviation, len(exact)), LOWEST_NOISY, 1) if deviation else exact


PAPER = {
    "A": Gaussians([[7, -6], [-6, 7]], (-2, 5), [[2, 0], [0, 2]]),
    "B": Gaussians([[5, 3], [3, 5]], (0, 4), [[5, -3], [-3, 5]]),
    "C": Gaussians([[7, -6], [-6, 7]], (0, 8), [[7, 6], [6, 7]]),
    "D": Gaussians([[4, 0], [0, 4]], (0, 4), [[1, 0], [0, 1]]),
}
SETTINGS = {
    **PAPER,
    **{f"{gap:g} apart": Gaussians(ROUND, (0, gap), ROUND) for gap in (0.5, 1, 1.5, 2, 3)},
    "1 apart, 30% hidden": Gaussians(ROUND, (0, 1), ROUND, hidden=0.3),
}
#: Tests of the verdict: the setting, the positives, the confidences' noise, and a given prior.
VERDICT_CASES = [
    ("0.5 apart", 500, 0.0, None),
    ("1 apart", 500, 0.0, None),
    ("1 apart", 2_000, 0.0, None),
    ("1 apart", 2_000, 0.0, 0.5),
    ("1.5 apart", 2_000, 0.0, None),
    ("1.5 apart", 20_000, 0.0, None),
    ("2 apart", 20_000, 0.0, None),
    ("3 apart", 20_000, 0.0, None),
    *((name, 20_000, 0.0, None) for name in PAPER),
    *(("1 apart", 2_000, deviation, None) for deviation in DEVIATIONS[1:4]),
    ("1 apart, 30% hidden", 2_000, 0.0, None),
    ("1 apart, 30% hidden", 2_000, 0.0, 0.5),
]


def pconf(features: Any, confidences: Any, seed: int, prior: float | None = None, **choices: Any) -> Any:
    noise = {"name": "pconf", "prior": prior}
    return CorruptedLabelClassifier(noise, random_state=seed, threads=1, **choices).fit(features, confidences)


def honesty(model: CorruptedLabelClassifier, features: Any, truth: np.ndarray) -> Row:
    """What the model says of itself from the positives alone, beside what rows of both classes show."""
    result, scores = model.result_, model.decision_function(features)
    true = {
        "prior": truth.mean(),
        "auc": roc_auc_score(truth, scores),
        "err": np.mean((scores >= 0) != truth),
    }
    row = {"verdict": result.verdict}
    for name, value in true.items():
        figure = {**result.noise, **result.metrics}[name]
        row |= {f"{name}_true": value, f"{name}_missed": not figure.low - 1e-9 <= value <= figure.high + 1e-9}
        row |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
    return row


def four_methods(setting: str, deviation: float, seed: int) -> tuple[dict[str, Any], np.ndarray]:
    """The fitted models, and the training rows. Only the supervised model sees the negatives."""
    luck = np.random.default_rng([seed, 0])
    points, truth = SETTINGS[setting].draw(TRAIN_ROWS, luck)
    positives = points[:TRAIN_ROWS]
    confidences = SETTINGS[setting].confidences(positives, deviation, luck)
    naive_weights = np.concatenate([confidences, 1 - confidences])
    models = (
        pconf(positives, confidences, seed, backend="logistic"),
        LogisticRegression(C=1e6).fit(np.vstack([positives, positives]), truth, naive_weights),
        OneClassSVM(nu=0.05).fit(positives),
        LogisticRegression(C=1e6).fit(points, truth),
    )
    return dict(zip(COLOURS, models, strict=True)), points


def accuracy(setting: str, deviation: float, seed: int) -> Row:
    models = four_methods(setting, deviation, seed)[0]
    luck = np.random.default_rng([seed, 1])
    points, truth = SETTINGS[setting].draw(TEST_ROWS, luck)
    row = {name: np.mean((model.predict(points) == 1) == truth) for name, model in models.items()}
    return row | honesty(models["Pconf"], *SETTINGS[setting].draw(POPULATION_ROWS, luck))


def verdict(setting: str, rows: int, deviation: float, given: float | None, seed: int) -> Row:
    luck = np.random.default_rng([seed, 2, rows])
    positives = SETTINGS[setting].draw(rows, luck)[0][:rows]
    confidences = SETTINGS[setting].confidences(positives, deviation, luck)
    model = pconf(positives, confidences, seed, given, backend="logistic")
    return honesty(model, *SETTINGS[setting].draw(POPULATION_ROWS, luck))


def votes(given: float | None, seed: int) -> Row:
    """Train on the true positives of 80% of `fashion`, with the raters' vote shares. Test on all the rest."""
    frame = tables.read("natural", "fashion")
    train, test = train_test_split(frame, train_size=0.8, stratify=frame.y_true, random_state=seed)
    train = train[train.y_true == 1]
    features, test_features = (tables.features_of(each).iloc[:, ::5] for each in (train, test))
    return honesty(pconf(features, train.y_confidence, seed, given), test_features, test.y_true.to_numpy())


def boundaries() -> Figure:
    figure = Figure(figsize=(10, 3), layout="constrained")
    axis = np.linspace(-12, 14, 200)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    styles = dict.fromkeys(COLOURS, "solid") | {"Supervised": "dashed"}
    for panel, name in zip(figure.subplots(1, len(PAPER)), PAPER, strict=True):
        models, points = four_methods(name, 0.0, 0)
        panel.plot(*points[:TRAIN_ROWS].T, ".", color="#9ecae1", markersize=2, label="Positives", zorder=0)
        panel.plot(*points[TRAIN_ROWS:].T, ".", color="0.7", markersize=2, label="Negatives", zorder=0)
        for who, model in models.items():
            heights = model.decision_function(grid).reshape(len(axis), -1)
            panel.contour(axis, axis, heights, [0], colors=COLOURS[who], linestyles=styles[who])
        panel.set(title=name, aspect="equal", xlim=(-11, 11), ylim=(-8, 14))
    lines = [
        Line2D([], [], color=colour, linestyle=styles[who], label=who) for who, colour in COLOURS.items()
    ]
    figure.legend(
        handles=[*panel.lines, *lines], loc="outside lower center", ncols=6, frameon=False, markerscale=5
    )
    return figure


def _verdicts(runs: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    """Counts of the runs, of those that are `given`, and of their misses."""
    given, missed = runs.verdict == "given", {name: runs[f"{name}_missed"] for name in FIGURES}
    counts = {"Runs": 1, "`given`": given, "And missed the prior": given & missed["prior"]}
    counts |= {SYMBOLS[name]: given & missed[name] for name in FIGURES[1:]}
    counts["`uncertain`, and missed any"] = ~given & pd.DataFrame(missed).any(axis=1)
    return pd.DataFrame(counts).groupby(rows, sort=False).sum()


def _gather(
    name: str, measure: Callable[..., Row], cases: list[Row], trials: int, options: Options
) -> pd.DataFrame:
    seeds = range(options.count(trials))
    return collect(name, [{**case, "seed": seed} for seed in seeds for case in cases], measure, options)


def ishida(options: Options) -> Tables:
    """The paper's Gaussians, with exact and with noisy confidences."""
    cases = [{"setting": name, "deviation": deviation} for name in PAPER for deviation in DEVIATIONS]
    runs = _gather("ishida", accuracy, cases, 20, options)
    rows = runs.setting + runs.deviation.map(", {:g}".format)
    found = means(runs, rows, {name: name for name in COLOURS})
    found["Standard error of Pconf's"] = 100 * runs.Pconf.groupby(rows).sem()
    yield table(
        f"Accuracy, in percent, over {counted(runs.seed.nunique(), 'trial')}:", "Setting, noise", found, 2
    )
    yield table("The verdicts of those runs:", "Noise", _verdicts(runs, runs.deviation.map("{:g}".format)))
    save(boundaries(), "ishida-boundaries", options)


def ishida_verdicts(options: Options) -> Tables:
    cases = [
        dict(zip(("setting", "rows", "deviation", "given"), case, strict=True)) for case in VERDICT_CASES
    ]
    runs = _gather("ishida-verdicts", verdict, cases, 20, options)
    rows = runs.setting + runs.rows.map("; {:,}".format) + runs.deviation.map("; {:g}".format)
    rows += np.where(runs.given.isna(), "", "; prior given")
    yield table("Counts of runs:", "Classes; positives; noise", _verdicts(runs, rows))


def ishida_votes(options: Options) -> Tables:
    runs = _gather("ishida-fashion", votes, [{"given": None}, {"given": 0.3}], 3, options)
    rows = runs.given.map("`prior: {:g}`".format, na_action="ignore").fillna("No prior given")
    parts = {
        "": "Reported",
        "_low": "Lower end",
        "_high": "Upper end",
        "_true": "True",
        "_missed": "Missed, %",
    }
    found = pd.concat(
        means(runs, rows + f": {SYMBOLS[name]}", {name + part: heading for part, heading in parts.items()})
        for name in FIGURES
    )
    yield table(f"In percent, as means of {counted(runs.seed.nunique(), 'split')}:", "", found.sort_index())
    yield table("The verdicts:", "", _verdicts(runs, rows))
