"""Whether `boems read` reads each file of a folder as its expected.json says, and how reading scales.

python benchmarks/reading.py FOLDER [--quick]
"""

import csv
import io
import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import options, table

from boems_core.reading.loading import load_dataset

# Each form's options for pandas, to write the file and to read it when told exactly how.
FORMS: dict[str, dict[str, Any]] = {
    "plain": {"sep": ",", "decimal": ".", "date_format": "%Y-%m-%d %H:%M:%S"},
    "German": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
}


def faults(folder: Path, entry: dict[str, Any]) -> list[str]:
    boems = Path(sys.executable).with_name("boems")
    result = subprocess.run([boems, "read", folder / entry["file"], *entry["args"]], capture_output=True)
    if result.returncode:
        return [result.stderr.decode().strip()]
    _, *rows = csv.reader(io.StringIO(result.stdout.decode()))
    found = {
        "rows": len(rows),
        "y_sum": math.fsum(float(row[-1]) for row in rows),
        "x_first": rows[0][0],
        "x_last": rows[-1][0],
    }
    return [f"{key} is {value}, not {entry[key]}" for key, value in found.items() if not same(value, entry[key])]


def same(found: Any, expected: str | float | None) -> bool:
    if expected is None or isinstance(expected, str):
        return expected in (None, found)
    return math.isclose(float(pd.to_numeric(found, errors="coerce")), expected, rel_tol=1e-8)


def measure(path: Path, form: str, small: Path) -> tuple[float, float, float]:
    """Our seconds, the megabytes by which the peak of memory rose, and pandas' seconds."""
    load_dataset(small)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    load_dataset(path)
    middle, after = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    pd.read_csv(path, parse_dates=["time"], **FORMS[form])
    return middle - start, (after - before) / 1024, time.process_time() - middle


def write(path: Path, rows: int, form: str) -> None:
    values = np.random.default_rng(0).normal(100, 20, (rows, 3)).round(2)
    times = pd.date_range("2015-01-01", periods=rows, freq="5min", name="time")
    pd.DataFrame(values, times, ["load", "price", "wind"]).to_csv(path, **FORMS[form])


def scaling(sizes: list[int]) -> str:
    lines = []
    # A fresh process for each task, because the peak of memory never falls.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        small, path = Path(folder, "small.csv"), Path(folder, "large.csv")
        for form in FORMS:
            write(small, 100, form)
            for rows in sizes:
                pool.submit(write, path, rows, form).result()
                seconds, megabytes, peer = pool.submit(measure, path, form, small).result()
                size = path.stat().st_size / 1e6
                lines.append([form, f"{rows:,}", size, seconds / size, megabytes / size, seconds / peer])
    return table(["form", "rows", "MB", "seconds per MB", "memory per MB", "time over pandas'"], lines)


def main() -> int:
    arguments = options(__doc__).parse_args()
    entries = json.loads((arguments.data / "expected.json").read_text())[: 2 if arguments.quick else None]
    results = [(entry["file"], faults(arguments.data, entry)) for entry in entries]
    print(table(["file", "result"], [(name, "; ".join(found) or "right") for name, found in results]))
    print(scaling([20_000] if arguments.quick else [62_500, 250_000, 1_000_000]))
    return any(found for _, found in results)


if __name__ == "__main__":
    sys.exit(main())
