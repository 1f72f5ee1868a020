import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from integration.demo import staying_demo
from splitroute_cli.demo.desk import PASSWORD

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 740}
_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with staying_demo(tmp_path_factory.mktemp("demo"), tmp_path_factory.mktemp("log") / "demo.log", 40) as demo:
        yield demo.url


@pytest.fixture(scope="package")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Install Chromium, or set CHROMIUM to its path"
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_OFFLINE)


@pytest.fixture(scope="package")
def screenshots():
    folder = Path(os.environ.get("SCREENSHOTS", "build/screenshots"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@pytest.fixture
def signed_in(browser, site):
    """Opens a browser as someone. A script error, a breach of the CSP or a request to elsewhere fails the test."""
    contexts, faults = [], []

    def open_as(username, **options):
        contexts.append(browser.new_context(base_url=site, **{"viewport": DESKTOP} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request.url))
        page.goto("/")
        if username:
            page.get_by_label("Username or email").fill(username)
            page.get_by_label("Password").fill(PASSWORD)
            page.keyboard.press("Enter")
            expect(page.get_by_role("heading", level=1)).to_have_text("Overview")
        return page

    yield open_as
    for context in contexts:
        context.close()
    assert faults == []
