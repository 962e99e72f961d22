"""A default search of each daily series, as a whole command, against an earlier release and two other tools.

python benchmarks/daily_speed.py FOLDER [--quick] [--cores N] [--release PYTHON] [--peers PYTHON]

FOLDER holds tasks.csv and a file for each of its series. Each PYTHON belongs to an environment of its own: one with
the release, and one with prophet and statsforecast. Every command is held to the same cores, which needs Linux. A time
is the shortest of several by the clock, start-up included, so the machine must be idle.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import cached, options, table
from scipy.stats import gmean


def seconds(command):
    """It runs in an empty folder. Another environment must not find this one's code."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    if command[0] != sys.executable:
        environment.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, check=True)
        return time.perf_counter() - started


def commands(arguments, task):
    file = (arguments.data / f"{task['series']}.csv").resolve()
    search = ["-m", "boems_core", "search", file, "--out", "run.jsonl", "--workers", arguments.cores]
    search += ["--budget", 3] * arguments.quick
    found = {"BOEMS": [sys.executable, *search]}
    if arguments.release:
        found["the release"] = [arguments.release, *search]
    for tool in ("Prophet", "statsforecast") if arguments.peers else ():
        found[tool] = [
            arguments.peers,
            Path(__file__).resolve().with_name("daily_peers.py"),
            tool,
            file,
            task["horizon"],
        ]
    return found


def shortest(by_tool, repeats):
    """The tools take turns, so that a slow spell of the machine falls on all."""
    rounds = [{tool: seconds(command) for tool, command in by_tool.items()} for _ in range(repeats)]
    return {tool: min(one[tool] for one in rounds) for tool in by_tool}


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--release", metavar="PYTHON", type=os.path.abspath)
    parser.add_argument("--peers", metavar="PYTHON", type=os.path.abspath)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    with open(arguments.data / "tasks.csv") as lines:
        tasks = [task for task in csv.DictReader(lines) if task["kind"] == "daily"]
    repeats, rows = 1 if arguments.quick else arguments.repeats, []
    for task in tasks[-1:] if arguments.quick else tasks:
        by_tool = commands(arguments, task)
        key = (task["series"], arguments.cores, repeats, arguments.quick, *by_tool)
        times = cached("daily_speed", key, lambda by_tool=by_tool: shortest(by_tool, repeats))
        rows.append([task["series"], task["rows"], *times.values()])
    means = gmean([row[2:] for row in rows])
    rows += [["geometric mean", "", *means], ["ours over it", "", *(means[0] / means)]]
    print(table(["seconds", "rows", *times], rows))
