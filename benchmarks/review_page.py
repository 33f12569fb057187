"""The review page: the time from a key to the next row, and what survives when its process is killed."""

import os
import random
import re
import shutil
import signal
import tempfile
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from benchmarks.harness import Options, Tables
from benchmarks.layout import table
from corrpipe.review.pictures import Pictures
from corrpipe.review.tickets import Ticket
from corrpipe.tables.writing import write_table
from corrpipe.web.page import ReviewPage
from corrpipe.web.server import listen, serving
from corrpipe.web.sheet import SUFFIXES, SheetFile
from corrpipe.web.stages import Button, Checking

ANSWERS = {"y": "spam", "n": "ham"}
#: In the browser: the milliseconds from each key to the frame that draws the next row.
STOPWATCH = """() => {
  window.times = [];
  let start = null;
  addEventListener("keydown", (event) => { start = event.timeStamp; }, true);
  new MutationObserver(() => requestAnimationFrame(() => start && times.push(performance.now() - start)))
    .observe(document.getElementById("screen"), { childList: true });
}"""


def write_sheet(path: Path, rows: int, words: int) -> None:
    """A sheet of texts with this many made-up words, of 6 letters on average."""
    rng = np.random.default_rng(0)
    known = np.array(["".join(rng.choice(list("etaoinshrdlu"), rng.integers(3, 10))) for _ in range(5000)])
    texts = [f'"{" ".join(rng.choice(known, words))}",\nshe said.' for _ in range(rows)]
    tickets = [str(Ticket("0" * 10, "0" * 6, row, rows, 0, row, 10**7)) for row in range(rows)]
    write_table(pd.DataFrame({"row": range(rows), "text": texts, "verified": None, "ticket": tickets}), path)


def start(path: Path) -> tuple[int, str]:
    """The id and the address of a new process that serves the sheet. A fork saves the imports."""
    reader, writer = os.pipe()
    if child := os.fork():
        os.close(writer)
        with os.fdopen(reader) as pipe:
            return child, pipe.readline().strip()
    try:
        choices = [Button(key, cell, cell) for key, cell in ANSWERS.items()]
        sheet = SheetFile(path, path.with_name("lock"))
        checking = Checking(sheet, "kind", choices, Pictures((), ()), lambda _: "", None)
        with serving(ReviewPage(checking), listen(None)) as address:
            os.write(writer, f"{address}\n".encode())
            signal.pause()
    finally:
        os._exit(1)


def page_time(options: Options) -> Tables:
    """On 2,000 texts of 3,500 characters, in Chromium."""
    from playwright.sync_api import sync_playwright

    found = {}
    for suffix in SUFFIXES:
        with tempfile.TemporaryDirectory() as folder:
            write_sheet(path := Path(folder, f"review{suffix}"), 2000, 500)
            child, address = start(path)
            try:
                with sync_playwright() as playwright:
                    tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
                    tab.goto(address, wait_until="networkidle")
                    tab.evaluate(STOPWATCH)
                    for done in range(options.count(300, quick=20)):
                        tab.keyboard.press("yn"[done % 2])
                        tab.wait_for_function("done => times.length > done", arg=done)
                    times = tab.evaluate("times")
            finally:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
        found[suffix] = dict(zip(("Median", "95th percentile"), np.percentile(times, [50, 95]), strict=True))
    caption = f"Milliseconds from a key to the frame that draws the next row, over {len(times)} answers:"
    yield table(caption, "Sheet", pd.DataFrame(found).T, 0)


def page_kills(options: Options) -> Tables:
    """SIGKILL at a random moment while answers arrive without a pause. pandas then reads the sheet."""
    rng, found = random.Random(0), {}
    for suffix, read in zip(SUFFIXES, (pd.read_csv, pd.read_excel), strict=True):
        counts = dict.fromkeys(("kills", "during a write", "acknowledged", "lost", "other cells changed"), 0)
        with tempfile.TemporaryDirectory() as folder:
            path, left = Path(folder, f"review{suffix}"), 0
            for _ in range(options.count(200, quick=5)):
                if left < 100:
                    write_sheet(path, 300, 100)
                    drawn, acknowledged = read(path).drop(columns="verified"), {}
                new = _answers_until_killed(*start(path), rng)
                acknowledged |= new
                sheet = read(path)
                left = sheet["verified"].isna().sum()
                counts["kills"] += 1
                counts["during a write"] += any(Path(folder).glob(f".*{suffix}"))
                counts["acknowledged"] += len(new)
                counts["lost"] += sum(sheet["verified"][row] != cell for row, cell in acknowledged.items())
                counts["other cells changed"] += not sheet[drawn.columns].equals(drawn)
        found[suffix] = counts
    yield table(
        "Kills, and the answers that the server had acknowledged:",
        "Sheet",
        pd.DataFrame(found).T.rename(columns=str.capitalize),
    )


def _answers_until_killed(child: int, address: str, rng: random.Random) -> dict[int, str]:
    """By row, the answers that the server acknowledged."""
    acknowledged, place = {}, urlsplit(address)
    with closing(HTTPConnection(place.netloc)) as connection, suppress(OSError, HTTPException):

        def ask(method: str, path: str) -> str:
            connection.request(method, place.path + path)
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(reply.read())
            return reply.read().decode()

        screen = ask("GET", "screen")
        threading.Timer(rng.uniform(0, 0.1), os.kill, (child, signal.SIGKILL)).start()
        while key := re.search(r"answer\?row=(\w+)", screen):
            row, choice = int(re.search(r"<dd><bdi>(\d+)", screen)[1]), rng.choice("yn")
            screen = ask("POST", f"do/answer?row={key[1]}&choice={choice}")
            acknowledged[row] = ANSWERS[choice]
    os.waitpid(child, 0)
    return acknowledged
