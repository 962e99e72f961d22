"""A real BOEMS search, one evaluation at a time."""

from functools import lru_cache

import streamlit as st

from boems_core.base.numerals import numerals_apart
from boems_core.kernels.tree import Kernel, Span, paths_of, structure
from boems_core.plots.search_step import improvement_figure, map_figure, outcome_figure
from boems_core.plots.traces import shortened
from boems_core.plots.tree import tree_figure
from boems_core.search.model_map import model_map
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings
from boems_core.ui.current_run import run_in
from boems_core.ui.data_panel import data_as_compared
from boems_core.ui.data_picker import pick_data
from boems_core.ui.learn.state import begin, ended
from boems_core.ui.live_chart import chart_grid, live_chart
from boems_core.ui.state import Number, Text, say_if_outdated
from boems_core.ui.text import literal
from boems_core.ui.widgets import action_button

_SETTINGS = SearchSettings("boems", budget=30, max_size=6)  # trees that a class can read
_RUN = Text("search", None)
_TREE_HEIGHT = 190
_STORIES = {
    "crossover": "**Crossover.** The marked part of the second parent took the place of that of the first.",
    "mutation": "**Mutation.** The marked part of the parent gave way to a random tree.",
}
_mapped = lru_cache(maxsize=4)(model_map)


def show_inside() -> None:
    """Draws the tab and its sidebar."""
    choice = pick_data()
    view = run_in(_RUN, "search")

    def start() -> None:
        assert choice
        begin(_RUN, choice.dataset, _SETTINGS)

    if view is None:
        st.markdown(
            "Fitting a kernel is slow, and guessing its score is quick. So BOEMS keeps a *surrogate*: a Gaussian "
            "process that predicts a kernel's score from those of kernels like it. Evolution breeds candidates, "
            "the surrogate rates them, and only the most promising is fitted. Run a search, then step through it."
        )
    with st.container():
        if view and choice is None:
            st.caption("This is the search of the earlier data. The sidebar has none that can be used.")
        if view is None or say_if_outdated(*data_as_compared(view, choice), "Run BOEMS again."):
            tip = f"{_SETTINGS.budget} evaluations on the data in the sidebar."
            action_button("Run BOEMS", start, type="primary", help=tip, disabled=choice is None)
    if view is None or (result := ended(view)) is None:
        return
    if len(result.evaluations) < 3:
        st.markdown("Too few models have been fitted to step through.")
        return
    evaluation = result.evaluations[_pick_step(result, view.id) - 1]
    st.markdown(
        f"{_STORIES.get(evaluation.origin.operator, 'This kernel has no parents.')} {_outcome(result, evaluation)}"
    )
    _show_family(result, evaluation)
    index = evaluation.index
    panels = [
        ("Model space", map_figure(_mapped(result), index), "Kernels with similar covariance matrices lie close."),
        ("The leading candidates", improvement_figure(result, index), "Each one's expected gain over the best score."),
        ("Prediction and outcome", outcome_figure(result, index), "A perfect surrogate would stay on the line."),
    ]
    chart_grid("inside", panels, 3, 300, result.dataset.fingerprint)


def _pick_step(result: SearchResult, run_id: str) -> int:
    """The first evaluation is always SE, so the choices begin with the second."""
    last = len(result.evaluations)
    step = Number("step", 2, "Evaluation", low=2, high=last, style="slider", scope=run_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", on_click=lambda: step.set(max(step.value - 1, 2)), disabled=step.value <= 2)
        st.button(
            "Next", type="primary", on_click=lambda: step.set(min(step.value + 1, last)), disabled=step.value >= last
        )
        return int(step.draw(format="evaluation %d", label_visibility="collapsed"))


def _outcome(result: SearchResult, evaluation: Evaluation) -> str:
    guess, before = evaluation.prediction, result.after(evaluation.index).ranked
    expected = f"The surrogate expected {guess.mean:.2f} ± {guess.std:.2f}. " if guess else ""
    if evaluation.score is None:
        return f"{expected}The fit failed."
    if not before or before[0].score is None:
        return f"{expected}The fit scored **{evaluation.score:.2f}**, the first score."
    score, best = numerals_apart(evaluation.score, before[0].score, 2)
    standing = "a new best after" if evaluation.merit > before[0].merit else "short of the best,"
    return f"{expected}The fit scored **{score}**, {'level with the best' if score == best else f'{standing} {best}'}."


def _show_family(result: SearchResult, evaluation: Evaluation) -> None:
    origin = evaluation.origin
    roles = ("First parent", "Second parent") if len(origin.parents) > 1 else ("Parent",)
    members: list[tuple[str, Kernel, Span | None]] = [
        *zip(roles, origin.parents, origin.parent_spans, strict=False),
        ("Chosen", structure(evaluation.tree), origin.span),
    ]
    for column, (role, tree, span) in zip(st.columns(3), members, strict=False):
        with column:
            st.markdown(f"**{role}**: {literal(shortened(result.text(tree), 34))}")
            marked = paths_of(tree, span) if span else []
            figure = tree_figure(tree, result.dataset.inputs, marked, (340, _TREE_HEIGHT))
            live_chart(figure, key=f"inside_{role}", height=_TREE_HEIGHT)
