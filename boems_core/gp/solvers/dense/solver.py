"""The solver that serves every tree on any rows, at a cost that grows with the cube of their number."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.solvers.dense.likelihood import DensePoint, Groups
from boems_core.gp.solvers.dense.matrices import compile_tree
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.gp.solvers.rows import Rows
from boems_core.kernels.tree import Kernel, has


class DenseSolver:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def serves(self, tree: Kernel) -> bool:
        return True

    def bind(self, layout: Layout) -> Callable[[Floats], DensePoint]:
        # Rows with equal inputs can be merged only if their noise is the same.
        is_uneven = self.rows.own_noise is not None or has(layout.tree, lambda kernel: kernel.is_noise)
        groups = self._separate if is_uneven else self._merged
        build = compile_tree(layout, groups.pairs)
        return lambda theta: DensePoint(groups, build(layout.values(theta)), layout.noise(theta), layout)

    def posterior(self, tree: Kernel, noise: float) -> DensePosterior:
        return DensePosterior(tree, noise, self.rows)

    @cached_property
    def _separate(self) -> Groups:
        return Groups(self.rows, np.arange(len(self.rows)))

    @cached_property
    def _merged(self) -> Groups:
        distinct, group = np.unique(self.rows.x, axis=0, return_inverse=True)
        return self._separate if len(distinct) == len(self.rows) else Groups(self.rows, group)
