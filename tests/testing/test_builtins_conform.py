"""Every built-in passes the check that a stranger's plugin is held to."""

import pytest

from corrpipe.registry import Registry
from corrpipe.testing import check_backend, check_estimator, check_measure, check_noise_model

CHECKS = {
    "noise": check_noise_model,
    "backend": check_backend,
    "estimator": check_estimator,
    "measure": check_measure,
}
DEFAULTS = [(each["kind"], each["name"]) for each in Registry().describe() if each["provider"] == "corrpipe"]
WITH_OPTIONS = [
    ("noise", {"name": "ccn", "rho_pos": 0.1}),
    ("noise", {"name": "ccn", "rho_pos": 0.1, "rho_neg": 0.2}),
    ("noise", {"name": "ccn", "prior": 0.3}),
    ("noise", {"name": "pu_censoring", "prior": 0.6}),
    ("noise", {"name": "pu_case_control", "prior": 0.3}),
    ("noise", {"name": "mc", "alpha": 0.1, "prior": 0.3}),
    ("noise", {"name": "pconf", "prior": 0.3}),
    ("noise", {"name": "ccn", "by": "site"}),
    ("noise", {"name": "pu_delayed", "start": "opened", "reported": "closed"}),
    ("backend", {"name": "logistic", "features": "rbf"}),
    ("estimator", {"name": "quantile", "q": 1}),
    ("measure", {"name": "cost", "false_negative": 5}),
    ("measure", {"name": "fbeta", "beta": 2}),
]


@pytest.mark.parametrize(("kind", "spec"), DEFAULTS + WITH_OPTIONS, ids=str)
def test_a_builtin_conforms(kind, spec):
    CHECKS[kind](spec)
