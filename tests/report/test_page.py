"""The pages stand alone, and users' text stays text in them."""

from html.parser import HTMLParser

import matplotlib
import pandas as pd
import pytest

from corrpipe.report import wording
from corrpipe.report.page import run_report, sweep_report

MARKUP = '<blink a="b">R&D $x_{$</blink>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += f" {data}"

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]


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


def test_every_report_stands_alone_and_opens_with_the_verdict(result):
    page = Page(run_report(result, None, "churn"))
    assert all(link.startswith(("#", "data:")) for link in page.values("href", "src", "xlink:href"))
    assert "script" not in page.tags
    assert len(page.values("id")) == len(set(page.values("id")))
    assert page.text.index(wording.MEANINGS[result["verdict"]]) < page.text.index("Figures")
    assert all(title in page.text for title in ("Calibration", "ROC curve", "Choice of threshold"))
    assert ("Precision and recall" in page.text) == bool(result["noise"]["prior"])
    assert "Top suspects" not in page.text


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
    page = Page(sweep_report(board(*candidates, failed=[{"name": "broken", "error": MARKUP}]), "churn"))
    assert words in page.text
    assert "4 trials, of which 1 failed" in page.text and "not comparable" in page.text
    assert "blink" not in page.tags and page.text.count(MARKUP) == 3
