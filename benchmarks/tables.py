"""The tables that the benchmarks use, and how their labels are corrupted."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

DATA = Path(os.environ.get("CORRPIPE_DATA", Path(__file__).parents[2] / "shared" / "data"))
GRID = ("spambase", "segment", "mushroom", "landsat", "pageblock", "shuttle", "wine")
GRID_RATES = ((0.0, 0.0), (0.1, 0.0), (0.1, 0.2), (0.2, 0.4), (0.5, 0.0))
SMALL_RATES = ((0.0, 0.0), (0.3, 0.0), (0.15, 0.15), (0.3, 0.05))
NATURAL = ("overweight", "diabetes_pu", "music", "wilms", "fashion")

Table = tuple[pd.DataFrame, np.ndarray]


@dataclass(frozen=True)
class Split:
    """Training rows with corrupted labels, and test rows with clean ones."""

    features: pd.DataFrame
    labels: np.ndarray
    truth: np.ndarray
    test_features: pd.DataFrame
    test_truth: np.ndarray


@cache
def read(folder: str, name: str) -> pd.DataFrame:
    path = DATA / folder / f"{name}.csv.gz"
    if not path.exists():
        raise SystemExit(f"{path} is missing. Set CORRPIPE_DATA to the folder of public tables.")
    return pd.read_csv(path)


def features_of(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[[name for name in frame if not name.startswith(("y_", "meta_"))]]


def clean(name: str) -> Table:
    if name in SMALL:
        return SMALL[name][0]()
    frame = read("clean", name)
    return features_of(frame), frame["y_true"].to_numpy()


def natural(name: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Features, labels and truth of the rows that have a label. `fashion` keeps every fifth pixel."""
    frame = read("natural", name).dropna(subset="y_noisy").reset_index(drop=True)
    features = features_of(frame).iloc[:, :: 5 if name == "fashion" else 1]
    return features, frame["y_noisy"].to_numpy(int), frame["y_true"].to_numpy(int)


def crowd(name: str) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Features, votes and truth. A vote has an `item`, which is a position, a `rater` and a `label`."""
    frame = read("labellers", name)
    if "item" in frame:
        votes = read("labellers", f"{name}.votes")
        votes = votes.assign(item=pd.Index(frame["item"]).get_indexer(votes["item"]))
    else:
        votes = frame.filter(like="rater_").stack().dropna().rename_axis(["item", "rater"])
        votes = votes.rename("label").reset_index()
    features = features_of(frame).drop(columns=["item", *frame.filter(like="rater_")], errors="ignore")
    return features, votes, frame["y_true"].to_numpy(int)


def flip(truth: np.ndarray, rho_pos: float, rho_neg: float, seed: int) -> np.ndarray:
    luck = np.random.default_rng([seed, round(100 * rho_pos), round(100 * rho_neg), len(truth)])
    return np.where(luck.random(len(truth)) < np.where(truth == 1, rho_pos, rho_neg), 1 - truth, truth)


def split(name: str, rho_pos: float, rho_neg: float, seed: int) -> Split:
    """A stratified 80/20 split. A small table trains on its stated number of rows, and tests on the rest."""
    features, truth = clean(name)
    size = SMALL[name][1] if name in SMALL else 0.8
    train, test, truth, test_truth = train_test_split(
        features, truth, train_size=size, stratify=truth, random_state=seed
    )
    return Split(train, flip(truth, rho_pos, rho_neg, seed), truth, test, test_truth)


def as_numbers(*frames: pd.DataFrame) -> list[np.ndarray]:
    """One-hot arrays, for the peers, which take no categories."""
    joined = pd.get_dummies(pd.concat(frames), dtype=float).to_numpy(float)
    return np.split(joined, np.cumsum([len(frame) for frame in frames[:-1]]))


def _bundled(loader: Callable[..., Table], positives: list[int]) -> Table:
    features, target = loader(return_X_y=True, as_frame=True)
    return features, np.isin(target, positives).astype(int)


def _noughts_and_crosses() -> Table:
    """The 958 boards at which a game ends. Positive when the crosses, who start, have won."""
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    boards = np.array(list(itertools.product("xo-", repeat=9)))
    crosses, noughts = ((boards[:, lines] == mark).all(axis=2).any(axis=1) for mark in "xo")
    lead = (boards == "x").sum(axis=1) - (boards == "o").sum(axis=1)
    drawn = (boards != "-").all(axis=1) & ~noughts & (lead == 1)
    ended = (crosses & ~noughts & (lead == 1)) | (noughts & ~crosses & (lead == 0)) | drawn
    return pd.DataFrame(boards[ended]).add_prefix("square"), crosses[ended].astype(int)


def _rules() -> Table:
    """Twelve categorical columns, of which five set a label that one row in ten has."""
    codes = np.random.default_rng(0).integers(4, size=(4000, 12))
    truth = ((codes[:, 0] == 0) & (codes[:, 1] == 1)) | (
        (codes[:, 2] == 2) & (codes[:, 3] < 2) & (codes[:, 4] == 0)
    )
    return pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("answer"), truth.astype(int)


#: Small, rare-class and all-categorical problems: each one's table, and its number of training rows.
SMALL: dict[str, tuple[Callable[[], Table], int]] = {
    "cancer-455": (lambda: _bundled(datasets.load_breast_cancer, [0]), 455),
    "digits-odd-1000": (lambda: _bundled(datasets.load_digits, [1, 3, 5, 7, 9]), 1000),
    "digits-three-1000": (lambda: _bundled(datasets.load_digits, [3]), 1000),
    "crosses-750": (_noughts_and_crosses, 750),
    "rules-1000": (_rules, 1000),
    "mushroom-500": (lambda: clean("mushroom"), 500),
    "spambase-700": (lambda: clean("spambase"), 700),
    "pageblock-1000": (lambda: clean("pageblock"), 1000),
}
