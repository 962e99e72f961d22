"""Everything that decides a search, besides the data."""

from collections import ChainMap
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from boems_core.base.declared import check_declared, one_of, setting
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BASE_KERNELS, MAX_BUDGET
from boems_core.base.plugins import LOADED
from boems_core.base.seeds import seed_from
from boems_core.data.calendar import Event, checked_events
from boems_core.data.holidays import checked_region
from boems_core.gp.fitting.task import ENGINES, SCORES
from boems_core.gp.likelihoods.counts import Counts
from boems_core.gp.likelihoods.interface import CHANGING, GAUSSIAN, HEAVY_TAILED
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.gp.observations.bounds import checked_bounds
from boems_core.gp.observations.transforms import Bounded
from boems_core.gp.priors import PRIOR_SETS, PriorTable, priors_from
from boems_core.gp.solvers.choice import AUTO, SOLVERS
from boems_core.kernels.definitions import BASE_KERNELS, CHANGEPOINT
from boems_core.kernels.written import Written, text_of
from boems_core.prepare.assumptions import Assumptions
from boems_core.search.strategies import CUSTOM, STRATEGIES, name_of, strategy_class
from boems_core.search.strategies.auto import INGREDIENTS
from boems_core.search.strategies.base import Defaults

DEFAULT_BUDGET = 50
KERNEL_CHOICES = ChainMap[str, Any]({CHANGEPOINT: None}, BASE_KERNELS).keys()
"""A view, which a plug-in's kernel joins."""
LIKELIHOOD_CHOICES = ChainMap[str, Any](LIKELIHOODS, dict.fromkeys((AUTO, GAUSSIAN, HEAVY_TAILED, CHANGING))).keys()


def _strategy_name(given: object) -> str:
    return CUSTOM if given == CUSTOM else one_of("strategy", name_of(given), STRATEGIES)


def _kernel_names(given: str | Collection[str]) -> tuple[str, ...]:
    names = str(given).replace(",", " ").split() if isinstance(given, str | Written) else given
    chosen = {one_of("base kernel", name, KERNEL_CHOICES) for name in names}
    if not chosen - {CHANGEPOINT}:
        raise InputError("Choose at least one base kernel, such as SE.")
    # Plug-ins by name, so that the order in which they were loaded changes no run.
    own = sorted(name for name in chosen if f"kernel {name}" in LOADED)
    return (*(name for name in KERNEL_CHOICES if name in chosen and name not in own), *own)


def _kernel_text(given: object) -> str:
    return text_of(given, "The starting kernel")


def _priors(given: str | PriorTable) -> str | PriorTable:
    priors_from(given)
    return given if isinstance(given, str) else {key: tuple(map(float, pair)) for key, pair in given.items()}


def _rows(given: Collection[int]) -> tuple[int, ...]:
    return tuple(sorted({int(row) for row in given}))


def _explained(options: dict[str, str]) -> str:
    return " ".join(f"{name}: {meaning}." for name, meaning in options.items())


