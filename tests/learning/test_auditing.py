"""`corrpipe.audit`, and its summary."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from corrpipe import InputError, audit

pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.CorrpipeWarning")
ROWS = 4_000
RNG = np.random.default_rng(0)
SYSTEM = RNG.integers(12, size=ROWS)
TRUTH = RNG.random(ROWS) < 0.3 + 0.04 * SYSTEM
VOTES = pd.DataFrame({f"judge {at}": TRUTH ^ (RNG.random(ROWS) < 0.05 + 0.04 * at) for at in range(8)})
MARKED = TRUTH & (RNG.random(ROWS) < 0.6)
GROUPS = pd.DataFrame(
    {"system": [f"a system with a long name, version {at}" for at in SYSTEM], "half": SYSTEM % 2}
)
CHECKS = {"verified": np.where(RNG.random(ROWS) < 0.2, TRUTH, np.nan), "verified_at_random": True}
KINDS = {
    "ccn": (VOTES["judge 3"], None),
    "by": (VOTES["judge 3"], {"by": "half"}),
    "pu": (MARKED, "pu_censoring"),
    "soft": (np.where(VOTES["judge 3"], 0.83, 0.17), "soft"),
    "labellers": (VOTES, None),
}


def fits_a_screen(result):
    """Warnings do not count."""
    lines = str(result).partition("\nWarning: ")[0].splitlines()
    return len(lines) <= 20 and max(map(len, lines)) <= 80 and not re.search("model|AUC", " ".join(lines))


@pytest.mark.parametrize("kind", KINDS)
def test_checks_verify_the_rate_under_each_kind_of_label(kind, tmp_path):
    result = audit(*KINDS[kind], **CHECKS, subgroups=GROUPS)
    rate = result.noise["prior"]
    assert result.verdict == "verified" and rate.low < TRUTH.mean() < rate.high < rate.low + 0.08
    for each in (result, audit(*KINDS[kind], subgroups=GROUPS)):
        assert fits_a_screen(each)
        each.report(tmp_path / "report.html")
        assert GROUPS.system[0] in (tmp_path / "report.html").read_text()
        json.dumps(each.to_dict(), allow_nan=False)


def test_one_column_alone_tells_nothing_but_its_own_share():
    result = audit(labels := VOTES["judge 3"])
    rate = result.noise["prior"]
    assert result.verdict == "uncertain" and rate.high - rate.low > 0.95
    assert rate.observed == pytest.approx(labels.mean()) and "review(rows=300)" in result.next_step
    sheet = pickle.loads(pickle.dumps(result)).review(rows=200)
    assert audit(labels, verified=sheet.assign(verified=TRUTH[sheet.row])).verdict == "verified"


def test_where_the_table_tells_nothing_no_subgroup_shows_a_range():
    system = np.arange(4000) % 2
    labels = np.random.default_rng(0).random(4000) < 0.4 + 0.4 * system
    assert "True share" not in str(audit(labels, subgroups=pd.DataFrame({"system": system})))


def test_given_rates_are_undone_in_the_weighted_share():
    labels, weights = VOTES[["judge 3"]], 1.0 + SYSTEM
    rate = audit(labels, {"rho_pos": 0.1, "rho_neg": 0.2}, sample_weight=weights).noise["prior"]
    assert rate.observed == pytest.approx(np.average(labels["judge 3"], weights=weights))
    assert rate.source == "given" and rate.value == pytest.approx((rate.observed - 0.2) / 0.7)


def test_two_samples_have_no_share_of_their_own():
    assert audit(MARKED, "pu_case_control").noise["prior"].observed is None
    with pytest.raises(InputError, match="use ccn"):
        audit(MARKED, "mc")


def test_the_summary_keeps_both_ends_of_each_ranking():
    result = audit(VOTES, **CHECKS, subgroups=pd.DataFrame({"system": [f"s{at}" for at in SYSTEM]}))
    ranked = sorted(result.subgroups, key=lambda each: -each.noise["prior"].value)
    shown = re.findall(r"^(s\d+|judge \d)  ", str(result), re.M)
    assert shown[0] == ranked[0].value and shown[-3:] == [ranked[-1].value, "judge 7", "judge 0"]


@pytest.mark.parametrize(("yes", "no"), [("PASS", "FAIL"), ("correct", "incorrect")])
def test_a_judges_words_are_understood_and_used(yes, no):
    labels = np.where(MARKED, yes, no)
    assert f"share of {yes!r}" in str(result := audit(labels.tolist()))
    assert audit(labels, positive=no).noise["prior"].observed == pytest.approx(
        1 - result.noise["prior"].observed
    )


def test_the_labels_own_share_outlasts_rows_with_no_label():
    labels = VOTES["judge 3"].where(np.arange(ROWS) % 5 > 0)
    rate = audit(labels, **CHECKS).noise["prior"]
    assert rate.among == "all rows" and rate.observed == pytest.approx(labels.mean())


@pytest.mark.parametrize("labels", [None, [], 5, np.zeros((3, 2, 2))])
def test_what_is_no_column_or_table_is_refused(labels):
    with pytest.raises(InputError, match="one column"):
        audit(labels)
