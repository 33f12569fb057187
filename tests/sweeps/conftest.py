import shutil
from dataclasses import dataclass

import pytest

import corrpipe
from corrpipe.report.page import page_of
from corrpipe.sweeps import SweepResult
from corrpipe.tracking import Store
from tests.sweeps.support import GRID, sweep_project
from tests.tracking.fixtures import empty_database, project, quick_reports, store  # noqa: F401


@dataclass
class Swept:
    store: Store
    result: SweepResult


@pytest.fixture(scope="session")
def swept(tmp_path_factory, empty_database):  # noqa: F811
    """One finished sweep over GRID, with its best model registered and copied to out/."""
    folder = tmp_path_factory.mktemp("swept")
    (folder / "mlruns").mkdir()
    shutil.copy(empty_database, folder / "mlruns")
    file = sweep_project(folder, GRID, experiment="churn", tracking={"register": "churn", "alias": "best"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corrpipe.runs.outputs.page_of", report_of_the_best_alone)
        return Swept(Store(folder), corrpipe.run(file, out=folder / "out"))


def report_of_the_best_alone(presenter, *arguments):
    params = presenter.result["params"]
    is_best = (params.get("backend.index"), params["measure"], params["seed"]) == (None, "err", 0)
    return page_of(presenter, *arguments) if is_best else ""
