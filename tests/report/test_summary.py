"""The summary says what the figures support, and no more."""

import io

import pytest
from rich.console import Console

from corrpipe.report.formatting import decimal, percent
from corrpipe.report.presenters import presenter_of
from corrpipe.report.summary import print_summary


def summary(result, width=100):
    console = Console(file=io.StringIO(), width=width)
    print_summary(result, console)
    return " ".join(console.file.getvalue().split())


def test_every_result_gets_its_verdict_reasons_and_figures_whole(result):
    text = summary(result, width=80)
    assert f"Verdict: {result['verdict']}" in text
    assert all(sentence in text for sentence in [*result["reasons"], result["next_step"]])
    assert all(decimal(figure["high"]) in text for figure in result["metrics"].values() if figure)
    assert not any(word in text.split() for word in ("None", "nan"))
    assert "…" not in text


def test_an_estimate_always_comes_with_its_assumption(result_of):
    result = result_of("estimated")
    for text in (summary(result), presenter_of(result).headline()):
        assert (
            f"bout {percent(result['noise']['rho_pos']['value'])} of true positives are labelled neg" in text
        )
        assert "clearest rows" in text and "ignores the features" in text


def test_an_uncertain_summary_does_not_depend_on_the_point_estimates(result_of):
    result, other = result_of("uncertain"), result_of("uncertain")
    for figure in [*other["noise"].values(), *other["metrics"].values(), other["correction"]]:
        if isinstance(figure, dict) and figure.get("source", "uncertain") == "uncertain":
            figure["value"] += 0.07
    assert (summary(result), presenter_of(result).headline()) == (
        summary(other),
        presenter_of(other).headline(),
    )
    assert "the truth can lie far outside them" in summary(result)


def test_a_range_that_the_user_gave_stays_a_range(result_of):
    assert "nywhere from 10% to 30% of true positives" in summary(result_of("range"))


def test_a_rate_that_follows_from_given_ones_has_a_value(result_of):
    result = result_of("given")
    assert f"About {percent(result['noise']['prior']['value'])} of the population" in summary(result)


def test_a_callers_threshold_is_not_called_corrected(result_of):
    text = summary(result_of("evaluate"))
    assert "at least 1.000 are predicted positive, as you set" in text and "at your threshold" in text


def test_an_unknown_prior_is_said_to_be_unknown(result_of):
    text = summary(result_of("mc"))
    assert "share of positives cannot be known" in text
    assert "ERR" not in text


def test_test_rows_lead(result_of):
    result = result_of("estimated")
    result["test"] = {"rows": 1234, "metrics": {"auc": {"value": 0.777, "low": 0.7, "high": 0.8}, "f1": None}}
    assert summary(result).startswith("On 1,234 test rows")
    assert "1,234 test rows, the true AUC is about 0.777" in presenter_of(result).headline()


@pytest.mark.parametrize(
    ("low", "value", "high", "words"),
    [
        (0.01, 0.02, 0.03, "Correcting helped: error rate is better by 0.020 (0.010 to 0.030)"),
        (-0.03, -0.02, -0.01, "Correcting hurt: error rate is worse by 0.020 (0.010 to 0.030)"),
        (
            -0.01,
            0.02,
            0.05,
            "not clear that correcting helped: error rate is between 0.010 worse and 0.050 better",
        ),
        (0, 0, 0, "made no difference"),
    ],
)
def test_correcting_is_praised_only_when_its_interval_allows(result_of, low, value, high, words):
    result = result_of("estimated")
    result["correction"] |= {"low": low, "value": value, "high": high}
    assert words in summary(result)


def test_two_scores_get_a_winner_or_a_draw(result_of):
    result = result_of("two_scores")
    assert "The score 'new' is truly better than 'old'." in presenter_of(result).headline()
    result["comparison"] |= {"better": None, "names": ["[bold]a", "[/b]"]}
    assert summary(result).startswith("The scores '[bold]a' and '[/b]' cannot be told apart.")


@pytest.mark.parametrize(
    ("sampled", "contradicts", "words"),
    [
        (300, True, "They contradict the noise model"),
        (200, False, "use the 200"),
        (0, False, "not a random sample"),
    ],
)
def test_checked_rows_are_accounted_for(result_of, sampled, contradicts, words):
    result = result_of("estimated")
    result["checked"] = {"rows": 300, "sampled": sampled, "wrong": 41, "contradicts_noise_model": contradicts}
    assert "Of 300 checked rows, 41 had a wrong label." in summary(result)
    assert words in summary(result)


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.002, "0.20%"), (0.034, "3.4%"), (0.114, "11%"), (0.998, "99.80%"), (1, "100%")],
)
def test_a_rare_share_is_not_rounded_away(share, text):
    assert percent(share) == text
