"""Tuning a regressor as a kind of run: the defaults first, then the methods' trials in turns."""

import math
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from boems_core.base.declared import check_declared, one_of, setting
from boems_core.base.errors import InputError
from boems_core.base.limits import MAX_BUDGET
from boems_core.base.numerals import numeral
from boems_core.data.dataset import Dataset
from boems_core.gp.observations.transforms import LOGARITHM
from boems_core.lab.bayesopt.methods import METHODS
from boems_core.lab.bayesopt.optimizer import Optimizer
from boems_core.lab.bayesopt.space import Nominal, Point, Range, Space
from boems_core.lab.tune.folds import Folds, features, split_rows, squared_error
from boems_core.lab.tune.regressors import REGRESSORS, Regressor, build_model
from boems_core.runs.log import LOCAL_OWNER, RunLog
from boems_core.runs.recording import add_kind

DEFAULTS, MANUAL = "defaults", "manual"
AUTOMATIC_METHODS = tuple(method for method in METHODS if method != MANUAL)
_FEWEST_LEAVES = 8


def _method_names(given: str | Collection[str]) -> tuple[str, ...]:
    if not (names := given.replace(",", " ").split() if isinstance(given, str) else given):
        raise InputError(f"Choose one or more of the methods {', '.join(AUTOMATIC_METHODS)}.")
    return tuple(dict.fromkeys(one_of("method", name, AUTOMATIC_METHODS) for name in names))


