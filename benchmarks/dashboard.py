"""How quickly the pages answer in Chromium. Run it on an idle machine.

python benchmarks/dashboard.py [--quick] [--only pages|sliders|searches]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import options, table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import press, running_browser, running_server, wait_until_drawn

from boems_core.ui.navigation import PAGES

# Milliseconds from a key press on a slider until every chart that it changes has been drawn again.
_REDRAW = """() => { window.redrawn = new Promise((resolve) => {
  let pressed, last;
  document.addEventListener("keydown", () => (pressed = performance.now()), { once: true, capture: true });
  for (const chart of document.querySelectorAll(".js-plotly-plot")) chart.once("plotly_afterplot", () => {
    clearTimeout(last);
    const elapsed = performance.now() - pressed;
    last = setTimeout(() => resolve(elapsed), 700);
  });
}); }"""


def visit(browser, url):
    page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
    page.set_default_timeout(120_000)
    page.goto(url)
    wait_until_drawn(page)
    page.locator(".js-plotly-plot").first.wait_for()
    return page


def slider_seconds(page, moves):
    seconds = []
    page.wait_for_timeout(2_000)
    page.get_by_role("slider", name="SE lengthscale").focus()
    for _ in range(moves):
        page.evaluate(_REDRAW)
        page.keyboard.press("ArrowRight")
        seconds.append(page.evaluate("() => window.redrawn") / 1000)
    return np.median(seconds)


def timed(page, address):
    started = time.perf_counter()
    page.goto(address)
    wait_until_drawn(page)
    return time.perf_counter() - started


def opening_seconds(browser, url, name, repeats):
    """Until all of the page is drawn: in a browser that has none of the scripts yet, and then again."""
    seconds = []
    for _ in range(1 + repeats):  # the first warms the server
        with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
            (page := context.new_page()).set_default_timeout(120_000)
            seconds.append([timed(page, f"{url}/{name}") for _ in range(2)])
    return [name, *np.median(seconds[1:], axis=0)]


def search_seconds(browser, url, sample):
    page = visit(browser, f"{url}/explore?sample={sample}")
    page.wait_for_timeout(3_000)
    started = time.perf_counter()
    press(page, "Start")
    page.get_by_text("Best model", exact=True).wait_for()
    first = time.perf_counter() - started
    page.get_by_text("Done:").wait_for()
    last = time.perf_counter() - started
    page.close()
    return first, last


def sliders_seconds(browser, url, moves):
    rows = []
    for kernel in ("SE", "SE*PER%2BLIN"):
        sliders = visit(browser, f"{url}/learn?kernel={kernel}&points=1_1_3_0_4_-1_7_1")
        rows.append([f"a slider, with `{kernel.replace('%2B', ' + ')}`", slider_seconds(sliders, moves)])
        sliders.close()
    return rows


def searches_seconds(browser, repeats):
    waits = {sample: [] for sample in ("airline", "riders")}
    for sample in list(waits) * repeats:
        with tempfile.TemporaryDirectory() as folder, running_server(folder) as server:
            waits[sample].append(search_seconds(browser, server.url, sample))
    return [[sample, *np.median(seconds, axis=0)] for sample, seconds in waits.items()]


if __name__ == "__main__":
    parser = options(__doc__, data=False)
    parser.add_argument("--only", choices=("pages", "sliders", "searches"))
    given = parser.parse_args()
    repeats = 1 if given.quick else 3
    with running_browser() as browser:
        with tempfile.TemporaryDirectory() as folder, running_server(folder) as server:
            if given.only in (None, "pages"):
                rows = [opening_seconds(browser, server.url, name, repeats) for name in PAGES]
                print(table(["page", "seconds at a first visit", "at a later one"], rows))
            if given.only in (None, "sliders"):
                print(table(["", "seconds"], sliders_seconds(browser, server.url, 5 * repeats)))
        if given.only in (None, "searches"):
            print(
                table(["from Start on a new server", "the first model", "the last"], searches_seconds(browser, repeats))
            )
