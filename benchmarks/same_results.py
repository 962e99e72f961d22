"""Whether two installations give the same histories, forecasts, sentences and reports on seeded runs.

The second also opens, forecasts and continues the run files that the first wrote. Exits with 1 on a difference.
"""

import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from harness import cached, options, table

TOLERANCE = 1e-6
CASES = {
    "auto, with logs": "search sample:airline --budget 30 --holdout 0.1",
    "auto, a changepoint": "search sample:nile --budget 30",
    "auto, uneven noise": "search sample:motorcycle --budget 24 --seed 3",
    "auto, a table": "search sample:diabetes --budget 8 --holdout 0.6",
    "auto, long data": "search sample:electricity --budget 5",
    "auto, holidays": "search sample:riders --holidays US --budget 12",
    "auto, counts": "search COUNTS --budget 12",
    "auto, error bars": "search ERRORS --error error --budget 12",
    "auto, groups": "search sample:shops --by shop --x date --y sales --budget 6",
    "auto, an update": "update EARLIER sample:airline --budget 2",
    "boems": "search sample:airline --strategy boems --budget 16 --transform log",
    "boms": "search sample:nile --strategy boms --budget 8 --seed 1",
    "gpb": "search sample:synthetic --strategy gpb --budget 16",
    "cks": "search sample:airline --strategy cks --budget 16 --period 12 --score bic",
    "random": "search sample:sunspots --strategy random --budget 12 --kernels SE,PER,LIN,MAT12,C,CP",
    "GPy's fitting": "search sample:nile --strategy cks --budget 3 --engine gpy",
    "a comparison": "compare sample:nile sample:airline --strategies boems,random --seeds 2 --budget 7",
    "tuning": "tune sample:diabetes --model svr --method gp,random --budget 7",
}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")


def boems(python: str, *arguments: object) -> str:
    command = [python, "-P", "-m", "boems_core", *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, check=True).stdout


def untimed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: untimed(item) for key, item in value.items() if key != "seconds"}
    return list(map(untimed, value)) if isinstance(value, list) else value


def prepared(python: str, word: str, folder: Path) -> str | Path:
    """A word in capitals stands for a file, which is written here."""
    rng, path = np.random.default_rng(0), folder / f"{word}.csv"
    days, errors = np.arange(200), rng.uniform(0.1, 1, 200)
    if word == "COUNTS":
        rows = {"date": np.datetime64("2023-01-02") + days, "sold": rng.poisson(3 + 2 * np.sin(days * 2 * np.pi / 7))}
    elif word == "ERRORS":
        times = np.sort(rng.uniform(0, 300, 200))
        rows = {"t": times, "flux": np.sin(times / 2.7) + errors * rng.normal(size=200), "error": errors}
    elif word == "EARLIER":
        boems(python, "search", "sample:airline", "--until", 1959, "--budget", 10, "--out", path.with_suffix(".jsonl"))
        return path.with_suffix(".jsonl")
    else:
        return word
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def results(python: str, case: str, stored: str | None = None) -> dict[str, Any]:
    """Of a new run, or of a `stored` one. Each is then continued by two evaluations."""
    words = CASES[case].split()
    with tempfile.TemporaryDirectory() as folder:
        run, report = Path(folder, "run.jsonl"), Path(folder, "report.html")
        words = [prepared(python, word, Path(folder)) for word in words]
        if stored:
            run.write_text(stored)
        first = ["resume", run] if stored else [*words, "--out", run]
        found = {"history": untimed(json.loads(boems(python, *first, "--json", "--workers", 1)))}
        found["file"] = run.read_text()
        if words[0] in ("search", "update"):
            if "diabetes" not in str(words[1]):
                found["forecast"] = boems(python, "forecast", run, "--horizon", 24)
            boems(python, "report", run, "--out", report)
            found["report"] = re.sub(r"<(script|style).*?</\1>|<.*?>", " ", report.read_text(), flags=re.S).split()
        budget = int(words[words.index("--budget") + 1]) + (10 if words[0] == "update" else 2)
        found["continued"] = untimed(json.loads(boems(python, "resume", run, "--budget", budget, "--json")))
    return found


def parts_of(found: dict[str, Any]) -> dict[str, Any]:
    """With the evaluations apart from the words about them."""

    def evaluations(printed: Any) -> Any:
        return list(map(evaluations, printed)) if isinstance(printed, list) else printed.get("history", printed)

    return found | {
        "history": evaluations(found["history"]),
        "continued": evaluations(found["continued"]),
        "summary": [found["history"], found["continued"]],
    }


def agrees(old: Any, new: Any) -> bool:
    """An object may have gained keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and agrees(item, new[key]) for key, item in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(agrees, old, new))
    if isinstance(old, str) and isinstance(new, str):
        numbers = [list(map(float, _NUMBER.findall(text))) for text in (old, new)]
        return _NUMBER.sub("", old) == _NUMBER.sub("", new) and agrees(*numbers)
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return old == new


def main() -> None:
    parser = options(__doc__, data=False)
    parser.add_argument("earlier", help="the Python of the earlier installation, whose results are cached")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    arguments = parser.parse_args()
    rows = []
    for case in [case for case in CASES if arguments.only in case][: 1 if arguments.quick else None]:
        old = cached("same_results", [arguments.earlier, case], lambda case=case: results(arguments.earlier, case))
        stored = old.pop("file")
        news = results(sys.executable, case), results(sys.executable, case, stored)
        before, afterwards = parts_of(old), map(parts_of, news)
        differing = [", ".join(part for part in before if not agrees(before[part], new[part])) for new in afterwards]
        rows.append([case, *(f"differs: {parts}" if parts else "same" for parts in differing)])
    print(table(["run", "run again", "from the earlier file"], rows))
    sys.exit(any(cell != "same" for row in rows for cell in row[1:]))


if __name__ == "__main__":
    main()
