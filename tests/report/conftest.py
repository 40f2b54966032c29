import shutil
from contextlib import contextmanager

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def browse():
    """Check a page on a phone and at a desk: it fits, shows its figures, and asks for nothing."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    @contextmanager
    def opened(path, figures):
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
            complaints, requests = [], []
            for kind in ("console", "pageerror", "dialog"):
                page.on(kind, lambda event: complaints.append(event))
            page.on("request", lambda sent: requests.append(sent.url))
            for width in (390, 1200):
                page.set_viewport_size({"width": width, "height": 800})
                page.goto(path.as_uri())
                boxes = "[document.documentElement, ...document.querySelectorAll('.table, pre')]"
                assert page.evaluate(f"{boxes}.every(box => box.scrollWidth <= box.clientWidth)")
                shown = page.evaluate("[...document.images].filter(i => i.naturalWidth).length")
                assert shown == figures
            assert page.locator("script").count() == 0
            yield page
        assert complaints == []
        assert {url for url in requests if not url.startswith("data:")} == {path.as_uri()}

    return opened
