"""The paper's network conforms, and its output spans the range that the noise leaves."""

import numpy as np
import pytest

from corrpipe.contracts import Context, Features, Folds, Sample
from corrpipe.registry import Registry
from corrpipe.testing import check_backend


@pytest.fixture(scope="module")
def files(repo):
    return [repo / "plugins" / "menon_network.py"]


@pytest.mark.parametrize("options", [{}, {"units": 2, "bootstraps": 2}])
def test_it_conforms(files, options):
    check_backend({"name": "menon_network", **options}, plugins=files)


@pytest.mark.parametrize("bootstraps", [0, 3])
def test_the_ends_of_its_output_are_the_flip_rates(files, bootstraps):
    generator = np.random.default_rng(0)
    rows = np.arange(3000)
    truth = rows % 2 == 0
    features = Features((generator.normal(size=(3000, 2)) + 3 * truth[:, None]).astype(np.float32), (0, 0))
    labels = (truth ^ (generator.random(3000) < np.where(truth, 0.3, 0.1))).astype(float)
    backend = Registry(files).backend({"name": "menon_network", "bootstraps": bootstraps}).instance
    fit = backend.cross_fit(
        Sample(features, labels, 1 - labels), Folds(rows % 3, 3, rows % 7 == 0), Context()
    )
    output = fit.scorers[0].inner.output(features)
    assert [1 - output.max(), output.min()] == pytest.approx([0.3, 0.1], abs=0.04)
