"""The summary says what the figures support, and no more."""

import io
import re
import shlex

import pytest
from rich.cells import cell_len
from rich.console import Console

from corrpipe.inference import messages
from corrpipe.report.formatting import percent
from corrpipe.report.once import said_once
from corrpipe.report.own_words import in_own_words, word_for
from corrpipe.report.presenter import Step, Surroundings
from corrpipe.report.presenters import presenter_of
from corrpipe.report.summary import print_details, print_summary
from corrpipe.report.terminal import step_lines
from corrpipe.report.verdict import reasons
from tests.report.reading import flat, repeated, states


def printed(result, print_it=print_summary):
    console = Console(file=io.StringIO(), width=80)
    print_it(presenter_of(result), console)
    return console.file.getvalue()


def summary(result):
    return flat(printed(result))


def details(result):
    return flat(printed(result, print_details))


def test_the_details_have_every_reason_and_figure_once(result):
    text = details(result)
    assert f"Verdict: {result['verdict']}" in text
    assert all(sentence in text for sentence in [*reasons(result), result["next_step"]])
    assert all(
        states(text, figure) for figure in result["metrics"].values() if figure and figure["low"] < 0.99
    )
    assert not any(word in text.split() for word in ("None", "nan"))
    assert "…" not in text
    assert repeated([text]) == []


def test_long_names_and_reasons_do_not_push_the_answers_off_the_screen(result):
    long = "退款与账单问题的其他咨询以及投诉建议类别" * 4
    result |= {"positive_label": long, "reasons": [f"Reason {at} is long. " * 6 for at in range(9)]}
    figures = {"verdict": "estimated", "noise": result["noise"], "metrics": result["metrics"]}
    result["subgroups"] = [
        {"column": long, "value": f"{at} {long}", "rows": 99, "differs": ["prior", "err"], **figures}
        for at in range(9)
    ]
    lines = printed(result).splitlines()
    assert len(lines) <= 20 and max(map(cell_len, lines)) <= 80
    assert {"Labels:", "Model:", "Verdict:", "Next:"} <= {line.split()[0] for line in lines}


def test_an_estimate_always_comes_with_its_assumption(result_of):
    result = result_of("estimated")
    for text in (summary(result), presenter_of(result).headline()):
        assert f"the labels miss {percent(result['noise']['rho_pos']['value'])} (" in text
        assert "clearest rows" in text and "do not depend on the other columns" in text


def test_an_uncertain_summary_does_not_depend_on_the_point_estimates(result_of):
    result, other = result_of("uncertain"), result_of("uncertain")
    for figure in [*other["noise"].values(), *other["metrics"].values(), other["correction"]]:
        if isinstance(figure, dict) and figure.get("source", "uncertain") == "uncertain":
            figure["value"] += 0.07
    assert (details(result), presenter_of(result).tags()) == (details(other), presenter_of(other).tags())
    assert "the truth can then lie far outside these ranges" in summary(result)


def test_the_doubt_that_is_shown_is_one(result_of):
    clear = f"About 67% of the true negatives look near-certain, {messages.CAN_BE_READ}"
    result = result_of("uncertain") | {"reasons": [messages.REFERENCE, clear, "Too few rows are sure."]}
    assert "Verdict: uncertain. Too few rows are sure." in summary(result)
    assert messages.BY_RULE in summary(result_of("estimated") | {"reasons": [clear, messages.BY_RULE]})


def test_a_short_screen_loses_asides_before_cautions(result_of):
    result = checked(result_of("estimated"), sampled=0) | {"run_id": "f" * 32}
    result["baseline"]["low"] = -0.1
    console = Console(file=io.StringIO(), width=80)
    print_summary(presenter_of(result, Surroundings(corrections=9)), console, lines_after=8)
    text = flat(console.file.getvalue())
    assert "no better" in text and "not a random sample" in text and "clean command" not in text


def test_a_long_command_goes_on_as_a_shell_reads_it():
    command = f"corrpipe predict latest 'my tables/{'x' * 40} a.csv' --project {'y' * 40} --out scores.csv"
    lines = [each.plain for each in step_lines(Step("Score:", command))[1:]]
    assert max(map(len, lines)) <= 80
    assert shlex.split("\n".join(lines).replace("\\\n", "")) == shlex.split(command)


