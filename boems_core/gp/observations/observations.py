"""The one way from the user's rows to those that a solver sees, and from its answers back."""

from dataclasses import dataclass

import numpy as np

from boems_core.arrays import Floats
from boems_core.dataset.dataset import Dataset
from boems_core.dataset.scaling import Scaling
from boems_core.gp.observations.predictive import Predictive
from boems_core.gp.observations.transforms import UNCHANGED, Transform
from boems_core.gp.solvers.rows import Rows


@dataclass(frozen=True, eq=False)
class Observations:
    scaling: Scaling
    """Of the inputs and of the transformed target."""
    transform: Transform = UNCHANGED

    @classmethod
    def of(cls, training: Dataset, transform: Transform = UNCHANGED) -> "Observations":
        return cls(Scaling.of(transform.applied(training)), transform)

    def rows(self, dataset: Dataset) -> Rows:
        y = self.scaling.target(self.transform.applied(dataset))
        return Rows(self.scaling.inputs(dataset.x), y, dataset.time_input)

    def log_jacobian(self, training: Dataset) -> Floats:
        """What to add to each row's log density to make it one of the standardized original target."""
        return self.transform.log_slope(training.y) + np.log(training.y.std() / self.scaling.y_scale)

    def predictive(self, mean: Floats, variance: Floats) -> Predictive:
        """In the user's units, from a solver's."""
        y_mean, y_scale = self.scaling.y_mean, self.scaling.y_scale
        return Predictive.single(y_mean + y_scale * mean, y_scale * np.sqrt(variance), self.transform)
