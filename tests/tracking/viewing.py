"""`corrpipe ui` in a real browser."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.servers import BROWSER, free_port

needs_browser = pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on PATH")


@contextmanager
def running_ui(folder):
    """Yields the link that the command prints. Afterwards, checks that SIGTERM stops the server too."""
    port = free_port()
    command = [sys.executable, "-m", "corrpipe", "ui", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            os.kill(process.pid, signal.SIGTERM)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@contextmanager
def viewing(folder):
    """Yields a laptop's page that has followed the link, and can reach nothing but the UI."""
    browsing = pytest.importorskip("playwright.sync_api")
    with running_ui(folder) as link, browsing.sync_playwright() as playwright:
        site = link.partition("/#")[0]
        assert site.startswith("http://127.0.0.1:")
        browser = playwright.chromium.launch(
            executable_path=BROWSER, args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith((site, "blob:", "data:")), lambda route: route.abort())
        page.goto(link)
        yield page
