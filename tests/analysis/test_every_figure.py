"""Checks reach every figure, and each figure says what it rests on and which rows it speaks of."""

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, audit, evaluate
from corrpipe.report.presenters import presenter_of
from corrpipe.runs.steps import job_in_memory
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import Settings


def figures_in(document):
    if isinstance(document, dict) and {"value", "low", "high"} <= set(document):
        yield document
    elif isinstance(document, dict | list):
        for each in document.values() if isinstance(document, dict) else document:
            yield from figures_in(each)


def holds(figure, true):
    return figure.low <= true <= figure.high


def sampled(truth, count, seed=0, among=None):
    luck = np.random.default_rng(seed)
    rows = luck.choice(
        np.arange(len(truth)) if among is None else np.flatnonzero(among), count, replace=False
    )
    answers = np.where(np.isin(np.arange(len(truth)), rows), truth, np.nan)
    return {"verified": answers, "verified_at_random": True}


def run(folder, frame, checks=None, noise="ccn", **data):
    frame.to_csv(folder / "data.csv", index=False)
    if checks is not None:
        pd.DataFrame({"row": checks, "verified": frame.truth[checks]}).to_csv(folder / "checks.csv")
        data["verified"] = {"path": "checks.csv", "random": True}
    data = {"path": "data.csv", "label": "label", "truth": "truth", **data}
    plan = make_plan(Settings({"data": data, "noise": noise, "backend": "logistic"}, folder))
    return job_in_memory(plan).work()[1].result


@pytest.fixture(scope="module")
def split(problem):
    """A table with test rows, whose noise follows a column or ignores them all."""

    def make(follows):
        rates = (lambda X: 0.7 * (X[:, 1] > 0), lambda X: 0.25 * (X[:, 1] <= 0)) if follows else (0.2, 0.1)
        data = problem(4500, 2.5 if follows else 5, *rates)
        frame = pd.DataFrame(data.X).add_prefix("x").assign(label=data.labels, truth=data.truth)
        return frame.assign(part=np.where(frame.index < 3000, "train", "test"), side=frame.x2 > 0)

    return make


TEST = {"test": {"where": {"part": "test"}}}


@pytest.mark.parametrize(("follows", "verdict"), [(False, "estimated"), (True, "uncertain")])
def test_test_rows_that_nobody_sampled_are_not_verified(tmp_path, split, follows, verdict):
    result = run(tmp_path, split(follows), np.arange(0, 3000, 20), **TEST)
    assert (result.verdict, result.test.verdict) == ("verified", verdict)
    assert {(each.source, each.among) for each in result.test.metrics.values()} == {(verdict, "test rows")}
    assert {(each.source, each.among) for each in result.metrics.values()} == {("verified", "training rows")}
    assert ("test_not_checked" in {each.code for each in result.warnings}) == follows
    assert f"but the test rows' figures are {verdict}" in presenter_of(result.to_dict()).headline()


def test_checked_test_rows_verify_their_figures_and_change_nothing_else(tmp_path, split):
    frame = split(True)
    before, after = (run(tmp_path, frame, np.arange(0, rows, 10), **TEST) for rows in (3000, 4500))
    assert (after.test.verdict, after.test.checked, after.checked.rows) == ("verified", 150, 300)
    assert all(holds(each, each.true) for each in after.test.metrics.values())
    assert (after.threshold, after.noise, after.metrics) == (before.threshold, before.noise, before.metrics)
    alone = run(tmp_path, frame, np.arange(3000, 4500, 10), **TEST)
    assert (alone.verdict, alone.checked, alone.test.verdict) == ("uncertain", None, "verified")


def test_every_figure_has_a_source_and_names_its_rows(tmp_path, split, problem):
    data = problem()
    results = [
        run(
            tmp_path,
            split(True),
            np.arange(0, 4500, 15),
            {"name": "ccn", "by": "side"},
            subgroups=["side"],
            **TEST,
        ),
        evaluate(data.labels, {"a": data.X[:, 0], "b": data.X[:, 1]}),
    ]
    for result in results:
        found = list(figures_in(result.to_dict()))
        assert len(found) > 20
        assert all(each["source"] and each["among"] for each in found)


def test_checks_measure_judges_who_err_together_and_leave_a_rare_one_unverified():
    luck = np.random.default_rng(0)
    truth, misleading = luck.random(3000) < 0.4, luck.random(3000) < 0.45
    votes = pd.DataFrame({name: truth & ~misleading ^ (luck.random(3000) < 0.05) for name in "abcde"}) * 1.0
    votes["e"] = votes["e"].where(votes.index < 100)
    held = []
    for seed in range(8):
        result = CorruptedLabelClassifier("labellers").fit(None, votes, **sampled(truth, 300, seed)).result_
        *judges, rare = result.noise_by
        assert ({each.rho_pos.source for each in judges}, rare.rho_pos.source) == ({"verified"}, "uncertain")
        held += [holds(each.rho_pos, 1 - votes[each.name][truth].mean()) for each in judges]
        held += [holds(each.rho_neg, votes[each.name][~truth].mean()) for each in judges]
    assert np.mean(held) > 0.85


