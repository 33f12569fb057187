import pytest

from corrpipe.errors import InputError
from corrpipe.spec.gate import make_gate
from tests.class_results import class_result


def gate(require, **facts):
    return make_gate(
        require, "err", False, **{"has_test": True, "has_truth": False, "has_classes": True} | facts
    )


@pytest.mark.parametrize(
    ("require", "failure"),
    [
        ({"err": 0.06, "f1_low": 0.9, "test_ber_high": 0.1, "test_verdict": "estimated"}, None),
        ({"mislabelled_high": 0.1}, "mislabelled_high is 0.1267, above the allowed 0.1"),
        ({"test_err": 0.06}, "test_err is 0.07, above the allowed 0.06"),
        ({"classes": {"Dog": {"mislabelled": 0.1, "prior": {"min": 0.3}}, "*": {"recall_low": 0.8}}}, None),
        ({"classes": {"cat": {"test_recall": 0.85}}}, "test_recall of 'cat' is 0.8, below the required 0.85"),
        ({"classes": {"cat": {"recall_low": 0.9}}}, "recall_low of 'cat' is 0.89, below the required 0.9"),
        (
            {"classes": {"*": {"mislabelled": 0.01}}},
            "mislabelled of 'cat' is 0.3, above the allowed 0.01, and it fails for 'fox' too",
        ),
        (
            {"classes": {7: {"f1": 0}}},
            "require.classes names '7', which is no class, among 'cat', 'dog', 'fox'",
        ),
    ],
)
def test_a_condition_reads_its_own_figure(require, failure):
    assert gate(require).unmet(class_result(test=True).to_dict()) == ((failure,) if failure else ())


@pytest.mark.parametrize("name", ["auc_low", "test_recall", "rho_pos", "prior", "difference", "beats"])
def test_what_only_a_yes_no_label_has_is_refused(name):
    with pytest.raises(InputError, match=f"require.{name} is only for a yes/no label"):
        gate({name: 0.5})


@pytest.mark.parametrize(
    ("require", "facts", "message"),
    [
        ({"mislabelled": 0.1}, {"has_classes": False}, "needs data.classes"),
        ({"classes": {"cat": {"f1": 0.9}}}, {"has_scores": False}, "needs a model"),
        ({"classes": {"cat": {"test_f1": 0.9}}}, {"has_test": False}, "needs held-out rows"),
        ({"classes": {"cat": 0.9}}, {}, "should give each class its conditions"),
        ({"classes": {"cat": {"recal": 0.9}}}, {}, "no figure of a class"),
    ],
)
def test_a_condition_that_cannot_be_judged_is_refused(require, facts, message):
    with pytest.raises(InputError, match=message):
        gate(require, **facts)
