"""The Compare page's sidebar. What the visitor has not chosen is as in the comparison on screen."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from boems_core.base.declared import declarations
from boems_core.base.errors import InputError
from boems_core.data.dataset import Dataset
from boems_core.reading.files.source import Upload
from boems_core.reading.samples import SAMPLES
from boems_core.runs.comparing.comparison import (
    DEFAULT_STRATEGIES,
    ComparisonSettings,
    comparison_settings,
    entrant_from,
)
from boems_core.runs.runtime import RunView
from boems_core.search.settings import SearchSettings
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.data_controls import read_with_controls
from boems_core.ui.data_picker import cached_sample, sample_behind
from boems_core.ui.state import Choice, File, Number, Several, Text, declared
from boems_core.ui.state.outdated import Settings
from boems_core.ui.text import in_page_words, literal

_FILES = File("files", "Your own files", "In any format that Explore reads. Each is a dataset.", several=True)
_BUDGET = 25
_USUAL: dict[str, Any] = {
    "samples": ("airline", "nile"),
    "strategies": DEFAULT_STRATEGIES,
    "variants": "",
    "budget": _BUDGET,
    "seconds": None,
    "seeds": 3,
    "score": "laplace",
    "holdout": 10,
}
_PAPER = _USUAL | {
    "samples": ("airline", "mauna", "housing", "concrete"),
    "strategies": ("boems", "boms", "gpb", "cks"),
    "budget": 50,
    "score": "loglik",
    "holdout": 0,
}


@dataclass(frozen=True)
class Picked:
    datasets: list[Dataset]
    held: int
    """How many of them, at the end, come from the run on screen."""
    is_readable: bool
    """Whether every file in use could be read."""
    values: dict[str, Any]

    @property
    def settings(self) -> ComparisonSettings:
        values = self.values
        budget = values["budget"] or (None if values["seconds"] else _BUDGET)
        shared = SearchSettings(
            budget=budget, seconds=values["seconds"], score=values["score"], holdout=values["holdout"] / 100
        )
        texts = [*values["strategies"], *values["variants"].splitlines()]
        return comparison_settings(texts, shared, values["seeds"], len(self.datasets))


def pick(view: RunView | None) -> Picked:
    """Draws the sidebar, which starts as the run in `view` was set, and returns what it says."""
    choices = _choices(_values_of(view) if view else _USUAL)

    def set_up_the_paper() -> None:
        for name, value in _PAPER.items():
            choices[name].set(value)

    with st.sidebar:
        st.subheader("1. Data")
        datasets = [cached_sample(name) for name in choices["samples"].draw()]
        with st.container():
            _FILES.draw()
            own = [_read(upload, place) for place, upload in enumerate(_FILES.values)]
            datasets += [dataset for dataset in own if dataset is not None]
            held = _pick_from_run(view, datasets) if view else []
        st.subheader("2. Strategies")
        choices["strategies"].draw()
        choices["variants"].draw(placeholder="boems:inner-budget=200", height=68)
        st.subheader("3. Budget")
        left, right = st.columns(2)
        choices["budget"].draw(left, step=5, placeholder="No limit" if choices["seconds"].value else str(_BUDGET))
        choices["seconds"].draw(right, step=1.0, placeholder="No limit")
        choices["seeds"].draw()
        choices["score"].draw()
        choices["holdout"].draw(step=5, format="%d%%")
        tip = "Its four methods, base kernels, score and budget, on those of its datasets that ship here."
        st.button("Set up the paper's experiment", on_click=set_up_the_paper, help=tip, width="stretch")
    return Picked(datasets + held, len(held), None not in own, {name: choice.value for name, choice in choices.items()})


def _choices(usual: dict[str, Any]) -> dict[str, Choice[Any]]:
    own, search = declarations(ComparisonSettings), declarations(SearchSettings)
    variants = "One a line: a strategy, then its own settings after colons, such as kernels, priors or mutation."
    # Seconds alone are a race against the clock, unless evaluations are asked for too.
    seconds = declared("seconds", own["seconds"], default=usual["seconds"])
    budget = None if seconds.value and not usual["seconds"] else usual["budget"]
    most, tip = max(50, usual["holdout"]), "Rows kept from every search, to measure its errors on."
    choices = (
        Several("samples", usual["samples"], "Samples", "Datasets that ship with the app.", options=list(SAMPLES)),
        Several("strategies", usual["strategies"], "Entrants", "Who races.", options=list(STRATEGIES), style="pills"),
        Text("variants", usual["variants"], "With other settings", variants, style="text_area"),
        declared("budget", own["budget"], default=budget, optional=True),
        seconds,
        declared("seeds", own["seeds"], default=usual["seeds"]),
        declared("score", search["score"], default=usual["score"]),
        Number("holdout", usual["holdout"], "Hold out", tip, low=0, high=most, style="slider"),
    )
    return {choice.name: choice for choice in choices}


def _values_of(view: RunView) -> dict[str, Any]:
    settings, datasets = view.log.settings, view.log.datasets
    shared = settings.entrants[0][1]
    return {
        "samples": tuple(dataset.name for dataset in datasets if sample_behind(dataset)),
        "strategies": tuple(label for label in settings.labels if label in STRATEGIES),
        "variants": "\n".join(label for label in settings.labels if label not in STRATEGIES),
        "budget": _budget_asked(settings, len(datasets)),
        "seconds": settings.seconds,
        "seeds": settings.seeds,
        "score": shared.score,
        "holdout": round(100 * shared.holdout),
    }


def _budget_asked(settings: ComparisonSettings, datasets: int) -> int | None:
    return None if settings.seconds and settings.budget == settings.up_to_the_limit(datasets) else settings.budget


def _read(upload: Upload, place: int) -> Dataset | None:
    with st.container(border=True):
        choice = read_with_controls(upload, f"{place} {upload.filename}")
        st.caption(literal(f"{upload.filename}: {_spoken(choice.dataset)}" if choice else upload.filename))
        if choice and choice.reading.question:
            st.warning(in_page_words(choice.reading.question))
    return choice.dataset if choice and not choice.reading.question else None


def from_run(run_id: str, default: tuple[int, ...] = (), **details: Any) -> Several:
    """Which of a run's own datasets race again, where this browser lacks their files."""
    tip = "The comparison on screen holds these data, so they need no upload."
    return Several("held", default, "From this comparison", tip, scope=run_id, **details)


