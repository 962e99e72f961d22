"""Kernels, likelihoods and strategies of the user's own."""

import math
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar, overload

from boems_core.api.kernels import BaseKernelMaker
from boems_core.base.arrays import Floats
from boems_core.base.declared import one_of
from boems_core.base.errors import InputError
from boems_core.base.plugins import LOADED, add_plugin
from boems_core.gp.likelihoods.own import LINKS, own_likelihood
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.kernels.definitions import BASE_KERNELS, CALENDAR_TERMS, CHANGEPOINT, BaseKernel
from boems_core.kernels.own import own_kernel
from boems_core.search.settings import LIKELIHOOD_CHOICES
from boems_core.search.strategies import CUSTOM, STRATEGIES
from boems_core.search.strategies.base import Strategy
from boems_core.search.strategies.custom import as_strategy

Class = TypeVar("Class", bound=type)


def register_kernel(
    name: str,
    formula: Callable[..., Floats],
    *,
    title: str = "",
    lengths: Collection[str] | None = None,
    smoothness: float = math.inf,
) -> BaseKernelMaker:
    """Adds a base kernel to kernel text and to the choices of `kernels`, and gives what makes its objects.

    name, title: what kernel text calls it, and what a page does.
    formula: the correlation at an array of distances. Its further arguments are its parameters, all positive.
        One called `period` makes it a cycle, and else one called `lengthscale` a drift.
    lengths: the parameters that are in the input's units. By default, `period` and `lengthscale`.
    smoothness: as Matérn's ν. 0.5 is a random walk.

    >>> import numpy as np
    >>> from boems_core import fit_kernel, register_kernel
    >>> COS = register_kernel("COS", lambda distance, period: np.cos(2 * np.pi * distance / period))
    >>> wave = np.sin(2 * np.pi * np.arange(50) / 7) + np.random.default_rng(0).normal(0, 0.1, 50)
    >>> round(fit_kernel(range(50), wave, COS()).parameters["COS.period"], 1)
    7.0
    """
    if not (isinstance(name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9]{0,15}", name)):
        raise InputError(f"A kernel's name is up to 16 letters and digits, such as COS, not {name!r}.")
    name = name.upper()
    _check_free("kernel", name, (*BASE_KERNELS, *CALENDAR_TERMS, CHANGEPOINT))
    definition = own_kernel(name, formula, title or "A kernel of your own", lengths, smoothness)
    add_plugin(f"kernel {name}", formula, partial(_add_kernel, definition))
    return BaseKernelMaker(name)


def register_likelihood(name: str, distribution: Callable[..., Any], *, link: str = "identity") -> None:
    """Adds a kind of noise to the choices of `likelihood`.

    name: what `likelihood` calls it.
    distribution: gives a frozen distribution of scipy.stats for an array of the model's values. Its further arguments
        are its parameters, all positive, which are fitted. Their defaults say what is likely, within a factor of ten.
    link: "identity", or "log" if the model is one of the logarithm of those values.

    >>> import numpy as np
    >>> from scipy import stats
    >>> from boems_core import fit_kernel, register_likelihood
    >>> register_likelihood("gamma", lambda mean, shape=5: stats.gamma(shape, scale=mean / shape), link="log")
    >>> y = np.random.default_rng(0).gamma(2, np.exp(np.arange(200) / 100))
    >>> round(fit_kernel(range(200), y, "LIN", likelihood="gamma").parameters["noise.shape"])
    2
    """
    if not (isinstance(name, str) and re.fullmatch("[a-z][a-z0-9-]{0,39}", name)):
        raise InputError(f'A likelihood\'s name is one word in lower case, such as "gamma", not {name!r}.')
    _check_free("likelihood", name, LIKELIHOOD_CHOICES)
    own_likelihood(name, distribution, link := one_of("link", link, LINKS))
    add_plugin(f"likelihood {name}", distribution, partial(_add_likelihood, name, distribution, link))


@overload
def register_strategy(name: str, strategy: Class) -> Class: ...
@overload
def register_strategy(name: str) -> Callable[[Class], Class]: ...
def register_strategy(name: str, strategy: type | None = None) -> type | Callable[[Class], Class]:
    """Gives a subclass of `Strategy` a `name`, under which it is searched with, compared and resumed like ours.

    It returns the class, and without `strategy` a decorator. A class with just `ask(rng)` and `tell(evaluation)`, and
    no arguments, will do too.

    >>> from boems_core import Strategy, register_strategy, search_kernels
    >>> @register_strategy("sums")
    ... class Sums(Strategy):
    ...     def propose(self, rng):
    ...         return [self.best.child(self.best.tree + base) for base in self.grammar.bases]
    >>> run = search_kernels(range(30), [i % 5 for i in range(30)], "sums", budget=2)
    >>> run.resume(budget=3).history["kernel"].tolist()
    ['SE', 'SE + SE', 'SE + RQ']
    """
    if not (isinstance(name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_-]{0,39}", name)):
        raise InputError(f'A strategy\'s name comes first, and is one word, such as "hill", not {name!r}.')
    name = name.lower()
    _check_free("strategy", name, (*STRATEGIES, CUSTOM))

    def register(given: Class) -> Class:
        if not isinstance(given, type):
            raise InputError("Give the strategy's class, not an object of it: each search needs a new one.")
        add_plugin(f"strategy {name}", given, partial(_add_strategy, name, as_strategy(given)))
        return given

    return register if strategy is None else register(strategy)


def _check_free(kind: str, name: str, taken: Collection[str]) -> None:
    if name in taken and f"{kind} {name}" not in LOADED:
        raise InputError(f"The {kind} {name} is built in. Give yours another name.")


def _add_kernel(definition: BaseKernel) -> None:
    BASE_KERNELS[definition.name] = definition


def _add_likelihood(name: str, distribution: Callable[..., Any], link: str) -> None:
    LIKELIHOODS[name] = own_likelihood(name, distribution, link)


def _add_strategy(name: str, strategy: type[Strategy]) -> None:
    STRATEGIES[name] = strategy