@dataclass(frozen=True)
class SearchSettings:
    """A field that is None takes the strategy's own default."""

    strategy: str = setting(
        "auto", str, "How the next kernel is chosen.", label="Strategy", choices=STRATEGIES, convert=_strategy_name
    )
    kernels: tuple[str, ...] | None = setting(
        None,
        str,
        "The base kernels to build from, and CP for changepoints.",
        label="Building blocks",
        metavar="A,B",
        choices=KERNEL_CHOICES,
        convert=_kernel_names,
    )
    budget: int | None = setting(
        None,
        int,
        f"How many models to fit. Without it or seconds, {DEFAULT_BUDGET}, or fewer if auto expects no gain from more.",
        label="Evaluations",
        limits=(1, MAX_BUDGET),
    )
    seconds: float | None = setting(
        None, float, "Stop after this long.", label="Seconds", metavar="S", limits=(0.001, 1e7)
    )
    score: str = setting("laplace", str, _explained(SCORES), label="Score", choices=SCORES)
    engine: str = setting("fast", str, _explained(ENGINES), label="Engine", choices=ENGINES)
    solver: str = setting(AUTO, str, _explained(SOLVERS), label="Solver", choices=SOLVERS)
    seed: int = setting(0, int, "The same seed gives the same run.", label="Seed", limits=(0, 2**63 - 1))
    holdout: float = setting(
        0.0,
        float,
        "Hide the end of a series, or a random part of a table, from the search, to test on it.",
        label="Hold out",
        metavar="FRACTION",
        limits=(0.0, 0.9),
    )
    inner_budget: int = setting(
        50, int, "New candidates that evolution rates for each fit.", label="Inner budget", limits=(1, MAX_BUDGET)
    )
    start: str | None = setting(
        None,
        str,
        'The first model to fit, such as "LIN*PER + SE".',
        label="Starting kernel",
        metavar="KERNEL",
        convert=_kernel_text,
    )
    period: str | float | None = setting(
        None, str, "A known period, such as 12, 1y or 7d. Several take commas.", label="Known period", metavar="P"
    )
    max_size: int | None = setting(
        None, int, "The most base kernels in a model.", label="Size cap", limits=(1, MAX_BASE_KERNELS)
    )
    priors: str | PriorTable | None = setting(
        None,
        str,
        "What is believed of the parameters beforehand. narrow is the paper's set.",
        label="Hyperpriors",
        choices=PRIOR_SETS,
        convert=_priors,
    )
    transform: str | None = setting(
        None,
        str,
        "Of the target. auto takes logs if the evidence favours them.",
        label="Transform",
        choices=("auto", "none", "log"),
    )
    likelihood: str | None = setting(
        None,
        str,
        "The kind of noise. auto lets the evidence choose. Only the strategy auto does so by default.",
        label="Likelihood",
        choices=LIKELIHOOD_CHOICES,
    )
    left_out: tuple[int, ...] = setting((), int, "Rows of the dataset to ignore.", repeatable=True, convert=_rows)
    population: int | None = setting(None, int, "How many candidates evolve.", label="Population", limits=(2, 5_000))
    crossover: float | None = setting(
        None, float, "The share of the population that mates.", label="Crossover rate", metavar="RATE", limits=(0, 1)
    )
    mutation: float | None = setting(
        None, float, "The share of the population that mutates.", label="Mutation rate", metavar="RATE", limits=(0, 1)
    )
    without: tuple[str, ...] = setting(
        (),
        str,
        "What auto must not do, such as borrowing among groups, or letting an input act late (delays).",
        label="Switch off",
        choices=INGREDIENTS,
        repeatable=True,
    )
    holidays: str | None = setting(
        None,
        str,
        "Learn the effect of each holiday of a country, or of a country and a region: US, DE, AU-VIC, or none. "
        "auto takes the country that daily rows show.",
        label="Holidays",
        metavar="COUNTRY",
        convert=checked_region,
    )
    events: tuple[Event, ...] | None = setting(
        None,
        str,
        "Your own promotions and closures, past and future: columns date, name and, optionally, end.",
        label="Events",
        metavar="FILE",
        convert=checked_events,
    )
    counts: bool | None = setting(
        None,
        bool,
        "Whether the target is a count. auto lets the evidence decide.",
        label="Counts",
        flags="--counts/--no-counts",
    )
    bounds: tuple[float | None, float | None] | None = setting(
        None,
        str,
        'Limits of the target, such as "0,100" or "0,". A lone comma lets a forecast go negative.',
        label="Bounds",
        metavar="LOW,HIGH",
        convert=checked_bounds,
    )
    outliers: str | None = setting(
        None,
        str,
        "auto, the strategy auto's default, gives rows that don't belong a low weight. keep fits all rows alike.",
        label="Outliers",
        choices=("auto", "keep"),
    )
    exclude: tuple[str, ...] = setting(
        (),
        str,
        "Leave out the rows of a range, both ends included, or of one date: 2020-03..2021-03.",
        label="Leave out",
        metavar="FROM..TO",
        repeatable=True,
    )

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", seed_from(self.seed))
        check_declared(self)
        if (self.likelihood, self.outliers) == (HEAVY_TAILED, "keep") or (self.likelihood, self.counts) == (
            Counts.name,
            False,
        ):
            other = "--no-counts" if self.likelihood == Counts.name else "--outliers keep"
            raise InputError(f"The likelihood {self.likelihood} contradicts {other}. Leave out one of the two.")

    @property
    def defaults(self) -> Defaults:
        return strategy_class(self.strategy).defaults

    @property
    def assumptions(self) -> Assumptions:
        guesses = self.defaults.guesses and self.engine != "gpy"
        is_count = self.counts and self.engine != "gpy"
        likelihood = self.likelihood or (AUTO if guesses else Counts.name if is_count else GAUSSIAN)
        has_outliers = likelihood in (AUTO, HEAVY_TAILED) if self.outliers is None else self.outliers == "auto"
        is_bent = self.bounds not in (None, (None, None), (0.0, None)) and self.transform in (None, AUTO)
        return Assumptions(
            Bounded.name if is_bent else self.transform or self.defaults.transform,
            likelihood,
            has_outliers,
            has_outliers or (guesses and self.outliers is None),
            True if likelihood == Counts.name else self.counts,
            self.bounds,
            self.holidays,
            self.events or (),
            guesses,
        )

    def with_plain_noise(self, has_errors: bool = False) -> "SearchSettings":
        """Unless they say otherwise, every row then counts alike, under one likelihood and whatever the strategy."""
        likelihood = self.likelihood or (
            Counts.name if self.counts and self.engine != "gpy" and not has_errors else GAUSSIAN
        )
        outliers = self.outliers or (None if likelihood in (AUTO, HEAVY_TAILED) else "keep")
        return replace(self, likelihood=likelihood, outliers=outliers)

    @property
    def evaluations(self) -> int:
        """How many evaluations the search may make."""
        return self.budget or (DEFAULT_BUDGET if self.seconds is None else MAX_BUDGET)