def _pick_from_run(view: RunView, present: list[Dataset]) -> list[Dataset]:
    datasets, known = view.log.datasets, {dataset.fingerprint for dataset in present}
    own = tuple(
        i for i, dataset in enumerate(datasets) if not sample_behind(dataset) and dataset.fingerprint not in known
    )
    if not own:
        return []
    return [datasets[i] for i in from_run(view.id, own, options=own, titles=lambda i: datasets[i].name).draw()]


def _spoken(dataset: Dataset) -> str:
    return f"{dataset.target} by {', '.join(column.name for column in dataset.inputs)}, {len(dataset):,} rows"


def as_compared(view: RunView, picked: Picked) -> tuple[Settings, Settings]:
    """The run's settings and the sidebar's, by their labels and in one form."""

    def labelled(values: dict[str, Any]) -> dict[str, Any]:
        return {
            "Entrants": tuple(
                sorted(map(_label, [*values["strategies"], *filter(str.strip, values["variants"].splitlines())]))
            ),
            "Evaluations": values["budget"] or (None if values["seconds"] else _BUDGET),
            "Seconds": values["seconds"],
            "Seeds": values["seeds"],
            "Score": values["score"],
            "Hold out": f"{values['holdout']}%",
        }

    then, now, sides = labelled(_values_of(view)), labelled(picked.values), (view.log.datasets, picked.datasets)
    if len({tuple(sorted(dataset.fingerprint for dataset in side)) for side in sides}) > 1:
        before, after = (", ".join(sorted(dataset.name for dataset in side)) or "none" for side in sides)
        return then | {"Data": before}, now | {"Data": "read otherwise" if after == before else after}
    return then, now


def _label(text: str) -> str:
    try:
        return entrant_from(text, SearchSettings())[0]
    except InputError:  # Start will say why
        return text
