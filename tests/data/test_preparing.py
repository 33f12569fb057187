import numpy as np
import pandas as pd
import pyarrow
import pytest

from corrpipe.data.preparing import prepare
from corrpipe.errors import InputError
from corrpipe.runs import steps
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import Settings
from corrpipe.threads import bounded_pools

BASE = {
    "data": {"path": "t.csv", "label": "churned", "id": "customer_id", "truth": "y_true"},
    "noise": "ccn",
    "backend": "logistic",
}
CLEAN = {"data.label": "y_true", "data.truth": None, "data.ignore": "churned"}
FEATURES = ["spend", "visits", "plan"]


@pytest.fixture
def table(customers):
    return customers(400)


@pytest.fixture
def planned(tmp_path):
    def plan(table, overrides=None, **files):
        for name, frame in {"t": table, **files}.items():
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
        return make_plan(Settings(BASE, tmp_path).overridden(overrides or {}))

    return plan


@pytest.fixture
def prepared(planned):
    return lambda *arguments, **files: prepare(planned(*arguments, **files))


def outcome_of(plan):
    data = prepare(plan)
    return steps.conclude(plan, data, steps.train(plan, data))


def codes(data):
    return {notice.code for notice in data.notices}


def without_truth(value):
    if isinstance(value, dict):
        return {key: without_truth(item) for key, item in value.items() if key != "true"}
    return value


