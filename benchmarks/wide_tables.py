"""The default model on wide tables, beside the release 34a79c2: test error, CPU seconds and saved size.

Each fit has a process and one thread to itself. The release is taken from the git history.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import synthetic, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.history import RELEASE, source
from benchmarks.layout import counted, table
from corrpipe.tables.text.embedding import Effort, embeddings
from corrpipe.tables.text.pretrained import Pretrained

#: The method was chosen on seeds below this one.
FIRST_SEED = 10
NAMES = {
    "layer 1536": "Layer of 1,536",
    "layer 768": "Layer of 768",
    "list 1536": "Layer of 1,536, as one column of lists",
    "layer 384": "Layer of 384",
    "layer 3072": "Layer of 3,072",
    "sentences 384": "1,500 reviews through all-MiniLM-L6-v2",
    "beside 768": "Layer of 768, beside three columns that matter",
    "independent 1536": "1,536 independent columns, of which five matter",
}
#: For each code: the tables of the target, which get every seed, and the others, which get one.
TARGET = {RELEASE: ["layer 768"], "today": ["layer 1536"]}
OTHERS = list(NAMES)[2:]
#: It reads no list, and takes longer over the widest table than over all the rest.
BEYOND_THE_RELEASE = ("list 1536", "layer 3072")
_FIT = """
import json, pathlib, pickle, time, warnings
from corrpipe import CorruptedLabelClassifier
warnings.simplefilter("ignore")
data = pickle.loads(pathlib.Path("table.pkl").read_bytes())
CorruptedLabelClassifier(threads=1).fit([[row] for row in range(200)], data["labels"][:200])  # the imports
start = time.process_time()
model = CorruptedLabelClassifier(threads=1).fit(data["features"], data["labels"])
seconds = time.process_time() - start
model.save("model")
size = sum(file.stat().st_size for file in pathlib.Path("model").rglob("*")) / 1e6
error = 100 * (model.predict(data["test_features"]) != data["test_truth"]).mean()
print(json.dumps({"error": error, "CPU seconds": seconds, "saved MB": size}))
"""


def _table(kind: str, columns: int, seed: int) -> tables.Split:
    """3,000 training rows, or 1,500 sentences, with labels flipped at (0.2, 0.1)."""
    luck = np.random.default_rng(seed)
    if kind == "independent":
        features, _, truth = synthetic.table(8_000, seed, columns)
    elif kind == "sentences":
        reviews = tables.read("labellers", "sentiment").drop_duplicates("text").sample(2_500, random_state=0)
        features = embeddings(Pretrained.find("default"), reviews["text"].tolist(), Effort(remember=True))
        truth = reviews["y_true"].to_numpy(int)
    else:  # mnist through a random ReLU layer
        pixels, truth = tables.clean("mnist")
        weights = luck.standard_normal((pixels.shape[1], columns), np.float32)
        features = np.maximum(pixels.to_numpy(np.float32) / 255 @ weights, 0)
    if kind == "beside":
        ordinary = luck.standard_normal((len(truth), 3), np.float32)
        truth = 1 * (1.5 * truth - 0.75 + ordinary[:, 0] + ordinary[:, 1] * ordinary[:, 2] > 0)
        features = np.hstack([features, ordinary])
    seen, test = np.split(luck.permutation(len(truth)), [1_500 if kind == "sentences" else 3_000])
    parts = [
        pd.DataFrame({"embedding": list(features[rows])}) if kind == "list" else features[rows]
        for rows in (seen, test)
    ]
    return tables.Split(
        parts[0], tables.flip(truth[seen], 0.2, 0.1, seed), truth[seen], parts[1], truth[test]
    )


def _measure(table: str, code: str, seed: int) -> Row:
    kind, columns = table.split()
    environment = {**os.environ, "PYTHONPATH": str(source(code)), "OMP_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "table.pkl").write_bytes(pickle.dumps(vars(_table(kind, int(columns), seed))))
        return json.loads(subprocess.check_output([sys.executable, "-c", _FIT], cwd=folder, env=environment))


def wide_tables(options: Options) -> Tables:
    seeds = options.count(5)
    cases = [
        {"table": name, "code": code, "seed": FIRST_SEED + seed}
        for seed in range(seeds)
        for code, names in TARGET.items()
        for name in names + OTHERS * (seed == 0 and not options.quick)
        if code != RELEASE or name not in BEYOND_THE_RELEASE
    ]
    by_code = collect("wide-tables", cases, _measure, options).groupby(["table", "code"], sort=False)
    found = by_code[["error", "CPU seconds", "saved MB"]].mean().unstack()
    columns = [
        (figure, code) for figure in ("error", "CPU seconds", "saved MB") for code in ("today", RELEASE)
    ]
    found = found.reindex([name for name in NAMES if name in found.index])[columns].rename(NAMES)
    found.columns = [
        "Test error",
        "The release's",
        "CPU seconds",
        "The release's",
        "Saved MB",
        "The release's",
    ]
    caption = f"The first two rows are means of {counted(seeds, 'seed')}, and the others have one."
    yield table(caption, "Table", found, [1, 1, 1, 1, 0, 0])
