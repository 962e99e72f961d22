"""What the benchmarks share: options, a cache that lets them resume, and Markdown tables."""

import argparse
import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

CACHE = Path(os.environ.get("BOEMS_BENCHMARK_CACHE", Path(__file__).parent / ".cache"))


def options(description: str | None, data: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="the folder that holds the benchmark's files")
    parser.add_argument("--quick", action="store_true", help="a small form that only checks that it runs")
    return parser


def cached(name: str, key: Sequence[object], compute: Callable[[], Any]) -> Any:
    """The JSON value stored for this key, computed if there is none. Delete `CACHE / name` to start again."""
    path = CACHE / name / f"{quote('-'.join(map(str, key)), safe='')}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(compute(), default=lambda value: value.tolist()))
        unfinished.replace(path)
    return json.loads(path.read_text())


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)]) + "\n"
