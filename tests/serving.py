"""A real server and a real browser, for the browser tests and the benchmarks of the dashboard."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_IS_DRAWN = """() => document.querySelector("[data-testid=stApp][data-test-script-state=notRunning]")
    && !document.querySelector("[data-testid*=Skeleton]")
    && [...document.querySelectorAll("[data-testid^=stBidiComponent]")]
        .every((chart) => !chart.clientWidth || chart.closest("details:not([open])")
            || chart.querySelector(".main-svg"))"""

_READ_TRACES = """({ _fullData }) => {
    const plain = (values) => values?.length === undefined || values.split ? values : [...values].map(plain);
    return Object.fromEntries(_fullData.map(({ name, x, y, z }) => [name, { x: plain(x), y: plain(y), z: plain(z) }]));
}"""


@dataclass(frozen=True)
class Server:
    url: str
    home: Path
    log: Path
    process: subprocess.Popen


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running_server(folder, *options, command=(sys.executable, "-m", "boems_core"), patience=120):
    """`boems app` on a free port, with its runs and its log in `folder`."""
    port = free_port()
    home, log = Path(folder) / "home", Path(folder) / "server.log"
    environment = os.environ | {"BOEMS_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"}
    with log.open("w") as output:
        arguments = [*command, "app", "--port", str(port), *options]
        process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + patience
        while "BOEMS is at" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", home, log, process)
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def running_browser(*flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic", *flags])
        yield browser
        browser.close()


def wait_until_drawn(page):
    """Wait for the page's script to have run to its end, and for its controls and charts to have loaded."""
    page.locator("[data-testid=stMain] [data-testid=stElementContainer]:visible").first.wait_for()
    page.wait_for_function(_IS_DRAWN, polling=50)


def press(page, label):
    page.get_by_role("button", name=label).first.click()


def upload_data(page, name, text):
    file = {"name": name, "mimeType": "", "buffer": text.encode()}
    page.locator("[class*=_file_uploads] input[type=file]").set_input_files(file)


def chart(page, key):
    return page.locator(f".st-key-{key} .js-plotly-plot")


@contextmanager
def wait_for_change(page, key):
    before = chart(page, key).evaluate("(chart) => JSON.stringify(chart.data)")
    yield
    changed = "([chart, before]) => JSON.stringify(chart.data) != before"
    page.wait_for_function(changed, arg=[chart(page, key).element_handle(), before])


def go_to(page, path):
    """Another address in the same browser, which has the scripts already."""
    page.goto(urljoin(page.url, path))
    wait_until_drawn(page)


def traces(page, key):
    """What a chart has drawn, by name."""
    return chart(page, key).evaluate(_READ_TRACES)
