"""With the real default encoder."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import corrpipe
from corrpipe import CorruptedLabelClassifier
from corrpipe.errors import InputError
from corrpipe.tables.text import pretrained
from corrpipe.tables.text.embedding import Effort, embeddings

GOOD = ["wonderful", "excellent", "great", "lovely", "fantastic", "brilliant"]
BAD = ["terrible", "awful", "horrible", "dreadful", "bad", "poor"]
THINGS = ["film", "meal", "hotel", "book", "service", "song", "trip", "game"]


@pytest.fixture(scope="module")
def encoder():
    try:
        return pretrained.Pretrained.find("default")
    except InputError as error:
        pytest.skip(f"the default encoder cannot be fetched: {error}")


@pytest.fixture(autouse=True)
def own_cache(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def fit(model):
    texts = pd.DataFrame({"body": [f"{word} {thing}" for word in GOOD + BAD for thing in THINGS]})
    classifier = CorruptedLabelClassifier(backend="logistic", text={"columns": ["body"], "model": model})
    return classifier.fit(texts, np.arange(96) < 48)


def test_it_knows_words_that_training_never_saw_and_the_saved_model_names_it(encoder, tmp_path):
    model, new = fit("default"), pd.DataFrame({"body": ["superb", "amazing", "disgusting", "worst", None]})
    scores = model.decision_function(new)
    assert scores[:2].min() > scores[2:4].max()
    model.save(tmp_path / "model")
    named = json.loads((tmp_path / "model/text/terms.json").read_text())["encoder"]
    assert (named["name"], len(named["revision"])) == (pretrained.DEFAULT_MODEL, 40)
    np.testing.assert_allclose(
        corrpipe.load(tmp_path / "model").predict(new).probability, model.predict_proba(new)[:, 1]
    )


def test_a_text_is_embedded_once_and_alike_in_any_batch(encoder):
    said = []
    effort = Effort(2, remember=True, progress=said.append)
    first = embeddings(encoder, ["a cat", "", "a cat", "word " * 2000], effort)
    assert said[-1].startswith("Embedded 2 of 2")
    second = embeddings(encoder, ["a dog", "a cat"], effort)
    assert said[-1].startswith("Embedded 1 of 1")
    assert (second[1] == first[0]).all()
    np.testing.assert_allclose(np.linalg.norm(first, axis=1), [1, 0, 1, 1], atol=1e-5)


def test_a_folder_serves_until_it_changes_or_goes(encoder, tmp_path):
    (folder := tmp_path / "encoder").mkdir()
    for file in encoder.files()[:2]:
        shutil.copy(file, folder)
    fit(folder).save(tmp_path / "model")
    for spoil, message in (
        (lambda: (folder / "tokenizer.json").write_text("{}"), "has changed since training"),
        (lambda: shutil.rmtree(folder), "encoder is missing"),
    ):
        spoil()
        pretrained._open.cache_clear()
        with pytest.raises(InputError, match=message):
            corrpipe.load(tmp_path / "model").predict(pd.DataFrame({"body": ["fine"]}))


def test_a_folder_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(InputError, match="absent is no folder here"):
        fit(tmp_path / "absent")
