"""The page in a real browser."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
from PIL import Image

from corrpipe.web.stages import Button
from tests.servers import BROWSER

browsing = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on PATH")


@pytest.fixture(scope="module")
def browser():
    with browsing.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-background-networking"])


@pytest.fixture
def tab(browser):
    """A tab that fails its test if a script fails, or if it asks for anything beyond loopback."""
    tab, faults = browser.new_page(), []
    tab.set_default_timeout(120_000)
    tab.on("pageerror", lambda error: faults.append(error))
    tab.context.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: (faults.append(route), route.abort()),
    )
    yield tab
    tab.close()
    assert not faults


@contextmanager
def command(repo, *options):
    line = [sys.executable, "-m", "corrpipe", "review", "latest", "--out", "review.csv", "--web", *options]
    environment = {**os.environ, "PYTHONPATH": str(repo)}
    with subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield server, address
        finally:
            server.kill()


def press(tab, key, then):
    tab.keyboard.press(key)
    tab.get_by_text(then).first.wait_for()


def test_from_uncertain_to_verified_by_keyboard_alone(tab, repo, project, customers):
    truth = customers()["y_true"]

    def answer(first, last):
        for number in range(first, last + 1):
            key = "ny"[truth[int(tab.locator("dd").first.inner_text())]]
            press(tab, key, f"{number + 1} of 50" if number < 50 else "That was the last row")

    with command(repo, "--rows", "50") as (server, address):
        tab.goto(address)
        tab.get_by_role("group", name="What should “churned” be?").get_by_role(
            "button", name="yes"
        ).wait_for()
        answer(1, 10)
        press(tab, "s", "12 of 50")
        press(tab, "u", "11 of 50")
        answer(11, 20)
        tab.reload()
        answer(21, 30)

        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
        press(tab, "y", "Not saved. Cannot write review.csv: the disk is full")
        assert pd.read_csv("review.csv")["verified"].count() == 30
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        answer(31, 35)
        assert not tab.locator("#problem").inner_text()
    press(tab, "y", "Not saved. The page cannot reach corrpipe")

    with command(repo) as (server, address):
        tab.goto(address)
        press(tab, "u", "35 of 50")
        answer(35, 50)
        sheet = pd.read_csv("review.csv")
        assert sheet["verified"].tolist() == truth[sheet["row"]].map({1: "yes", 0: "no"}).tolist()
        press(tab, "f", "verified: review.csv")
        assert tab.get_by_role("row", name="Verdict").inner_text().split() == [
            "Verdict",
            "uncertain",
            "verified",
        ]
        with tab.expect_popup() as opened:
            tab.keyboard.press("r")
        opened.value.locator("svg").first.wait_for()
        press(tab, "a", "review-round2.csv")
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0 and "  verified: review.csv\n" in server.stdout.read()


def test_cells_stay_text_on_a_narrow_screen_with_a_mouse(tab, made_up, tmp_path):
    Image.new("RGB", (1200, 900)).save(tmp_path / "wide.png")
    text = '<img src="https://example.org/a.png"><script>document.title = 1</script>{{ 7 * 7 }}' + "x" * 300
    columns = {
        "<i>text": [text] * 3,
        "photo": "wide.png",
        "url": "https://example.org/b.png",
        "odd": "javascript:f()",
    }
    tab.set_viewport_size({"width": 320, "height": 600})
    tab.goto(made_up(**columns).address)
    tab.get_by_role("button", name="R&D", exact=True).dblclick(delay=50)
    tab.get_by_role("status").get_by_text("2 of 3").wait_for()
    assert (
        tab.get_by_role("heading", name="<i>text").count() == 1 and tab.locator(".text").inner_text() == text
    )
    assert tab.get_by_role("link").get_attribute("href") == "https://example.org/b.png"
    assert tab.get_by_role("img").evaluate("image => image.naturalWidth") == 1200
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
    assert tab.get_by_role("button", name="Cannot tell").bounding_box()["y"] < 560
    assert pd.read_csv(tmp_path / "review.csv")["verified"].count() == 1


def test_a_key_that_is_held_down_answers_one_row(tab, made_up, tmp_path):
    tab.goto(made_up(text=list("abcd")).address)
    tab.keyboard.down("y")
    tab.get_by_text("2 of 4").first.wait_for()
    tab.keyboard.down("y")
    press(tab, "n", "3 of 4")
    assert pd.read_csv(tmp_path / "review.csv")["verified"].dropna().tolist() == ["R&D", "-1"]


def test_an_answer_among_many_classes_takes_two_digits(tab, made_up, tmp_path):
    choices = [Button(f"{at:02}", str(at), str(at)) for at in range(12)]
    tab.goto(made_up(choices=choices, text=["a", "b", "c"]).address)
    tab.get_by_text("1 of 3").first.wait_for()
    for keys, then in (("11", "2 of 3"), ("1x01", "3 of 3"), ("1710", "That was the last row")):
        tab.keyboard.type(keys)
        tab.get_by_text(then).first.wait_for()
    assert pd.read_csv(tmp_path / "review.csv")["verified"].tolist() == [11, 1, 10]
