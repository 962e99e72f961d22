"""A real BOEMS search, one evaluation at a time."""

from functools import lru_cache

import streamlit as st

from boems_core.kernels.tree import Kernel, Span, paths_of, structure
from boems_core.plots.search_step import improvement_figure, map_figure, outcome_figure
from boems_core.plots.traces import shortened
from boems_core.plots.tree import tree_figure
from boems_core.search.model_map import model_map
from boems_core.search.records import Evaluation
from boems_core.search.result import SearchResult
from boems_core.search.settings import SearchSettings
from boems_core.ui.data_picker import pick_data
from boems_core.ui.learn.searches import searched
from boems_core.ui.live_chart import live_chart
from boems_core.ui.text import literal

_SETTINGS = SearchSettings("boems", budget=30, max_size=6)  # trees that a class can read
_TREE_HEIGHT = 190
_STORIES = {
    "crossover": "**Crossover.** The marked part of the second parent took the place of that of the first.",
    "mutation": "**Mutation.** The marked part of the parent gave way to a random tree.",
}
_mapped = lru_cache(maxsize=4)(model_map)


def show_inside() -> None:
    choice = pick_data()

    def invite() -> bool:
        st.markdown(
            "Fitting a kernel is slow, and guessing its score is quick. So BOEMS keeps a *surrogate*: a Gaussian "
            "process that predicts a kernel's score from those of kernels like it. Evolution breeds candidates, "
            "the surrogate rates them, and only the most promising is fitted. Run a search, then step through it."
        )
        tip = f"{_SETTINGS.budget} evaluations on the data in the sidebar."
        return st.button("Run BOEMS", type="primary", help=tip, disabled=bool(choice.problem))

    if (result := searched(choice.dataset, _SETTINGS, invite)) is None:
        return
    if len(result.evaluations) < 3:
        st.markdown("Too few models have been fitted to step through.")
        return
    evaluation = result.evaluations[_pick_step(result) - 1]
    st.markdown(
        f"{_STORIES.get(evaluation.origin.operator, 'This kernel has no parents.')} {_outcome(result, evaluation)}"
    )
    _show_family(result, evaluation)
    index = evaluation.index
    panels = [
        ("Model space", "Kernels with similar covariance matrices lie close.", map_figure(_mapped(result), index)),
        (
            "The leading candidates",
            "The gain over the best score to be expected of each.",
            improvement_figure(result, index),
        ),
        ("Prediction and outcome", "A perfect surrogate would stay on the line.", outcome_figure(result, index)),
    ]
    for place, (column, (title, tip, figure)) in enumerate(zip(st.columns(3), panels, strict=True)):
        with column:
            st.markdown(f"**{title}**", help=tip)
            live_chart(figure, key=f"inside_{place}", height=300, view=result.dataset.fingerprint)


def _pick_step(result: SearchResult) -> int:
    """The first evaluation is always SE, so the choices begin with the second."""
    last = len(result.evaluations)
    key = f"inside_step_{result.dataset.fingerprint}"
    step = st.session_state.setdefault(key, 2)
    with st.container(horizontal=True, vertical_alignment="center"):
        move = st.session_state.update
        st.button("Back", on_click=move, args=({key: step - 1},), disabled=step <= 2)
        st.button("Next", type="primary", on_click=move, args=({key: step + 1},), disabled=step >= last)
        return int(st.slider("Evaluation", 2, last, key=key, format="evaluation %d", label_visibility="collapsed"))


def _outcome(result: SearchResult, evaluation: Evaluation) -> str:
    guess, before = evaluation.prediction, result.after(evaluation.index).ranked
    expected = f"The surrogate expected {guess.mean:.2f} ± {guess.std:.2f}. " if guess else ""
    if evaluation.score is None:
        return f"{expected}The fit failed."
    standing = (
        f"short of the best, {before[0].score:.2f}" if before and before[0].merit >= evaluation.merit else "a new best"
    )
    return f"{expected}The fit scored **{evaluation.score:.2f}**, {standing}."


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
