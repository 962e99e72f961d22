"""Any search, one evaluation at a time: its parent, the move, what was expected and what came."""

from functools import lru_cache

import streamlit as st

from boems_core.explain.lineage import Step, steps_of
from boems_core.kernels.tree import Kernel, Span, paths_of, structure
from boems_core.kernels.units import to_user_units
from boems_core.plots.family import family_figure
from boems_core.plots.search_step import improvement_figure, map_figure, outcome_figure
from boems_core.plots.traces import shortened
from boems_core.plots.tree import tree_figure
from boems_core.search.model_map import model_map
from boems_core.search.result import SearchResult
from boems_core.ui.live_chart import TitledFigure, chart_grid, live_chart
from boems_core.ui.state import Number
from boems_core.ui.text import literal

_TREE_HEIGHT = 190
_MARKS = {
    "crossover": "The marked part of the second parent took the place of that of the first.",
    "mutation": "The marked part of the parent gave way to a random tree.",
}
_MAPPED = "boems"  # the map shows this strategy's own surrogate
_mapped = lru_cache(maxsize=4)(model_map)
_steps = lru_cache(maxsize=4)(steps_of)


def show_family(result: SearchResult, first: int, scope: str) -> None:
    """Opens on the evaluation at the index `first`. The visitor's choice of another holds within its `scope`."""
    steps = _steps(result)
    number = Number("step", first + 1, "Evaluation", low=1, high=len(steps), style="slider", scope=scope)
    if len(steps) > 1:
        _draw_stepper(number, len(steps))
    step = steps[index := number.value - 1]
    st.markdown(literal(" ".join(step.sentences)))
    family = family_figure(steps, index)
    live_chart(
        family,
        key="family",
        height=family.layout.height,
        view=scope,
        clicks="point",
        on_click=lambda click: number.set(click.customdata + 1),
    )
    st.caption("A bar hangs from each parent, and carries its children. Click a model to see its move.")
    _show_move(result, step)
    if panels := _surrogate_panels(result, steps, index):
        chart_grid("inside", panels, max(len(panels), 2), 300, scope)
    else:
        st.caption("No surrogate had rated a model by this evaluation.")


def _draw_stepper(number: Number, last: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", on_click=lambda: number.set(max(number.value - 1, 1)), disabled=number.value <= 1)
        st.button(
            "Next",
            type="primary",
            on_click=lambda: number.set(min(number.value + 1, last)),
            disabled=number.value >= last,
        )
        number.draw(format="evaluation %d", label_visibility="collapsed")


def _show_move(result: SearchResult, step: Step) -> None:
    evaluation, origin = step.evaluation, step.evaluation.origin
    roles = ("First parent", "Second parent") if len(origin.parents) > 1 else ("Parent",)
    spans = [*origin.parent_spans, None, None]
    members: list[tuple[str, Kernel, Span | None]] = [
        *zip(roles, origin.parents, spans, strict=False),
        (f"No. {evaluation.index + 1}", structure(evaluation.tree), origin.span),
    ]
    count = max(len(members), 2)
    for place, (column, (role, tree, span)) in enumerate(zip(st.columns(count), members, strict=False)):
        with column:
            st.markdown(f"**{role}**: {literal(shortened(result.text(tree), 102 // count))}")
            marked = paths_of(tree, span) if span else []
            figure = tree_figure(
                to_user_units(tree, result.best.scaling), result.dataset.inputs, marked, (1020 // count, _TREE_HEIGHT)
            )
            live_chart(figure, key=f"move_{place}", height=_TREE_HEIGHT)
    if origin.parent_spans and origin.operator in _MARKS:
        st.caption(_MARKS[origin.operator])


def _surrogate_panels(result: SearchResult, steps: list[Step], index: int) -> list[TitledFigure]:
    panels = list[TitledFigure]()
    if index and result.settings.strategy == _MAPPED:
        tip = "Kernels with similar covariance matrices lie close."
        panels.append(("Model space", map_figure(_mapped(result), index), tip))
    if steps[index].expected:
        tip = "Each one's expected gain over the best model. The chosen one is first."
        panels.append(("The leading candidates", improvement_figure(result, index), tip))
    if any(step.expected for step in steps[: index + 1]):
        tip = "A perfect surrogate would stay on the line."
        panels.append(("Prediction and outcome", outcome_figure(steps[: index + 1]), tip))
    return panels
