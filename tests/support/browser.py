"""Chromium, watched for console errors and for requests to other hosts.

Set PODIUM_SCREENSHOTS to a folder to keep a picture of each page that a test looks at.
"""

import os
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect, sync_playwright

from tests.support import data
from tests.support.services import find_program

BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge"),
    *(
        f"/Applications/{name}.app/Contents/MacOS/{name}"
        for name in ("Chromium", "Google Chrome", "Microsoft Edge")
    ),
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
UNWANTED = [
    # Chromium would render its own toolbar as web pages, which is a quarter of its work here.
    *(
        "InitialWebUI",
        "WebUIReloadButton",
        "WebUIOmniboxPopup",
        "WebUIOmniboxAimPopup",
        "PreloadTopChromeWebUI",
    ),
    "RenderDocument",
    # This list replaces Playwright's, so it repeats what keeps Chromium steady and off the network.
    *("AimEnabled", "DestroyProfileOnBrowserClose", "HttpsUpgrades", "LensOverlay", "MediaRouter"),
    *("NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch"),
]
# A refused form answers 4xx on purpose, and htmx aborts a request that a newer one replaces. Both are logged.
HARMLESS = ("status of 4", "Status Error Code 4", "htmx:sendAbort", "htmx:afterRequest")
PASSWORD = "correct-horse-42"
PATIENCE_MS = 60_000 if os.environ.get("CI") else 30_000
AXE_OPTIONS = {
    "runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"],
    "resultTypes": ["violations"],
    "preload": False,
}


def violations(page):
    """What axe-core finds against WCAG 2.2 AA and its own best practices."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = page.evaluate("options => axe.run(options).then(results => results.violations)", AXE_OPTIONS)
    return [f"{rule['id']}: {node['html'][:120]}" for rule in found for node in rule["nodes"]]


def look(page, name):
    if folder := os.environ.get("PODIUM_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True, caret="initial")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name, exact=True).first.click()


def choose_file(page, label, content, name="file.csv"):
    content = content if isinstance(content, bytes) else data.to_csv(content)
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label(label, exact=True).set_input_files(file)


def download(page, name, role="link"):
    with page.expect_download() as started:
        page.get_by_role(role, name=name, exact=True).first.click()
    return started.value.path()


def sign_in_by_link(page, remote):
    page.goto(remote.password_link)
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Save and sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def launch(playwright):
    """The machine's own browser, or else one that Playwright has installed."""
    program = find_program(*BROWSERS, playwright.chromium.executable_path)
    try:
        return playwright.chromium.launch(
            executable_path=program, args=[*QUIET, f"--disable-features={','.join(UNWANTED)}"]
        )
    except Error as error:
        if program or "Executable doesn't exist" not in error.message:
            raise
        pytest.skip(
            "no Chromium, Chrome or Edge was found (`.venv/bin/playwright install chromium` gets one)"
        )


@pytest.fixture
def new_page():
    """Makes pages, each in a browser profile of its own."""
    complaints = []

    def note_message(message):
        if message.type == "error" and not any(words in message.text for words in HARMLESS):
            complaints.append(message.text)

    def note_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            complaints.append(f"Request to {request.url}")

    with sync_playwright() as playwright:
        browser = launch(playwright)
        expect.set_options(timeout=PATIENCE_MS)

        def make(**options):
            context = browser.new_context(**{"viewport": {"width": 1200, "height": 800}} | options)
            context.set_default_timeout(PATIENCE_MS)
            page = context.new_page()
            page.on("console", note_message)
            page.on("pageerror", lambda error: complaints.append(str(error)))
            page.on("request", note_request)
            return page

        yield make
        browser.close()
    assert not complaints
