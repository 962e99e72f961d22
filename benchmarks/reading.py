"""Whether `boems read` reads each file of a folder as its expected.json says, and how reading scales.

python benchmarks/reading.py FOLDER... [--quick]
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

# Each form's options for pandas, to write the file and to read it. It is faster on ISO times if it is told nothing.
FORMS: dict[str, dict[str, Any]] = {
    "ISO": {},
    "ISO, format given": {"date_format": "%Y-%m-%d %H:%M:%S"},
    "German": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M"},
}


def faults(folder: Path, entry: dict[str, Any]) -> list[str]:
    result = subprocess.run(
        [sys.executable, "-m", "boems_core", "read", folder / entry["file"], *entry["args"]], capture_output=True
    )
    if result.returncode:
        has_asked = entry.get("may_ask") and result.returncode == 2
        return [] if has_asked else [result.stderr.decode().strip()]
    header, *rows = csv.reader(io.StringIO(result.stdout.decode()))
    found = {
        "rows": len(rows),
        "y_sum": math.fsum(float(row[-1]) for row in rows),
        "columns": len(header),
        "y_first": rows[0][-1],
        "y_last": rows[-1][-1],
        "x_first": rows[0][0],
        "x_last": rows[-1][0],
    }
    return [f"{key} is {value}, not {entry[key]}" for key, value in found.items() if not same(value, entry.get(key))]


def same(found: Any, expected: str | float | None) -> bool:
    if expected is None or isinstance(expected, str):
        return expected in (None, found)
    return math.isclose(float(pd.to_numeric(found, errors="coerce")), expected, rel_tol=1e-8)


def measure(path: Path, form: str, small: Path) -> tuple[float, float, float]:
    """Our seconds, the megabytes by which the peak of memory rose, and pandas' seconds."""
    load_dataset(small)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    dataset = load_dataset(path)
    middle, after = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    frame = pd.read_csv(path, parse_dates=["time"], **FORMS[form])
    end, ours = time.process_time(), dataset.to_frame()
    if not (ours == frame[ours.columns]).all(axis=None):
        raise SystemExit(f"The {form} file was read otherwise than pandas reads it.")
    return middle - start, (after - before) / 1024, end - middle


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
                lines.append([form, f"{rows:,}", size, seconds, megabytes, seconds / peer])
    return table(["form", "rows", "MB", "seconds", "MB of memory", "time over pandas'"], lines)


def main() -> int:
    parser = options(__doc__, data=False)
    parser.add_argument("folders", type=Path, nargs="*", help="each holds files and their expected.json")
    arguments = parser.parse_args()
    entries = [
        (folder, entry)
        for folder in arguments.folders
        for entry in json.loads((folder / "expected.json").read_text(encoding="utf-8"))
        if entry.get("command", "read") == "read"
    ]
    results = [(entry["file"], faults(folder, entry)) for folder, entry in entries[: 2 if arguments.quick else None]]
    print(table(["file", "result"], [(name, "; ".join(found) or "right") for name, found in results]))
    print(scaling([20_000] if arguments.quick else [100_000, 1_000_000]))
    return any(found for _, found in results)


if __name__ == "__main__":
    sys.exit(main())
