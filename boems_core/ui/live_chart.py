"""The one way to show a figure. At each change `st.plotly_chart` would flicker and lose the zoom."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import plotly
import plotly.graph_objects as go
import streamlit as st
from plotly.io.json import to_json_plotly
from streamlit.components.v1 import declare_component

from boems_core.plots.theme import template
from boems_core.ui.text import literal
from boems_core.ui.widgets import cells

TitledFigure = tuple[str, go.Figure] | tuple[str, go.Figure, str]
"""A title, which may be empty or users' text, a figure, and perhaps a tooltip."""
_TEMPLATES = json.dumps({"light": template(), "dark": template(dark=True)})
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
_mount = st.components.v2.component(
    "live_chart", js=f"const TEMPLATES = {_TEMPLATES};\n{_SCRIPT}", isolate_styles=False
)


@dataclass(frozen=True)
class Click:
    """A place in the axes' own units (a date as text), and the point there if there is one."""

    x: Any = None
    y: Any = None
    customdata: Any = None


def live_chart(
    figure: go.Figure,
    *,
    key: str,
    height: int = 320,
    view: str = "",
    clicks: Literal["point", "anywhere", "range", "handle"] | None = None,
    on_click: Callable[[Click], None] | None = None,
) -> None:
    """Draw `figure`, or update in place the chart that has this `key`.

    The user's zoom is kept for as long as `view` stays the same. With `clicks`, a click is passed to
    `on_click` before the rerun that it causes. With "range" it is a drag, whose `x` holds both ends. With
    "handle" it is the `y` to which the user has dragged the point of the trace whose `meta` is "handle".
    """

    def call_back() -> None:
        if on_click and (click := st.session_state[key].get("click")):
            on_click(Click(**click))

    content = figure.to_dict()
    content["layout"].pop("template", None)  # only the browser knows whether the page is light or dark
    data = {
        "figure": to_json_plotly(content),
        "library": _library_url(),
        "height": height,
        "view": view,
        "clicks": clicks,
        "filename": key,
    }
    _mount(key=key, data=data, height=height, on_click_change=call_back)


def chart_grid(
    key: str, panels: Iterable[TitledFigure], columns: int, height: int, view: str = "", **rest: Any
) -> None:
    """Charts side by side, in so many `columns`. Their keys are `key` with a number. The rest is `live_chart`'s."""
    for number, ((title, figure, *tip), cell) in enumerate(zip(panels, cells(columns), strict=False)):
        with cell:
            if title:
                st.markdown(f"**{literal(title)}**", help="".join(tip) or None)
            live_chart(figure, key=f"{key}_{number}", height=height, view=view, **rest)


def _library_url() -> str:
    """Have the server offer the plotly.js inside the Python package, which a browser then fetches once."""
    folder = declare_component("plotly", path=Path(plotly.__file__).parent / "package_data")
    return f"component/{folder.name}/plotly.min.js?v={plotly.__version__}"
