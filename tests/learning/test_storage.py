import json
import shutil

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from corrpipe import InputError, load
from corrpipe.errors import CannotSaveError


@pytest.fixture(scope="module")
def saved(problem, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "model"
    problem(300).fit(backend="auto").save(folder)
    return folder


@pytest.mark.parametrize(
    "backend", ["auto", "blend", "logistic", {"name": "lightgbm", "noise_aware": True}], ids=str
)
def test_a_loaded_model_predicts_the_same_in_a_batch_and_alone(problem, tmp_path, backend):
    data = problem(300)
    model = data.fit(backend=backend)
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(data.X).probability, model.predict_proba(data.X)[:, 1])
    np.testing.assert_allclose(loaded.predict(data.X[7:8]), loaded.predict(data.X)[7:8], atol=1e-12)
    assert {path.suffix for path in (tmp_path / "model").rglob("*.*")} <= {".json", ".txt", ".npz"}


def test_damage_to_any_file_is_refused_by_name(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "copy")
    for path in [folder / "corrpipe.json", *(folder / "scorers" / "0").rglob("*.*")]:
        content = path.read_bytes()
        for damaged in (content[: len(content) // 2], content.replace(b"0", b"1", 3)):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="copy is damaged"):
                load(folder)
        path.write_bytes(content)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "corrpipe.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade corrpipe"):
        load(tmp_path)


def test_saving_never_replaces_other_files_and_never_pickles(problem, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="something other than"):
        problem(300).fit().save(tmp_path)
    with pytest.raises(CannotSaveError, match="pickle"):
        problem(300).fit(backend=LogisticRegression()).save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
