from dataclasses import replace

import numpy as np
import pytest

from corrpipe.ranking import Yardstick
from corrpipe.result import NoiseBy
from corrpipe.sweeps.leaderboard import Candidate, leaderboard
from corrpipe.sweeps.records import FinishedTrial
from tests.class_results import class_result, figure

RNG = np.random.default_rng(0)
#: The luck of the sample, which every trial on it shares.
SHARED = RNG.normal(0, 0.02, 400)


def trial(observed, *, corrected=0.9, err=None, own_luck=0.001, labels="same"):
    """With `err`, a trial whose figures rest on checked rows."""
    figure = {"value": err or 0.1, "low": 0.0, "high": 0.3}
    result = {
        "run_id": f"{observed}",
        "verdict": "verified" if err else "estimated",
        "metrics": {"auc": {"value": corrected, "observed": observed, "true": corrected}, "err": figure},
    }
    luck = SHARED + RNG.normal(0, own_luck, len(SHARED))
    return FinishedTrial(result, labels, {"auc_observed": observed + luck, "err": figure["value"] + luck})


def seeded(finished, seed):
    return replace(finished, result={**finished.result, "params": {"seed": seed}})


def board(target=None, **trials):
    listed = {name: each if isinstance(each, list) else [each] for name, each in trials.items()}
    candidates = [
        Candidate(name, {}, {seed: seeded(one, seed) for seed, one in enumerate(each)})
        for name, each in listed.items()
    ]
    ranking = leaderboard(candidates, target)
    return ranking, {row["name"]: row for row in ranking["candidates"]}


def test_neither_corrected_nor_true_figures_steer_the_ranking():
    ranking, rows = board(flattering=trial(0.80, corrected=1.0), better=trial(0.82, corrected=0.85))
    assert (ranking["ranked_by"], list(rows)) == ("auc_observed", ["better", "flattering"])


def test_a_trial_without_checks_does_not_win_by_its_observed_auc():
    checked = trial(0.80, err=0.23, labels="checked")
    checked = replace(checked, result={**checked.result, "checked": {"rows": 300}})
    ranking, rows = board(unchecked=trial(0.85), also_unchecked=trial(0.84), checked=checked)
    assert (ranking["ranked_by"], [row["rank"] for row in rows.values()]) == ("err", [1, None, None])
    assert next(iter(rows)) == "checked"


def test_a_paired_gap_can_be_clear_where_the_intervals_overlap():
    ranking, rows = board(first=trial(0.81), second=trial(0.80))
    assert rows["first"]["low"] < rows["second"]["high"]
    assert rows["second"]["gap"]["low"] > 0
    assert not rows["second"]["tied_with_best"] and not ranking["notes"]


def test_a_lead_within_chance_is_called_so():
    ranking, rows = board(first=trial(0.81, own_luck=0.01), second=trial(0.80, own_luck=0.01))
    assert (rows["second"]["rank"], rows["second"]["tied_with_best"]) == (2, True)
    assert "first cannot be told apart from second" in ranking["notes"][0]


def test_equal_scores_tie_in_the_order_given():
    ranking, rows = board(worse=trial(0.7), b=trial(0.8, own_luck=0), a=trial(0.8, own_luck=0, corrected=1))
    assert [(name, row["rank"]) for name, row in rows.items()] == [("b", 1), ("a", 1), ("worse", 3)]
    assert "b ties with a" in ranking["notes"][0]


def test_checked_rows_outrank_observed_auc_and_part_equal_scores():
    ranking, rows = board(
        Yardstick("err", False), a=trial(0.8, err=0.2), b=trial(0.8, err=0.1), c=trial(0.9, err=0.3)
    )
    assert (ranking["ranked_by"], list(rows)) == ("err", ["b", "a", "c"])
    assert rows["a"]["gap"]["value"] == pytest.approx(0.1)


def test_seeds_are_averaged_and_a_lucky_one_wins_nothing():
    _, rows = board(lucky=[trial(0.90), trial(0.70)], steady=[trial(0.81), trial(0.81)])
    assert [(name, row["value"]) for name, row in rows.items()] == [("steady", 0.81), ("lucky", 0.8)]
    assert rows["lucky"]["tied_with_best"]


def test_more_seeds_do_not_shrink_the_luck_of_the_sample():
    widths = [
        (row := board(only=[trial(0.8, own_luck=0)] * seeds)[1]["only"])["high"] - row["low"]
        for seeds in (1, 9)
    ]
    assert widths[1] == pytest.approx(widths[0])


def test_other_labels_and_missing_seeds_are_not_ranked_however_good_they_look():
    ranking, rows = board(
        cleaner=[trial(0.99, labels="other")] * 2, half=[trial(0.95)], a=[trial(0.7)] * 2, b=[trial(0.8)] * 2
    )
    assert {name: row["rank"] for name, row in rows.items()} == {
        "b": 1,
        "a": 2,
        "cleaner": None,
        "half": None,
    }
    assert "not ranked: cleaner" in ranking["notes"][0]
    assert "seeds failed: half" in ranking["notes"][1]


def test_a_stored_trial_with_classes_and_labellers_is_read_back_whole(tmp_path):
    result = class_result(test=True, noise_by=(NoiseBy("ann", 9, None, None, figure(0.9)),))
    FinishedTrial(result.to_dict(), "classes", {}).save(tmp_path / "trial.json")
    assert FinishedTrial.load(tmp_path / "trial.json").as_result() == result


def test_with_classes_a_trial_with_no_model_comes_last_and_a_yes_no_trial_is_not_ranked():
    def with_classes(model):
        result = class_result(model=model, params={"seed": 0}).to_dict()
        return FinishedTrial(result, "classes", {"err_observed": [0.24, 0.26]} if model else {})

    trials = {"none": with_classes(False), "some": with_classes(True), "yes/no": trial(0.99)}
    ranking = leaderboard([Candidate(name, {}, {0: each}) for name, each in trials.items()], None)
    assert [(row["name"], row["rank"], row["value"]) for row in ranking["candidates"]] == [
        ("some", 1, 0.25),
        ("none", 2, 1.0),
        ("yes/no", None, None),
    ]
