"""Web pages, as written and as a browser has them."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest


class Page(HTMLParser):
    """The elements and the text of a page."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag, kind=""):
        return [attrs for name, attrs in self.elements if name == tag and kind in attrs.get("class", "")]


def in_chromium(path):
    """The document that headless Chromium makes of a file."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--dump-dom",
    ]
    flags += [f"--user-data-dir={path.with_name('profile')}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    command = ["chromium", *flags, path.as_uri()]
    return Page(subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout)
