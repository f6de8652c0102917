import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.programs import missing

expect.set_options(timeout=60_000)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        if not (chromium or Path(playwright.chromium.executable_path).exists()):
            missing("Chromium")
        # Back is to work as it does for users.
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=QUIET,
            ignore_default_args=["--disable-back-forward-cache"],
        )


@pytest.fixture
def visit(browser):
    """Opens an address on a device of its own. A script error or a policy breach fails the test."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
