"""Fixtures that the tests of sweeps use too."""

import shutil

import pytest

from corrpipe.tracking import Store


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying a store is much quicker than creating one."""
    store = Store(tmp_path_factory.mktemp("empty"))
    store.open()
    return store.connection.database.path


@pytest.fixture
def project(tmp_path, empty_database):
    """A project folder with an empty store, and with every character in its name that a URI must escape."""
    folder = tmp_path / "100% é #1?"
    (folder / "mlruns").mkdir(parents=True)
    shutil.copy(empty_database, folder / "mlruns")
    return folder


@pytest.fixture
def store(project):
    return Store(project)


@pytest.fixture
def quick_reports(monkeypatch):
    """Drawing the plots takes most of a tiny run's time."""
    monkeypatch.setattr("corrpipe.runs.outputs.page_of", lambda *arguments: "")
