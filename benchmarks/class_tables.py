"""The tables with more than two classes, and how their labels are corrupted. Classes are numbered from 0."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from benchmarks.tables import Split, Table, features_of, read

CLEAN = ("digits", "segment7", "landsat6", "pageblock5", "car4")
NATURAL = ("music10", "cebab_stars5", "hausa5")
NOISES = ("even", "next", "random")


def clean(name: str) -> Table:
    if name == "digits":
        features, truth = load_digits(return_X_y=True, as_frame=True)
        return features, truth.to_numpy()
    frame = read("classes", name)
    return features_of(frame), np.unique(frame["y_true"], return_inverse=True)[1]


def natural(name: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Features, labels and truth of the rows that have a label."""
    frame = read("classes", name).dropna(subset="y_noisy").reset_index(drop=True)
    features = features_of(frame).drop(columns=["item", *frame.filter(like="rater_")], errors="ignore")
    names, truth = np.unique(frame["y_true"], return_inverse=True)
    return features, np.searchsorted(names, frame["y_noisy"]), truth


def noise_matrix(noise: str, count: int, generator: np.random.Generator) -> np.ndarray:
    """[true class, label]: no noise, 20% spread evenly, 30% to the next class, or 5% to 40% at random."""
    same = np.eye(count)
    if noise == "random":
        spread, kept = (
            generator.exponential(size=same.shape) * (1 - same),
            generator.uniform(0.6, 0.95, count),
        )
        return np.diag(kept) + spread * ((1 - kept) / spread.sum(axis=1))[:, None]
    even, following = 0.8 * same + 0.2 * (1 - same) / (count - 1), 0.7 * same + 0.3 * np.roll(same, 1, axis=1)
    return {"none": same, "even": even, "next": following}[noise]


def corrupt(truth: np.ndarray, noise: str, seed: int) -> np.ndarray:
    generator = np.random.default_rng([seed, len(noise), len(truth)])
    matrix = noise_matrix(noise, truth.max() + 1, generator)
    return (generator.random((len(truth), 1)) < matrix.cumsum(axis=1)[truth]).argmax(axis=1)


def split(name: str, noise: str, seed: int) -> Split:
    """A stratified 80/20 split, with the training rows' labels corrupted."""
    features, truth = clean(name)
    train, test, truth, test_truth = train_test_split(
        features, truth, train_size=0.8, stratify=truth, random_state=seed
    )
    return Split(train, corrupt(truth, noise, seed), truth, test, test_truth)


#: Gaussian classes: the rows, the classes, how far out their centres lie, and what else is special.
GENERATED: dict[str, dict[str, Any]] = {
    "30 classes": {"rows": 3_000, "count": 30, "radius": 6, "columns": 20},
    "a class of 1%": {"rows": 3_000, "count": 4, "radius": 4, "first": 0.01},
    "two classes overlap": {"rows": 3_000, "count": 4, "radius": 4, "apart": 1.0},
    "all classes overlap": {"rows": 3_000, "count": 5, "radius": 1.6},
    "300 rows": {"rows": 300, "count": 4, "radius": 3.5},
}


def gaussians(
    noise: str,
    seed: int,
    rows: int,
    count: int,
    radius: float,
    columns: int = 12,
    first: float | None = None,
    apart: float | None = None,
) -> Split:
    """`first` is the first class's share, and `apart` its distance from the second. 2,000 more rows test."""
    generator = np.random.default_rng([seed, count, rows])
    centres = np.eye(count, columns) if count <= columns else generator.normal(size=(count, columns))
    centres *= radius / np.linalg.norm(centres, axis=1, keepdims=True)
    if apart is not None:
        centres[0] = centres[1] + apart * np.eye(columns)[-1]
    first = first or 1 / count
    truth = generator.choice(count, rows + 2_000, p=[first, *[(1 - first) / (count - 1)] * (count - 1)])
    features = pd.DataFrame(centres[truth] + generator.normal(size=(len(truth), columns))).add_prefix("x")
    return Split(
        features[:rows], corrupt(truth[:rows], noise, seed), truth[:rows], features[rows:], truth[rows:]
    )
