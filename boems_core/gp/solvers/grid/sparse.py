"""Vectors over the slots that are nearly all zeros: those of gaps and of the calendar."""

from functools import cached_property

import numpy as np

from boems_core.base.arrays import Floats, Indices

_CROWD = 12


class Sparse:
    """Vector `owners[i]` holds `values[i]` at `places[i]`. Owners ascend, and each has an entry at least."""

    def __init__(self, owners: Indices, places: Indices, values: Floats, length: int) -> None:
        self.owners, self.places, self.values, self.length = owners, places, values, length
        self._firsts = np.flatnonzero(np.diff(owners, prepend=-1))

    def __len__(self) -> int:
        return len(self._firsts)

    @classmethod
    def units(cls, places: Indices, length: int) -> "Sparse":
        return cls(np.arange(len(places)), places, np.ones(len(places)), length)

    @classmethod
    def joined(cls, parts: tuple["Sparse", ...]) -> "Sparse":
        before = np.cumsum([0, *map(len, parts)])
        return cls(
            np.concatenate([part.owners + count for part, count in zip(parts, before, strict=False)]),
            np.concatenate([part.places for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].length,
        )

    def dense(self) -> Floats:
        vectors = np.zeros((len(self), self.length))
        vectors[self.owners, self.places] = self.values
        return vectors

    def dot(self, vectors: Floats) -> Floats:
        """(k, m), for k other vectors."""
        entries = vectors.take(self.places, axis=-1)
        entries *= self.values
        return entries if len(self) == len(self.places) else np.add.reduceat(entries, self._firsts, axis=-1)

    def combined(self, weights: Floats) -> Floats:
        return np.bincount(self.places, weights[self.owners] * self.values, self.length).astype(float)

    @cached_property
    def crowded(self) -> Indices:
        return np.flatnonzero(np.bincount(self.owners) > _CROWD)

    @cached_property
    def strides(self) -> Indices:
        """Between the distances in `folded`."""
        return np.diff(np.unique(np.minimum(self.places, self.length - 1 - self.places)), prepend=0)

    @cached_property
    def folded(self) -> list[tuple[int, int, float, int]]:
        """Each entry, sorted: its distance from the nearer end, its owner, its value, and −1 if that end is the last.

        The late entries of the i-th `crowded` vector count as early ones of a further vector, len(self) + i.
        """
        nearer = np.minimum(self.places, self.length - 1 - self.places)
        is_late = nearer != self.places
        is_apart = is_late & np.isin(self.owners, self.crowded)
        owners = np.where(is_apart, len(self) + np.searchsorted(self.crowded, self.owners), self.owners)
        fields = (nearer, owners, self.values, np.where(is_late & ~is_apart, -1, 1))
        return sorted(zip(*(field.tolist() for field in fields), strict=True))
