"""The studio in real Chromium. Each test leaves a picture in any STUDIO_SCREENSHOTS folder."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.programs import program

PATIENCE_MILLISECONDS = 40_000
QUIET = "--disable-background-networking", "--disable-component-update", "--disable-sync"


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        arguments = [*QUIET, "--enable-unsafe-swiftshader"]  # WebGL without a graphics card.
        with playwright.chromium.launch(executable_path=path, args=arguments) as browser:
            yield browser


@pytest.fixture
def page(browser, request):
    """A page that may not throw, break its security policy, or ask anything of another host."""
    faults = []
    with browser.new_context(
        viewport={"width": 1360, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    ) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.route(
            re.compile(r"^https?://(?!127\.0\.0\.1:)"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
        if folder := os.environ.get("STUDIO_SCREENSHOTS"):
            name = re.sub(r"\W+", "-", request.node.name)
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
    assert not faults
