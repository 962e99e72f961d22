"""The settings of each kind of run."""

from boems_core.base.declared import declarations
from boems_core.lab.tune.tuning import TuningSettings
from boems_core.runs.comparing.comparison import ComparisonSettings
from boems_core.runs.storage.codec.values import Stored
from boems_core.search.settings import SearchSettings


def write_search_settings(settings: SearchSettings) -> Stored:
    return {name: getattr(settings, name) for name in declarations(SearchSettings)}


def read_search_settings(stored: Stored) -> SearchSettings:
    """None may be missing: a run goes on as it began, and not under today's default."""
    return SearchSettings(**{name: stored[name] for name in declarations(SearchSettings)})


def write_comparison_settings(settings: ComparisonSettings) -> Stored:
    entrants = [(label, write_search_settings(own)) for label, own in settings.entrants]
    return {"entrants": entrants, "seeds": settings.seeds, "budget": settings.budget, "seconds": settings.seconds}


def read_comparison_settings(stored: Stored) -> ComparisonSettings:
    entrants = tuple((str(label), read_search_settings(own)) for label, own in stored["entrants"])
    return ComparisonSettings(entrants, seeds=stored["seeds"], budget=stored["budget"], seconds=stored["seconds"])


def write_tuning_settings(settings: TuningSettings) -> Stored:
    return {
        "model": settings.model,
        "methods": settings.methods,
        "budget": settings.budget,
        "seed": settings.seed,
        "folds": settings.folds,
        "holdout": settings.holdout,
        "log_target": settings.log_target,
        "ranges": settings.ranges,
        "manual": settings.manual,
        "absolute_gamma": settings.absolute_gamma,
    }


def read_tuning_settings(stored: Stored) -> TuningSettings:
    return TuningSettings(
        model=stored["model"],
        methods=tuple(stored["methods"]),
        budget=stored["budget"],
        seed=stored["seed"],
        folds=stored["folds"],
        holdout=stored["holdout"],
        log_target=stored["log_target"],
        ranges={name: (low, high) for name, (low, high) in stored["ranges"].items()},
        manual=tuple(stored["manual"]),
        absolute_gamma=stored["absolute_gamma"],
    )
