"""The solver that serves every tree on a table, at a cost that grows as the number of rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats
from boems_core.gp.layout import Layout, RowNoise
from boems_core.gp.rows import Rows
from boems_core.gp.solvers.dense.solver import MOST_DENSE_ROWS
from boems_core.gp.solvers.memory import keep_freed_memory
from boems_core.gp.solvers.vecchia.entries import BlockEntries, Ruler, entries_of
from boems_core.gp.solvers.vecchia.likelihood import Block, VecchiaPoint, blocks_of
from boems_core.gp.solvers.vecchia.posterior import VecchiaPosterior
from boems_core.kernels.tree import Kernel, size

# Fewer rows can afford larger blocks. A change here changes the scores of stored runs.
_ENTRIES, _SMALLEST_BLOCK, _LARGEST_BLOCK = 1_000_000, 144, 400
_MOST_REMEMBERED = 5_000_000  # rows times the size of a block
_SECONDS_PER_ENTRY = 8e-9  # and base kernel


class _Prepared:
    """What depends on the inputs alone."""

    def __init__(self, rows: Rows, block: int | None) -> None:
        keep_freed_memory()
        self._rows, self.rulers = rows, [Ruler(values) for values in rows.x.T]
        self.block = block or int(np.clip(_ENTRIES // len(rows), _SMALLEST_BLOCK, _LARGEST_BLOCK))
        self._x = np.column_stack([ruler.values for ruler in self.rulers])
        self._latest: dict[Kernel, tuple[BlockEntries, list[Floats]]] = {}

    @cached_property
    def blocks(self) -> list[Block]:
        remembers = len(self._rows) * self.block <= _MOST_REMEMBERED
        return [Block(given, own, self.rulers, remembers) for given, own in blocks_of(self._rows, self.block)]

    def covariances(self, layout: Layout, theta: Floats) -> tuple[BlockEntries, list[Floats]]:
        """The latest are kept, because a likelihood asks for the same ones with other noise."""
        if (found := self._latest.get(tree := layout.tree_at(theta))) is None:
            self._latest, entries = {}, entries_of(layout, theta, self.rulers, self._x)
            self._latest[tree] = found = entries, [entries(block.pairs())[0] for block in self.blocks]
        return found


class VecchiaSolver:
    """A block has up to `block` rows, with those that it is given. A prediction rests on `reach` rows."""

    def __init__(
        self, rows: Rows, block: int | None = None, reach: int = MOST_DENSE_ROWS, prepared: _Prepared | None = None
    ) -> None:
        self.rows, self._reach, self._prepared = rows, reach, prepared or _Prepared(rows, block)

    def given(self, rows: Rows) -> "VecchiaSolver":
        return VecchiaSolver(replace(rows, relevance=self.rows.relevance), None, self._reach, self._prepared)

    def cost(self, tree: Kernel) -> float:
        return _SECONDS_PER_ENTRY * len(self.rows) * self._prepared.block * (size(tree) + 8)

    def bind(self, layout: Layout) -> Callable[[Floats], VecchiaPoint]:
        return lambda theta: self._point(layout, theta, layout.noise(theta, self.rows))

    def _point(self, layout: Layout, theta: Floats, noise: RowNoise) -> VecchiaPoint:
        prepared = self._prepared
        return VecchiaPoint(self.rows, prepared.blocks, *prepared.covariances(layout, theta), noise, layout.size)

    def posterior(self, tree: Kernel, variances: Floats) -> VecchiaPosterior:
        def point() -> VecchiaPoint:
            return self._point(layout := Layout(tree), layout.theta(1.0), RowNoise(variances, list))

        return VecchiaPosterior(tree, variances, self.rows, self._prepared.rulers, self._reach, point)