def test_only_columns_without_a_role_are_features(prepared, table):
    table = table.assign(Home=np.arange(400) // 4, meta_a=1.5, META_b=2, **{"x[1]": 3})
    data = prepared(table, {"data.group": " home", "data.ignore": ["meta_*", "x[1]", "old_*"]})
    assert list(data.train.columns) == FEATURES
    assert data.identity.ids.tolist() == table["customer_id"].tolist()
    assert len(set(data.train.groups)) == 100
    assert codes(data) == {"ignore_unmatched"}


def test_a_row_without_a_group_is_alone(prepared, table):
    groups = prepared(table.assign(home=["a", "b", None, None] * 100), {"data.group": "home"}).train.groups
    assert sorted(np.unique(groups, return_counts=True)[1]) == [1] * 200 + [100, 100]


def test_rows_keep_their_numbers_when_others_are_left_out(planned, table):
    table.loc[[0, 7], "churned"] = None
    table["split"] = np.where(table.index % 5 == 1, "Test", "train")
    outcome = outcome_of(planned(table, {"data.test": {"where": {"split": "test"}}}))
    suspects = outcome.suspects
    assert set(suspects["row"]) == {row for row in range(400) if row % 5 != 1} - {0, 7}
    assert list(suspects) == ["row", "customer_id", "churned", "suspicion"]
    for column in ("customer_id", "churned"):
        assert suspects[column].tolist() == table[column][suspects["row"]].tolist()
    assert suspects["suspicion"].is_monotonic_decreasing
    assert outcome.result.test.rows == 80
    assert any("2 rows with a blank label" in notice.message for notice in outcome.result.warnings)


def test_suspects_are_capped_aloud(planned, table, monkeypatch):
    plan = planned(table)
    data = prepare(plan)
    trained = steps.train(plan, data)
    whole = steps.conclude(plan, data, trained)
    monkeypatch.setattr(steps, "MOST_SUSPECTS", 50)
    capped = steps.conclude(plan, data, trained)
    pd.testing.assert_frame_equal(capped.suspects, whole.suspects.head(50))
    assert codes_of(capped) - codes_of(whole) == {"suspects_capped"}


def codes_of(outcome):
    return {notice.code for notice in outcome.result.warnings}


def test_the_truth_influences_nothing_but_the_true_figures(planned, table):
    table["split"] = np.where(table.index % 5 == 1, "test", "train")
    held = {"data.test": {"where": {"split": "test"}}}
    honest = outcome_of(planned(table, held))
    inverted = outcome_of(planned(table.assign(y_true=1 - table["y_true"]), held))
    absent = outcome_of(planned(table.drop(columns="y_true"), {**held, "data.truth": None}))
    assert honest.result.metrics["auc"].true == pytest.approx(1 - inverted.result.metrics["auc"].true)
    assert honest.result.metrics["auc"].true > 0.95
    of_the_column = dict.fromkeys(["params", "calibration", "fingerprint", "test_fingerprint"])
    expected = without_truth(honest.result.to_dict()) | of_the_column
    for other in (inverted, absent):
        assert without_truth(other.result.to_dict()) | of_the_column == expected
        pd.testing.assert_frame_equal(other.suspects, honest.suspects)
        pd.testing.assert_frame_equal(other.model.predict(table), honest.model.predict(table))


def test_a_test_file_equals_the_same_rows_picked_by_where(planned, table):
    picked = planned(table.assign(late=table.index >= 300), {"data.test": {"where": {"late": True}}})
    expected = outcome_of(picked).result.test
    later = table[300:].rename(columns=str.upper).iloc[:, ::-1]
    assert outcome_of(planned(table[:300], {"data.test": "later.csv"}, later=later)).result.test == expected


def test_test_rows_may_have_a_truth_and_no_label(prepared, table):
    table["split"] = np.where(table.index >= 300, "survey", "train")
    table.loc[300:, "churned"] = None
    table.loc[:309, "y_true"] = None
    data = prepared(table, {"data.test": {"where": {"split": "survey"}}, "noise": "pu_case_control"})
    assert data.train.truth is None
    assert np.isnan(data.test.labels).all()
    assert data.test.truth.tolist() == table["y_true"][310:].tolist()
    assert codes(data) == {"blank_test_rows"}


def test_test_rows_that_were_trained_on_draw_a_warning(prepared, table):
    assert "test_overlap" in codes(prepared(table[:300], {"data.test": "later.csv"}, later=table[290:]))


def test_two_files_equal_one_with_a_label(prepared, table):
    table = table.sort_values("churned", ascending=False, kind="stable")
    one = prepared(table, {"noise": "pu_case_control"})
    yes, no = (table[table["churned"] == word].drop(columns="churned") for word in ("yes", "no"))
    files = {"data.path": None, "data.label": None, "data.positives": "p.csv", "data.unlabelled": "u.csv"}
    two = prepared(table, {**files, "noise": "pu_case_control"}, p=yes, u=no.iloc[:, ::-1])
    pd.testing.assert_frame_equal(two.train.columns, one.train.columns)
    np.testing.assert_array_equal(two.train.labels, one.train.labels)
    np.testing.assert_array_equal(two.train.truth, one.train.truth)


@pytest.mark.parametrize(("blank", "rows"), [("unlabelled", 400), ("skip", 390)])
def test_a_blank_beside_both_pu_labels_needs_a_meaning(prepared, table, blank, rows):
    table.loc[:9, "churned"] = None
    with pytest.raises(InputError, match=r"data\.blank"):
        prepared(table, {"noise": "pu_censoring"})
    assert len(prepared(table, {"noise": "pu_censoring", "data.blank": blank}).train.labels) == rows


@pytest.mark.parametrize("words", [(0, 1), ("no", "yes"), (7, 2)])
def test_a_truth_is_understood_beside_a_label_of_many_classes(prepared, table, words):
    truth = table["y_true"].to_numpy()
    table = table.assign(churned=np.arange(400) % 10, y_true=np.array(words)[truth])
    np.testing.assert_array_equal(prepared(table, {"data.positive": [0, 2]}).train.truth, truth)


def test_a_typo_in_the_truth_is_not_taken_for_a_negative(prepared, table):
    table = table.assign(churned=np.resize(["gold", "iron", "tin"], 400), y_true="tin")
    table.loc[5, "y_true"] = "glod"
    with pytest.raises(InputError, match="'glod' in row 5"):
        prepared(table, {"data.positive": ["gold"]})


def test_a_sheet_outlives_a_change_of_features_but_not_of_data(prepared, table):
    before = prepared(table).identity.fingerprint
    assert prepared(table, {"data.ignore": "plan"}).identity.fingerprint == before
    assert prepared(table.assign(spend=table["spend"] + 1)).identity.fingerprint != before


@pytest.mark.parametrize(
    ("overrides", "says"),
    [
        ({"data.path": "tt.csv"}, "no file .*tt.csv. Did you mean 't.csv'"),
        ({"data.label": "churn"}, "--set data.label: .*Did you mean 'churned'"),
        ({"data.ignore": ["vists"]}, "Did you mean 'visits'"),
        ({"data.ignore": "*"}, "No column .* is left"),
        ({"data.truth": "churned"}, "both data.label and data.truth"),
        ({"data.blank": "unlabelled"}, "pu_censoring"),
        ({"data.test": "t.csv"}, "trained on"),
        ({"data.test": "part.csv"}, "lacks 1 feature .*'plan'"),
        ({"data.test": "bare.csv"}, "No row of data.test has a label"),
        ({"data.test.where.plan": "pluss"}, "Did you mean 'plus'"),
        ({"data.test.where.plan": ["basic", "plus", "pro"]}, "every row"),
        ({"data.verified": "part.csv"}, "no column 'verified'"),
        ({"data.verified": "unsure.csv"}, "In unsure.csv: .*'maybe'"),
        ({"noise": "pconf", "data.label": "visits"}, r"\(0, 1\]"),
        ({"noise": "mc"}, "prior"),
        ({"noise.rho_pos": 0.5, "noise.rho_neg": 0.5}, "--set noise"),
        ({"backend": {"name": "lightgbm", "num_leafs": 3}}, "--set backend: .*num_lea"),
        ({"tracking.register": "a/b"}, "cannot name a registered model"),
        ({"inject.rho_pos": 0.1}, "remove data.truth"),
        ({**CLEAN, "inject.rho_pos": 0.1, "noise": "pconf"}, "confidences"),
        ({**CLEAN, "inject.rho_neg": 0.1, "noise": "pu_censoring"}, "rules out"),
        ({**CLEAN, "inject": {}, "noise": "pu_case_control"}, "above 0"),
    ],
)
def test_wrong_input_is_refused_before_training(prepared, table, overrides, says):
    unsure = pd.DataFrame({"row": [1, 2], "verified": ["yes", "maybe"]})
    with pytest.raises(InputError, match=says):
        prepared(table, overrides, part=table.drop(columns="plan"), bare=table[FEATURES], unsure=unsure)


@pytest.mark.parametrize(
    ("noise", "rho_neg"), [("ccn", 0.1), ({"name": "mc", "prior": 0.4}, 0.1), ("pu_censoring", 0)]
)
def test_inject_flips_the_stated_shares(prepared, table, noise, rho_neg):
    overrides = {**CLEAN, "noise": noise, "inject": {"rho_pos": 0.3, "rho_neg": rho_neg}}
    data = prepared(table, overrides).train
    np.testing.assert_array_equal(data.truth, table["y_true"])
    assert 1 - data.labels[data.truth == 1].mean() == pytest.approx(0.3, abs=0.004)
    assert data.labels[data.truth == 0].mean() == pytest.approx(rho_neg, abs=0.004)
    np.testing.assert_array_equal(prepared(table, overrides).train.labels, data.labels)
    assert (prepared(table, {**overrides, "seed": 1}).train.labels != data.labels).any()


def test_inject_under_case_control_leaves_a_fair_unlabelled_sample(prepared, table):
    data = prepared(table, {**CLEAN, "noise": "pu_case_control", "inject.rho_pos": 0.6}).train
    assert data.truth[data.labels == 1].all()
    assert (data.labels == 0).sum() == 240
    assert data.truth[data.labels == 0].mean() == pytest.approx(table["y_true"].mean(), abs=0.004)


def test_plans_share_exactly_the_work_that_they_have_in_common(planned, table):
    def shared(overrides, base=None):
        first, second = planned(table, base), planned(table, {**(base or {}), **overrides})
        return first.data_key == second.data_key, first.training_key == second.training_key

    assert shared({"measure": "f1", "estimator": "bbe"}) == (True, True)
    assert shared({"seed": 1}) == shared({"backend": "lightgbm"}) == (True, False)
    assert shared({"data.ignore": "plan"}) == shared({"noise": "pu_censoring"}) == (False, False)
    assert shared({"seed": 1}, {**CLEAN, "inject.rho_pos": 0.1}) == (False, False)


def test_the_resolved_pipeline_holds_defaults_and_no_password(planned, table):
    plan = planned(table, {"tracking.uri": "http://me:hunter2@127.0.0.1:9", "noise.rho_pos": 0.1})
    assert "hunter2" not in plan.yaml() + str(plan.params)
    assert {"noise": "ccn", "noise.rho_pos": 0.1, "measure": "err", "seed": 0}.items() <= plan.params.items()


def test_a_numeric_table_is_not_copied_on_its_way_to_the_learner(tmp_path, monkeypatch):
    from corrpipe.data import preparing

    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)).astype("f4"), columns=list("abcd"))
    frame.assign(y=frame["a"] > 0).iloc[:, [0, 4, 1, 2, 3]].to_parquet(tmp_path / "t.parquet")
    settings = Settings({"data": {"path": "t.parquet", "label": "y"}, "noise": "ccn"}, tmp_path)
    source = preparing.read_source(settings)
    monkeypatch.setattr(preparing, "read_source", lambda *arguments: source)
    features = prepare(make_plan(settings)).train.columns
    assert all(np.shares_memory(features[name].to_numpy(), source.frame[name].to_numpy()) for name in "abcd")


def test_arrows_pools_are_bounded_and_put_back():
    before = pyarrow.cpu_count(), pyarrow.io_thread_count()
    with bounded_pools(3):
        assert (pyarrow.cpu_count(), pyarrow.io_thread_count()) == (3, 3)
    assert (pyarrow.cpu_count(), pyarrow.io_thread_count()) == before
