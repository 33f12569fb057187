"""The pages stand alone, and users' text stays text in them."""

import warnings

import matplotlib
import pandas as pd
import pytest

from corrpipe.report.page import page_of
from corrpipe.report.presenters import presenter_of
from corrpipe.report.sweep_presenter import SweepPresenter
from tests.report.reading import Page

MARKUP = '<blink a="b">R&D $x_{$</blink>'


def run_report(result, suspects, title):
    return page_of(presenter_of(result), title, suspects)


def candidate(name, result, rank, value, tied=False):
    gap = None if rank in (1, None) else {"value": 0.01, "low": -0.01 if tied else 0.005, "high": 0.03}
    figure = {"value": value, "low": value - 0.02, "high": value + 0.02}
    return {
        "name": name,
        "params": {},
        "rank": rank,
        "gap": gap,
        "tied_with_best": tied,
        "trials": [result],
        **figure,
    }


def board(*candidates, failed=()):
    return {
        "ranked_by": "auc_observed",
        "basis": "Why.",
        "notes": [],
        "candidates": candidates,
        "failed": failed,
    }


def test_every_report_stands_alone_and_opens_with_the_answers(result):
    page = Page(run_report(result, None, "churn"))
    assert all(link.startswith(("#", "data:")) for link in page.values("href", "src", "xlink:href"))
    assert "script" not in page.tags
    assert len(page.values("id")) == len(set(page.values("id")))
    assert page.texts("dt", folded=[False])[-2:] == ["Verdict", "Next"]
    assert (page.open_tags.count("svg"), page.open_tags.count("table")) == (1, 0)
    assert all(title in page.text for title in ("ROC curve", "Choice of threshold"))
    assert ("Precision and recall" in page.text) == bool(result["noise"]["prior"])
    assert "top suspects" not in page.text


def test_users_text_stays_text(result_of):
    result = result_of("two_scores")
    result["comparison"] |= {"names": [MARKUP, "old"], "better": MARKUP}
    result |= {"importance": {f"column {MARKUP}": 1.0}, "params": {MARKUP: [MARKUP]}, "reasons": [MARKUP]}
    result["warnings"] = [{"code": "any", "message": f"warning {MARKUP}"}]
    result["measure"] = result["correction"]["measure"] = MARKUP
    result["next_step"] = f"`{MARKUP}`"
    suspects = pd.DataFrame({"row": [7], MARKUP: [f"id {MARKUP}"], "label": [None], "suspicion": [0.9]})
    page = Page(run_report(result, suspects, f"title {MARKUP}"))
    assert "blink" not in page.tags
    assert all(f"{place} {MARKUP}" in page.text for place in ("title", "column", "warning", "id"))


def test_no_plot_tells_another_story_than_the_text(result_of):
    def titles(result):
        return " ".join(Page(run_report(result, None, "churn")).texts("h3"))

    result = result_of("estimated")
    assert "Floor and ceiling" in titles(result) and "Sensitivity to rho_pos" in titles(result)
    result["noise"]["rho_pos"]["value"] += 0.1
    result["metrics"]["err"] |= {"low": 0, "high": 0.9}
    assert "Floor and ceiling" not in titles(result) and "Sensitivity" not in titles(result)


def test_letters_that_matplotlibs_font_lacks_draw_no_warning(result_of):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        page = Page(run_report(result_of("given") | {"positive_label": "退款"}, None, "churn"))
    assert any("退款" in label for label in page.texts("text"))


def test_only_the_first_real_suspects_are_shown(result_of):
    suspects = pd.DataFrame({"row": range(500), "id": [f"c{n:03}" for n in range(500)], "suspicion": 0.8})
    suspects.loc[3:, "suspicion"] = 0
    text = Page(run_report(result_of("estimated"), suspects, "churn")).text
    assert "c002" in text and "c003" not in text


def test_a_report_neither_heeds_nor_changes_the_callers_plot_style(result_of):
    plain = run_report(result_of("given"), None, "churn")
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 30}):
        assert run_report(result_of("given"), None, "churn") == plain
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize(
    ("tied", "words"), [(False, "first is the best."), (True, "cannot be told apart from second")]
)
def test_a_sweep_names_a_winner_only_if_there_is_one(result_of, tied, words):
    candidates = [
        candidate("first", result_of("estimated"), 1, 0.85),
        candidate("second", result_of("mc"), 2, 0.84, tied),
        candidate(MARKUP, result_of("uncertain"), None, 0.6),
    ]
    ranked = board(*candidates, failed=[{"name": "broken", "error": MARKUP}])
    page = Page(page_of(SweepPresenter(result_of("estimated"), board=ranked), "churn"))
    assert words in page.text
    assert "4 trials" in page.text and "1 trial: broken" in page.text and "not comparable" in page.text
    assert "blink" not in page.tags and page.text.count(MARKUP) == 4
