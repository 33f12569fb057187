import pytest

from corrpipe.sweeps.names import differences

LEAVES = [{"name": "lightgbm", "num_leaves": count, "learning_rate": 0.1} for count in (15, 31)]


@pytest.mark.parametrize(
    ("key", "values", "expected"),
    [
        ("backend", LEAVES, ["num_leaves=15", "num_leaves=31"]),
        ("backend", ["logistic", {"name": "logistic", "features": "rbf"}], ["plain", "rbf"]),
        ("backend.learning_rate", [0.1, 0.15, 1e-05], ["0.1", "0.15", "1e-05"]),
        ("noise", ["pu_censoring", "pu_case_control"], ["censoring", "case_control"]),
        ("data.path", ["exports/sales-jan.csv", "exports/sales-jul.csv"], ["jan.csv", "jul.csv"]),
        ("data.ignore", [["id", "age"], ["id", "town"]], ["age", "town"]),
        ("data.label", ["labelfromjudgeA", "labelfromjudgeB"], ["#1 labelfromjudgeA", "#2 labelfromjudgeB"]),
        ("data.sql.uri", ["mysql://me:pw@a/db", "mysql://me:pw@b/db"], ["uri=***@a/db", "uri=***@b/db"]),
        ("seed", [0], ["#1"]),
    ],
)
def test_a_trial_is_known_by_what_the_others_lack(key, values, expected):
    assert differences([{"measure": "f1", key: value} for value in values]) == expected


def test_several_keys_keep_the_grids_order():
    grid = [{"measure": measure, "seed": seed} for measure in ("err", "f1") for seed in (0, 1)]
    assert differences(grid) == ["err, seed=0", "err, seed=1", "f1, seed=0", "f1, seed=1"]
