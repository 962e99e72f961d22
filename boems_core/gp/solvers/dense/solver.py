"""The solver that serves every tree on any rows, at a cost that grows with the cube of their number."""

import math
from collections.abc import Callable

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.likelihood import DensePoint, Repeats
from boems_core.gp.solvers.dense.matrices import compile_tree
from boems_core.gp.solvers.dense.posterior import DensePosterior
from boems_core.kernels.tree import Kernel, has

MOST_DENSE_ROWS = 3_000
_SECONDS_PER_PAIR, _SECONDS_PER_TRIPLE = 3e-8, 3e-11


class DenseSolver:
    def __init__(self, rows: Rows, groups: dict[bool, Repeats] | None = None) -> None:
        self.rows, self._groups = rows, {} if groups is None else groups

    def given(self, rows: Rows) -> "DenseSolver":
        return DenseSolver(rows, self._groups)

    def cost(self, tree: Kernel) -> float:
        n = len(self.rows)
        return _SECONDS_PER_PAIR * n**2 + _SECONDS_PER_TRIPLE * n**3 if n <= MOST_DENSE_ROWS else math.inf

    def bind(self, layout: Layout) -> Callable[[Floats], DensePoint]:
        # White noise tells rows with equal inputs apart.
        groups, rows = self._grouped(merges=not has(layout.tree, lambda kernel: kernel.is_noise)), self.rows
        build = compile_tree(layout, groups.pairs)
        return lambda theta: DensePoint(
            groups, rows.y, build(layout.values(theta)), layout.noise(theta, rows), layout.size
        )

    def posterior(self, tree: Kernel, variances: Floats) -> DensePosterior:
        return DensePosterior(tree, variances, self.rows)

    def _grouped(self, merges: bool) -> Repeats:
        if merges not in self._groups:
            of_row = np.unique(self.rows.x, axis=0, return_inverse=True)[1] if merges else np.arange(len(self.rows))
            has_no_repeats = merges and of_row.max() + 1 == len(of_row)
            self._groups[merges] = self._grouped(False) if has_no_repeats else Repeats(self.rows, of_row)
        return self._groups[merges]
