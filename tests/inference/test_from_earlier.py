"""`rates_from`: an earlier run's rates serve a new batch, with their uncertainty."""

import json

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, audit
from corrpipe.errors import InputError


def batch(seed, prior, rho_pos=0.1, rho_neg=0.3, rows=3000):
    luck = np.random.default_rng(seed)
    truth = (luck.random(rows) < prior).astype(int)
    return truth ^ (luck.random(rows) < np.where(truth, rho_pos, rho_neg)), truth


def checks(truth, every=6):
    return {"verified": np.where(np.arange(len(truth)) % every, np.nan, truth), "verified_at_random": True}


def carried(earlier, name="ccn"):
    return {"name": name, "rates_from": earlier}


@pytest.fixture(scope="module")
def earlier():
    labels, truth = batch(0, 0.5)
    return audit(labels, **checks(truth))


def width(figure):
    return figure.high - figure.low


def test_a_new_batch_gets_its_own_rate_and_the_earlier_uncertainty(earlier):
    labels, truth = batch(1, 0.75)
    result = audit(labels, noise=carried(earlier))
    prior = result.noise["prior"]
    assert (result.verdict, prior.source) == ("given", "given")
    assert prior.low <= truth.mean() <= prior.high
    assert "That assumes" in result.reasons[0]
    for name in ("rho_pos", "rho_neg"):
        assert result.noise[name].value == pytest.approx(earlier.noise[name].value)
        assert width(result.noise[name]) == pytest.approx(width(earlier.noise[name]), rel=0.25)
    exact = {name: earlier.noise[name].value for name in ("rho_pos", "rho_neg")}
    assert width(prior) > 1.3 * width(audit(labels, noise={"name": "ccn", **exact}).noise["prior"])


def test_uncertain_rates_stay_uncertain_and_impossible_ones_become_so(earlier):
    labels, _ = batch(1, 0.5)
    assert audit(labels, noise=carried(audit(labels))).verdict == "uncertain"
    result = audit(batch(2, 0.05, rho_neg=0.02)[0], noise=carried(earlier))
    assert (result.verdict, "no room" in result.reasons[-1]) == ("uncertain", True)


@pytest.mark.parametrize(("rho_neg", "changed"), [(0.3, False), (0.55, True)])
def test_new_checks_test_whether_the_judge_has_changed(earlier, rho_neg, changed):
    labels, truth = batch(3, 0.3, rho_neg=rho_neg)
    result = audit(labels, noise=carried(earlier), **checks(truth, 10))
    assert (result.verdict, result.checked.contradicts_noise_model) == ("verified", changed)
    assert ("have changed" in result.reasons[-1]) == changed


def test_a_subgroup_keeps_its_own_rates_and_the_total_follows_the_mix():
    def week(seed, share_of_b):
        system = np.where(np.random.default_rng(seed).random(6000) < share_of_b, "B", "A")
        labels, truth = batch(seed + 1, 0.4, rho_neg=np.where(system == "B", 0.5, 0.05), rows=6000)
        return labels, truth, pd.DataFrame({"system": system})

    labels, truth, systems = week(10, 0.5)
    first = audit(labels, subgroups=systems, **checks(truth))
    labels, truth, systems = week(20, 0.9)
    result = audit(labels, subgroups=systems, noise=carried(first))
    for before, now in zip(first.subgroups, result.subgroups, strict=True):
        assert now.noise["rho_neg"].value == pytest.approx(before.noise["rho_neg"].value)
        assert now.noise["prior"].low <= 0.4 <= now.noise["prior"].high
    assert result.noise["prior"].low <= truth.mean() <= result.noise["prior"].high


def two_systems(seed, priors, names="AB", rho_pos=0.1, rows=12_000):
    """Labels, true labels and systems. The judge passes half of the second system's failures."""
    second = np.arange(rows) >= rows // 2
    labels, truth = batch(seed, np.where(second, *priors[::-1]), rho_pos, np.where(second, 0.5, 0.05), rows)
    return labels, truth, pd.DataFrame({"system": np.where(second, names[1], names[0])})


@pytest.fixture(scope="module")
def by_system():
    labels, truth, systems = two_systems(0, (0.4, 0.4))
    return audit(labels, subgroups=systems, **checks(truth, 3))