def test_the_prior_is_that_of_the_voted_rows_until_a_sheet_draws_from_the_others():
    luck = np.random.default_rng(0)
    truth = luck.random(3000) < 0.2
    voted = luck.random(3000) < np.where(truth, 0.9, 0.35)
    votes = np.where(voted[:, None], truth[:, None] ^ (luck.random((3000, 4)) < 0.15), np.nan)
    model = CorruptedLabelClassifier("labellers")
    prior = model.fit(None, votes, **sampled(truth, 200, among=voted)).result_.noise["prior"]
    assert (prior.among, holds(prior, truth[voted].mean())) == ("rows with a vote", True)

    sheet = model.fit(None, votes).review(300)
    assert 0.4 < np.mean(~voted[sheet.row[:100]]) < 0.6
    sheet["verified"] = truth[sheet.row] * 1
    prior = model.fit(None, votes, verified=sheet).result_.noise["prior"]
    assert (prior.among, prior.source, holds(prior, truth.mean())) == ("all rows", "verified", True)
    assert prior.high - prior.low < 0.1
    assert list(model.truth_proba_[sheet.row]) == list(sheet.verified)


def test_a_period_is_verified_only_by_its_own_checks(problem):
    data, luck = problem(4000), np.random.default_rng(1)
    day = np.append(luck.integers(0, 1090, 3900), luck.integers(1100, 1200, 100)) * 4
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(day, "D")
    labels = data.truth * (luck.random(4000) < np.where(start.year == 2012, 0.1, 0.8))
    X = pd.DataFrame(data.X).add_prefix("x").assign(start=start)
    model = CorruptedLabelClassifier({"name": "pu_delayed", "start": "start"}, backend="logistic")
    periods = {each.period: each for each in model.fit(X, labels, **sampled(data.truth, 800)).result_.periods}
    assert periods["2012"].cases.source == "verified"
    assert holds(periods["2012"].cases, data.truth[start.year == 2012].sum())
    assert periods["2023"].cases.source != "verified"


def test_a_sample_of_a_few_groups_has_a_wider_interval_than_the_bootstrap_gives(problem):
    data, groups = problem(3000), np.arange(3000) // 20
    checks = {"verified": np.where(groups < 5, data.truth, np.nan), "verified_at_random": True}
    assert "few_groups" in {each.code for each in data.fit(fit={"groups": groups, **checks}).result_.warnings}


def warned(result, code):
    return " ".join(each.message for each in result.warnings if each.code == code)


@pytest.mark.parametrize(
    ("column", "role"),
    [("x2", {}), ("day", {"time": "day"}), ("site", {"subgroups": ["site"], "ignore": ["site"]})],
)
def test_checks_of_only_a_part_of_the_table_verify_nothing(tmp_path, split, column, role):
    frame = split(False).drop(columns=["part", "side"])
    values = {"x2": frame.x2, "day": frame.index // 50, "site": frame.index // 1500}[column]
    frame[column], rows = values, np.arange(0, 4500, 11)
    assert run(tmp_path, frame, rows, **role).verdict == "verified"
    result = run(tmp_path, frame, rows[np.asarray(values <= np.median(values))[rows]], **role)
    assert result.verdict != "verified"
    assert {"day": "data.time"}.get(column, column) in warned(result, "not_a_random_sample")


def test_a_feature_that_records_the_check_leaves_the_sample_random(tmp_path, split):
    frame = split(False).assign(minutes=lambda frame: np.where(frame.index % 11, np.nan, frame.x2))
    assert run(tmp_path, frame, np.arange(0, 4500, 11)).verdict == "verified"


def test_test_rows_with_one_label_are_verified_only_by_a_whole_truth_or_by_checks(tmp_path, split):
    frame = split(False)
    frame.loc[3000:, "label"] = 0
    assert run(tmp_path, frame, **TEST).test.verdict == "verified"
    checked = run(tmp_path, frame, range(3000, 4500, 5), **TEST).test
    assert checked.verdict == "verified" and holds(checked.metrics["err"], checked.metrics["err"].true)
    result = run(tmp_path, frame.assign(truth=frame.truth.where(frame.x0.abs() > 2)), **TEST)
    assert result.test.verdict == "uncertain" and "have no truth" in warned(result, "test_one_class")


def test_skips_that_fall_on_one_judge_or_subgroup_widen_its_figures():
    luck = np.random.default_rng(0)
    truth, hard = luck.random(6000) < 0.5, np.arange(6000) % 5 == 0
    votes = pd.DataFrame({name: truth ^ (luck.random(6000) < 0.05) for name in "abc"}) * 1.0
    fooled = hard & (luck.random(6000) < 0.35)
    truth ^= fooled
    votes["c"] = votes["c"].where(hard)
    how = {"subgroups": pd.DataFrame({"hard": hard})}
    sheet = audit(votes, **how).review(rows=500)
    result = audit(votes, verified=sheet.assign(verified=np.where(fooled, np.nan, truth)[sheet.row]), **how)
    judge, group = result.noise_by[-1], result.subgroups[-1]
    assert (judge.name, judge.accuracy.source, group.verdict) == ("c", "verified", "verified")
    assert holds(judge.accuracy, (votes.c == truth)[hard].mean())
    assert holds(group.noise["rho_pos"], (votes.mean(axis=1) < 0.5)[hard & truth].mean())


def test_an_abstention_in_a_column_of_checks_counts_as_skipped(tmp_path, split):
    frame, how = split(False), {"verified": {"column": "human", "random": True}, "abstain": ["unsure"]}
    answers = frame.truth.astype(int).astype(str).where(frame.index % 15 == 0)
    unsure = answers.mask((frame.index % 45 == 0) & (frame.label != frame.truth), "unsure")
    result = run(tmp_path, frame.assign(human=unsure), **how)
    assert result.verdict == "verified" and warned(result, "rows_skipped")
    assert holds(result.noise["rho_pos"], result.noise["rho_pos"].true)
    filled = run(tmp_path, frame.assign(human=answers.fillna("unsure")), **how)
    assert (filled.verdict, warned(filled, "rows_skipped")) == ("verified", "")
