"""A comparison on two workers against one, and searches killed at random moments. Run it on an idle machine.

python benchmarks/workers.py [--quick]
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import cached, options, table

from boems_core.runs.storage.run_file import read_log

BOEMS = (sys.executable, "-m", "boems_core")


def boems(*arguments):
    return subprocess.run([*BOEMS, *map(str, arguments)], check=True, capture_output=True).stdout


def speed_up(folder, budget):
    """The whole command is timed, with the start of its workers."""
    seconds, scores = [], []
    for count in (1, 2):
        what = ("sample:airline", "sample:sunspots", "--strategies", "auto,boems", "--seeds", 3, "--budget", budget)
        started = time.perf_counter()
        printed = boems("compare", *what, "--workers", count, "--json", "--out", folder / f"{count}.jsonl")
        seconds.append(time.perf_counter() - started)
        scores.append([search["score"] for search in json.loads(printed)])
    return [f"{seconds[0] / seconds[1]:.2f}", scores[0] == scores[1]]


def history(path):
    return [(evaluation.kernel, evaluation.score) for evaluation in read_log(path).records]


def killed(folder, kill, search, unbroken, seconds):
    """How many whole lines were on disk, whether all were kept, and whether it then ended as the unbroken run."""
    path = folder / f"killed-{kill}.jsonl"
    process = subprocess.Popen([*BOEMS, *search, "--out", path], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while not path.exists() and process.poll() is None:
        time.sleep(0.002)
    time.sleep(np.random.default_rng(kill).uniform(0, seconds))
    process.kill()
    process.wait()
    written, kept = path.read_bytes().count(b"\n") - 1, history(path)
    boems("resume", path)
    return written, len(kept) == written and kept == unbroken[:written], history(path) == unbroken


if __name__ == "__main__":
    quick = options(__doc__, data=False).parse_args().quick
    budget, kills = (5, 2) if quick else (30, 20)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        row = cached("workers", ("speed", budget), lambda: speed_up(folder, budget))
        print(table(["two workers, times as fast as one", "same scores"], [row]), flush=True)
        search = ("search", "sample:sunspots", "--budget", str(budget))
        boems(*search, "--out", folder / "unbroken.jsonl")
        unbroken, seconds = history(folder / "unbroken.jsonl"), read_log(folder / "unbroken.jsonl").records[-1].seconds
        written, whole, same = np.transpose(
            [
                cached("workers", (kill, budget), lambda kill=kill: killed(folder, kill, search, unbroken, seconds))
                for kill in range(kills)
            ]
        )
    row = [kills, f"{written.min()} to {written.max()}", whole.sum(), same.sum()]
    print(table(["kills", "evaluations done by then", "nothing lost", "continued to the same history"], [row]))
