"""The summary, the page and the MLflow entries of a result with classes."""

import io
import re
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from corrpipe.report.presenters import presenter_of
from corrpipe.report.summary import print_summary
from corrpipe.result import NoiseBy, Subgroup
from corrpipe.tracking import entries
from corrpipe.web.figures import before_and_after
from tests.class_results import class_result, figure, names_of
from tests.report.reading import flat


def crowded(count, **options):
    """A result with all that can lengthen a summary."""
    names = names_of(count)
    result = class_result(names, **options)
    voters = [
        NoiseBy(name, 9, None, None, figure(0.9 - at / 100), figure(0.5)) for at, name in enumerate(names)
    ]
    groups = [Subgroup(name, name, 99, "estimated", result.noise, result.metrics, ("err",)) for name in names]
    return replace(result, noise_by=tuple(voters), subgroups=tuple(groups))


def shown(result):
    presenter = presenter_of(result.to_dict())
    return str(result), result._repr_html_(), presenter.headline(), presenter.tags()


@pytest.mark.parametrize("count", [3, 10, 50])
@pytest.mark.parametrize("options", [{}, {"uncertain": 2, "test": True}, {"uncertain": 3, "model": False}])
def test_the_summary_fits_a_small_screen(count, options):
    console = Console(file=io.StringIO(), width=200)
    print_summary(presenter_of(crowded(count, **options).to_dict()), console, lines_after=4)
    lines = console.file.getvalue().splitlines()
    assert len(lines) <= 16
    assert max(map(cell_len, lines)) <= 80
    assert all(line.isprintable() for line in lines)
    assert lines[-1].strip() == "corrpipe review ffffffff --rows 300 --out review.csv"


def test_the_answers_lead_and_the_test_rows_are_named():
    for text in shown(class_result(test=True))[:3]:
        text = " ".join(text.replace("&#39;", "'").split())
        assert "On the 3,000 training rows, 12% (11% to 13%) of the labels are wrong." in text
        assert "30% (29% to 31%) of true 'cat' is labelled 'dog'." in text
        assert "On the 1,234 test rows, the model's true error rate is 7.0% (6.0% to 8.0%)" in text


def test_test_rows_with_another_verdict_say_so_and_have_their_own_tag():
    result = replace(class_result(), test=class_result(uncertain=1, test=True).test)
    assert "estimated, but the test rows' figures are uncertain." in " ".join(str(result).split())
    assert shown(result)[3] == {
        "labels": "Wrong labels 12% (11–13)",
        "model": "Error rate 0–27% on 1,234 test rows",
        "evidence": "test rows uncertain; the rest estimated",
        "test ERR": "0.000–0.270",
        "true ERR": "0.050",
        "true mislabelled": "12%",
    }


def test_a_confusion_is_named_only_if_its_interval_supports_it():
    result = class_result()
    vague = tuple(tuple(replace(cell, low=0.01) for cell in row) for row in result.noise_matrix)
    assert "No two classes can be shown to be confused." in flat(str(replace(result, noise_matrix=vague)))
    text = flat(str(class_result(uncertain=1)))
    assert "true 'cat' is labelled" in text
    assert "true 'fox' is labelled" not in text
    assert "Of the 3 classes, 'fox' has only a range." in text


@pytest.mark.parametrize("count", [3, 20])
def test_the_value_of_an_uncertain_figure_shows_nowhere(count):
    def moved(part):
        if isinstance(part, dict):
            shift = {"value": part["value"] + 0.07} if part.get("source") == "uncertain" else {}
            return {key: moved(each) for key, each in part.items()} | shift
        return [moved(each) for each in part] if isinstance(part, list) else part

    result, other = (crowded(count, uncertain=2, test=True) for _ in range(2))
    object.__setattr__(other, "to_dict", lambda: moved(result.to_dict()))
    assert other.to_dict() != result.to_dict()
    assert shown(other) == shown(result)


def test_the_page_draws_every_cell_and_keeps_names_as_text():
    page = crowded(10, uncertain=2)._repr_html_()
    assert (page.count('style="--shade'), page.count('<tr class="open">')) == (100, 2)
    assert "<b>bold" not in page
    assert "&lt;b&gt;bold" in page
    assert re.search(r"Worst first.*?<td>(.*?)</td>", page, re.DOTALL)[1] == names_of(10)[-1]


def test_each_class_has_its_own_valid_keys_in_mlflow():
    from mlflow.utils.validation import _validate_metric_name

    logged = entries.metrics(class_result([*names_of(8), "x" * 300, "x" * 301]).to_dict())
    for key in logged:
        _validate_metric_name(key)
    assert len({key.casefold() for key in logged if key.endswith(".recall_low")}) == 10
    assert (logged["class._x_.mislabelled"], logged["err_observed"]) == (0, 0.25)


def test_the_review_page_sets_the_wrong_labels_and_the_measure_side_by_side():
    assert before_and_after(class_result(uncertain=1).to_dict(), class_result().to_dict())[:2] == [
        ("Wrong labels", ("", "0% to 32%"), ("12%", "11% to 13%")),
        ("Model: ERR (error rate)", ("", "0% to 25%"), ("5.0%", "4.0% to 6.0%")),
    ]
