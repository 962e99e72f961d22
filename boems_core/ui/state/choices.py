"""The kinds of choice: how each is spelled in an address, and the widget that sets it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Generic, Literal, TypeVar
from urllib.parse import unquote

import streamlit as st

from boems_core.base.declared import Declaration
from boems_core.ui.state.desk import Key
from boems_core.ui.state.memory import memory
from boems_core.ui.text import guarded

T = TypeVar("T")
_LARGEST_EXACT = 2**53 - 1  # in a browser


@dataclass(frozen=True)
class Choice(Generic[T]):
    name: str
    default: T
    label: str = ""
    help: str | None = None
    _: KW_ONLY
    scope: str = ""
    private: bool = False

    @property
    def value(self) -> T:
        """The default, unless a value was chosen that is still allowed."""
        text = memory().read(self._key)
        try:
            return self.default if text is None else self.parse(text)
        except (ValueError, OverflowError):
            return self.default

    @property
    def is_chosen(self) -> bool:
        return memory().read(self._key) is not None

    def set(self, value: T) -> None:
        memory().write(self._key, self.spell(value))

    def forget(self) -> None:
        memory().write(self._key, None)

    def draw(self, where: Any = st, *, on_change: Callable[[], object] | None = None, **rest: Any) -> T:
        """`where` is a column or another container. `on_change` is called once the new value is set."""
        value = self.value
        key = self._key_of_widget_at(value)

        def store() -> None:
            self.set(self.from_widget(st.session_state[key]))
            if on_change:
                guarded(on_change)()

        self.widget(where, self.to_widget(value), label=self.label, key=key, help=self.help, on_change=store, **rest)
        return value

    def _key_of_widget_at(self, value: T) -> str:
        """A value that was set from elsewhere gets a new widget.

        A browser that lags would report the old widget's value once more, and that would pass for the user's choice.
        """
        renewals = memory().renewals
        key = self.widget_key + f"--{renewals[self.widget_key]}" * bool(renewals[self.widget_key])
        if key in st.session_state and self.from_widget(st.session_state[key]) != value:
            renewals[self.widget_key] += 1
            return f"{self.widget_key}--{renewals[self.widget_key]}"
        return key

    @property
    def widget_key(self) -> str:
        return "_".join(filter(None, (memory().page, self.name, self.scope)))

    @property
    def _key(self) -> Key:
        return Key(self.name, self.scope, self.private)

    def spell(self, value: T) -> str:
        return "" if value is None else str(value)

    def parse(self, text: str) -> T:
        """Raises ValueError for what the widget could not have given."""
        raise NotImplementedError

    def widget(self, where: Any, shown: Any, **common: Any) -> None:
        raise NotImplementedError

    def to_widget(self, value: T) -> Any:
        return value

    def from_widget(self, shown: Any) -> T:
        value: T = shown
        return value


@dataclass(frozen=True, kw_only=True)
class Text(Choice[Any]):
    """With the default None, an empty field is None. Left undrawn, it serves for any state that is text."""

    style: Literal["text_input", "text_area"] = "text_input"

    def parse(self, text: str) -> str | None:
        return self.from_widget(text)

    def to_widget(self, value: str | None) -> str:
        return value or ""

    def from_widget(self, shown: str) -> str | None:
        return None if self.default is None and not shown.strip() else shown

    def widget(self, where: Any, shown: str, **common: Any) -> None:
        getattr(where, self.style)(value=shown, **common)


@dataclass(frozen=True, kw_only=True)
class Flag(Choice[bool]):
    style: Literal["toggle", "checkbox"] = "toggle"

    def spell(self, value: bool) -> str:
        return "yes" if value else "no"

    def parse(self, text: str) -> bool:
        return bool(("no", "yes").index(text))

    def widget(self, where: Any, shown: bool, **common: Any) -> None:
        getattr(where, self.style)(value=shown, **common)


@dataclass(frozen=True, kw_only=True)
class Number(Choice[Any]):
    """Whole, unless its default or a limit is a float. It can be left empty if it is `optional` or starts so."""

    low: float | None = None
    high: float | None = None
    optional: bool = False
    style: Literal["number_input", "slider"] = "number_input"

    @property
    def kind(self) -> type:
        return float if any(isinstance(one, float) for one in (self.default, self.low, self.high)) else int

    @property
    def _may_be_empty(self) -> bool:
        return self.optional or self.default is None

    def spell(self, value: float | None) -> str:
        return super().spell(value).removesuffix(".0")

    def parse(self, text: str) -> float | None:
        if not text and self._may_be_empty:
            return None
        value: float = self.kind(text)
        most = _LARGEST_EXACT if self.kind is int else 1e300
        if not math.isfinite(value) or abs(value) > most:
            raise ValueError(text)
        if (self.low is not None and value < self.low) or (self.high is not None and value > self.high):
            raise ValueError(text)
        return value

    def widget(self, where: Any, shown: float | None, **common: Any) -> None:
        low, high, shown = (one if one is None else self.kind(one) for one in (self.low, self.high, shown))
        if self._may_be_empty:
            st.session_state.setdefault(common["key"], shown)
        if self.kind is float and self.style == "number_input":
            common.setdefault("format", "%g")
        getattr(where, self.style)(value=None if self._may_be_empty else shown, min_value=low, max_value=high, **common)


@dataclass(frozen=True, kw_only=True)
class OneOf(Choice[Any]):
    """A selectbox that is `optional`, or has the default None, can be cleared."""

    options: Sequence[Any]
    titles: Callable[[Any], str] = str
    optional: bool = False
    style: Literal["selectbox", "radio", "segmented_control", "select_slider"] = "selectbox"

    @property
    def _may_be_empty(self) -> bool:
        return self.optional or self.default is None

    def parse(self, text: str) -> Any:
        if not text and self._may_be_empty:
            return None
        return self.options[[self.spell(option) for option in self.options].index(text)]

    def widget(self, where: Any, shown: Any, **common: Any) -> None:
        if self._may_be_empty:
            st.session_state.setdefault(common["key"], shown)
        if self.style == "segmented_control":
            start: dict[str, Any] = {"default": shown, "required": not self._may_be_empty}
        elif self.style == "select_slider":
            start = {"value": shown}
        else:
            start = {"index": None if self._may_be_empty else self.options.index(shown)}
        getattr(where, self.style)(options=self.options, format_func=self.titles, **start, **common)


@dataclass(frozen=True, kw_only=True)
class Several(Choice[tuple[Any, ...]]):
    """With `free`, the user may type further texts."""

    options: Sequence[Any] = ()
    titles: Callable[[Any], str] = str
    free: bool = False
    style: Literal["multiselect", "pills"] = "multiselect"

    def spell(self, value: tuple[Any, ...]) -> str:
        return ",".join(str(one).replace("%", "%25").replace(",", "%2C") for one in value)

    def parse(self, text: str) -> tuple[Any, ...]:
        known, texts = {str(option): option for option in self.options}, map(unquote, filter(None, text.split(",")))
        return tuple(known.get(one, one) for one in dict.fromkeys(texts) if self.free or one in known)

    def to_widget(self, value: tuple[Any, ...]) -> list[Any]:
        return list(value)

    def from_widget(self, shown: list[Any]) -> tuple[Any, ...]:
        return tuple(shown)

    def widget(self, where: Any, shown: list[Any], **common: Any) -> None:
        common |= {"options": list(dict.fromkeys([*self.options, *shown])), "format_func": self.titles}
        if self.style == "pills":
            where.pills(default=shown, selection_mode="multi", **common)
        else:
            where.multiselect(default=shown, accept_new_options=self.free, select_all=False, **common)


def declared(name: str, setting: Declaration, **changes: Any) -> Choice[Any]:
    """The choice for a declared setting. `changes` are to the choice's fields, such as `default` or `scope`."""
    common = (name, setting.default, setting.label, setting.help)
    optional, options = setting.default is None, list(setting.choices or ())
    choice: Choice[Any]
    if setting.repeatable:
        choice = Several(name, tuple(setting.default or ()), *common[2:], options=options, free=not options)
    elif options:
        choice = OneOf(*common, options=options, optional=optional)
    elif setting.kind is bool and optional:
        choice = OneOf(*common, options=(True, False), titles=lambda yes: "Yes" if yes else "No", optional=True)
    elif setting.kind is bool:
        choice = Flag(*common)
    elif setting.kind in (int, float):
        low, high = setting.limits or (-_LARGEST_EXACT, _LARGEST_EXACT)
        choice = Number(*common, low=setting.kind(low), high=setting.kind(min(high, _LARGEST_EXACT)), optional=optional)
    else:
        choice = Text(*common)
    return replace(choice, **changes)
