"""Large generated tables."""

import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from benchmarks.tables import flip
from corrpipe.threads import default_threads

CHUNK = 250_000


#: Rules for the truth, from standard normal features `x` and a standard normal `e`.
RULES = {
    "smooth": lambda x, e: x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) + x[:, 4] / 2 + 0.2 * e > 0.5,
    "boxes": lambda x, e: ((x[:, 0] > 0.3) & (x[:, 1] < 1)) | (x[:, 2] * x[:, 3] > 1),
    "linear": lambda x, e: x @ np.arange(1, x.shape[1] + 1, dtype=np.float32) ** -0.5 + 0.3 * e > 0,
    "round": lambda x, e: (x[:, :12] ** 2).sum(axis=1) + 0.5 * e > 12,
}


def table(
    rows: int, seed: int = 0, columns: int = 50, rule: str = "smooth"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standard normal float32 features, labels flipped at (0.2, 0.1), and the truth."""
    generator = np.random.default_rng(seed)
    x = generator.standard_normal((rows, columns), dtype=np.float32)
    truth = RULES[rule](x, generator.standard_normal(rows)).astype(int)
    return x, flip(truth, 0.2, 0.1, seed), truth


def terms(
    rows: int = 5_000, columns: int = 570_000, entries: int = 30
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Like the counts of words: column j is about as frequent as 1/j. The first 200 set the label."""
    generator = np.random.default_rng(0)
    chosen = (columns ** generator.random(rows * entries)).astype(int) - 1
    matrix = sparse.csr_matrix(
        (np.ones(len(chosen), np.float32), (np.repeat(np.arange(rows), entries), chosen)), (rows, columns)
    )
    signal = matrix[:, :200] @ generator.standard_normal(200)
    return matrix, flip((signal > np.median(signal)).astype(int), 0.2, 0.1, 0)


def wide(rows: int) -> tuple[np.ndarray, np.ndarray]:
    return table(rows, columns=784)[:2]


def many_categories(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    features, labels, _ = table(rows, columns=10)
    codes = np.random.default_rng(1).integers(100_000, size=rows)
    shop = pd.Categorical.from_codes(codes, [f"shop {code}" for code in range(100_000)])
    return pd.DataFrame(features).add_prefix("x").assign(shop=shop), labels


def deep_categories(
    rows: int = 13_000, columns: int = 12, levels: int = 6
) -> tuple[pd.DataFrame, np.ndarray]:
    """Categories, under a rule that takes hundreds of rounds: a sum of random tables of three columns."""
    generator = np.random.default_rng(0)
    codes = generator.integers(levels, size=(columns, rows))
    signal = sum(generator.standard_normal((levels,) * 3)[tuple(each)] for each in codes.reshape(-1, 3, rows))
    features = pd.DataFrame(codes.T).add_prefix("x").map("level {}".format)
    return features, flip((signal > 0).astype(int), 0.1, 0.05, 0)


def project(folder: Path, rows: int) -> None:
    """A Parquet file, written a chunk at a time, and a pipeline with default settings."""
    names = [f"x{column}" for column in range(50)]
    schema = pa.schema([*((name, pa.float32()) for name in names), ("label", pa.int8())])
    with pq.ParquetWriter(folder / "table.parquet", schema, use_dictionary=False) as writer:
        for seed, start in enumerate(range(0, rows, CHUNK)):
            features, labels, _ = table(min(CHUNK, rows - start), seed)
            writer.write_table(
                pa.table([*np.asfortranarray(features).T, labels.astype(np.int8)], schema=schema)
            )
    (folder / "pipeline.yaml").write_text("data: {path: table.parquet, label: label}\nnoise: ccn\n")


def lightgbm_predict_seconds(booster: lightgbm.Booster, parquet: Path) -> float:
    """LightGBM's time on the file's rows, not counting any reading or writing."""
    seconds = 0.0
    for batch in pq.ParquetFile(parquet).iter_batches(CHUNK):
        features = np.ascontiguousarray(batch.drop_columns("label").to_pandas())
        start = time.perf_counter()
        booster.predict(features, num_threads=default_threads())
        seconds += time.perf_counter() - start
    return seconds
