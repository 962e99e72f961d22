"""Which of a search's models the page shows: the best, one that the user chose, or the best at an earlier step."""

from dataclasses import dataclass

import streamlit as st

from boems_core.execution.manager import RunView
from boems_core.gp.model import Model
from boems_core.plots.fit import default_horizon
from boems_core.search.result import SearchResult
from boems_core.storage.searches import result_of


@dataclass(frozen=True)
class Focus:
    view: RunView

    def key(self, name: str) -> str:
        """For state that belongs to this run."""
        return f"{name}_{self.view.id}"

    @property
    def replay_key(self) -> str:
        return self.key(f"replay_{len(self.view.log.records)}")

    @property
    def whole(self) -> SearchResult:
        return result_of(self.view.log)

    @property
    def result(self) -> SearchResult:
        count = st.session_state.get(self.replay_key)
        return self.whole.after(count) if count else self.whole

    @property
    def index(self) -> int:
        chosen, result = st.session_state.get(self.key("chosen")), self.result
        if chosen is not None and chosen < len(result.evaluations) and result.evaluations[chosen].fit:
            return int(chosen)
        return result.best_evaluation.index

    @property
    def model(self) -> Model:
        return self.whole.model(self.index)

    @property
    def horizon(self) -> int:
        return st.session_state.get(self.key("horizon"), default_horizon(self.whole.setup.split.kept))

    def choose(self, index: int | None) -> None:
        st.session_state[self.key("chosen")] = index
