import json
import shutil
from contextlib import chdir
from dataclasses import dataclass

import pytest

PIPELINE = """\
experiment: churn
data:
  path: customers.csv
  label: churned
  id: customer_id
  truth: y_true
noise: ccn
backend: logistic
"""


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capfd):
    """Runs a command in this process, and checks its exit status."""
    from corrpipe.cli import main

    def run(*arguments, status=0):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        done = Done(stop.value.code, *capfd.readouterr())
        assert done.status == status, done.err
        assert "Traceback" not in done.err
        if status == 2:
            assert done.out == ""
        return done

    return run


@pytest.fixture(scope="session")
def first_project(tmp_path_factory, customers):
    """A project with one finished run, whose files are also in out/."""
    import corrpipe

    folder = tmp_path_factory.mktemp("first")
    customers().to_csv(folder / "customers.csv", index=False)
    (folder / "pipeline.yaml").write_text(PIPELINE)
    with chdir(folder):
        corrpipe.run(out="out")
    return folder.rename(folder.with_name("moved"))


@pytest.fixture
def project(first_project, tmp_path, monkeypatch):
    """A copy of that project as the current folder. Copying a store is much quicker than making one."""
    folder = shutil.copytree(first_project, tmp_path / "project")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def client(project):
    from mlflow import MlflowClient

    uri = f"sqlite:///{project}/mlruns/mlflow.db"
    return MlflowClient(uri, uri)


@pytest.fixture
def last_run(client):
    def find():
        experiments = [experiment.experiment_id for experiment in client.search_experiments()]
        return client.search_runs(experiments, order_by=["start_time DESC"])[0]

    return find