def test_a_range_that_the_user_gave_stays_a_range(result_of):
    assert "the labels miss 10% to 30% of those" in summary(result_of("range"))


def test_a_rate_that_follows_from_given_ones_has_a_value(result_of):
    result = result_of("given")
    assert f"{percent(result['noise']['prior']['value'])} (" in summary(result)


def test_a_callers_threshold_is_not_called_corrected(result_of):
    text = details(result_of("evaluate"))
    assert "at least 1.000 are flagged, as you set" in text and "at your threshold" in text


def test_an_unknown_prior_is_said_to_be_unknown(result_of):
    text = details(result_of("mc"))
    assert "cannot tell how many of the population" in text
    assert "ERR" not in text


def test_verified_test_rows_lead_and_silence_the_doubts_of_the_training_rows(result_of):
    result = result_of("uncertain")
    result["baseline"]["low"] = -0.1
    assert "may be no better" in summary(result)
    error = {"value": 0.24, "low": 0.2, "high": 0.28, "source": "verified"}
    result["test"] = {"rows": 1234, "verdict": "verified", "metrics": {"err": error, "f1": None}}
    assert summary(result).startswith(
        "Model: On the 1,234 test rows, the model's true error rate is 24% (20% to 28%)."
    )
    assert "Verdict: verified on the test rows" in summary(result)
    assert "no better" not in details(result)
    assert presenter_of(result).tags()["model"] == "Error rate 24% (20–28) on 1,234 test rows"


@pytest.mark.parametrize(
    ("low", "value", "high", "words"),
    [
        (
            0.01,
            0.02,
            0.03,
            "Correcting helped: error rate on the 1,500 rows is better by 2.0 points (1.0 to 3.0)",
        ),
        (
            -0.03,
            -0.02,
            -0.01,
            "Correcting hurt: error rate on the 1,500 rows is worse by 2.0 points (1.0 to 3.0)",
        ),
        (-0.01, 0.02, 0.05, "is between 1.0 points worse and 5.0 better"),
        (0, 0, 0, "made no difference"),
    ],
)
def test_correcting_is_praised_only_when_its_interval_allows(result_of, low, value, high, words):
    result = result_of("estimated")
    result["correction"] |= {"low": low, "value": value, "high": high}
    assert words in details(result)


def test_two_scores_get_a_winner_or_a_draw_and_each_figure_is_named(result_of):
    result = result_of("two_scores")
    assert "The score 'new' is truly better than 'old'." in presenter_of(result).headline()
    result["comparison"]["differences"][0] |= {"low": -0.01, "high": 0.01}
    assert "better than 'old' in AUC, but cannot be told from it in error rate" in summary(result)
    result["comparison"]["better"] = "old"
    assert states(summary(result).partition("That of 'new'")[0], result["comparison"]["rival_metrics"]["err"])
    assert presenter_of(result).tags()["model"].startswith("'old': ")
    assert "on 'new' are flagged" in details(result) and "The threshold of 'old' is" in details(result)
    result["comparison"] |= {"better": None, "names": ["[bold]a", "[/b]"]}
    assert summary(result).startswith("Model: The scores '[bold]a' and '[/b]' cannot be told apart.")


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [
        (0.01, 0.03, "It beats m/1 there"),
        (-0.06, 0.05, "not surely better than m/1"),
        (-0.03, -0.01, "It loses to m/1"),
    ],
)
def test_the_champion_is_in_the_summary_and_a_rejected_model_is_not_advised(result_of, low, high, words):
    gain = {"measure": "err", "value": (low + high) / 2, "low": low, "high": high}
    result = checked(result_of("estimated")) | {
        "run_id": "f" * 32,
        "model_uri": "runs:/f/model",
        "next_step": "",
    }
    result |= {"champion": {"model": "m/1", "gain": gain}}
    result["warnings"] = [{"code": "requirement_failed", "message": "It does not beat m/1."}] * (low < 0)
    presenter = presenter_of(result, Surroundings(table="t.csv"))
    assert words in presenter.headline()
    assert presenter.step().command.startswith("corrpipe predict") == (low > 0)


