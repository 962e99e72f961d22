"""The controls that overrule each guess about a file, and the questions that only the user can answer."""

import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, get_args

import streamlit as st

from boems_core.reading.options import Aggregate, AmbiguousError, Every, ReadOptions
from boems_core.reading.selection import Reading, column_names
from boems_core.ui.data_state import Attempt, DataState
from boems_core.ui.text import literal
from boems_core.ui.widgets import bound

_LABELS = {
    "x": "Inputs",
    "y": "Target",
    "sheet": "Sheet",
    "where": "Keep rows with",
    "missing": "Missing codes",
    "dayfirst": "Order of dates",
    "decimal": "Decimal mark",
    "wide": "Periods run across the columns",
    "since": "From",
    "until": "To",
    "every": "One row each",
    "aggregate": "Combine by",
}
_ANSWERS: dict[str, dict[Any, str]] = {
    "dayfirst": {True: "Day first", False: "Month first"},
    "decimal": {"point": "Point: 1,234.5", "comma": "Comma: 1.234,5"},
}
_FLAG = re.compile(
    rf"""--({"|".join(_LABELS)}|monthfirst)\b(?: or --monthfirst| point or --decimal comma|=\S*\d| ".*")?"""
)


def in_page_words(message: object) -> str:
    """A note or an error as Markdown, naming the page's controls where it names the command line's options."""
    return literal(_FLAG.sub(lambda flag: f"“{_LABELS.get(flag[1], _LABELS['dayfirst'])}”", str(message)))


@dataclass(frozen=True)
class Controls:
    state: DataState
    slot: str
    attempt: Attempt

    def questions(self) -> None:
        """What the file leaves open, each with its answers one click away."""
        outcome, options = self.attempt.outcome, self.attempt.options
        if isinstance(outcome, AmbiguousError):
            for answer, label in _ANSWERS[outcome.option].items():
                self._offer(label, "Read the whole column this way.", {outcome.option: answer})
        if not isinstance(outcome, Reading):
            return
        for code in outcome.likely_missing:
            tip = "It looks like a code for a missing value, and counts as a number until you say so."
            self._offer(f"Treat {code} as missing", tip, {"missing": (*options.missing, code)})
        for name in outcome.series_labels[:1]:
            bound(
                st.selectbox,
                "data_series",
                None,
                lambda value, name=name: self._set(where=(*options.where, f"{name}={value}")),  # type: ignore[misc]
                label="The file holds several series",
                options=self.attempt.table.labels.get(name, ()),
                placeholder="Pick one",
                help="They are mixed together until you pick one.",
            )

    def columns(self) -> None:
        table, options, reading = self.attempt.table, self.attempt.options, self._reading
        if len(table.sheets) > 1:
            self._draw(
                st.selectbox,
                "sheet",
                "The sheet of the workbook to read.",
                table.sheet,
                lambda sheet: self.state.open(self.slot, self.attempt.origin, sheet),
                options=table.sheets,
            )
        names = column_names(table, options)
        x = [name for name in (reading.x if reading else options.x) if name in names]
        y = reading.y if reading else options.y if options.y in names else None
        self._draw(
            st.multiselect,
            "x",
            "The time, or the columns that explain the target. A date and a clock are joined into one.",
            x,
            lambda chosen: self._set(x=tuple(chosen), y=None if y in chosen else y),
            options=names,
            placeholder="Guess",
            select_all=False,
        )
        self._draw(
            st.selectbox,
            "y",
            "The column of numbers to model.",
            y,
            lambda chosen: self._set(y=chosen, x=tuple(name for name in options.x if name != chosen)),
            options=names,
            placeholder="Guess",
        )

    def rows(self) -> None:
        options, labels = self.attempt.options, self.attempt.table.labels
        conditions = [f"{name}={value}" for name, values in labels.items() for value in values]
        self._several("where", "Pick or type COLUMN=VALUE.", conditions, "All rows")
        for name, column in zip(("since", "until"), st.columns(2), strict=True):
            tip = "A date such as 2024-01-31, a month, a year or a number. It is included."
            self._draw(column.text_input, name, tip, getattr(options, name) or "", placeholder="Any")
        left, right = st.columns(2)
        self._draw(
            left.selectbox,
            "every",
            "Combine transactions or readings by period.",
            options.every or "",
            lambda every: self._set(every=every or None, aggregate=options.aggregate if every else None),
            options=("", *get_args(Every)),
            format_func=lambda every: every or "as is",
        )
        tip, how = "Sum amounts, average levels.", options.aggregate or "mean"
        self._draw(right.selectbox, "aggregate", tip, how, options=get_args(Aggregate), disabled=not options.every)

    def spellings(self) -> None:
        options, reading = self.attempt.options, self._reading
        codes = list(reading.likely_missing) if reading else []
        self._several("missing", "Values that mean 'missing', such as -999.", codes, "None")
        tips = {"dayfirst": "Whether 01/02/2024 is in February or January.", "decimal": "How to read 1,234."}
        for name, answers in _ANSWERS.items():
            by_label = {"Guess": None} | {label: answer for answer, label in answers.items()}
            self._draw(
                st.selectbox,
                name,
                tips[name],
                answers.get(getattr(options, name), "Guess"),
                lambda label, name=name, by_label=by_label: self._set(**{name: by_label[label]}),  # type: ignore[misc]
                options=list(by_label),
            )
        self._draw(
            st.checkbox,
            "wide",
            "Years, months or dates are the names of the columns.",
            reading.wide if reading else bool(options.wide),
            lambda wide: self._set(wide=wide, x=(), y=None),
        )
        if options != (guesses := ReadOptions(sheet=options.sheet)):
            self._offer("Go back to the guesses", "Undo every choice about this file.", asdict(guesses))

    @property
    def _reading(self) -> Reading | None:
        return self.attempt.outcome if isinstance(self.attempt.outcome, Reading) else None

    def _set(self, **changes: Any) -> None:
        self.state.overrule(self.slot, **changes)

    def _offer(self, label: str, tip: str, changes: dict[str, Any]) -> None:
        st.button(label, help=tip, on_click=self._set, kwargs=changes, width="stretch")

    def _draw(
        self,
        widget: Callable[..., Any],
        name: str,
        tip: str,
        value: Any,
        store: Callable[[Any], None] | None = None,
        **rest: Any,
    ) -> None:
        store = store or (lambda chosen: self._set(**{name: chosen or None}))
        bound(widget, f"data_{name}", value, store, label=_LABELS[name], help=tip, **rest)

    def _several(self, name: str, tip: str, offered: list[str], placeholder: str) -> None:
        chosen = list(getattr(self.attempt.options, name))
        self._draw(
            st.multiselect,
            name,
            tip,
            chosen,
            lambda values: self._set(**{name: tuple(values)}),
            options=list(dict.fromkeys(offered + chosen)),
            accept_new_options=True,
            placeholder=placeholder,
            select_all=False,
        )