@dataclass(frozen=True)
class TuningSettings:
    model: str = setting("xgboost", str, "What to tune.", label="Model", choices=REGRESSORS)
    methods: tuple[str, ...] = setting(
        ("gp",),
        str,
        "One or several. Each gets the same folds and budget.",
        label="Methods",
        metavar="A,B",
        flags="--method",
        choices=AUTOMATIC_METHODS,
        convert=_method_names,
    )
    budget: int = setting(25, int, "Trials for each method.", label="Trials", limits=(1, MAX_BUDGET))
    seed: int = setting(0, int, "The same seed gives the same run.", label="Seed", limits=(0, 2**32 - 1))
    folds: int = setting(
        3, int, "Of the cross-validation. A series is only predicted forwards.", label="Folds", limits=(2, 20)
    )
    holdout: float = setting(
        0.2, float, "The share of rows kept for a final score.", label="Hold out", metavar="FRACTION", limits=(0, 0.5)
    )
    log_target: bool = setting(False, bool, "Errors stay in the target's own units.", label="Fit logarithms")
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Those that differ from the model's own. One whose ends are equal fixes its parameter."""
    manual: tuple[Point, ...] = ()

    def __post_init__(self) -> None:
        check_declared(self)
        space = self.space
        for point in self.manual:
            space.encode(point)

    @property
    def regressor(self) -> Regressor:
        return REGRESSORS[self.model]

    @property
    def space(self) -> Space:
        parameters = dict(self.regressor.ranges)
        for name, (low, high) in self.ranges.items():
            usual, (least, most) = parameters[name], self.regressor.allowed[name]
            try:
                if not isinstance(usual, Range) or not least <= low <= high <= most:
                    raise InputError(f"It must run upwards, within {numeral(least)} to {numeral(most)}.")
                if low == high:
                    parameters[name] = Nominal((int(low) if usual.integer else float(low),))
                else:
                    parameters[name] = replace(usual, low=low, high=high, log=usual.log and low > 0)
            except InputError as error:
                raise InputError(f"The range of {name}: {error}") from None
        return Space.of(parameters)

    def suited_to(self, dataset: Dataset) -> "TuningSettings":
        """Leaves so large that a tree on these few rows could not split are left out, unless they are asked for."""
        name, most = self.regressor.leaf_size, max(len(dataset) // _FEWEST_LEAVES, 2)
        if name and isinstance(usual := self.regressor.ranges[name], Range) and most < usual.high:
            return replace(self, ranges={name: (usual.low, most)} | self.ranges)
        return self

    def split(self, dataset: Dataset) -> Folds:
        return split_rows(dataset, self.folds, self.holdout, self.regressor.most_rows, self.seed)

    def note_on(self, dataset: Dataset) -> str:
        tuned, unseen = map(len, self.split(dataset).final)
        folds = "folds that always predict forwards in time" if dataset.is_series else "shuffled folds"
        note = f"The tuning uses {tuned:,} rows in {self.folds} {folds}, and keeps {unseen:,} for a final score."
        left = len(dataset) - tuned - unseen
        return note + (f" The other {left:,} are left out, to keep trials short." if left else "")

    @property
    def trials_wanted(self) -> dict[str, int]:
        """Of each method."""
        return {DEFAULTS: 1, MANUAL: len(self.manual)} | dict.fromkeys(self.methods, self.budget)


class TuningTrial(NamedTuple):
    method: str
    parameters: Point
    loss: float | None
    """The cross-validated mean squared error; None if the model failed."""
    seconds: float


@dataclass(frozen=True, eq=False)
class TuningLog(RunLog):
    kind = "tuning"
    spoken_kind = "a tuning run"
    record_type = TuningTrial

    settings: TuningSettings

    def check_record(self, record: TuningTrial) -> None:
        if record.method not in self.settings.trials_wanted or (record.method == DEFAULTS and record.parameters):
            raise ValueError("its method is not one of the run's")
        if record.method != DEFAULTS:
            self.settings.space.encode(record.parameters)

    @property
    def planned(self) -> int:
        return sum(self.settings.trials_wanted.values())


def tuning_log(dataset: Dataset, settings: TuningSettings, owner: str = LOCAL_OWNER) -> RunLog:
    settings.regressor.check()
    settings.split(dataset)
    if settings.log_target:
        LOGARITHM.applied(dataset)
    return TuningLog((dataset,), settings.suited_to(dataset), name=f"{dataset.name}, {settings.model}", owner=owner)


def loss_of(dataset: Dataset, settings: TuningSettings, parameters: Point, is_final: bool = False) -> float | None:
    """The mean squared error over the folds, or if `is_final` on the rows kept apart. None if the model fails."""
    split, model = settings.split(dataset), build_model(settings.regressor, parameters, settings.log_target)
    try:
        with warnings.catch_warnings(action="ignore"):
            loss = squared_error(model, features(dataset), dataset.y, (split.final,) if is_final else split.folds)
    except (ValueError, ArithmeticError):
        return None
    return loss if math.isfinite(loss) else None


class _NextTrial(NamedTuple):
    dataset: Dataset
    settings: TuningSettings
    method: str
    earlier: list[TuningTrial]
    """The method's own."""


def _run_trial(task: _NextTrial) -> TuningTrial:
    started, settings = time.perf_counter(), task.settings
    if task.method in (DEFAULTS, MANUAL):
        parameters = settings.manual[len(task.earlier)] if task.method == MANUAL else {}
    else:
        optimizer = Optimizer(settings.space, task.method, seed=settings.seed)
        for trial in task.earlier:
            optimizer.tell(trial.parameters, trial.loss)
        parameters = optimizer.ask()
    loss = loss_of(task.dataset, settings, parameters)
    return TuningTrial(task.method, parameters, loss, round(time.perf_counter() - started, 4))


def further_trials(log: RunLog, map_trials: Callable[..., Iterable[TuningTrial]] = map) -> Iterator[TuningTrial]:
    wanted = log.settings.trials_wanted
    trials = {method: [trial for trial in log.records if trial.method == method] for method in wanted}
    while behind := {method: len(trials[method]) for method in wanted if len(trials[method]) < wanted[method]}:
        turn = [method for method, done in behind.items() if done == min(behind.values())]
        if MANUAL in behind and DEFAULTS not in behind:  # someone is waiting for it
            turn = [MANUAL]
        for trial in map_trials(_run_trial, [_NextTrial(log.dataset, log.settings, m, trials[m][:]) for m in turn]):
            trials[trial.method].append(trial)
            yield trial


add_kind(TuningLog, lambda log, workers: further_trials(log, workers.map))
