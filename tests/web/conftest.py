import re
import shutil
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pandas as pd
import pytest

from corrpipe.review.pictures import Pictures
from corrpipe.review.tickets import Ticket
from corrpipe.tables.writing import write_table
from corrpipe.web.page import ReviewPage
from corrpipe.web.server import listen, serving
from corrpipe.web.sheet import SheetFile
from corrpipe.web.stages import Button, Checking


class Client:
    """Talks to the server that a test started, as the page's script does."""

    def __init__(self, page, address):
        self.page, self.address, self.place = page, address, urlsplit(address)

    def ask(self, path="", method="GET", **headers):
        with closing(HTTPConnection(self.place.netloc)) as connection:
            connection.request(
                method, path if path.startswith("/") else self.place.path + path, headers=headers
            )
            reply = connection.getresponse()
            reply.body = reply.read()
        reply.text = reply.body.decode(errors="replace")
        return reply

    def action(self, button, screen=None):
        found = re.search(rf'id="{button}"[^>]* data-action="([^"]*)"', screen or self.ask("screen").text)
        return "do/" + found[1].replace("&amp;", "&")

    def press(self, *buttons):
        """Press each button, do any job that it starts, and return the screen after the last."""
        for button in buttons:
            assert (reply := self.ask(self.action(button), "POST")).status == 200, reply.text
            if not self.page.jobs.empty():
                self.page.jobs.get()()
        return self.ask("screen").text


@pytest.fixture
def serve():
    with ExitStack() as running:

        def start(checking):
            page = ReviewPage(checking)
            return Client(page, running.enter_context(serving(page, running.enter_context(listen(None)))))

        yield start


@pytest.fixture
def made_up(serve, tmp_path):
    """Serves the sheet `name`, which no run drew. With `columns`, it is written first."""

    def start(name="review.csv", choices=None, **columns):
        if columns:
            rows = range(len(frame := pd.DataFrame(columns)))
            tickets = [str(Ticket("a" * 10, "b" * 6, row, len(rows), 0, row, 123456789)) for row in rows]
            write_table(
                pd.DataFrame({"row": rows, **frame, "verified": None, "ticket": tickets}), tmp_path / name
            )
        sheet = SheetFile(tmp_path / name, tmp_path / "lock")
        choices = choices or [Button("y", "R&D", "R&D"), Button("n", "-1", "-1")]
        return serve(Checking(sheet, "team", choices, Pictures(["photo"], [tmp_path]), lambda _: "", None))

    return start


@pytest.fixture(scope="session")
def first_project(tmp_path_factory, customers):
    """A project whose one run is uncertain, since its features say nothing."""
    import corrpipe

    folder = tmp_path_factory.mktemp("web")
    customers().to_csv(folder / "customers.csv", index=False)
    (folder / "pipeline.yaml").write_text(
        "data: {path: customers.csv, label: churned, id: customer_id, ignore: [spend, y_true]}\n"
        "noise: ccn\nbackend: logistic\n"
    )
    assert corrpipe.run(folder / "pipeline.yaml").verdict == "uncertain"
    return folder.rename(folder.with_name("web-moved"))


@pytest.fixture
def project(first_project, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(first_project, tmp_path / "project"))
    return folder
