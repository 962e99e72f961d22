"""What a visitor has built on the Learn page, made anew from its choices at each rerun, and the searches it starts."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.kernels.tree import Path, walk
from boems_core.lab.teaching.building import moved_to, typed
from boems_core.lab.teaching.canvas import Canvas, points_from_text, points_text
from boems_core.lab.teaching.lessons import WAVE
from boems_core.lab.teaching.sketch import Sketch
from boems_core.runs.runtime import RunView
from boems_core.runs.storage.searches import result_of, search_log
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings
from boems_core.ui.job_controls import follow_run, say_address_shares
from boems_core.ui.runtime import runtime, visitor_id
from boems_core.ui.state import Flag, Number, Text, session_cached

BUILD, LESSONS, SEARCH = "Build a kernel", "Lessons", "Inside the search"
POINTS = Text("points", points_text(WAVE))
USES_DATASET = Flag("dataset", False, "Use a dataset", "A sample or your own file, not clicked points.")
_DRAWN = "drawn"
_MOST_UNDONE = 50


@dataclass
class Scratch:
    """What a reload may lose."""

    last: Sketch | None = None
    history: list[Sketch] = field(default_factory=list)
    problem: InputError | None = None


def scratch() -> Scratch:
    """This browser tab's own."""
    found: Scratch = st.session_state.setdefault("learn_scratch", Scratch())
    return found


def scope_of(canvas: Canvas) -> str:
    """A kernel's values are in the units of its data, so each dataset has a kernel of its own."""
    return _DRAWN if canvas.is_drawn else canvas.data.fingerprint


def drawn_canvas() -> Canvas:
    """The points that the visitor has clicked. Raises InputError for a link whose points are damaged."""
    return Canvas.drawn(points_from_text(POINTS.value))


def keep(sketch: Sketch) -> None:
    """Makes the `sketch` the page's choice, for its own data."""
    scope = scope_of(sketch.canvas)
    _kernel(scope).set(sketch.text(values=True))
    _noise(scope).set(float(f"{sketch.noise_std:.8g}"))
    _typing(scope).forget()
    if sketch.canvas.is_drawn:
        POINTS.set(points_text(sketch.canvas))


def _kernel(scope: str) -> Text:
    return Text("kernel", "SE", scope=scope)


def _noise(scope: str) -> Number:
    return Number("noise", None, low=1e-100, high=1e100, scope=scope)


def _typing(scope: str) -> Text:
    """Text that did not parse, kept for the user to mend."""
    return Text("typing", None, scope=scope, private=True)


@dataclass(frozen=True)
class Bench:
    canvas: Canvas

    @classmethod
    def on(cls, canvas: Canvas) -> "Bench":
        """Data that are new to the page take over the kernel that was last shown."""
        bench, memo = cls(canvas), scratch()
        if memo.last and scope_of(memo.last.canvas) != bench.scope:
            memo.history.clear()
        if not _kernel(bench.scope).is_chosen and not canvas.is_drawn:
            keep(moved_to(memo.last or typed("SE", WAVE), canvas))
        memo.last = bench.sketch
        return bench

    @property
    def scope(self) -> str:
        return scope_of(self.canvas)

    @property
    def sketch(self) -> Sketch:
        text, noise, canvas = _kernel(self.scope).value, _noise(self.scope).value, self.canvas
        points = POINTS.value if canvas.is_drawn else ""

        def build() -> Sketch:
            on = drawn_canvas() if canvas.is_drawn else canvas
            try:
                sketch = typed(text, on)
            except InputError as error:
                scratch().problem = error
                _kernel(self.scope).forget()
                sketch = moved_to(typed("SE", WAVE), on)
            return sketch if noise is None else sketch.with_noise_std(noise)

        return session_cached(("sketch", self.scope, canvas.dim, points, text, noise), build)

    @property
    def typing(self) -> Text:
        return _typing(self.scope)

    @property
    def _node(self) -> Text:
        return Text("node", "", scope=self.scope)

    @property
    def selected(self) -> Path:
        return next((path for path, _ in walk(self.sketch.tree) if _spelled(path) == self._node.value), ())

    def select(self, path: Path) -> None:
        if path:
            self._node.set(_spelled(path))
        else:
            self._node.forget()

    def change(self, changed: Callable[[Sketch], Sketch]) -> None:
        """A change that fails leaves everything as it was."""
        before, memo = self.sketch, scratch()
        self.typing.forget()
        try:
            keep(changed(before))
        except InputError as error:
            memo.problem = error
            return
        memo.history = [*memo.history[1 - _MOST_UNDONE :], before]

    def undo(self) -> None:
        if scratch().history:
            keep(scratch().history.pop())


def _spelled(path: Path) -> str:
    return ".".join(map(str, path))


def begin(choice: Text, data: Dataset, settings: SearchSettings) -> None:
    """Starts a search, which is an ordinary run, and keeps its id in `choice`."""
    choice.set(runtime().start_run(search_log(data, settings, visitor_id())))


def ended(view: RunView) -> SearchResult | None:
    """Draws the progress of a run that is not done. Returns the result once the run has ended."""
    if view.status.state == "done":
        say_address_shares()
    else:
        follow_run(view)
    result = result_of(view.log)
    return result if result.ranked and not view.status.active else None
