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
