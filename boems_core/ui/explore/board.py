"""The three live pictures, and the leaderboard."""

import streamlit as st

from boems_core.base.wording import counted
from boems_core.explain.effects import inputs_used
from boems_core.gp.fitting.task import SCORES
from boems_core.kernels.tree import size
from boems_core.plots.evidence import evidence_figure, size_figure
from boems_core.plots.fit import fit_figure, table_slice
from boems_core.plots.traces import shortened
from boems_core.plots.tree import model_tree_figure
from boems_core.ui.explore.explanation import doubts, leave_out
from boems_core.ui.explore.focus import Focus
from boems_core.ui.live_chart import chart_grid, live_chart
from boems_core.ui.state import Flag, OneOf
from boems_core.ui.text import literal

FIT_HEIGHT, LOWER_HEIGHT = 280, 246
SCORE_TITLES = {"laplace": "Evidence", "bic": "BIC score", "loglik": "Log likelihood"}
_DRAGGING = Flag("dragging", False, "Drag to leave out", "Then drag across the rows that don't belong.", private=True)
_LEADERS = 30


def show_pictures(focus: Focus) -> None:
    """The fit, the tree and the evidence of the model in `focus`."""
    model, result, view = focus.model, focus.result, focus.view.id
    is_best = focus.index == result.best_evaluation.index
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        which = "Best model" if is_best else f"Model no. {focus.index + 1}"
        after = f" after {counted(len(result.evaluations), 'evaluation')}" * (result is not focus.whole)
        label = literal(shortened(model.kernel, 90) + model.tag)
        st.markdown(f"**{which}**{after}: {label}", width="stretch")
        if not focus.view.status.active and (count := len(doubts(focus))):
            st.badge(f"{counted(count, 'warning')} below", icon=":material/warning:", color="orange")
        if not is_best:
            st.button("Back to the best", on_click=focus.choose, args=(None,), type="tertiary")
        is_dragging = model.dataset.is_series and not focus.view.status.active and _DRAGGING.draw()
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            dim = _pick_axis(focus)
    if model.dataset.is_series:
        live_chart(
            fit_figure(model, result.setup, focus.horizon),
            key="fit",
            height=FIT_HEIGHT,
            view=view,
            clicks="range" if is_dragging else None,
            on_click=lambda drag: leave_out(focus, drag.x),
        )
    else:
        chart_grid("table", [("", fit_figure(model)), ("", table_slice(model, dim))], 2, FIT_HEIGHT, f"{view}/{dim}")
    left, right = st.columns(2)
    with left:
        tip = "Hover over a node for its values. The likelihood is the way in which rows scatter about the curve."
        st.markdown(f"**Kernel tree**, with the likelihood **{literal(model.likelihood)}**", help=tip)
        live_chart(model_tree_figure(model, (480, LOWER_HEIGHT)), key="tree", height=LOWER_HEIGHT)
    with right:
        tip = f"{SCORES[result.settings.score]}. It may be positive. Click a point to see its model."
        st.markdown(
            f"**{SCORE_TITLES[result.settings.score]}** {model.score:.3f} per row"
            f"{' (approximate)' * result.is_approximate}, higher is better",
            help=tip,
        )
        live_chart(
            evidence_figure(result, focus.index),
            key="evidence",
            height=LOWER_HEIGHT,
            view=view,
            clicks="point",
            on_click=lambda click: focus.choose(click.customdata),
        )


def _pick_axis(focus: Focus) -> int:
    """A series' horizon, or the input along which a table is sliced."""
    data = focus.whole.setup.split.kept
    if not data.is_series:
        names = [column.name for column in data.inputs]
        st.markdown("Slice along", width="content")
        usual, numbers = next(iter(inputs_used(focus.model)), 0) + 1, range(1, len(names) + 1)
        along = OneOf(
            "slice", usual, "Slice along", options=numbers, titles=lambda n: names[n - 1], scope=data.fingerprint
        )
        return int(along.draw(label_visibility="collapsed", width=190)) - 1
    if steps := focus.steps:
        st.markdown(steps.label, width="content", help=steps.help)
        steps.draw(label_visibility="collapsed", width=130)
    return 0


def show_leaderboard(focus: Focus) -> None:
    """The leading models as a table. A click puts one in `focus`."""
    leaders = focus.result.ranked[:_LEADERS]
    rows = [
        {
            "no.": e.index + 1,
            "kernel": e.label,
            "score": e.score,
            "log likelihood": e.log_likelihood,
            "size": size(e.tree),
            "came from": e.origin.operator,
        }
        for e in leaders
    ]

    def choose() -> None:
        cells = st.session_state[key].selection.cells
        focus.choose(leaders[cells[0][0]].index if cells else None)

    key, number = focus.key("leaders"), st.column_config.NumberColumn(format="%.4f")
    ranking = " The ranking also favours short kernels." * any(e.structure_prior for e in leaders)
    st.caption(f"Click a model to see its tree and its fit.{ranking}")
    columns = {"score": number, "log likelihood": number}
    st.dataframe(rows, key=key, on_select=choose, selection_mode="single-cell", column_config=columns, height=320)


def show_models(focus: Focus) -> None:
    """The tab with the replay, the leaderboard and the best model of each size."""
    if focus.replay.low != focus.replay.high:
        focus.replay.draw(on_change=lambda: focus.choose(None))
    left, right = st.columns([7, 3])
    with left:
        show_leaderboard(focus)
    with right:
        st.caption("What each base kernel buys. Click a point.")
        live_chart(
            size_figure(focus.result, focus.index),
            key="sizes",
            view=focus.view.id,
            clicks="point",
            on_click=lambda click: focus.choose(click.customdata),
        )
