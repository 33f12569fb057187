"""Settings that every test shares. The environment is set first, before any library reads it."""

import gc
import os
from pathlib import Path

import pytest

for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[pool] = "1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
for inherited in ("TRACKING_URI", "REGISTRY_URI", "RUN_ID", "EXPERIMENT_ID", "EXPERIMENT_NAME"):
    os.environ.pop(f"MLFLOW_{inherited}", None)
# The tests' cluster lasts to the end. Watching itself, it would use a seventh of a core when idle.
os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
os.environ["DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL"] = "1s"
os.environ["DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__INTERVAL"] = "5s"
# As the command does: the libraries hold millions of objects, and scanning them often finds no garbage.
gc.set_threshold(50_000, 20, 100)

pytest_plugins = ["tests.servers"]
REPO = Path(__file__).resolve().parents[1]
#: These have the longest files. They go first, so that no worker is left alone with one at the end.
SLOW = ("releases", "test_packaging.py", "sweeps", "web", "tracking", "cluster", "cli")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(SLOW))


def pytest_collection_finish():
    """Spare the imported libraries every later collection of garbage."""
    gc.freeze()


@pytest.fixture(scope="session")
def repo():
    """The root of the checkout."""
    return REPO


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public tables, named by CORRPIPE_DATA. A test that needs it is skipped without it."""
    folder = REPO / os.environ.get("CORRPIPE_DATA", "../shared/data")
    if not folder.is_dir():
        pytest.skip("the public tables are absent: set CORRPIPE_DATA to their folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def customers():
    """Makes a small table with separable classes, whose label `churned` has 15% of each class flipped."""
    import numpy as np
    import pandas as pd

    def make(rows=600, seed=0):
        rng = np.random.default_rng(seed)
        truth = rng.random(rows) < 0.4
        return pd.DataFrame(
            {
                "customer_id": [f"{seed}{row:05d}" for row in range(rows)],
                "spend": (rng.normal(size=rows) + 5 * truth).round(2),
                "visits": rng.poisson(5, rows),
                "plan": rng.choice(["basic", "plus", "pro"], rows),
                "churned": np.where(truth ^ (rng.random(rows) < 0.15), "yes", "no"),
                "y_true": truth.astype(int),
            }
        )

    return make


@pytest.fixture(scope="session")
def problem():
    from tests.problems import make_problem

    return make_problem
