import pytest

from corrpipe.errors import InputError
from corrpipe.spec.gate import make_gate

RESULT = {
    "verdict": "estimated",
    "noise": {"rho_pos": {"value": 0.1, "low": 0.05, "high": 0.2}, "prior": None},
    "metrics": {
        "auc": {"value": 0.9, "low": 0.849999, "high": 0.95},
        "err": {"value": 0.1, "low": 0.05, "high": 0.15},
        "cost": {"value": 2.0},
    },
    "test": {"metrics": {"auc": {"value": 0.7}}},
}


def unmet(require, has_test=True):
    return make_gate(require, "cost", False, has_test=has_test, has_truth=False).unmet(RESULT)


@pytest.mark.parametrize(
    ("name", "met", "failed"),
    [
        ("verdict", ["estimated", "verified"], "verified"),
        ("auc", 0.9, 0.91),
        ("auc_low", 0.8, 0.85),
        ("err_high", 0.15, 0.12),
        ("cost", 3, 1),
        ("rho_pos_high", 0.3, 0.1),
        ("test_auc", 0.6, 0.8),
        ("auc", {"min": 0.5, "max": 0.95}, {"max": 0.8}),
    ],
)
def test_a_bare_number_is_the_worst_that_is_acceptable(name, met, failed):
    assert unmet({name: met}) == ()
    (failure,) = unmet({name: failed})
    assert name in failure


def test_a_near_miss_shows_enough_digits():
    assert "0.849999, below the required 0.85" in unmet({"auc_low": 0.85})[0]


def test_a_figure_that_cannot_be_known_fails():
    assert "cannot know" in unmet({"prior": {"min": 0}})[0]


@pytest.mark.parametrize(
    ("require", "says"),
    [
        ({"auc_lo": 0.8}, "Did you mean 'auc_low'"),
        ({"verdict": "verifed"}, "Did you mean 'verified'"),
        ({"verdict": []}, "not a verdict"),
        ({"auc": ">0.8"}, "should be a number"),
        ({"auc": {"min": 0.9, "max": 0.1}}, "min above its max"),
        ({"prior": 0.1}, "min: "),
        ({"test_auc": 0.8}, "Add data.test"),
        ({"auc_true": 0.8}, "Add data.truth"),
    ],
)
def test_a_condition_that_cannot_be_checked_is_refused(require, says):
    with pytest.raises(InputError, match=says):
        unmet(require, has_test=False)


def test_the_test_rows_have_a_verdict_of_their_own():
    gate = make_gate({"test_verdict": "estimated"}, "err", False, has_test=True, has_truth=False)
    assert gate.unmet({**RESULT, "test": {"verdict": "estimated"}}) == ()
    (failure,) = gate.unmet({**RESULT, "test": {"verdict": "uncertain"}})
    assert failure == "the test verdict is uncertain, not estimated"
    with pytest.raises(InputError, match=r"Add data\.test"):
        unmet({"test_verdict": "estimated"}, has_test=False)
