import json

import pytest

from corrpipe.errors import InputError
from corrpipe.tracking import Store
from tests.tracking.support import client_of, logged_run


def test_latest_is_the_last_to_finish_and_not_the_last_to_start(store):
    with store.start_run("trials", params={}) as slow:
        logged_run(store, "other")
    assert store.find.run("latest").id == slow.id


def test_latest_passes_over_deleted_runs_and_for_a_model_over_evaluations(store):
    trained, judged, deleted = logged_run(store), logged_run(store, kind="evaluate"), logged_run(store)
    client_of(store).delete_run(deleted.id)
    assert store.find.run("latest", "rows").id == judged.id
    assert store.find.model("latest") == trained.folder / "model"
    with pytest.raises(InputError, match="has no model"):
        store.find.model(judged.id)


def test_a_line_cut_short_spoils_no_later_run(store):
    logged_run(store)
    with (store.journal.folder / "finished.jsonl").open("a") as file:
        file.write('\n{"run_id": "12')
    assert logged_run(store).id == store.find.run("latest").id


def test_a_prefix_must_name_one_run(store):
    run = logged_run(store)
    assert store.find.run(run.id[:6].upper()).id == run.id
    store.journal.files(run.id[:20] + "0" * 12).mkdir(parents=True)
    with pytest.raises(InputError, match="Give more of the id"):
        store.find.run(run.id[:6])


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("latest", "no finished run"),
        ("abc123", "has an id that starts with 'abc123'"),
        ("a" * 32, "was not found"),
        ("models:/absent/1", "was not found"),
        ("models:/absent@candidate", "was not found"),
        ("out/modle", "no model folder 'out/modle'"),
    ],
)
def test_what_names_no_model_is_refused(store, reference, message):
    with pytest.raises(InputError, match=message):
        store.find.model(reference)


@pytest.mark.parametrize("reference", ["latest", "abc123", "models:/churn/1"])
def test_looking_for_a_run_creates_no_store(tmp_path, reference):
    with pytest.raises(InputError, match="corrpipe run"):
        Store(tmp_path).find.model(reference)
    assert list(tmp_path.iterdir()) == []


def test_each_registration_is_a_new_version_and_takes_the_alias(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runs = [logged_run(store), logged_run(store)]
    uris = [store.register(run.id, "churn model", "candidate") for run in runs]
    assert uris == ["models:/churn model/1", "models:/churn model/2"]
    for uri, run in [(uris[0], 0), ("models:/churn model@candidate", 1), ("models:/churn model/latest", 1)]:
        assert (store.find.model(uri) / "MLmodel").read_text() == runs[run].id
    assert list(tmp_path.iterdir()) == [store.project], "MLflow fell back on its default store"


def test_a_sweeps_model_is_its_best_trials_from_another_folder_too(store, tmp_path):
    best = logged_run(store)
    with store.start_run("trials", params={}, kind="sweep") as sweep:
        (sweep.folder / "sweep.json").write_text(json.dumps({"best": {"run_id": best.id}}))
        sweep.log_files()
    for seen in (store, Store(tmp_path / "elsewhere", store.connection.uri)):
        for run in (sweep, best):
            assert (seen.find.model(f"runs:/{run.id}/model") / "MLmodel").read_text() == best.id
