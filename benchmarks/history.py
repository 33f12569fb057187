"""Fitting the default model of an earlier commit, which is taken from the git history."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from benchmarks.harness import RESULTS, Row
from benchmarks.tables import Split

REPO, RELEASE = Path(__file__).parents[1], "34a79c2"
_FITS = """
import json, pathlib, pickle, time, warnings
from corrpipe import CorruptedLabelClassifier
warnings.simplefilter("ignore")
CorruptedLabelClassifier().fit([[row] for row in range(200)], [0, 1] * 100)  # the imports
found = []
for data in pickle.loads(pathlib.Path("tables.pkl").read_bytes()):
    start = time.perf_counter()
    model = CorruptedLabelClassifier().fit(data["features"], data["labels"])
    seconds = time.perf_counter() - start
    error = 100 * (model.predict(data["test_features"]) != data["test_truth"]).mean()
    found.append({"test error": error, "seconds": seconds})
print(json.dumps(found))
"""


@cache
def source(code: str) -> Path:
    """The folder that holds the package: that of "today", or of a commit."""
    if code == "today":
        return REPO
    subprocess.run(["git", "archive", "--output", RESULTS / f"{code}.zip", code], cwd=REPO, check=True)
    with zipfile.ZipFile(RESULTS / f"{code}.zip") as files:
        files.extractall(RESULTS / code)
    return RESULTS / code


def fits(code: str, splits: Sequence[Split]) -> list[Row]:
    """The test error and the seconds of that code's default model on each table, from one new process."""
    environment = {**os.environ, "PYTHONPATH": str(source(code))}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tables.pkl").write_bytes(pickle.dumps([vars(each) for each in splits]))
        return json.loads(subprocess.check_output([sys.executable, "-c", _FITS], cwd=folder, env=environment))
