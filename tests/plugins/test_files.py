"""The single-file plugins conform, compute what they say, and need only the public API."""

import re

import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef, precision_score, recall_score

from corrpipe import CorruptedLabelClassifier
from corrpipe.registry import Registry
from corrpipe.testing import check_estimator, check_measure, check_noise_model

SAMPLES = {"name": "two_unlabelled", "richer": 0.8, "poorer": 0.3, "population": 0.4}


@pytest.fixture(scope="module")
def files(repo):
    return sorted((repo / "plugins").glob("*.py"))


@pytest.mark.parametrize(
    ("check", "spec"),
    [
        (check_measure, "mcc"),
        (check_measure, "lee_liu"),
        (check_estimator, "roc_slope"),
        (check_noise_model, SAMPLES),
        (check_noise_model, {"name": "linear", "column": "hour"}),
    ],
)
def test_it_conforms(files, check, spec):
    check(spec, plugins=files)


@pytest.mark.parametrize("name", ["mcc", "lee_liu", "roc_slope", "two_unlabelled", "linear_noise"])
def test_a_useful_plugin_takes_under_40_lines(repo, name):
    assert len((repo / "plugins" / f"{name}.py").read_text().splitlines()) < 40


def test_all_use_the_public_api_alone(repo):
    text = "".join(file.read_text() for file in (repo / "plugins").rglob("*.py"))
    assert set(re.findall(r"(?:from|import) corrpipe\.(\w+)", text)) == {"contracts", "testing"}


def test_the_measures_agree_with_counting(files):
    generator = np.random.default_rng(0)
    truth = generator.random(500) < 0.3
    flagged = truth ^ (generator.random(500) < 0.2)
    rates = np.array([[flagged[~truth].mean()], [1 - flagged[truth].mean()], [truth.mean()]])
    registry = Registry(files)
    assert registry.measure("mcc").instance.value(*rates) == pytest.approx(matthews_corrcoef(truth, flagged))
    criterion = precision_score(truth, flagged) * recall_score(truth, flagged) / truth.mean()
    assert registry.measure("lee_liu").instance.value(*rates) == pytest.approx(criterion)


def test_two_unlabelled_samples_teach_the_true_class(files):
    generator = np.random.default_rng(0)
    sample = np.arange(3000) % 2
    truth = generator.random(3000) < np.where(sample, 0.8, 0.3)
    table = generator.normal(size=(3000, 2)) + 3 * truth[:, None]
    registry = Registry(files)
    noise, measure = registry.noise(SAMPLES).instance, registry.measure("mcc").instance
    model = CorruptedLabelClassifier(noise=noise, backend="logistic", measure=measure, random_state=0)
    assert (model.fit(table, sample).predict(table) == truth).mean() > 0.95
    assert model.result_.verdict == "given"
    assert model.result_.noise["prior"].value == pytest.approx(0.4)


def test_the_roc_slope_finds_the_flip_rates(files):
    generator = np.random.default_rng(0)
    truth = generator.random(3000) < 0.5
    table = generator.normal(size=(3000, 2)) + 3 * truth[:, None]
    labels = truth ^ (generator.random(3000) < np.where(truth, 0.2, 0.1))
    estimator = Registry(files).estimator("roc_slope").instance
    model = CorruptedLabelClassifier(noise="ccn", backend="logistic", estimator=estimator, random_state=0)
    noise = model.fit(table, labels).result_.noise
    assert [noise["rho_pos"].value, noise["rho_neg"].value] == pytest.approx([0.2, 0.1], abs=0.05)
