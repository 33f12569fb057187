"""Projects whose `column` backend is a local plugin file that notes each training."""

import uuid
from pathlib import Path

from tests.tracking.support import client_of, write_project

#: A backend on a weak column, one on the strong column and a broken one; two measures; two seeds.
GRID = {
    "backend": [{"name": "column", "index": 1}, "column", {"name": "column", "index": 99}],
    "measure": ["err", "f1"],
    "seed": [0, 1],
}


def sweep_project(folder, grid, **keys):
    file = write_project(folder, backend="column", plugins=["column.py"], sweep={"grid": grid}, **keys)
    # Files with the same text would share one module, and so one log.
    (folder / "column.py").write_text(
        f"{Path(__file__).with_name('column.py').read_text()}# {uuid.uuid4()}\n"
    )
    return file


def trainings(folder):
    """The process id and the column of each training in the project, in order."""
    return [tuple(map(int, line.split())) for line in (folder / "trainings.log").read_text().splitlines()]


def children(store, parent_id):
    """A sweep's nested runs, by their settings, as spelt in full."""
    client = client_of(store)
    experiment = client.get_run(parent_id).info.experiment_id
    runs = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{parent_id}'")
    assert len({run.info.run_name for run in runs}) == len(runs)
    return {run.data.tags["corrpipe.name"]: run for run in runs}
