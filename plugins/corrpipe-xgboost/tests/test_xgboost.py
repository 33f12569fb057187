"""These tests need the plugin installed: they find it by its entry point, as a user's run does."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, InputError
from corrpipe.testing import check_backend


def test_it_conforms():
    check_backend("xgboost")


def test_it_finds_the_noise_from_a_category_and_a_number():
    generator = np.random.default_rng(0)
    table = pd.DataFrame({"plan": generator.choice(list("abcd"), 2000), "spend": generator.normal(size=2000)})
    truth = table["plan"].isin(["a", "c"]) & (table["spend"] > -1)
    labels = truth ^ (generator.random(2000) < np.where(truth, 0.2, 0.1))
    model = CorruptedLabelClassifier(noise="ccn", backend="xgboost", random_state=0).fit(table, labels)
    assert model.result_.noise["rho_pos"].value == pytest.approx(0.2, abs=0.05)
    assert model.result_.noise["rho_neg"].value == pytest.approx(0.1, abs=0.05)
    assert (model.predict(table) == truth).mean() > 0.97


def test_an_option_out_of_range_is_refused():
    with pytest.raises(InputError, match="subsample"):
        check_backend({"name": "xgboost", "subsample": 2})


def test_finding_the_plugin_does_not_import_xgboost():
    code = "import sys, corrpipe_xgboost; sys.exit('xgboost' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
