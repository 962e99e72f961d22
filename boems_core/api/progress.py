"""A progress bar for Python's users: in a notebook or a terminal, and nowhere else."""

import html
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

Report = Callable[[int, str], None]
"""Takes how many are done, and a few words."""

_SECONDS_BETWEEN_UPDATES = 0.1


@contextmanager
def progress_bar(title: str, done: int, total: int | None, is_wanted: bool = True) -> Iterator[Report]:
    """It is gone once the work ends. A `total` of None is unknown."""
    console = Console(stderr=True)
    if is_wanted and console.is_jupyter:
        with _in_notebook(title, total) as report:
            report(done, "")
            yield report
    elif is_wanted and console.is_terminal:
        columns = (TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        words = TextColumn("{task.description}", markup=False)
        # What a callback prints goes above the bar, but must not leave a standard output that is a file.
        with Progress(*columns, words, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda count, text: bar.update(task, completed=count, description=text)
    else:
        yield lambda count, text: None


@contextmanager
def _in_notebook(title: str, total: int | None) -> Iterator[Report]:
    """Rich's own bar would need ipywidgets."""
    from IPython.display import HTML, display

    place, shown_at = display(HTML(""), display_id=True), -_SECONDS_BETWEEN_UPDATES

    def report(count: int, text: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= _SECONDS_BETWEEN_UPDATES:
            shown_at, share = time.monotonic(), f' value="{count}" max="{total}"' if total else ""
            counted = f"{count:,} of {total:,}" if total else f"{count:,}"
            place.update(HTML(f"{title} <progress{share}></progress> {counted} {html.escape(text)}"))

    try:
        yield report
    finally:
        place.update(HTML(""))
