"""Build a kernel by clicking or typing, and see what it believes before and after the data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from boems_core.base.errors import InputError
from boems_core.kernels.definitions import BASE_KERNELS
from boems_core.kernels.printing import kernel_latex, kernel_text
from boems_core.kernels.tree import Base, Sum, node_at, structure, terms
from boems_core.lab.teaching.building import EDITS, edited, halves, offered_kernels, typed, without_node
from boems_core.lab.teaching.canvas import Canvas
from boems_core.lab.teaching.dials import Dial, dials
from boems_core.lab.teaching.sketch import Sketch
from boems_core.plots import sketch as pictures
from boems_core.plots.traces import shortened
from boems_core.plots.tree import path_from_code, tree_figure
from boems_core.ui.data_controls import DataChoice
from boems_core.ui.data_picker import DATA_CHOICES, SAMPLE, pick_data, why_no_data
from boems_core.ui.learn.duel import show_duel
from boems_core.ui.learn.state import POINTS, USES_DATASET, Bench, drawn_canvas, scratch
from boems_core.ui.live_chart import Click, chart_grid, live_chart
from boems_core.ui.navigation import page_file
from boems_core.ui.state import OneOf, session_cached
from boems_core.ui.state.memory import hand_over, query_string
from boems_core.ui.text import show_error, shown_errors
from boems_core.ui.widgets import bound

_TREE_HEIGHT, _POSTERIOR_HEIGHT, _SMALL_HEIGHT = 170, 290, 200
_EDIT_TIPS = {
    "Add": "An independent part, added to the marked part or else to the whole.",
    "Multiply": "A kernel that shapes the marked part.",
    "Replace": "Another kernel in the marked part's place.",
    "Switch to": "A changepoint, at which the marked part gives way to another kernel.",
}


def show_builder() -> None:
    """Draws the tab and its sidebar."""
    now, choice = _pick_observations()
    if now is None:
        st.info(why_no_data())
        return
    _show_dials(now)
    link = _toolbar(now, choice)
    with st.container():
        if now.typing.value:
            with shown_errors():
                typed(now.typing.value, now.canvas)
        elif problem := scratch().problem:
            show_error(problem)
        scratch().problem = None
    left, right = st.columns([2, 3])
    with left:
        _show_tree(now)
    with right, shown_errors():
        _show_posterior(now)
    sketch = now.sketch
    prior = {
        "Samples from the prior": pictures.draws_figure(sketch),
        "Covariance with the dotted place": pictures.curve_figure(sketch),
        "Covariance matrix": pictures.matrix_figure(sketch),
    }
    chart_grid("learn_prior", prior.items(), 3, _SMALL_HEIGHT, _view(sketch))
    _show_parts(now)
    with shown_errors():
        show_duel(now)
    with link:
        st.code(f"{st.context.url}?{query_string()}", language=None, wrap_lines=True)
        st.caption("It holds all that this tab shows, but no file of yours, unless you have searched that here.")


def _toolbar(now: Bench, choice: DataChoice | None) -> DeltaGenerator:
    """Returns the place for the link, which is known only when all is drawn."""

    def store(text: str) -> None:
        now.change(lambda sketch: typed(text, sketch.canvas, sketch))
        if scratch().problem:
            now.typing.set(text)

    with st.container(horizontal=True, vertical_alignment="center"):
        text = now.typing.value or now.sketch.text()
        tip = "Such as LIN*PER(period=2) + SE. With several inputs, say which: SE_1*RQ_2."
        st.markdown("Kernel", width="content", help=tip)
        bound(st.text_input, "learn_text", text, store, label="Kernel", label_visibility="collapsed")
        tip = "Set every slider to its most probable value, given the observations."
        st.button("Fit the parameters", type="primary", on_click=now.change, args=(Sketch.fitted,), help=tip)
        st.button("Undo", on_click=now.undo, disabled=not scratch().history, help="Take back the last change.")
        if st.button("Send to Explore", help="Start a search from this kernel."):
            # Values for clicked points would mean nothing in the units of other data.
            sent = {"start": now.sketch.text(values=choice is not None)}
            if choice and choice.sample:
                sent |= {"source": SAMPLE, "sample": choice.sample.name}
            hand_over("explore", sent, DATA_CHOICES if choice else ())
            st.switch_page(page_file("explore"))
        return st.popover("Link", help="Reopens this kernel with its settings.")


def _show_tree(now: Bench) -> None:
    sketch, inputs = now.sketch, now.sketch.canvas.data.inputs
    st.markdown("**Kernel tree**: click a node to edit it")
    live_chart(
        tree_figure(sketch.user_tree, inputs, [now.selected] if now.selected else [], (400, _TREE_HEIGHT)),
        key="learn_tree",
        height=_TREE_HEIGHT,
        clicks="point",
        on_click=lambda click: now.select(path_from_code(click.customdata or "")),
    )

    def apply(edit: str) -> None:
        name = st.session_state[f"learn_{edit}"]
        now.change(lambda sketch: edited(sketch, now.selected, edit, name))
        now.select(())

    with st.container(horizontal=True, gap="xsmall"):
        for edit in EDITS if sketch.canvas.column.kind != "category" else list(EDITS)[:-1]:
            st.menu_button(
                edit,
                offered_kernels(sketch.canvas),
                format_func=lambda name: f"{name} · {BASE_KERNELS[name].title}",
                key=f"learn_{edit}",
                on_click=apply,
                args=(edit,),
                help=_EDIT_TIPS[edit],
            )
        removed: Callable[[Sketch], Sketch] = partial(without_node, path=now.selected)
        tip = "Mark a node below the top one first." if not now.selected else "Take the marked part out."
        st.button("Remove", on_click=now.change, args=(removed,), disabled=not now.selected, help=tip)
    marked = node_at(sketch.tree, now.selected)
    formula = rf"{kernel_latex(marked, inputs)} = {marked.definition.latex}" if isinstance(marked, Base) else ""
    st.latex(formula or f"k = {kernel_latex(sketch.tree, inputs)}")


def _show_posterior(now: Bench) -> None:
    sketch, canvas = now.sketch, now.sketch.canvas

    def place(click: Click) -> None:
        now.change(lambda sketch: replace(sketch, canvas=sketch.canvas.clicked(click.x, click.y)))

    st.markdown("**Posterior**" + ": click to add a point, or on one to remove it" * canvas.is_drawn)
    live_chart(
        pictures.posterior_figure(sketch),
        key="learn_posterior",
        height=_POSTERIOR_HEIGHT,
        view=_view(sketch),
        clicks="anywhere" if canvas.is_drawn else None,
        on_click=place,
    )
    if len(canvas.data):
        fit, complexity, constant = sketch.evidence
        st.markdown(
            f"Log marginal likelihood **{fit + complexity + constant:,.1f}** = fit **{fit:,.1f}** "
            f"+ complexity term **{complexity:,.1f}** + constant {constant:,.1f}".replace("-", "−"),
            help="The evidence at exactly these values; higher is better. The fit term, −½ yᵀK⁻¹y, falls when "
            "the points surprise the model. The complexity term, −½ log|K|, falls when the model could have "
            "explained anything.",
        )


def _show_parts(now: Bench) -> None:
    if (found := halves(now.sketch.tree, now.selected)) is None:
        return
    first, rest, whole = found
    is_sum, sketch = isinstance(whole, Sum), now.sketch
    names = [shortened(kernel_text(structure(part), sketch.canvas.data.inputs), 36) for part in found]
    titles = [names[0], f"{'plus' if is_sum else 'times'} {names[1]}", f"gives {names[2]}"]
    draws = [pictures.draws_figure(sketch, part, len(terms(first)) if is_sum and part is rest else 0) for part in found]
    chart_grid("learn_parts", zip(titles, draws, strict=True), 3, _SMALL_HEIGHT, _view(sketch))


def _view(sketch: Sketch) -> str:
    return "drawn" if sketch.canvas.is_drawn else f"{sketch.canvas.data.fingerprint}/{sketch.canvas.dim}"


def _pick_observations() -> tuple[Bench | None, DataChoice | None]:
    """No bench while the sidebar has no data that can be read."""
    if not USES_DATASET.draw(st.sidebar):
        return _pick_points(), None
    if (choice := pick_data()) is None:
        return None, None
    canvas = session_cached(("canvas", choice.dataset.fingerprint), lambda: Canvas.of(choice.dataset))
    inputs = canvas.data.inputs
    with st.sidebar:
        if len(canvas.data) < len(choice.dataset):
            st.caption(f"{len(canvas.data):,} of the {len(choice.dataset):,} rows are used: those a search scores.")
        if len(inputs) > 1:
            number = OneOf(
                "input",
                canvas.dim + 1,
                "Input",
                "The pictures run along it, and a new base kernel reads it.",
                options=range(1, len(inputs) + 1),
                titles=lambda number: f"{number}. {inputs[number - 1].name}",
                scope=canvas.data.fingerprint,
            ).draw()
            canvas = canvas.along(number - 1)
    return Bench.on(canvas), choice


def _pick_points() -> Bench:
    try:
        canvas = drawn_canvas()
    except InputError as error:
        show_error(error)
        POINTS.forget()
        canvas = drawn_canvas()
    bench = Bench.on(canvas)
    st.sidebar.subheader("1. Data")
    st.sidebar.button(
        "Clear the points",
        on_click=bench.change,
        args=(lambda sketch: replace(sketch, canvas=Canvas.drawn()),),
        help="Then click the posterior to add your own.",
    )
    return bench


def _show_dials(bench: Bench) -> None:
    """A slider in the sidebar for each value of the `bench`'s kernel."""

    def turn(dial: Dial, stop: str) -> None:
        bench.change(lambda sketch: dial.turned(sketch, dial.stops[stop]))

    with st.sidebar:
        st.subheader("2. Parameters")
        for dial in dials(bench.sketch):
            with st.container(gap=None):
                key, options = f"learn_dial{dial.key}", list(dial.stops)
                bound(st.select_slider, key, dial.current, partial(turn, dial), label=dial.label, options=options)
                st.caption(dial.meaning)
