"""The table of strategies. A new one takes a subclass of `base.Strategy` and a line here."""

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


def strategy_class(name: str) -> type[Strategy]:
    return Strategy if name == CUSTOM else STRATEGIES[name]
