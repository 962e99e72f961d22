"""A default search of each daily series, as a whole command, against an earlier release and two other tools.

python benchmarks/daily_speed.py FOLDER [--quick] [--release PYTHON] [--peers PYTHON]

FOLDER holds tasks.csv and a file for each of its series. Each PYTHON belongs to an environment of its own: one with
the release, and one with prophet and statsforecast. Times are processor times, start-up included.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import cached, options, table
from scipy.stats import gmean


def timed(command, keep_path=False):
    """The command's processor seconds, its children's included, and what it printed."""
    environment = {name: value for name, value in os.environ.items() if keep_path or name != "PYTHONPATH"}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run(list(map(str, command)), env=environment, capture_output=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, printed


def searched(python, file, budget):
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-P", "-m", "boems_core", "search", file, "--budget", budget, "--workers", 1, "--json"]
        seconds, printed = timed([*command, "--out", Path(folder, "run.jsonl")], keep_path=python == sys.executable)
    return {"processor": seconds, "load": os.getloadavg()[0], **json.loads(printed)}


def peer(python, name, file, horizon):
    return timed([python, Path(__file__).with_name("daily_peers.py"), name, file, horizon])[0]


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--release", metavar="PYTHON")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--others-only", action="store_true", help="only fill the cache of the release and the peers")
    arguments = parser.parse_args()
    with open(arguments.data / "tasks.csv") as lines:
        tasks = [task for task in csv.DictReader(lines) if task["kind"] == "daily"]
    budget, rows = 3 if arguments.quick else 50, []
    for task in tasks[-1:] if arguments.quick else tasks:
        name, file, others = task["series"], arguments.data / f"{task['series']}.csv", {}
        if python := arguments.release:
            others["the release"] = cached(
                "daily_release", (name, budget), lambda p=python, f=file: searched(p, f, budget)
            )["processor"]
        for tool in ("Prophet", "statsforecast") if arguments.peers else ():
            others[tool] = cached(
                "daily_peers", (name, tool), lambda t=tool, f=file, h=task["horizon"]: peer(arguments.peers, t, f, h)
            )
        if not arguments.others_only:
            ours = cached("daily_speed", (name, budget), lambda f=file: searched(sys.executable, f, budget))
            first = ours["history"][0]["seconds"]
            rows.append([name, task["rows"], ours["approximate"], first, ours["processor"], *others.values()])
    if rows:
        means = gmean([row[4:] for row in rows])
        rows += [["geometric mean", "", "", "", *means], ["ours over it", "", "", "", *(means[0] / means)]]
        print(table(["", "rows", "approximate", "first model", "BOEMS", *others], rows))
