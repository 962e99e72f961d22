"""What must hold of a run's parts beyond their declared types. Each check raises ValueError, which names the fault."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

import numpy as np

from boems_core.base.limits import MAX_INPUTS, MAX_ROWS
from boems_core.data.columns import Column
from boems_core.data.dataset import Dataset
from boems_core.forecast.backtest import Backtest
from boems_core.forecast.holdout import OURS, Outcomes
from boems_core.gp.likelihoods.interface import Noise
from boems_core.gp.likelihoods.table import LIKELIHOODS
from boems_core.gp.observations.loan import Loan
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.kernels.tree import Kernel, parametrized
from boems_core.search.records import Evaluation
from boems_core.search.setting_up import Measured


def check_dataset(dataset: Dataset) -> None:
    inputs, errors = dataset.inputs, dataset.errors
    if dataset.y.ndim != 1 or dataset.x.shape != (len(dataset), len(inputs)):
        raise ValueError("its inputs and its target differ in shape")
    if len(dataset) > MAX_ROWS or len(inputs) > MAX_INPUTS:
        raise ValueError(f"it is past the limit of {MAX_ROWS:,} rows or {MAX_INPUTS} inputs")
    if not all(np.isfinite(values).all() for values in (dataset.x, dataset.y, dataset.future_x)):
        raise ValueError("it has values that are not finite")
    if errors is not None and not (errors.shape == dataset.y.shape and (np.isfinite(errors) & (errors >= 0)).all()):
        raise ValueError("its error bars do not fit its target")
    if dataset.blanks is not None and (dataset.blanks.shape != dataset.x.shape or dataset.blanks.all(axis=0).any()):
        raise ValueError("its blanks do not fit its inputs")
    if dataset.time_input not in (None, *range(len(inputs))):
        raise ValueError("its time is not one of its inputs")
    for column, coords in zip(inputs, dataset.x.T, strict=True):
        _check_column(column)
        if column.levels and not np.isin(coords, np.arange(len(column.levels))).all():
            raise ValueError(f"'{column.name}' has a category without a label")


def _check_column(column: Column) -> None:
    units = {"number": (None, "years", "days"), "category": (None,), "time": ("years" if column.grid else "days",)}
    if column.unit not in units[column.kind] or bool(column.levels) != (column.kind == "category"):
        raise ValueError(f"the column '{column.name}' contradicts its kind")
    if column.grid and not 1 <= column.grid.day <= 31:
        raise ValueError(f"no month has a day {column.grid.day}")


def check_evaluation(evaluation: Evaluation, dataset: Dataset) -> None:
    tree, fit, origin = evaluation.tree, evaluation.fit, evaluation.origin
    _check_trees([tree, *origin.parents, *(candidate.tree for candidate in origin.candidates)], dataset)
    if evaluation.transform not in TRANSFORMS:
        raise ValueError("its transform is unknown")
    if evaluation.parent is not None and not 0 <= evaluation.parent < evaluation.index:
        raise ValueError("its parent is not an earlier evaluation")
    if (fit is None) != (evaluation.score is None):
        raise ValueError("it lacks a fit or a score")
    if fit and (
        fit.tree != tree
        or (fit.noise.scale or 0) <= 0
        or any(len(n.values) < len(n.parameters) for n in parametrized(tree))
    ):
        raise ValueError("it lacks fitted values")
    if fit:
        _check_noise(fit.noise, dataset)


def _check_noise(noise: Noise, dataset: Dataset) -> None:
    if noise.likelihood not in LIKELIHOODS or len(noise.values) not in (
        0,
        len(getattr(LIKELIHOODS[noise.likelihood], "medians", ())),
    ):
        raise ValueError("its likelihood is unknown")
    if not all(0 <= row < len(dataset) for row in noise.outliers) or min(noise.values, default=1) <= 0:
        raise ValueError("its noise does not suit its data")
    for swing in noise.swings:
        if swing.dim not in range(len(dataset.inputs)) or swing.length <= 0 or len(swing.weights) != len(swing.orders):
            raise ValueError("its noise does not suit its data")


def check_order(evaluations: Sequence[Evaluation]) -> None:
    if [evaluation.index for evaluation in evaluations] != list(range(len(evaluations))):
        raise ValueError("its evaluations are out of order")


def _check_trees(trees: Iterable[Kernel], dataset: Dataset) -> None:
    if any((node.dim or 0) >= len(dataset.inputs) for tree in trees for node in parametrized(tree)):
        raise ValueError("a kernel reads an input that the data lacks")


def check_measured(measured: Measured, dataset: Dataset) -> None:
    if not measured.views or not set(measured.views) <= set(TRANSFORMS):
        raise ValueError("it has a scaling for an unknown transform")
    for name, view in measured.views.items():
        one, constants = view.scaling, len(astuple(TRANSFORMS[name]))
        if view.likelihood not in LIKELIHOODS or len(view.constants) != constants:
            raise ValueError("its likelihood or its transform is unknown")
        fits = one.x_mean.shape == one.x_scale.shape == (len(dataset.inputs),)
        fits &= {len(one.relevance), len(one.blank_variances)} <= {0, len(dataset.inputs)}
        fits &= all(warp.dim in range(len(dataset.inputs)) and warp.width > 0 for warp in one.warps)
        fits &= all(placing.suits(dataset) for placing in one.placings)
        if not (fits and np.isfinite([one.x_mean, one.x_scale]).all() and min(*one.x_scale, one.y_scale) > 0):
            raise ValueError("its scaling does not suit its data")
        if not all(delay.suits(dataset) for delay in one.delays):
            raise ValueError("an input's delay does not suit its data")
    if any(aside.row not in range(len(dataset)) for aside in measured.asides):
        raise ValueError("a row that it set aside is not one of its rows")
    if measured.loan:
        _check_loan(measured.loan, dataset)
    _check_trees((*(proposal.tree for proposal in measured.inherited), *measured.of_sisters), dataset)
    for proposal in measured.inherited:
        _check_noise(proposal.noise, dataset)
        if proposal.transform not in measured.views or (proposal.noise.scale or 1) <= 0:
            raise ValueError("an inherited model has no scaling or no noise")


def _check_loan(loan: Loan, dataset: Dataset) -> None:
    basis, sizes = loan.basis, [loan.noise, *loan.basis.periods, *np.ravel(loan.drifts)]
    fits = dataset.is_series and loan.times.shape == loan.values.shape == (len(loan.times),) and min(sizes) > 0
    if not (fits and 0 < len(loan.times) <= len(dataset) and 0 < 2 * sum(basis.orders) <= loan.weights.shape[-1]):
        raise ValueError("what it borrowed does not suit its data")
    if loan.weights.shape[1:] != basis.at(loan.times[:1]).shape[1:] or not np.isfinite(loan.pattern(loan.times)).all():
        raise ValueError("what it borrowed does not suit its calendar")


def check_backtest(backtest: Backtest, dataset: Dataset) -> None:
    if not (dataset.is_series and 1 <= len(backtest.tested) <= backtest.settings.origins):
        raise ValueError("its backtest has no origins, or too many")
    for one in backtest.tested:
        check_outcomes(one.outcomes)
        steps, horizon = one.steps, backtest.settings.horizon
        if steps.shape != one.outcomes[OURS].errors.shape or not 1 <= steps.min() <= steps.max() <= horizon:
            raise ValueError("the steps of its backtest do not fit the errors")
        if one.came is not None and one.came.shape != (len(steps), 2):
            raise ValueError("the rows of its backtest do not fit the errors")


def check_outcomes(outcomes: Mapping[str, Outcomes]) -> None:
    shapes = {values.shape for one in outcomes.values() for values in one}
    if len(outcomes) < 2 or shapes != {(len(outcomes[OURS].errors),)} or shapes == {(0,)}:
        raise ValueError("the errors of a test differ in number")
