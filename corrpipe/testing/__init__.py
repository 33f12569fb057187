"""Conformance checks for plugins, to call from pytest. Each raises AssertionError with the law that broke.

Each takes an instance, or what the YAML takes. `plugins` lists local files, as in the YAML::

    def test_mcc_conforms():
        check_measure("mcc", plugins=["mcc.py"])
"""

from corrpipe.testing.backend import check_backend
from corrpipe.testing.estimator import check_estimator
from corrpipe.testing.measure import check_measure
from corrpipe.testing.noise import check_noise_model

__all__ = ["check_backend", "check_estimator", "check_measure", "check_noise_model"]
