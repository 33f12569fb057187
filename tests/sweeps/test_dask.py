"""Sweeps on a real cluster of two worker processes."""

import os
import shutil
import signal
import time

import psutil
import pytest

import corrpipe
from corrpipe.cluster import client as connecting
from corrpipe.cluster.client import open_cluster
from corrpipe.errors import InputError
from corrpipe.sweeps import execution
from tests.servers import free_port
from tests.sweeps.support import GRID, children, sweep_project, trainings

pytest.importorskip("distributed")
pytestmark = pytest.mark.usefixtures("quick_reports")


@pytest.fixture(scope="module")
def client():
    with open_cluster("local", 2) as client:
        yield client


def figures(sweep):
    trials = [trial.to_dict() for trial in sweep.trials]
    return [[trial.get(key) for key in ("noise", "metrics", "threshold", "error")] for trial in trials]


def test_a_local_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert len(processes) == 3
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_local_workers_leave_ctrl_c_to_the_driver(client):
    assert set(client.run(signal.getsignal, signal.SIGINT).values()) == {signal.SIG_IGN}


def test_workers_give_the_same_figures_and_a_killed_one_costs_a_retry(client, swept, store):
    file = sweep_project(store.project, GRID, compute={"dask": client.scheduler.address})
    (store.project / "crash-0").touch()
    sweep = corrpipe.run(file)

    assert figures(sweep) == figures(swept.result)
    assert len(children(store, sweep.run_id)) == 12
    processes, columns = zip(*trainings(store.project), strict=True)
    assert columns.count(0) >= 3, "two seeds, and the attempt that died"
    assert os.getpid() not in processes and len(set(processes)) >= 2
    assert not any(client.run(lambda: "mlflow" in __import__("sys").modules).values())


def test_a_finished_result_that_dies_with_its_worker_is_waited_for(client):
    client.wait_for_workers(2)
    future = client.submit(lambda: time.sleep(1) or [os.getpid()], pure=False)
    (first,) = future.result()
    os.kill(first, signal.SIGKILL)
    while future.status == "finished":
        time.sleep(0.01)
    assert execution._fetch(future) != [first]
    client.wait_for_workers(2)
    future.cancel()
    with pytest.raises(connecting.ClusterError, match="resume"):
        execution._fetch(future)


def test_a_plugin_file_reaches_a_worker_that_has_no_such_file(client, tmp_path):
    file = tmp_path / "only_here.py"
    file.write_text("import os\nfrom corrpipe.contracts import hookimpl\nos.environ['SHIPPED'] = __file__\n")
    setup = connecting._worker_setup([file])
    shutil.rmtree(tmp_path)
    client.register_plugin(setup, name="shipping")
    client.wait_for_workers(2)
    assert all(name.endswith("only_here.py") for name in client.run(os.getenv, "SHIPPED").values())


def test_local_starts_its_own_workers(project):
    grid, compute = {"seed": [0]}, {"dask": "local", "threads": 1}
    sweep = corrpipe.run(sweep_project(project, grid, compute=compute))
    ((worker, _),) = trainings(project)
    assert sweep.best.verdict and worker != os.getpid() and not psutil.pid_exists(worker)


def test_an_absent_scheduler_is_named(project, monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_SECONDS", 0.2)
    file = sweep_project(project, {"seed": [0]}, compute={"dask": f"tcp://127.0.0.1:{free_port()}"})
    with pytest.raises(InputError, match=r"line \d+: No Dask scheduler answers at tcp://127"):
        corrpipe.run(file)


def test_without_the_extra_the_message_says_how_to_install_it(project, monkeypatch):
    monkeypatch.setattr(connecting, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install 'corrpipe\[dask\]'"):
        corrpipe.run(sweep_project(project, {"seed": [0]}, compute={"dask": "local"}))
