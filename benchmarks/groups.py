"""`boems forecast --by --at` on 200 and on 2,000 small groups: cost, memory and first progress; Ctrl-C and kill -9.

python benchmarks/groups.py [--quick]
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from harness import cached, options, table

from boems_core.runs.storage.run_file import read_log

BOEMS = (sys.executable, "-m", "boems_core")
ROWS, PLANNED = 12, 3


def write_files(folder, count):
    rng, months = np.random.default_rng(0), pd.date_range("2023-01-01", periods=ROWS + PLANNED, freq="MS")
    rows = pd.DataFrame(
        {"item": np.repeat([f"item {i}" for i in range(count)], len(months)), "month": np.tile(months, count)}
    )
    rows["sales"] = (100 + rng.normal(1, 3, (count, len(months))).cumsum(axis=1)).ravel().round(1)
    is_past = rows["month"] < months[ROWS]
    rows[is_past].to_csv(folder / "sales.csv", index=False)
    rows[~is_past].drop(columns="sales").to_csv(folder / "plan.csv", index=False)
    (folder / "run.jsonl").unlink(missing_ok=True)


def started(folder, where):
    """Searches of one model keep the fits cheap, so that any cost which grows with the groups shows."""
    what = ("sales.csv", "--by", "item", "--at", "plan.csv", "--budget", "1", "--out", "run.jsonl")
    with (folder / "forecast.csv").open("w") as output:
        return psutil.Popen(
            [*BOEMS, "forecast", *what, *where], cwd=folder, stdout=output, stderr=subprocess.PIPE, text=True
        )


def whole_run(folder, count, where, cluster):
    """Processor seconds and the largest resident size, of the command and of its workers."""
    write_files(folder, count)
    spent, peaks, first = {one.pid: -sum(one.cpu_times()[:2]) for one in cluster}, {}, []
    before, process = dict(spent), started(folder, where)

    def listen():
        for line in process.stderr:
            if not first and " of " in line and "groups:" in line:
                first.append(sum(process.cpu_times()[:2]))

    threading.Thread(target=listen, daemon=True).start()
    while process.poll() is None:
        try:
            for one in (process, *process.children(recursive=True), *cluster):
                spent[one.pid] = before.get(one.pid, 0) + sum(one.cpu_times()[:2])
                peaks[one.pid] = max(peaks.get(one.pid, 0), one.memory_info().rss / 1e6)
        except psutil.Error:
            pass
        time.sleep(0.25)
    assert len(pd.read_csv(folder / "forecast.csv")) == count * PLANNED
    own = peaks.pop(process.pid)
    return {"seconds": sum(spent.values()), "command": own, "worker": max(peaks.values()), "first": first[0]}


def interrupted(folder, count, where, ending, after):
    """How many groups were on disk at the signal, how many opened afterwards, and whether those stayed."""
    write_files(folder, count)
    process, path = started(folder, where), folder / "run.jsonl"
    while process.poll() is None and (written := path.exists() and path.read_bytes().count(b"\n") - 1) < after:
        time.sleep(0.05)
    process.send_signal(ending)
    process.communicate()
    kept = read_log(path).records
    assert len(kept) < count, "the signal stopped nothing"
    subprocess.run([*BOEMS, "resume", path, *where], check=True, capture_output=True)
    resumed = read_log(path).records
    return [written, len(kept), resumed[: len(kept)] == kept and len(resumed) == count]


@contextmanager
def dask_cluster(folder):
    """The options that name it, and its processes: a scheduler and two workers, on this computer."""
    dask, card, quiet = (sys.executable, "-m", "dask"), folder / "scheduler.json", {"stderr": subprocess.DEVNULL}
    shared = ("--scheduler-file", card, "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    processes = [psutil.Popen([*dask, "scheduler", *shared, "--port", "0"], **quiet)]
    try:
        while not (card.exists() and card.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.2)
        processes += [psutil.Popen([*dask, "worker", *shared, "--nthreads", "1", "--no-nanny"], **quiet) for _ in "12"]
        address = json.loads(card.read_text())["address"]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2)
        yield ("--scheduler", address), processes
    finally:
        for process in processes:
            process.kill()


def measure(folder, name, where, cluster, counts):
    few, many = (cached("groups", [name, n], lambda n=n: whole_run(folder, n, where, cluster)) for n in counts)
    memory = [f"{few[part]:.0f} and {many[part]:.0f}" for part in ("command", "worker")]
    print(
        table(
            [
                "on",
                f"cost of {counts[1]:,} over {counts[0]:,}",
                "the command's MB",
                "a worker's MB",
                "processor seconds to the first progress",
            ],
            [[name, f"{many['seconds'] / few['seconds']:.1f}", *memory, f"{many['first']:.1f}"]],
        ),
        flush=True,
    )
    count = counts[0] // 2
    rows = [
        [
            name,
            ending.name,
            *cached(
                "groups", [name, count, ending.name], lambda e=ending: interrupted(folder, count, where, e, count // 3)
            ),
        ]
        for ending in (signal.SIGINT, signal.SIGKILL)
    ]
    print(table(["on", "signal", "groups finished", "groups kept", "resumed to the end with them"], rows), flush=True)


if __name__ == "__main__":
    counts = (20, 40) if options(__doc__, data=False).parse_args().quick else (200, 2_000)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on that it is ignored
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as temporary:
        measure(folder := Path(temporary), "local workers", ("--workers", "2"), [], counts)
        with dask_cluster(folder) as (where, cluster):
            measure(folder, "Dask", where, cluster, counts)
