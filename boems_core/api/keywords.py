"""The declared settings as keywords that editors and type checkers see.

Only their Python types stand here. Defaults, limits and help come from the declarations, and a test holds the names
together.
"""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Any, ParamSpec, TypedDict, TypeVar, get_args

from boems_core.base.declared import check_keywords, declarations
from boems_core.base.seeds import Seed
from boems_core.gp.priors import PriorTable
from boems_core.kernels.written import Written
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class _ModelKeywords(TypedDict, total=False):
    score: str
    engine: str
    solver: str
    priors: str | PriorTable | None
    transform: str | None
    holdout: float
    holidays: str | None
    events: Any
    counts: bool | None
    bounds: tuple[float | None, float | None] | str | None
    outliers: str | None
    exclude: str | Sequence[str]


class FitKeywords(_ModelKeywords, total=False):
    seed: Seed


class RaceKeywords(_ModelKeywords, total=False):
    budget: int | None
    seconds: float | None
    kernels: str | Collection[str | Written] | None
    start: str | Written | None
    period: str | float | None
    max_size: int | None
    inner_budget: int
    population: int | None
    crossover: float | None
    mutation: float | None


class SearchKeywords(FitKeywords, RaceKeywords, total=False):
    pass


class ReadKeywords(TypedDict, total=False):
    x: str | Sequence[str]
    y: str | None
    error: str | None
    sheet: str | None
    encoding: str | None
    where: str | Sequence[str]
    missing: str | Sequence[str]
    dayfirst: bool | None
    decimal: str | None
    wide: bool | None
    since: str | None
    until: str | None
    every: str | None
    aggregate: str | None


class GroupKeywords(SearchKeywords, ReadKeywords, total=False):
    strategy: str | type


def with_keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Spells a last `**settings: Unpack[…]` out in the signature and the docstring, and explains a mistyped keyword."""
    signature, declared = inspect.signature(function), declarations(SearchSettings) | declarations(ReadOptions)
    *parameters, last = signature.parameters.values()
    is_open = last.kind is last.VAR_KEYWORD
    types = get_args(last.annotation)[0].__annotations__ if is_open else {}
    added = [inspect.Parameter(name, last.KEYWORD_ONLY, default=declared[name].default) for name in types]
    whole = signature.replace(parameters=[*parameters, *(added if is_open else [last])])
    known = [name for name in whole.parameters if name != "self"]

    @functools.wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # The function itself judges a setting that it does not advertise.
        check_keywords((name for name in keywords if not (is_open and name in declared)), known)
        return function(*arguments, **keywords)

    checked.__signature__ = whole  # type: ignore[attr-defined]
    helps = "\n".join(f"{name}: {declared[name].help}" for name in types)
    checked.__doc__ = f"{inspect.getdoc(function)}\n\n{helps}".strip()
    return checked
