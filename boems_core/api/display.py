"""What shows itself in a terminal or a notebook: the progress bar, and summaries in which users' text stays text."""

import html
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from boems_core.base.numerals import numeral

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")
Report = Callable[[int, str], None]
"""Takes how many are done, and a few words."""

_SECONDS_BETWEEN_UPDATES = 0.1
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 30.0


@contextmanager
def progress_bar(
    title: str, done: int, total: int | None, is_wanted: bool = True, logs: bool = False
) -> Iterator[Report]:
    """Gives what moves a bar from `done` towards `total`, which may be unknown. The bar is gone once the work ends.

    With `logs`, a file or a pipe, which can't show a bar, gets a line now and then.
    """
    console = Console(stderr=True)
    if is_wanted and console.is_jupyter:
        with _in_notebook(title, total) as report:
            report(done, "")
            yield report
    elif is_wanted and console.is_terminal:
        columns = (
            TextColumn(title),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn() if total else TimeElapsedColumn(),
        )
        words = TextColumn("{task.description}", markup=False)
        # What a callback prints goes above the bar, but must not leave a standard output that is a file.
        with Progress(*columns, words, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda count, text: bar.update(task, completed=count, description=text)
    else:
        yield _in_lines(title, total) if logs else lambda count, text: None


def tracked(items: Iterable[T], title: str, total: int, logs: bool = False) -> Iterator[T]:
    """Gives the `items` as they come, and counts them on a `progress_bar`."""
    with progress_bar(title, 0, total, logs=logs) as report:
        for done, item in enumerate(items, 1):
            report(done, "")
            yield item


def _in_lines(title: str, total: int | None) -> Report:
    pause, due = _FIRST_PAUSE_SECONDS, time.monotonic() + _FIRST_PAUSE_SECONDS

    def report(count: int, text: str) -> None:
        nonlocal pause, due
        if time.monotonic() > due:
            print(f"{title}: {count:,} of {total:,}", file=sys.stderr)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            due = time.monotonic() + pause

    return report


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


def summary_html(headline: str, sentences: Sequence[str] = (), tables: Iterable["pd.DataFrame"] = ()) -> str:
    """Gives the HTML of a bold `headline`, a list of `sentences`, and those `tables` that have rows."""
    items = "".join(f"<li>{html.escape(text)}</li>" for text in sentences)
    shown = (table.to_html(index=False, border=0, float_format=numeral, na_rep="–") for table in tables if len(table))
    whole = f"<p><b>{html.escape(headline)}</b></p>{f'<ul>{items}</ul>' * bool(items)}{''.join(shown)}"
    # Without these classes, Jupyter would read text between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{whole}</div>'