def test_the_total_follows_the_subgroups_own_shares_of_positives(by_system):
    labels, truth, systems = two_systems(1, (0.1, 0.9))
    result = audit(labels, carried(by_system), subgroups=systems)
    prior, parts = result.noise["prior"], [each.noise["prior"].value for each in result.subgroups]
    assert prior.low <= truth.mean() <= prior.high
    assert prior.value == pytest.approx(np.mean(parts), abs=0.005)


def test_the_mix_is_that_of_the_weights():
    labels, truth, systems = two_systems(0, (0.4, 0.4))
    weights = np.where(systems.system == "A", 9, 1)
    first = audit(labels, subgroups=systems, sample_weight=weights, **checks(truth, 3))
    assert [each.share for each in first.subgroups] == pytest.approx([0.9, 0.1])
    for today in (weights, None, 10 - weights):
        prior = audit(labels, carried(first), subgroups=systems, sample_weight=today).noise["prior"]
        assert prior.value == pytest.approx(np.average(truth, weights=today), abs=0.03)


def test_a_chain_of_runs_keeps_the_first_rates_and_lends_none_to_a_new_subgroup(by_system):
    labels, _, systems = two_systems(1, (0.4, 0.4), "AC")
    second = audit(labels, carried(by_system), subgroups=systems)
    third = audit(labels, carried(second), subgroups=systems)
    assert (third.noise, third.subgroups) == (second.noise, second.subgroups)
    assert (third.verdict, third.differences[0].differs) == ("given", False)
    assert "gaps are left open" in " ".join(str(third).split())


def test_new_checks_end_a_chain(earlier):
    labels, truth = batch(3, 0.3, rho_neg=0.55)
    second = audit(labels, carried(earlier), **checks(truth))
    assert audit(labels, carried(second)).noise["rho_neg"].value == pytest.approx(0.55, abs=0.05)


def test_a_subgroup_whose_labels_refute_its_rates_has_no_real_gap(by_system):
    labels, _, systems = two_systems(1, (0.4, 0.4))
    labels[-5900:] = 1
    result = audit(labels, carried(by_system), subgroups=systems)
    assert [each.verdict for each in result.subgroups] == ["given", "uncertain"]
    assert not result.differences[0].differs


def test_the_rates_of_the_other_class_are_refused():
    labels, truth = (np.where(each, "pass", "fail") for each in batch(0, 0.5))
    first = audit(labels, verified=truth, verified_at_random=True, positive="fail")
    with pytest.raises(InputError, match="would be swapped"):
        audit(labels, carried(first))


def test_votes_carry_the_majoritys_rates_only_to_the_same_judges():
    def votes(seed, prior, names):
        luck, truth = np.random.default_rng(seed), batch(seed + 1, prior)[1]
        lenient = luck.random(3000) < 0.3
        return pd.DataFrame({name: (truth | lenient) ^ (luck.random(3000) < 0.1) for name in names}), truth

    table, truth = votes(0, 0.5, "abc")
    first = audit(table, **checks(truth))
    table, truth = votes(5, 0.25, "abc")
    result = audit(table, noise=carried(first, "labellers"))
    assert result.noise["prior"].low <= truth.mean() <= result.noise["prior"].high
    assert {each.rho_neg.source for each in result.noise_by} == {result.verdict} == {"given"}
    assert audit(votes(5, 0.25, "abx")[0], noise=carried(first, "labellers")).verdict == "uncertain"
    assert audit(table | (np.arange(3000) > 20)[:, None], carried(first, "labellers")).verdict == "uncertain"
    with pytest.raises(InputError, match="noise model labellers, and do not describe"):
        audit(table["a"], noise=carried(first))


def test_a_trained_run_takes_them_from_a_file(earlier, problem, tmp_path):
    (tmp_path / "result.json").write_text(json.dumps(earlier.to_dict()))
    result = problem(3000, 2, 0.1, 0.3).fit(carried(str(tmp_path))).result_
    error = result.metrics["err"]
    assert (error.source, error.low <= error.true <= error.high) == ("given", True)


@pytest.mark.parametrize(
    ("noise", "said"),
    [
        ({"rho_pos": 0.1}, "rho_pos cannot be given too"),
        ({"name": "soft"}, "no fixed rates"),
        ({"rates_from": "nowhere"}, "holds no result"),
        ({"rates_from": {"a": 1}}, "not the result of a run"),
    ],
)
def test_what_cannot_be_carried_is_refused(earlier, noise, said):
    with pytest.raises(InputError, match=said):
        CorruptedLabelClassifier({**carried(earlier), **noise}).fit(np.eye(40), np.arange(40) % 2)
