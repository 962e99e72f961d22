"""What a tuning run has found so far."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from boems_core.base.errors import InputError
from boems_core.gp.threads import one_thread
from boems_core.lab.bayesopt.response_surface import importances
from boems_core.lab.bayesopt.trials import History, Trial, TrialPlan
from boems_core.lab.tune.tuning import DEFAULTS, TuningTrial, loss_of
from boems_core.runs.log import RunLog

FEWEST_FOR_IMPORTANCE = 8


@dataclass(frozen=True, eq=False)
class TuningResult:
    log: RunLog

    @cached_property
    def trials(self) -> list[TuningTrial]:
        """All but the one with the default settings."""
        return [trial for trial in self.log.records if trial.method != DEFAULTS]

    @property
    def default_loss(self) -> float | None:
        return next((trial.loss for trial in self.log.records if trial.method == DEFAULTS), None)

    @property
    def by_method(self) -> dict[str, list[TuningTrial]]:
        methods = dict.fromkeys(trial.method for trial in self.trials)
        return {method: [trial for trial in self.trials if trial.method == method] for method in methods}

    @cached_property
    def scored(self) -> list[TuningTrial]:
        """The best first."""
        return sorted((t for t in self.trials if t.loss is not None), key=lambda trial: trial.loss or 0.0)

    @property
    def best(self) -> TuningTrial:
        """The one to use. That is the default settings, which name no parameter, until a trial beats them."""
        if not self.scored:
            raise InputError("No trial has succeeded. Check the ranges, and look for extreme values.")
        return min((t for t in self.log.records if t.loss is not None), key=lambda trial: trial.loss or 0.0)

    @cached_property
    def final_losses(self) -> tuple[float | None, float | None]:
        """Of the best parameters and of the defaults, on the rows that the tuning never saw."""
        dataset, settings = self.log.dataset, self.log.settings
        if not settings.holdout:
            return None, None
        tuned, default = (loss_of(dataset, settings, p, is_final=True) for p in (self.best.parameters, {}))
        return tuned, default

    @cached_property
    def importances(self) -> dict[str, float]:
        """Empty while there are too few trials to tell."""
        if len(self.scored) < FEWEST_FOR_IMPORTANCE:
            return {}
        plan = TrialPlan(self.log.settings.space)
        with one_thread():
            shares = importances(plan, History.of(plan, [Trial(t.parameters, t.loss) for t in self.trials]))
        return {name: shares[name] for name in self.varied}

    @property
    def varied(self) -> list[str]:
        """The parameters that have more than one value to take."""
        return [name for name, parameter in self.log.settings.space.items() if parameter.count > 1]

    @property
    def notes(self) -> list[str]:
        """What a reader of the errors should know."""
        notes, wanted = [], self.log.settings.budget
        counts = [len(self.by_method.get(method, ())) for method in self.log.settings.methods]
        if min(counts) < wanted:
            done = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
            notes.append(f"The run is unfinished: the methods have had {done} of their {wanted:,} trials.")
        if failures := len(self.trials) - len(self.scored):
            notes.append(f"{failures:,} of the {len(self.trials):,} trials failed.")
        if self.scored and self.best.method == DEFAULTS:
            notes.append("No trial has beaten the model's default settings, so the script keeps those.")
        return notes

    def summary(self) -> dict[str, Any]:
        return {
            "model": self.log.settings.model,
            "best_loss": self.best.loss,
            "default_loss": self.default_loss,
            "best_parameters": self.best.parameters,
            "target_standardized": self.log.settings.regressor.scales_target,
            "holdout": dict(zip(("best_loss", "default_loss"), self.final_losses, strict=True)),
            "importances": self.importances,
            "history": [trial._asdict() for trial in self.trials],
        }
