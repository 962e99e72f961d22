"""Beat the search: the user's kernel and the search's best, fitted and scored alike."""

from functools import lru_cache

import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.limits import MIN_ROWS
from boems_core.plots.fit import fit_figure
from boems_core.plots.traces import shortened
from boems_core.search.result import SearchResult, fit_model
from boems_core.search.settings import SearchSettings
from boems_core.teaching.sketch import Sketch
from boems_core.ui.current_run import run_in
from boems_core.ui.learn.searches import begin, ended
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import Text
from boems_core.ui.text import literal
from boems_core.ui.widgets import action_button

_RULES = SearchSettings(budget=30, transform="none", priors="wide")
_DRAW = 1.0  # nats


@lru_cache(maxsize=8)
def _fitted(data: Dataset, kernel: str) -> SearchResult:
    return fit_model(data, kernel, _RULES)


def show_duel(sketch: Sketch) -> None:
    data = sketch.canvas.data

    run = Text("duel", None, scope=data.fingerprint)
    if (view := run_in(run, "search")) is None:
        tip = f"Hold your kernel against the best of {_RULES.budget}. It needs {MIN_ROWS} observations."
        action_button("Beat the search", lambda: begin(run, data, _RULES), help=tip, disabled=len(data) < MIN_ROWS)
        return
    if (result := ended(view)) is None:
        return
    # The structure alone, so that moving a slider needs no new fit.
    yours = _fitted(result.dataset, sketch.text())
    lead = (yours.best.score - result.best.score) * len(data)
    if abs(lead) < _DRAW:
        verdict, gap = "A draw", f"within {_DRAW:g} of"
    elif lead > 0:
        verdict, gap = "You win", f"{lead:.1f} above"
    else:
        verdict, gap = "The search wins", f"{-lead:.1f} below"
    st.markdown(
        f"**Beat the search. {verdict}**: your kernel's log evidence is {gap} the search's. "
        "Change the kernel to try again.",
        help="Both have their parameters fitted, and pay for each of them.",
    )
    for column, name, entrant in zip(st.columns(2), ("Yours", "The search's"), (yours, result), strict=True):
        with column:
            st.markdown(f"**{name}**: {literal(shortened(entrant.best.kernel, 50))}, {entrant.best.score:.3f} per row")
            live_chart(fit_figure(entrant), key=f"learn_duel_{name}", height=260, view=data.fingerprint)
