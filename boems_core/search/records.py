"""What a strategy proposes, and the record that each evaluation leaves."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from boems_core.errors import InputError
from boems_core.gp.clues import Clues
from boems_core.gp.fitting.task import Fit
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.kernels.expand import identity
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.tree import Kernel, Parametrized, Span, structure, walk


@dataclass(frozen=True)
class Candidate:
    """What the surrogate expected of a model, as merit: the score plus the structure prior."""

    tree: Kernel
    mean: float
    std: float
    expected_improvement: float


@dataclass(frozen=True)
class Origin:
    """How a strategy came to a model. `paths_of(tree, span)` finds the nodes of a span."""

    operator: str
    parents: tuple[Kernel, ...] = ()
    parent_spans: tuple[Span, ...] = ()
    """What the first parent gave up and, in a crossover, what the second put in its place."""
    span: Span | None = None
    """The new part of the child."""
    candidates: tuple[Candidate, ...] = ()
    """The leading ones, the chosen one first. Empty if no surrogate was asked."""


@dataclass(frozen=True)
class Proposal:
    """A model to fit, with whatever values and hints it inherits."""

    tree: Kernel
    origin: Origin
    noise: float | None = None
    clues: Clues = Clues()
    transform: str | None = None
    """None follows the best model so far."""

    @cached_property
    def key(self) -> str:
        return identity(self.tree)

    def child(self, tree: Kernel, operator: str) -> "Proposal":
        return replace(self, tree=tree, origin=Origin(operator, (self.tree,)))


@dataclass(frozen=True)
class Evaluation:
    """One fitted model. `fit` and `score` are None if the fit failed."""

    index: int
    kernel: str
    """The structure, as text in the user's units."""
    tree: Kernel
    transform: str
    fit: Fit | None
    score: float | None
    structure_prior: float
    """The strategy's log prior for this structure, per row. It helps choose the best, but is in no score."""
    origin: Origin
    seconds: float
    """Since the start of the search."""
    fit_seconds: float
    strategy_seconds: float
    note: str = ""
    """What a reader of the run should know from here on."""

    @property
    def log_likelihood(self) -> float | None:
        return None if self.fit is None else self.fit.loglik

    @property
    def label(self) -> str:
        return self.kernel + TRANSFORMS[self.transform].tag

    @property
    def merit(self) -> float:
        """The best model is the one that has most of this."""
        return -math.inf if self.score is None else self.score + self.structure_prior

    @property
    def prediction(self) -> Candidate | None:
        return self.origin.candidates[0] if self.origin.candidates else None

    @cached_property
    def as_parent(self) -> Proposal:
        if self.fit is None:
            return Proposal(self.tree, self.origin)
        return Proposal(self.tree, self.origin, self.fit.noise, self.fit.clues)

    def to_json(self) -> dict[str, Any]:
        fit, origin = self.fit, self.origin
        return {
            **_fields(self),
            "tree": kernel_text(self.tree, values=True),
            "fit": fit and {**_fields(fit, but="tree"), "clues": asdict(fit.clues)},
            "origin": {
                **_fields(origin),
                "parents": [kernel_text(parent) for parent in origin.parents],
                "candidates": [{**_fields(c), "tree": kernel_text(c.tree)} for c in origin.candidates],
            },
        }

    @classmethod
    def from_json(cls, stored: Any) -> "Evaluation":
        try:
            tree = parse_kernel(stored["tree"])
            fit = None if stored["fit"] is None else _fit_from(stored["fit"], tree)
            if stored["transform"] not in TRANSFORMS:
                raise ValueError("its transform is unknown")
            return cls(
                int(stored["index"]),
                str(stored["kernel"]),
                tree,
                stored["transform"],
                fit,
                None if fit is None else _finite(stored["score"]),
                _finite(stored["structure_prior"]),
                _origin_from(stored["origin"]),
                _finite(stored["seconds"]),
                _finite(stored["fit_seconds"]),
                _finite(stored["strategy_seconds"]),
                str(stored.get("note", "")),
            )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"A stored evaluation is damaged ({error}).") from error


def without_values(origin: Origin) -> Origin:
    """As it is stored: a parent's values stand in its own record."""
    candidates = tuple(replace(candidate, tree=structure(candidate.tree)) for candidate in origin.candidates)
    return replace(origin, parents=tuple(map(structure, origin.parents)), candidates=candidates)


def _fields(record: Any, but: str = "") -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__ if name != but}


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError("a number in it is not finite")
    return float(value)


def _numbers(values: Any) -> tuple[float, ...]:
    return tuple(map(_finite, values))


def _fit_from(stored: Any, tree: Kernel) -> Fit:
    nodes = [node for _, node in walk(tree) if isinstance(node, Parametrized)]
    if any(len(node.values) < len(node.parameters) for node in nodes) or stored["noise"] <= 0:
        raise ValueError("it lacks fitted values")
    clues = stored["clues"]
    return Fit(
        tree,
        _finite(stored["noise"]),
        _finite(stored["laplace"]),
        _finite(stored["bic"]),
        _finite(stored["loglik"]),
        Clues(_numbers(clues["periods"]), _finite(clues["period_strength"]), _numbers(clues["locations"])),
        _numbers(stored["information"]),
    )


def _origin_from(stored: Any) -> Origin:
    def span(pair: Any) -> Span:
        start, stop = pair
        return int(start), int(stop)

    return Origin(
        str(stored["operator"]),
        tuple(map(parse_kernel, stored["parents"])),
        tuple(map(span, stored["parent_spans"])),
        stored["span"] and span(stored["span"]),
        tuple(
            Candidate(parse_kernel(c["tree"]), *_numbers((c["mean"], c["std"], c["expected_improvement"])))
            for c in stored["candidates"]
        ),
    )
