"""Standardization: models are fitted to inputs and a target of mean 0 and variance 1."""

from dataclasses import dataclass, replace

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.base.errors import InputError
from boems_core.base.limits import UNRELATED
from boems_core.data.dataset import Dataset
from boems_core.data.delays import Delay
from boems_core.data.placings import Placing
from boems_core.data.warps import Warp


@dataclass(frozen=True, eq=False)
class Scaling:
    x_mean: Floats
    x_scale: Floats
    y_mean: float
    y_scale: float
    blanks: tuple[int, ...] = ()
    """The inputs that are mostly blank and else a name. The blank is put far off, so that names can be alike."""
    warps: tuple[Warp, ...] = ()
    """They come first: `x_mean` and `x_scale` are of the warped inputs."""
    relevance: tuple[float, ...] = ()
    """For each input of a surveyed table, the inverse of its lengthscale in a first model."""
    delays: tuple[Delay, ...] = ()
    blank_variances: tuple[float, ...] = ()
    """For each input of a table with blanks, the noise that a row gains if that input is only an estimate."""
    placings: tuple[Placing, ...] = ()
    """Like the warps, they come first."""

    @classmethod
    def of(cls, dataset: Dataset, warps: tuple[Warp, ...] = (), placings: tuple[Placing, ...] = ()) -> "Scaling":
        if np.ptp(dataset.y) == 0:
            raise InputError(f"'{dataset.target}' is the same in every row used, so there is nothing to model.")
        x = _warped(dataset.x, (*warps, *placings))
        x_scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
        blanks = [dim for dim, one in enumerate(dataset.inputs) if one.has_blank and np.median(dataset.x[:, dim]) == 0]
        x_scale[blanks] = 1.0
        y_mean, y_scale = float(dataset.y.mean()), float(dataset.y.std())
        return cls(x.mean(axis=0), x_scale, y_mean, y_scale, tuple(blanks), warps, placings=placings)

    @property
    def ordered(self) -> list[int]:
        """The categories whose levels have clear positions."""
        return [placing.dim for placing in self.placings if placing.is_clear]

    def inputs(self, x: Floats) -> Floats:
        scaled = (_warped(self.acting(x), (*self.warps, *self.placings)) - self.x_mean) / self.x_scale
        for dim in self.blanks:
            scaled[..., dim] -= 2 * UNRELATED * (x[..., dim] == 0)
        return scaled

    @property
    def prompt(self) -> "Scaling":
        """For coordinates that hold each input as it acts, with its delay behind it."""
        return replace(self, delays=())

    def acting(self, x: Floats) -> Floats:
        """These (m, d) coordinates with each delayed input as it acts."""
        found = x.astype(float) if self.delays else x
        for delay in self.delays:
            found[:, delay.dim] = delay.acting(x)
        return found

    def target(self, dataset: Dataset) -> Floats:
        return (dataset.y - self.y_mean) / self.y_scale


def _warped(x: Floats, warps: tuple[Warp | Placing, ...]) -> Floats:
    warped = np.array(x, dtype=float) if warps else x
    for warp in warps:
        warped[..., warp.dim] = warp(warped[..., warp.dim])
    return warped
