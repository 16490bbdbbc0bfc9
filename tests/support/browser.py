"""Chromium, failing any test in which a page logs an error or calls another host."""

import contextlib
import subprocess

from playwright.sync_api import sync_playwright

from tests.support.services import require
from tests.support.slow import only_in_slow_tests

AXE_VERSION = "4.14.1"


@contextlib.contextmanager
def chromium():
    only_in_slow_tests("a browser")
    executable = require("chromium", "chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@contextlib.contextmanager
def watched_page(browser, url, **options):
    """Its `complaints` must be empty when it closes."""
    context = browser.new_context(
        base_url=url, permissions=["clipboard-read", "clipboard-write"], **options
    )
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.complaints = []
    page.on(
        "console", lambda message: message.type == "error" and page.complaints.append(message.text)
    )
    page.on("pageerror", lambda error: page.complaints.append(error.stack))
    page.on("dialog", lambda dialog: page.complaints.append("a dialog opened"))
    own = (url, "data:", "blob:")
    page.on(
        "request",
        lambda request: request.url.startswith(own) or page.complaints.append(request.url),
    )
    yield page
    assert page.complaints == []
    context.close()


def charts_drawn(page):
    page.wait_for_function(
        "() => [...document.querySelectorAll('.chart')].every((c) => c.querySelector('.main-svg'))"
    )


def axe_source(folder):
    command = [
        require("npm", "npm"),
        "install",
        "--silent",
        "--no-audit",
        "--prefix",
        folder,
        f"axe-core@{AXE_VERSION}",
    ]
    subprocess.run(command, check=True)
    return (folder / "node_modules/axe-core/axe.min.js").read_text()


def serious_findings(page, axe):
    page.evaluate(axe)
    return [
        (finding["id"], finding["nodes"][0]["html"][:200], finding["nodes"][0]["failureSummary"])
        for finding in page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        if finding["impact"] in ("serious", "critical")
    ]
