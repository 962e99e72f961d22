"""The sidebar's steps that decide a search."""

from functools import partial
from typing import Any

import streamlit as st

from boems_core.dataset.dataset import Dataset
from boems_core.gp.fitting.task import ENGINES, SCORES
from boems_core.gp.priors import PRIOR_SETS
from boems_core.limits import MAX_BASE_KERNELS, MAX_BUDGET
from boems_core.search.setting_up import default_kernels
from boems_core.search.settings import DEFAULT_BUDGET, KERNEL_CHOICES, TRANSFORMS
from boems_core.search.strategies import STRATEGIES
from boems_core.ui.widgets import kept

START_KEY = "search_start"
_KERNELS_TIP = "SE, RQ: smooth. MAT: rough. PER: cycles. LIN: trends. C: a level. WN: changing noise. CP: changepoints."
_kept = partial(kept, "search")


def pick_settings(dataset: Dataset) -> dict[str, Any]:
    """Arguments for SearchSettings, which has yet to check them."""
    with st.sidebar:
        st.subheader("2. Base kernels")
        kernels_step = st.container()
        st.subheader("3. Strategy and budget")
        strategy = st.selectbox("Strategy", list(STRATEGIES), **_kept("strategy", "How the next kernel is chosen."))
        st.caption(STRATEGIES[strategy].summary)
        with kernels_step:
            kernels = _pick_kernels(dataset, strategy)
        left, right = st.columns(2)
        budget = left.number_input(
            "Evaluations", 1, MAX_BUDGET, DEFAULT_BUDGET, 10, **_kept("budget", "How many models to fit.")
        )
        seconds = right.number_input(
            "Seconds", 1, 86_400, None, placeholder="No limit", **_kept("seconds", "Stop after this long.")
        )
        part = "the end of the series" if dataset.is_series else "a random part of the table"
        holdout = st.slider(
            "Hold out", 0, 50, 0, 5, "%d%%", **_kept("holdout", f"Hide {part} from the search, to test on it.")
        )
        with st.expander("Expert settings", expanded=bool(st.session_state.get(START_KEY))):
            expert = _expert_settings()
    return {
        "strategy": strategy,
        "kernels": kernels,
        "budget": budget,
        "seconds": seconds,
        "holdout": holdout / 100,
    } | expert


def _pick_kernels(dataset: Dataset, strategy: str) -> tuple[str, ...] | None:
    """None while the choice is the strategy's own, which treats a series' further inputs differently."""
    usual = default_kernels(dataset, strategy)
    offered = [name for name in KERNEL_CHOICES if name != "CAT"]  # a category always gets CAT
    arguments = _kept("kernels_" + "_".join(usual), _KERNELS_TIP)
    chosen = st.pills("Building blocks", offered, selection_mode="multi", default=usual, **arguments)
    return None if set(chosen) == set(usual) else tuple(chosen)


def _expert_settings() -> dict[str, Any]:
    own: dict[str, Any] = {"placeholder": "The strategy's own"}
    tips = {
        name: " ".join(f"{key}: {text}." for key, text in table.items())
        for name, table in (("score", SCORES), ("engine", ENGINES))
    }
    return {
        "start": st.text_input(
            "Starting kernel", placeholder="LIN*PER + SE", **_kept("start", "The first model to fit.")
        ).strip()
        or None,
        "period": st.text_input(
            "Known period", placeholder="1y, 7d or 12", **_kept("period", "Cycles are held at these lengths.")
        ).strip()
        or None,
        "score": st.selectbox("Score", list(SCORES), **_kept("score", tips["score"])),
        "seed": st.number_input("Seed", 0, 2**31, 0, **_kept("seed", "The same seed gives the same run.")),
        "transform": st.selectbox(
            "Transform",
            TRANSFORMS,
            None,
            **own,
            **_kept("transform", "auto takes logs if the evidence favours them."),
        ),
        "max_size": st.number_input(
            "Size cap", 1, MAX_BASE_KERNELS, None, **own, **_kept("max_size", "The most base kernels in a model.")
        ),
        "inner_budget": st.number_input(
            "Inner budget", 1, MAX_BUDGET, 50, **_kept("inner_budget", "New candidates rated for each fit.")
        ),
        "population": st.number_input(
            "Population", 2, 5_000, None, **own, **_kept("population", "How many candidates evolve.")
        ),
        "crossover": st.number_input(
            "Crossover rate", 0.0, 1.0, None, **own, **_kept("crossover", "The share that mates.")
        ),
        "mutation": st.number_input(
            "Mutation rate", 0.0, 1.0, None, **own, **_kept("mutation", "The share that mutates.")
        ),
        "priors": st.selectbox(
            "Hyperpriors", list(PRIOR_SETS), None, **own, **_kept("priors", "narrow is the paper's authors'.")
        ),
        "engine": st.selectbox("Engine", list(ENGINES), **_kept("engine", tips["engine"])),
    }
