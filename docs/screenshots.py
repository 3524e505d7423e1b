"""Takes the README's pictures from a fresh demo. It needs Chromium on the PATH."""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import requests
from playwright.sync_api import Browser, Locator, Page, sync_playwright

DOCS = Path(__file__).parent
PATIENCE_SECONDS = 300
INSTRUCTOR, STUDENT = "instructor@example.org", "student@example.org"
OPEN = "/c/who-sees-a-doctor"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def wait_until_ready(server: subprocess.Popen[bytes], url: str) -> None:
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while server.poll() is None and time.monotonic() < give_up_at:
        with suppress(requests.ConnectionError):
            if requests.get(f"{url}/healthz", timeout=PATIENCE_SECONDS).ok:
                return
        time.sleep(0.5)
    sys.exit("The demo did not start.")


@contextmanager
def demo() -> Iterator[tuple[str, dict[str, str]]]:
    """Its address, and its passwords by account. No setting of a real site reaches it."""
    own = ("PODIUM_", "DATABASE_URL", "REDIS_URL")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    environment["PODIUM_URL"] = "http://podium.example.edu"  # only shown, beside the projector's QR code
    port = free_port()
    command = [sys.executable, str(DOCS.parent / "manage.py"), "serve", "--demo", "--port", str(port)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, env=environment | {"PODIUM_DATA_DIR": folder}) as server,
    ):
        try:
            url = f"http://127.0.0.1:{port}"
            wait_until_ready(server, url)
            yield url, json.loads(Path(folder, "demo", "sign-ins.json").read_text())
        finally:
            server.terminate()


def signed_in(browser: Browser, url: str, email: str, password: str) -> Page:
    page = browser.new_page(base_url=url, viewport={"width": 1000, "height": 750}, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_SECONDS * 1000)
    page.goto("/sign-in")
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Sign out").wait_for()
    return page


def with_slips(sample: str) -> bytes:
    """A student's first try, with two predictions missing and a decimal point mistyped."""
    header, *rows = sample.splitlines()
    slips = {2: "NA", 17: "0..6412", 40: "NA"}
    lines = [f"{row.partition(',')[0]},{slips.get(place, 0.5)}" for place, row in enumerate(rows)]
    return "\n".join([header, *lines]).encode()


def scroll_to(target: Locator, room_above: int) -> None:
    target.evaluate("(it, room) => scrollBy(0, it.getBoundingClientRect().top - room)", room_above)


def pose_board(page: Page) -> None:
    page.goto("/c/wages-with-a-known-truth/leaderboard")
    page.locator("tbody").get_by_text(re.compile(r"\d to \d")).first.wait_for()  # the intervals
    scroll_to(page.locator("h1"), room_above=5)


def pose_refusal(page: Page) -> None:
    page.goto(f"{OPEN}/submissions")
    content = with_slips(page.request.get(f"{OPEN}/data/sample_submission.csv").text())
    page.locator("#id_file").set_input_files({"name": "logit.csv", "mimeType": "text/csv", "buffer": content})
    page.get_by_role("button", name="Submit", exact=True).click()
    page.locator("#feedback .error").wait_for()
    scroll_to(page.locator("h1"), room_above=5)


def pose_report(page: Page) -> None:
    page.goto("/c/physical-limitations/submissions")
    page.locator("#history tbody a").first.click()
    scroll_to(page.locator("figure").first, room_above=220)


def pose_projector(page: Page) -> None:
    page.goto(f"{OPEN}/projector")


PICTURES = {
    "board": (STUDENT, pose_board),
    "refusal": (STUDENT, pose_refusal),
    "report": (STUDENT, pose_report),
    "projector": (INSTRUCTOR, pose_projector),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", type=Path, default=DOCS / "images", metavar="FOLDER")
    folder = parser.parse_args().to
    program = (
        shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("Install Chromium first.")
    )
    with demo() as (url, passwords), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        pages = {email: signed_in(browser, url, email, password) for email, password in passwords.items()}
        for name, (email, pose) in PICTURES.items():
            pose(pages[email])
            pages[email].screenshot(path=folder / f"{name}.png", caret="initial")
            print(f"Wrote {folder / name}.png")


if __name__ == "__main__":
    main()