def checked(result, sampled=300):
    for figure in [*result["noise"].values(), *result["metrics"].values()]:
        if isinstance(figure, dict) and sampled:
            figure["source"] = "verified"
    verdict = "verified" if sampled else result["verdict"]
    return result | {"verdict": verdict, "checked": {"rows": 300, "sampled": sampled, "wrong": 41}}


@pytest.mark.parametrize(
    ("sampled", "words"), [(300, "."), (200, "; they use the 200"), (0, "; they are not a random")]
)
def test_checked_rows_are_accounted_for(result_of, sampled, words):
    assert f"41 had a wrong label{words}" in summary(checked(result_of("estimated"), sampled))


def test_only_a_run_that_still_needs_its_noise_model_warns_of_it(result_of):
    doubt, leak = "The noise follows the region.", "A column copies the label."
    notices = [{"code": "feature_dependent_noise", "message": doubt}, {"code": "label_leak", "message": leak}]
    unchecked, verified = (
        checked(result_of("estimated"), count) | {"warnings": notices} for count in (0, 300)
    )
    assert said_once(presenter_of(unchecked)).warnings == [doubt, leak]
    assert said_once(presenter_of(verified)).warnings == [leak]
    assert doubt in details(verified) and doubt not in summary(verified)


def test_uncertain_subgroups_are_not_said_to_be_alike(result_of):
    result = result_of("uncertain")
    group = {
        "column": "sex",
        "rows": 750,
        "differs": [],
        "noise": result["noise"],
        "metrics": result["metrics"],
    }
    result["subgroups"] = [group | {"value": each, "verdict": "uncertain"} for each in "fm"]
    assert "Not tested" in summary(result) and "No subgroup" not in details(result)
    result["subgroups"][0]["verdict"] = "estimated"
    assert "1 of the 2 could not be tested" in summary(result)


def test_the_worst_of_many_labellers_comes_first_and_all_are_listed(result_of):
    def labeller(at):
        wrong = {"value": at / 100, "low": at / 200, "high": at / 50, "source": "estimated"}
        right = {"value": 1 - at / 100, "low": 1 - at / 50, "high": 1 - at / 200, "source": "estimated"}
        return {"name": f"w{at}", "rows": 900 - at, "rho_pos": wrong, "rho_neg": wrong, "accuracy": right}

    result = result_of("estimated") | {"noise_by": [labeller(at) for at in range(1, 41)]}
    assert "The worst of 40 labellers seems to be 'w40', right on 60% (20% to 80%)." in summary(result)
    assert re.findall(r"^w(\d+)", printed(result, print_details), re.MULTILINE)[:40] == [
        *map(str, range(40, 0, -1))
    ]


@pytest.mark.parametrize(
    ("column", "positive", "word"),
    [
        ("churned", None, "'churned'"),
        ("status", "churned", "'churned'"),
        ("stayed", "no", "stayed = no"),
        ("grade", [3, 4], "grade = 3 or 4"),
        ("label", "negative", "label = negative"),
        ("reported", None, "positive"),
        ("noisyLabel", None, "positive"),
        ("y_noisy", None, "positive"),
        ("vote_*", None, "positive"),
        (["a", "b"], "spam", "'spam'"),
        (None, None, "positive"),
    ],
)
def test_a_positive_is_called_what_the_table_calls_it(column, positive, word):
    assert word_for(column, positive) == word


def test_a_name_in_a_reason_is_not_reworded():
    sentence = "The true positives vary with 'true positives', and the model's are labelled positive."
    assert in_own_words(sentence, "'{ill}'") == (
        "The truly '{ill}' rows vary with 'true positives', and the model's are labelled '{ill}'."
    )


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (0.0002, "0.02%"),
        (0.002, "0.2%"),
        (0.114, "11%"),
        (0.93, "93%"),
        (0.998, "99.8%"),
        (1, "100%"),
    ],
)
def test_a_rare_share_is_not_rounded_away(share, text):
    assert percent(share) == text
