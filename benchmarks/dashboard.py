"""How quickly the pages answer in Chromium. Run it on an idle machine.

python benchmarks/dashboard.py [--quick]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import options, table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import press, running_browser, running_server, wait_until_drawn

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


if __name__ == "__main__":
    quick = options(__doc__, data=False).parse_args().quick
    waits = {sample: [] for sample in ("airline", "riders")}
    with running_browser() as browser:
        for sample in list(waits) * (1 if quick else 3):
            with tempfile.TemporaryDirectory() as folder, running_server(folder) as server:
                waits[sample].append(search_seconds(browser, server.url, sample))
        medians = [[sample, *np.median(seconds, axis=0)] for sample, seconds in waits.items()]
        print(table(["from Start on a new server", "the first model", "the last of 50"], medians))
        with tempfile.TemporaryDirectory() as folder, running_server(folder) as server:
            print(table(["", "seconds"], sliders_seconds(browser, server.url, 2 if quick else 15)))
