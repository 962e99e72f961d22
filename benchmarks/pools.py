"""Our pool of workers against Pebble's, behind the same interface. Needs `pip install pebble`, and Linux or macOS.

python benchmarks/pools.py [--quick]
"""

import signal
import statistics
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
from harness import options, table
from loky.backend import get_context
from pebble import ProcessPool

from boems_core.runs.execution.executor import Executor
from boems_core.runs.execution.local_pool import LocalPool
from boems_core.runs.execution.workers import Workers


class PebblePool(Executor):
    """With loky's context, which does not run the script again in each worker."""

    def __init__(self, size):
        self.size, self._pool = size, ProcessPool(size, context=get_context("loky"))

    def submit(self, job, function, task):
        return self._pool.schedule(function, [task])

    def close(self):
        self._pool.stop()
        self._pool.join()


POOLS = {"ours": LocalPool, "Pebble": PebblePool}


def run(pool, function, task, seconds=5):
    return pool.submit(pool, function, task).result(seconds)


def started(kind, size):
    """The pool, and its processes."""
    pool, before = POOLS[kind](size), set(psutil.Process().children())
    list(Workers(pool).map(time.sleep, [0.3] * 2 * size))
    new = set(psutil.Process().children()) - before
    return pool, [child for child in new if "popen_loky" in " ".join(child.cmdline())]


def round_trip(kind):
    with closing(started(kind, 2)[0]) as pool:
        seconds = []
        for _ in range(300):
            began = time.perf_counter()
            run(pool, abs, 0)
            seconds.append(time.perf_counter() - began)
    return f"{1000 * statistics.median(seconds):.2f} ms"


def survives_an_idle_worker_killed(kind):
    """As the system does when memory runs short."""
    pool, processes = started(kind, 2)
    with closing(pool), suppress(Exception):
        processes[0].kill()
        time.sleep(0.5)
        return run(pool, abs, -1) == 1
    return False


def short_job_beside_a_long_one(kind):
    """Ten tasks of 10 ms, one after another, while another job has 16 of half a second waiting."""
    with closing(started(kind, 2)[0]) as pool, closing(Workers(pool)) as other:
        waiting = [other.submit(time.sleep, 0.5) for _ in range(16)]
        began = time.perf_counter()
        for _ in range(10):
            run(pool, time.sleep, 0.01, seconds=30)
        assert waiting
        return f"{time.perf_counter() - began:.1f} s"


def outlives_its_parent(kind):
    """A worker in a task of 8 s, after kill -9 of its parent."""
    with subprocess.Popen([sys.executable, __file__, "parent", kind], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    began = time.perf_counter()
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE and time.perf_counter() - began < 12:
            time.sleep(0.01)
        worker.kill()
    return f"{time.perf_counter() - began:.1f} s"


def be_the_parent(kind):
    pool, (worker,) = started(kind, 1)
    pool.submit(pool, time.sleep, 8)
    time.sleep(0.3)
    print(worker.pid, flush=True)
    signal.pause()


def main():
    kills = 2 if options(__doc__, data=False).parse_args().quick else 5
    measures = {
        "A task there and back": round_trip,
        f"Still works after an idle worker is killed, of {kills}": lambda kind: sum(
            survives_an_idle_worker_killed(kind) for _ in range(kills)
        ),
        "A short job beside a long one": short_job_beside_a_long_one,
        "A busy worker outlives its parent by": outlives_its_parent,
    }
    print(table(["", *POOLS], [[name, *map(measure, POOLS)] for name, measure in measures.items()]))


if __name__ == "__main__":
    be_the_parent(sys.argv[2]) if sys.argv[1:2] == ["parent"] else main()
