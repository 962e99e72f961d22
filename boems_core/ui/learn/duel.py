"""Beat the search: the user's kernel and the search's best, fitted and scored alike."""

import streamlit as st

from boems_core.base.limits import MIN_ROWS
from boems_core.lab.teaching.duel import DRAW, RULES, Duel, log_evidence
from boems_core.plots.sketch import model_figure
from boems_core.ui.current_run import run_in
from boems_core.ui.learn.state import Bench, begin, ended
from boems_core.ui.live_chart import live_chart
from boems_core.ui.state import Text, say_if_outdated, session_cached
from boems_core.ui.text import literal
from boems_core.ui.widgets import action_button

_RULES_TIP = (
    "Your kernel is fitted, starting from your values. The log evidence then averages over the parameters, so "
    "each one has a price, which it has not in the log marginal likelihood above. A period that you have set "
    "is free of it, for the search's kernel too."
)


def show_duel(bench: Bench) -> None:
    """The button that starts a search on the data of this `bench`, and then the verdict."""
    sketch, run = bench.sketch, Text("duel", None, scope=bench.scope)
    data, view = sketch.canvas.data, run_in(run, "search")
    is_outdated = False
    if view and view.log.dataset.fingerprint != data.fingerprint:
        then, now = len(view.log.dataset), len(data)
        points = {"Observations": then}, {"Observations": now if now != then else "others"}
        is_outdated = say_if_outdated(*points, "This duel is fought on the earlier ones.")
    if view is None or is_outdated:
        action_button(
            "Beat the search" + " again" * is_outdated,
            lambda: begin(run, data, RULES),
            icon=":material/swords:",
            help=f"Hold your kernel against the best of {RULES.budget}. It needs {MIN_ROWS} observations.",
            disabled=len(data) < MIN_ROWS,
        )
    if view is None or (result := ended(view)) is None:
        return
    if result.dataset.inputs != data.inputs:
        return  # only a link that was changed by hand pairs a kernel with a search of other inputs
    duel = session_cached(("duel", view.log, sketch.user_tree, sketch.noise_std), lambda: Duel.of(sketch, result))
    st.markdown(f"Beat the search. {_verdict(duel.lead)} Change the kernel to try again.", help=_RULES_TIP)
    for column, name, model in zip(st.columns(2), ("Yours", "The search's"), (duel.yours, duel.rival), strict=True):
        with column:
            evidence = f"{log_evidence(model):,.1f}".replace("-", "−")
            st.markdown(f"**{name}**: {literal(model.kernel)}, log evidence {evidence}")
            live_chart(model_figure(model, sketch.canvas), key=f"learn_duel_{name}", height=260, view=view.id)


def _verdict(lead: float) -> str:
    if abs(lead) < DRAW:
        return f"**A draw**: your kernel's log evidence is within {DRAW:g} of the search's."
    winner, side = ("You win", "above") if lead > 0 else ("The search wins", "below")
    return f"**{winner}**: your kernel's log evidence is {abs(lead):,.1f} {side} the search's."
