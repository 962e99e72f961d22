"""What a visitor has built on the Learn page. The URL holds a copy, so that a link or a reload brings it back."""

from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from boems_core.errors import InputError
from boems_core.kernels.tree import Path, walk
from boems_core.teaching.building import typed
from boems_core.teaching.canvas import Canvas
from boems_core.teaching.lessons import WAVE
from boems_core.teaching.links import LINK_KEYS, from_link, to_link
from boems_core.teaching.sketch import Sketch
from boems_core.ui.data_picker import choose_sample

TABS_KEY = "learn_tab"
BUILD, LESSONS, SEARCH = "Build a kernel", "Lessons", "Inside the search"


@dataclass
class Bench:
    sketch: Sketch
    drawn: Canvas
    """The clicked points, which are kept while a dataset is in use."""
    uses_dataset: bool = False
    dataset_key: str = ""
    selected: Path = ()
    typing: str | None = None
    """Text that did not parse, kept for the user to mend."""
    problem: InputError | None = None
    history: list[Sketch] = field(default_factory=list)

    def change(self, changed: Callable[[Sketch], Sketch]) -> None:
        """A change that fails leaves everything as it was."""
        self.typing = self.problem = None
        try:
            sketch = changed(self.sketch)
        except InputError as error:
            self.problem = error
            return
        self.history = [*self.history[-49:], self.sketch]
        self.show(sketch)

    def show(self, sketch: Sketch) -> None:
        self.sketch = sketch
        if sketch.canvas.is_drawn:
            self.drawn = sketch.canvas
        if self.selected not in dict(walk(sketch.tree)):
            self.selected = ()

    def undo(self) -> None:
        self.typing = self.problem = None
        if self.history:
            self.show(self.history.pop())


def bench() -> Bench:
    if "learn_bench" not in st.session_state:
        new = st.session_state["learn_bench"] = Bench(typed("SE", WAVE), WAVE)
        if link := {key: st.query_params[key] for key in LINK_KEYS if key in st.query_params}:
            new.change(lambda _: from_link(link))
            new.history.clear()
            if "sample" in link and not new.problem:
                choose_sample(link["sample"])
                new.uses_dataset, new.dataset_key = True, ""
    found: Bench = st.session_state["learn_bench"]
    return found


def mirror(sketch: Sketch, sample: str | None) -> dict[str, str]:
    link = to_link(sketch, sample)
    others = {key: value for key, value in st.query_params.items() if key not in LINK_KEYS}
    if st.query_params.to_dict() != link | others:
        st.query_params.from_dict(link | others)
    return link
