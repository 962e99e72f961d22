"""The steps from each released format to the next. They change stored JSON values, before the codec sees them.

A new field needs nothing here if its default is what earlier runs meant, and a field that is gone is ignored. A
released step is never edited, and imports nothing whose meaning may change.
The keys before `settings` keep their meaning in every version, because a list of runs reads them without migrating.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boems_core.runs.storage.codec import Stored, read_floats


@dataclass(frozen=True)
class Migration:
    header: Callable[[Stored], Stored] = lambda header: header
    record: Callable[[Stored, Stored], Stored] = lambda record, header: record
    """It is given the header as this step leaves it."""


# What version 2 added, with the values under which a run of version 1 was made.
_NEW_IN_DATASET: Stored = {"errors": None, "warnings": [], "partial_times": [], "read_with": {}}
_NEW_IN_SETTINGS: dict[str, Stored] = {
    "search": dict.fromkeys(("holidays", "events", "counts", "bounds", "outliers"))
    | {"exclude": [], "everyday": False, "solver": "dense"},
    "comparison": {"seconds": None},
    "tuning": {"absolute_gamma": True},
}


def _header_of_version_2(header: Stored) -> Stored:
    """Without a `setup`, the rows are measured again: by their means and standard deviations, as in version 1."""
    settings = _NEW_IN_SETTINGS.get(header["kind"], {}) | header["settings"]
    if header["kind"] == "comparison":
        settings["entrants"] = [[label, _NEW_IN_SETTINGS["search"] | own] for label, own in settings["entrants"]]
    datasets = [_NEW_IN_DATASET | dataset for dataset in header["datasets"]]
    own: Stored = {"updates": [], "backtest": None} if header["kind"] == "search" else {}
    return header | own | {"cut_off": False, "settings": settings, "setup": None, "datasets": datasets}


def _header_of_version_3(header: Stored) -> Stored:
    header, kind = dict(header), header["kind"]
    solver = {"solver": "dense"} if _was_scored_on_a_part(header["datasets"][0], kind) else {}
    if kind == "search":
        header["settings"] = header["settings"] | solver
    if kind == "search":
        header["settings"] = _without_everyday(header["settings"])
        header["measured"] = header["setup"] and _measured(header["setup"], header["settings"]["bounds"])
        header["updates"] = list(map(_update, header["updates"]))
        header["backtest"] = header["backtest"] and _backtest(header["backtest"])
    if kind == "comparison":
        entrants = [[label, _without_everyday(own) | solver] for label, own in header["settings"]["entrants"]]
        header["settings"] = header["settings"] | {"entrants": entrants}
    if kind == "groups":
        header["earlier"] = {one["group"]: _searched(one) for one in header["earlier"]}
    if kind == "tuning" and header["settings"]["absolute_gamma"] and header["settings"]["model"] == "xgboost":
        header |= _for_a_standardized_target(header["settings"], header["datasets"][0])
    return header


def _was_scored_on_a_part(dataset: Stored, kind: str) -> bool:
    """Version 2 left a long table to the dense solver, and a long series with error bars or with times on no grid."""
    if kind not in ("search", "comparison") or len(x := read_floats(dataset["x"])) <= 1_100:
        return False
    if dataset["time_input"] is None:
        return True
    gaps = np.diff(np.unique(x[:, dataset["time_input"]]))
    steps = gaps / gaps[gaps < 1.4 * gaps.min()].mean()
    return dataset["errors"] is not None or bool(steps.mean() > 8 or np.abs(steps - np.rint(steps)).max() > 0.2)


def _record_of_version_3(record: Stored, header: Stored) -> Stored:
    if header["kind"] == "groups":
        return _searched(record)
    if header["kind"] == "tuning":
        return record | {"parameters": _in_variances(record["parameters"], header.get("target_variance"))}
    record = _with_lone_events(record)
    evaluation = record | {"fit": record["fit"] and record["fit"] | {"tree": record["tree"]} | _noise(record["fit"])}
    return {"lane": record["lane"], "evaluation": evaluation} if header["kind"] == "comparison" else evaluation


def _with_lone_events(stored: Stored) -> Stored:
    """In version 2, events of different names had no effect in common."""
    return stored | {"tree": re.sub(r"(EVT\(variance=[^()]*around=[^()]*)", r"\1, shared=1e-09", stored["tree"])}


def _noise(fitted: Stored) -> Stored:
    return {"noise": {"scale": fitted["noise"]}}


def _without_everyday(settings: Stored) -> Stored:
    """That setting, which a run of version 1 has off, stood for these."""
    if settings["everyday"] is not False or settings["strategy"] != "auto":
        return settings
    return settings | {
        "likelihood": "gaussian",
        "outliers": "keep",
        "counts": False,
        "bounds": settings["bounds"] or [None, None],
    }


def _measured(setup: Stored, bounds: Stored) -> Stored:
    inherited = [
        _with_lone_events(one) | {"origin": {"operator": one["operator"]}} | _noise(one) for one in setup["inherited"]
    ]
    views = {name: {"scaling": scaling} for name, scaling in setup["scalings"].items()}
    if "bounded" in views:
        low, high = bounds
        margin = setup["margin"]
        views["bounded"]["constants"] = [
            "-inf" if low is None else low - margin,
            "inf" if high is None else high + margin,
        ]
    return {"views": views, "asides": setup["set_aside"], "inherited": inherited}


def _update(update: Stored) -> Stored:
    before = {f"{name}_before": value for name, value in update["before"].items()}
    return update | before | {"outcomes": _outcomes(update["outcomes"])}


def _backtest(backtest: Stored) -> Stored:
    tested = [one | {"outcomes": _outcomes(one["outcomes"])} for one in backtest["tested"]]
    return backtest | {"settings": {name: backtest[name] for name in ("horizon", "origins")}, "tested": tested}


def _outcomes(outcomes: Stored) -> Stored:
    return {
        name: [_spelled(one["errors"]), _spelled(one["log_densities"], "-inf"), one["covered"]]
        for name, one in outcomes.items()
    }


def _spelled(numbers: list[Any], null: str = "inf") -> list[Any]:
    return [null if number is None else number for number in numbers]


def _searched(record: Stored) -> Stored:
    by_step = {step: _spelled(score) for step, *score in record["by_step"]}
    standing = record | {"score": record["score"] and _spelled(record["score"]), "by_step": by_step}
    return {name: record[name] for name in ("group", "fingerprint")} | {
        "standing": standing,
        "packed": record["search"],
    }


def _for_a_standardized_target(settings: Stored, dataset: Stored) -> Stored:
    """Version 1 gave XGBoost the target unscaled. It grows like trees if gamma is scaled as squared errors are."""
    y = read_floats(dataset["y"])
    variance = float(np.var(np.log(y) if settings["log_target"] else y)) or 1.0
    gamma = [min(end / variance, 1e30) for end in settings["ranges"].get("gamma", (0.0, 5.0))]
    manual = [_in_variances(point, variance) for point in settings["manual"]]
    changed = {"ranges": settings["ranges"] | {"gamma": gamma}, "manual": manual}
    return {"settings": settings | changed, "target_variance": variance}


def _in_variances(point: Stored, variance: float | None) -> Stored:
    return point | {"gamma": min(point["gamma"] / variance, 1e30)} if variance and "gamma" in point else point


MIGRATIONS = {1: Migration(_header_of_version_2), 2: Migration(_header_of_version_3, _record_of_version_3)}
"""By the version that each starts from."""
VERSION = 1 + len(MIGRATIONS)


def migrated(header: Stored) -> tuple[Stored, Callable[[Stored], Stored]]:
    """The header in the current format, and what brings each record of its file there."""
    steps = []
    for version in range(header["version"], VERSION):
        header = MIGRATIONS[version].header(header)
        steps.append((MIGRATIONS[version].record, header))

    def migrate_record(record: Stored) -> Stored:
        for step, its_header in steps:
            record = step(record, its_header)
        return record

    return header, migrate_record
