"""The declared settings as keywords that `help()`, a notebook and `inspect.signature` show."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ParamSpec, TypeAlias, TypeVar

from boems_core.base.declared import check_keywords, declarations
from boems_core.reading.options import ReadOptions
from boems_core.search.settings import SearchSettings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_DECLARED = declarations(SearchSettings) | declarations(ReadOptions)
_OF_SEARCHING = "strategy kernels budget seconds inner_budget start period max_size population crossover mutation"


def _offered(settings: type, but: str = "") -> tuple[str, ...]:
    return tuple(name for name, one in declarations(settings).items() if one.label and name not in but.split())


_OF_ARRAYS = _offered(ReadOptions, but="x y error sheet encoding where wide overlap")
FIT_SETTINGS = _offered(SearchSettings, but=_OF_SEARCHING) + _OF_ARRAYS
RACE_SETTINGS = _offered(SearchSettings, but="strategy seed") + _OF_ARRAYS
UPDATE_OPTIONS = (*_OF_ARRAYS, "overlap")
SHEET_OPTIONS = ("x", "sheet", "encoding", "where", "missing", "decimal")

SheetKeywords: TypeAlias = Annotated[Any, SHEET_OPTIONS]
FitKeywords: TypeAlias = Annotated[Any, FIT_SETTINGS]
RaceKeywords: TypeAlias = Annotated[Any, RACE_SETTINGS]
SearchKeywords: TypeAlias = Annotated[Any, _offered(SearchSettings, but="strategy") + _OF_ARRAYS]
UpdateKeywords: TypeAlias = Annotated[Any, UPDATE_OPTIONS]
ReadKeywords: TypeAlias = Annotated[Any, _offered(ReadOptions)]
GroupKeywords: TypeAlias = Annotated[Any, _offered(SearchSettings) + _offered(ReadOptions)]


def settings_from(reading: ReadOptions | None = None, /, **given: Any) -> SearchSettings:
    """The settings that are `given`, of which `events` may be a file or a DataFrame, spelled as `reading` says."""
    check_keywords(given, declarations(SearchSettings))
    if not isinstance(given.get("events"), list | tuple | None):
        from boems_core.reading.events import read_events  # pandas is slow to import

        given["events"] = read_events(given["events"], reading)
    return SearchSettings(**given)


def with_reading(given: Mapping[str, Any]) -> tuple[ReadOptions, SearchSettings]:
    """Returns the options for reading and the settings of a search that the `given` keywords make."""
    options = ReadOptions(**{name: one for name, one in given.items() if name in declarations(ReadOptions)})
    return options, settings_from(options, **{name: one for name, one in given.items() if not hasattr(options, name)})


def with_keywords(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Gives the `function` with a last `**settings: …Keywords` spelled out. It explains a mistyped keyword."""
    signature = inspect.signature(function)
    *parameters, last = signature.parameters.values()
    is_open = last.kind is last.VAR_KEYWORD
    names = last.annotation.__metadata__[0] if is_open else ()
    added = [inspect.Parameter(name, last.KEYWORD_ONLY, default=_DECLARED[name].default) for name in names]
    whole = signature.replace(parameters=[*parameters, *(added if is_open else [last])])
    known = [name for name in whole.parameters if name != "self"]

    @functools.wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # The function itself judges a setting that it does not advertise.
        check_keywords((name for name in keywords if not (is_open and name in _DECLARED)), known)
        return function(*arguments, **keywords)

    checked.__signature__ = whole  # type: ignore[attr-defined]
    helps = "\n".join(f"{name}: {_DECLARED[name].help}" for name in names)
    checked.__doc__ = f"{inspect.getdoc(function)}\n\n{helps}".strip()
    return checked
