"""Ten visitors search at once on one server. Run it on an idle machine.

One is Chromium, which walks through all the pages. The others send what a browser sends and draw nothing: ten
browsers would take the processor from the server, while in a class each has a computer of its own.

python benchmarks/classroom.py [--quick]
"""

import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from dashboard import visit
from harness import options, table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from scripted_visitor import searching_visitor
from serving import press, running_browser, running_server

BUDGET = 500
_WHOLE_PAGE_EVERY = 5
# Text that shows that the page's own content has arrived. Its charts may follow later.
_SIGNS = {
    "Compare": "Race the strategies",
    "Learn": "Covariance matrix",
    "Optimize": "The function and its",
    "Tune": "Start",
    "Runs": "evaluations, running",
    "Explore": "Click a model",
}


def watch(url, finished):
    """Starts a search and follows it. Returns the seconds of each answer, and the last progress shown."""
    with searching_visitor(url, BUDGET) as visitor:
        waits = []
        while not finished.wait(max(visitor.timer.interval - (waits[-1] if waits else 0), 0)):
            started = time.perf_counter()
            elements = visitor.rerun(visitor.timer.fragment_id if len(waits) % _WHOLE_PAGE_EVERY else "")
            waits.append(time.perf_counter() - started)
    return waits, next(element.progress.text for element in elements if element.progress.text)


def peak_megabytes(server, finished):
    """Of the server and its workers. Shared pages count in each, so this errs on the high side."""
    peak, root = 0, psutil.Process(server.process.pid)
    while not finished.wait(0.5):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(process.memory_info().rss for process in (root, *root.children(recursive=True))))
    return peak / 2**20


def walk(page):
    """The seconds that each page takes to appear."""
    seconds = {}
    for name, sign in _SIGNS.items():
        started = time.perf_counter()
        page.get_by_role("link", name=name).click()
        page.wait_for_function("(name) => document.title.startsWith(name)", arg=name)
        page.get_by_text(sign).first.wait_for()
        seconds[name] = time.perf_counter() - started
    return seconds


def lesson(server, browser, visitors, seconds):
    page, finished = visit(browser, f"{server.url}/explore?sample=airline"), threading.Event()
    page.get_by_label("Evaluations", exact=True).fill(str(BUDGET))
    page.keyboard.press("Tab")
    with ThreadPoolExecutor(visitors) as threads:
        memory = threads.submit(peak_megabytes, server, finished)
        others = [threads.submit(watch, server.url, finished) for _ in range(visitors - 1)]
        try:
            press(page, "Start")
            page.get_by_text("Best model", exact=True).wait_for()
            page.wait_for_timeout(1000 * seconds)
            pages = walk(page)
        finally:
            finished.set()
    waits, progress = zip(*(other.result() for other in others), strict=True)
    quantiles = np.quantile(np.concatenate(waits), [0.5, 0.95, 1.0])
    row = [visitors, sum(map(len, waits)), *quantiles, f"{memory.result():.0f}"]
    print(table(["visitors", "answers", "median (s)", "95% within", "slowest", "server's MB"], [row]))
    print(table(["Chromium's seconds to open", *pages], [["", *pages.values()]]))
    print("The others' progress at the end:", *progress, sep="\n")


if __name__ == "__main__":
    visitors, seconds = (2, 1) if options(__doc__, data=False).parse_args().quick else (10, 45)
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(folder, "--host", "127.0.0.1") as server,
        running_browser() as browser,
    ):
        lesson(server, browser, visitors, seconds)
