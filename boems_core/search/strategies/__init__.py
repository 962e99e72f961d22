"""The table of strategies. A new one takes a subclass of `base.Strategy`, and a line here or `register_strategy`."""

from boems_core.search.strategies.auto import Auto
from boems_core.search.strategies.base import Strategy
from boems_core.search.strategies.boems import Boems
from boems_core.search.strategies.boms import Boms
from boems_core.search.strategies.cks import Cks
from boems_core.search.strategies.gpb import Gpb
from boems_core.search.strategies.random_walks import RandomWalks

CUSTOM = "custom"
"""In the settings of a run whose strategy was the user's own object."""

STRATEGIES: dict[str, type[Strategy]] = {
    "auto": Auto,
    "boems": Boems,
    "boms": Boms,
    "gpb": Gpb,
    "cks": Cks,
    "random": RandomWalks,
}


def name_of(given: object) -> object:
    """The name of a class that has one. Anything else stays as it is."""
    named = (name for name, one in STRATEGIES.items() if given is vars(one).get("given", one))
    return next(named, given)


def strategy_class(name: str) -> type[Strategy]:
    return Strategy if name == CUSTOM else STRATEGIES[name]
