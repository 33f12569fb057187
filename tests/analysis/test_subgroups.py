import numpy as np
import pandas as pd
import pytest

from benchmarks.harness import covers
from corrpipe import InputError


def test_checks_show_which_subgroup_is_labelled_worse(problem):
    data = problem(6000, 2, lambda X: np.where(X[:, 1] > 0, 0.5, 0.1), 0.05)
    columns = {"side": np.where(data.X[:, 1] > 0, "worse", "better"), "size": np.arange(6000) < 200}
    given = {"subgroups": pd.DataFrame(columns)}
    sheet = data.fit(fit=given).review(400)
    assert (sheet.row < 200).sum() >= 30
    found = data.fit(
        fit={**given, "verified": sheet.assign(verified=data.truth[sheet.row])}
    ).result_.subgroups
    better, worse, *_ = found
    assert [each.verdict for each in found] == ["verified"] * 4
    assert better.noise["rho_pos"].high < worse.noise["rho_pos"].low
    assert ["rho_pos" in each.differs for each in found] == [True, True, False, False]
    assert all(covers(each.noise["prior"]) for each in found)


def test_without_checks_the_priors_follow_from_one_noise(problem):
    data = problem(4000)
    rich = np.random.default_rng(1).random(4000) < np.where(data.truth, 0.7, 0.3)
    result = data.fit(fit={"subgroups": pd.DataFrame({"rich": rich})}).result_
    assert sum(each.rows for each in result.subgroups) == 4000
    assert all(covers(each.noise["prior"]) and "prior" in each.differs for each in result.subgroups)


def test_too_many_subgroups_are_refused(problem):
    with pytest.raises(InputError, match="600 values"):
        problem(600).fit(fit={"subgroups": pd.DataFrame({"age": range(600)})})


def test_a_subgroup_that_cannot_be_judged_gets_no_figures(problem):
    data, at = problem(), np.arange(1500)
    groups = pd.DataFrame({"label": data.labels, "tiny": at < 2, "weightless": at > 1200})
    found = data.fit(fit={"subgroups": groups, "sample_weight": 1.0 * (at <= 1200)}).result_.subgroups
    assert [each.noise["prior"] is not None for each in found] == [False, False, True, False, True, False]
    assert not any(each.differs for each in found)


def test_a_given_prior_is_no_subgroups_own(problem):
    data = problem()
    given = {"subgroups": pd.DataFrame({"high": data.X[:, 0] > -2}), "verified_at_random": True}
    given["verified"] = np.where(np.arange(1500) < 300, data.truth, np.nan)
    found = data.fit({"name": "mc", "prior": 0.5}, fit=given).result_.subgroups
    assert [each.noise["prior"] for each in found] == [None, None]
