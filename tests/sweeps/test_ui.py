"""`corrpipe ui` on a sweep, in a real browser."""

import socket
from contextlib import chdir

import pytest

from corrpipe.cli import main
from corrpipe.report.presenters import presenter_of
from tests.tracking.viewing import needs_browser, viewing

BEST, WORSE = "backend=column, measure=err, seed=0", "backend=column(index=1), measure=err, seed=0"


@needs_browser
def test_the_link_shows_the_sweep_whose_runs_compare_and_whose_reports_open(swept):
    with viewing(swept.store.project) as page:
        model = presenter_of(swept.result.best.to_dict()).tags()["model"]
        page.get_by_role("gridcell", name=model).first.wait_for()
        page.set_viewport_size({"width": 1900, "height": 1100})
        page.locator(".ag-cell", has_text="sweep of backend, measure, seed").get_by_role("button").click()
        page.get_by_role("link", name=f"★ plain, err, 0 · best, {swept.result.best.verdict}").wait_for()
        for name in (BEST, WORSE):
            page.locator(".ag-row", has_text=name).get_by_role("checkbox").check()
        page.get_by_text("Compare", exact=True).click()
        page.get_by_text("Comparing 2 Runs").wait_for()
        page.locator("svg").get_by_text("auc_observed").first.wait_for()

        page.get_by_role("link", name=swept.result.best.run_id).first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        report = page.frame_locator("iframe#html")
        report.get_by_text(swept.result.best.verdict).first.wait_for()
        assert report.locator("svg").count() >= 4

        page.get_by_role("tab", name="Overview").click()
        page.get_by_role("link", name="sweep of backend").click()
        page.get_by_role("heading", name="sweep of backend").wait_for()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("report.html").click()
        page.frame_locator("iframe#html").get_by_text("Leaderboard").wait_for()

        page.get_by_text("Model training").first.click()  # the cure that the command prints
        page.locator(".ag-cell", has_text="sweep of backend").wait_for()
        page.get_by_role("link", name="Model registry").click()
        page.add_locator_handler(
            page.get_by_role("dialog"), lambda tour: tour.get_by_label("Close").first.click()
        )
        page.get_by_role("table").get_by_role("link", name="churn", exact=True).click()
        page.get_by_text("Version 1").first.wait_for()


def test_a_port_that_is_taken_is_refused(project, capfd):
    with socket.create_server(("127.0.0.1", 0)) as taken, chdir(project), pytest.raises(SystemExit) as stop:
        main(["ui", "--port", str(taken.getsockname()[1])])
    assert stop.value.code == 2
    assert "Choose another with --port" in capfd.readouterr().err
