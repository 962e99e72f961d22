"""A search's rows: which are held out, which set aside, and the basis that the rest give."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boems_core.data.dataset import Dataset
from boems_core.data.scaling import Scaling
from boems_core.gp.observations.transforms import Transform
from boems_core.search.basis import Basis
from boems_core.search.records import Proposal
from boems_core.search.screening.findings import Screening
from boems_core.search.screening.screen import screen
from boems_core.search.settings import SearchSettings
from boems_core.search.split import split


@dataclass(frozen=True, eq=False)
class Measured:
    """What a search took from its rows. It is stored with the run, whose models then mean the same among more rows."""

    scalings: Mapping[str, Scaling]
    """By the transform's name."""
    screening: Screening = Screening()
    margin: float = 0.0
    """By which the bounded transform reaches past the bounds."""
    inherited: tuple[Proposal, ...] = ()
    """The models that an updated search opens with, standardized by these scalings."""


class Setup(Basis):
    """Everything here comes from the training rows alone, or from what was `measured` of them earlier.

    Which rows are set aside is decided once, before the search, so that all its models are scored on the same rows.
    """

    def __init__(self, dataset: Dataset, settings: SearchSettings, measured: Measured | None = None) -> None:
        self.split, self._dataset, self._known = split(dataset, settings), dataset, measured
        super().__init__(self.split.training, settings)

    def check(self) -> None:
        """Raises InputError if the settings don't suit the data. It fits nothing."""
        _ = Basis(self.seen, self.settings).brief
        if self.target.calendar:
            self.target.calendar.check_years()

    @cached_property
    def without_holdout(self) -> "Setup":
        return Setup(self._dataset, replace(self.settings, holdout=0.0)) if self.settings.holdout else self

    @cached_property
    def screening(self) -> Screening:
        if self._known:
            return self._known.screening
        _ = Basis(self.seen, self.settings).brief
        return screen(self.seen, self.settings) if self.settings.screens_rows else Screening.of_part_periods(self.seen)

    @property
    def measured(self) -> Measured:
        scalings = {name: self.observations(name).scaling for name in self.transforms}
        return Measured(scalings, self.screening, self.margin, self.inherited)

    @property
    def inherited(self) -> tuple[Proposal, ...]:
        return self._known.inherited if self._known else ()

    @property
    def aside(self) -> np.ndarray:
        return super().aside | self.screening.mask(len(self.seen))

    @property
    def shifts(self) -> tuple[float, ...]:
        return self.screening.shifts

    @cached_property
    def transforms(self) -> tuple[str, ...]:
        return tuple(self._known.scalings) if self._known else super().transforms

    @property
    def margin(self) -> float:
        return self._known.margin if self._known else super().margin

    def _scaling_under(self, transform: Transform) -> Scaling:
        known = self._known.scalings if self._known else {}
        return known.get(transform.name) or super()._scaling_under(transform)
