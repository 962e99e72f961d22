"""The base kernels that a search may use on one input, by what they are good for."""

from collections.abc import Iterable

from boems_core.kernels.definitions import BASE_KERNELS, BaseKernel, Trait
from boems_core.kernels.tree import Base, base

# A mix of scales can pass for fairly rough or for fairly smooth.
_MIX_AS_ROUGH, _MIX_AS_SMOOTH = 1.0, 2.0


def drifts_by_roughness() -> list[BaseKernel]:
    drifts = [kernel for kernel in BASE_KERNELS.values() if kernel.is_drift]
    return sorted(drifts, key=lambda kernel: _MIX_AS_ROUGH if kernel.many_scales else kernel.smoothness)


class Palette:
    """Each list holds kernels without values, the most suitable first. It may be empty."""

    def __init__(self, bases: Iterable[Base], dim: int) -> None:
        own = [one for one in bases if one.dim in (dim, None)]
        self._kernels = [base(name, dim) for name in dict.fromkeys(one.name for one in own)]
        self.rough = [one for kind in drifts_by_roughness() for one in self._kernels if one.definition is kind]
        self.smooth = sorted(self.rough, key=lambda one: -_smoothness(one.definition))
        self.cycles = self._that(lambda kernel: kernel.is_cycle)
        self.free_cycles = [cycle for cycle in self.cycles if cycle in own]
        """Those whose period a fit may choose."""
        self.damped_trends = self._that(lambda kernel: kernel.slope_memory is not None)
        self.lines = self._that(lambda kernel: kernel.is_line)
        self.levels = self._that(lambda kernel: kernel.is_level)
        self.noises = self._that(lambda kernel: kernel.is_noise)
        self.categories = self._that(lambda kernel: kernel.is_category)

    def _that(self, trait: Trait) -> list[Base]:
        return [one for one in self._kernels if trait(one.definition)]


def season(cycle: Base, period: float) -> Base:
    return cycle.with_values({"period": period}, hold=True)


def _smoothness(kernel: BaseKernel) -> float:
    return _MIX_AS_SMOOTH if kernel.many_scales else kernel.smoothness
