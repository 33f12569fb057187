import json

import numpy as np
import pytest

from corrpipe import CorruptedLabelClassifier, InputError, load


@pytest.fixture(scope="module")
def data(customers):
    table = customers(200)
    return table[["spend", "visits", "plan"]], table["churned"]


def fit(data, **options):
    return CorruptedLabelClassifier(backend={"name": "lightgbm", "num_iterations": 10, **options}).fit(*data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone_constraints": [1]}, "each of 3 features, and has 1"),
        ({"mc": (1, 0, 0, 0)}, "and has 4"),
        ({"monotonic_cst": "1,0"}, "and has 2"),
        ({"monotone_constraint": 1}, "and has 1"),
        ({"monotone_constraints": np.array([0, 0, 1])}, "feature 2 .* holds categories"),
        ({"monotone_constraints": {"spend": 1}}, "Give a list"),
        ({"monotone_constraints": [1, "up", 0]}, "-1, 0 or 1"),
        ({"feature_penalty": [1.0]}, "and has 1"),
        ({"max_bin_by_feature": [9, 9]}, "and has 2"),
        ({"max_bin_by_feature": [9, 1, 9]}, "above 1"),
        ({"cegb_penalty_feature_lazy": [1]}, "and has 1"),
        ({"cegb_penalty_feature_coupled": [1]}, "and has 1"),
        ({"interaction_constraints": [[0, 3]]}, "from 0 to 2"),
        ({"interaction_constraints": [["spend"]]}, "from 0 to 2"),
        ({"num_leaves": [4, 8]}, "LightGBM refuses"),
    ],
    ids=str,
)
def test_a_list_that_does_not_fit_the_features_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        fit(data, **options)


@pytest.mark.parametrize("constraints", [[-1, 0, 0], "-1,0,0", np.array([-1.0, 0, 0])], ids=str)
def test_one_that_fits_is_obeyed(data, constraints):
    model = fit(data, mc=constraints, interaction_constraints=[[0, 1], [2]])
    rising = data[0].assign(visits=5, plan="pro").sort_values("spend")
    assert (np.diff(model.decision_function(rising)) <= 0).all()


def test_numpy_options_are_pythons_own(data, tmp_path):
    def options(whole, real, flag, array):
        trees = {"name": "lightgbm", "n_estimators": whole(10), "eta": real(0.5), "extra_trees": flag(True)}
        trees |= {"noise_aware": flag(False), "interaction_constraints": [array([0, 1]), [whole(2)]]}
        return {
            "backend": {"name": "blend", "members": [trees]},
            "noise": {"name": "ccn", "rho_neg": {"low": real(0.125), "high": real(0.25)}},
            "measure": {"name": "cost", "false_negative": whole(2)},
            "threads": whole(1),
            "random_state": whole(3),
        }

    plain, model = (
        CorruptedLabelClassifier(**options(*types)).fit(*data)
        for types in ((int, float, bool, list), (np.int64, np.float32, np.bool_, np.array))
    )
    assert json.dumps(model.result_.to_dict()) == json.dumps(plain.result_.to_dict())
    model.save(tmp_path)
    np.testing.assert_array_equal(
        load(tmp_path).predict(data[0]).probability, plain.predict_proba(data[0])[:, 1]
    )


@pytest.mark.parametrize("name", ["auto", "logistic", "lightgbm"])
@pytest.mark.parametrize("option", ["class_weight", "scale_pos_weight"])
def test_class_weights_point_to_the_measure(data, name, option):
    with pytest.raises(InputError, match="Set `measure` instead"):
        CorruptedLabelClassifier(backend={"name": name, option: 2}).fit(*data)
