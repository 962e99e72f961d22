"""The ways to change a fitted model. They come from the grammar and the kernels' traits, their values from a scan."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from boems_core.gp.fitting.task import Fit
from boems_core.gp.likelihoods.interface import Noise
from boems_core.kernels.expand import identity
from boems_core.kernels.scales import scaled
from boems_core.kernels.tree import (
    Base,
    ChangePoint,
    Kernel,
    Path,
    Product,
    Sum,
    add,
    is_a,
    leaves,
    map_nodes,
    multiply,
    node_at,
    replace,
    size,
    structure,
    terms,
    walk,
)
from boems_core.search.brief import Brief
from boems_core.search.pruning import without
from boems_core.search.scan import Change, Finding, Scan
from boems_core.search.shapes import Shapes

IDLE, WEAK = 0.2, 1.5  # A term that the data pin down with even one degree of freedom has an information of about 0.5.
_MOST_AT_A_PLACE = 8  # parts, which keeps the moves of a wide table countable
_SAME_PERIOD = 0.03
# In log likelihood. Past it, one pause in three gains much and the rest lose, which no normal surrogate can expect.
_CLEAR_PAUSE = 10.0
_LENGTHS_IN_A_WAVE = 4  # a wave's correlation is gone after a quarter of it
_MOST_GROWTH = 2.0  # of a part's variance at a change: one that wants more is better changed by a term of its own


class Move(NamedTuple):
    """Its tree is made only if it is wanted, since most moves never are."""

    kind: str
    words: str
    make: Callable[[], Kernel | None]
    place: str = ""
    """The identity of what it acts on."""
    new: Base | None = None
    old: Base | None = None
    hint: float | None = None
    """The gain in log likelihood that the parent's errors suggest."""
    information: float | None = None
    """How well the parent's rows determine what it changes or drops."""
    noise: Noise | None = None
    """In place of the parent's."""
    is_urgent: bool = False


class Moves:
    """Of one fit. Without a `scan`, new kernels have no values, and a fit finds them."""

    def __init__(self, fit: Fit, brief: Brief, shapes: Shapes, scan: Scan | None) -> None:
        self._fit, self._tree, self._brief, self._shapes, self._scan = fit, fit.tree, brief, shapes, scan
        self._all = dict(walk(fit.tree))
        paths = [path for path, node in self._all.items() if isinstance(node, Base)]
        self._information = dict(zip(paths, fit.information, strict=False))
        self._nodes = {path: node for path, node in self._all.items() if not is_a(node, lambda k: k.is_calendar)}
        self._leaves = {path: node for path, node in self._nodes.items() if isinstance(node, Base)}
        self._names = {path: identity(node) for path, node in self._all.items()}
        # A term joins a sum anywhere alike, and a factor a product.
        self._sums = [path for path in self._nodes if not self._is_in(path, Sum)]
        self._products = [path for path in self._nodes if not self._is_in(path, Product)]
        offers = (brief.grammar.on(dim) for dim in range(brief.inputs))
        self._partners = [part for one in offers for part in (*one.categories, *one.lines[:1], *one.smooth[:1])]
        self._as_term, self._as_factor, self._as_pair = self._findings()

    def _is_in(self, path: Path, kind: type) -> bool:
        return bool(path) and isinstance(self._all[path[:-1]], kind)

    def _findings(self) -> tuple[dict[Path, dict[Base, Finding]], dict[Path, dict[Base, Finding]], dict[Base, dict]]:
        shapes, scan = self._shapes, self._scan
        if scan is None:
            blank = {part: Finding(part, part, 0.0) for part in shapes.parts}
            return dict.fromkeys(self._sums, blank), dict.fromkeys(self._products, blank), {}
        # A line through the middle, or a drift of middling length, stands for its kind as the other half of a pair.
        mild = [shapes.places[part] for part in self._partners if part in shapes.places]
        places = [one[0] if shapes.variants[one[0]].definition.is_line else one[len(one) * 3 // 5] for one in mild]
        contexts = [scan.contexts[path] for path in self._sums] + [scan.effects[path] for path in self._products]
        found = iter(scan.findings(contexts + [shapes.matrices[:, place] for place in places]))
        as_term, as_factor = ({path: next(found) for path in paths} for paths in (self._sums, self._products))
        return as_term, as_factor, {shapes.variants[place]: next(found) for place in places}

    def _put(self, path: Path, make: Callable[..., Kernel], *parts: object) -> Callable[[], Kernel]:
        return lambda: replace(self._tree, path, make(*parts))

    def _weakest(self, path: Path) -> float | None:
        return min((value for at, value in self._information.items() if at[: len(path)] == path), default=None)

    def _strongest(self, path: Path) -> float | None:
        return max((value for at, value in self._information.items() if at[: len(path)] == path), default=None)

    def growing(self) -> Iterator[Move]:
        """A further term or factor, anywhere."""
        tree, clues = self._tree, self._fit.clues
        for path, found in self._as_term.items():
            node, kind, where = self._all[path], *(("add inside", " to a part") if path else ("add", ""))
            for part, one in _leading(found, _MOST_AT_A_PLACE if path else len(found)):
                make, place = self._put(path, add, (node, one.term)), self._names[path] if path else ""
                yield Move(kind, f"add {_called(part)}{where}", make, place, part, hint=one.gain)
        for path, found in self._as_factor.items():
            node, name, information = self._all[path], self._names[path], self._strongest(path)
            for part, one in _leading(found, _MOST_AT_A_PLACE):
                if part.definition.is_level or (part.definition.is_noise and is_a(node, lambda k: k.stationary)):
                    continue
                known = (name, part, None, one.gain, information)
                words = f"{_called(node) if path else 'all'} by {_called(part)}"
                kind = "multiply all" if isinstance(node, Sum) else "multiply"
                yield Move(kind, f"multiply {words}", self._put(path, multiply, (node, one.factor)), *known)
                if not isinstance(node, Sum):
                    make = self._put(path, lambda node, factor: node + node * factor, node, one.term)
                    yield Move("add a copy", f"add a copy of {_called(node)} times {_called(part)}", make, *known)
        for partner, found in self._as_pair.items():
            others = {part: one for part, one in found.items() if part.dim is not None or part.definition.is_noise}
            for part, one in _leading(others, _MOST_AT_A_PLACE // 3):
                make = self._put((), lambda first, second: tree + first * second, one.term, partner)
                words = f"add {_called(part)} times {_called(partner)}"
                yield Move("add a pair", words, make, identity(partner), part, hint=one.gain)
        time = self._brief.problem.time_input
        if time is not None and (self._brief.problem.is_irregular or not self._shapes.is_whole):
            for cycle in self._brief.grammar.on(time).free_cycles:
                words, make = f"add {cycle.name} at a peak of the periodogram", partial(add, (tree, cycle))
                yield Move("add at a peak", words, make, "", cycle, hint=clues.period_strength**2)
        for term in self._brief.grammar.calendar:
            if term.name not in [leaf.name for leaf in leaves(tree)]:
                yield Move("add", f"add {term.name}", partial(add, (term, tree)), "", term)
        used = {leaf.dim for leaf in leaves(tree)} - {time, None}
        joint = {part.dim: part for part in self._partners if part.dim in used and not part.definition.is_line}
        if len(joint) > 2:
            yield Move(
                "add a product", "add a product of all inputs", lambda: tree + structure(multiply(joint.values()))
            )

    def swapping(self) -> Iterator[Move]:
        """Another base kernel in a leaf's place, or in that of all its like within a sum or a product."""
        offered = list(dict.fromkeys([*self._brief.grammar.bases, *self._shapes.parts]))
        for path, leaf in self._leaves.items():
            found, information = self._as_term[path[:-1] if self._is_in(path, Sum) else path], self._weakest(path)
            strangers = [part for part, _ in _leading(found, 2)]
            for part in offered:
                one, is_same = found.get(part), identity(part) == self._names[path]
                is_near = None in (leaf.dim, part.dim) or leaf.dim == part.dim or part in strangers
                is_retuned = any(part == waves.part for waves in self._shapes.waves)
                if not is_near or (is_same and not is_retuned):
                    continue
                kind, words = "swap", f"swap {_called(leaf)} for {_called(part)}"
                if is_same:
                    kind, words = "retune", f"give {leaf.name} other values"
                elif abs((part.get("period") or 0) / (leaf.get("period") or 1e9) - 1) < _SAME_PERIOD:
                    kind, words = "hold", words if leaf.held else f"hold the period of {leaf.name}"
                elif family_of(part) == family_of(leaf) == "drift" and part.dim == leaf.dim:
                    kind = "swap a drift"
                make = self._put(path, self._in_place_of, leaf, part, one, kind != "retune")
                yield Move(kind, words, make, self._names[path], part, leaf, one and one.gain, information)
        for path, node in self._nodes.items():
            if not isinstance(node, Base) and (not path or isinstance(node, Product)):
                yield from self._swapping_all(path, offered)

    def swapping_waves(self) -> Iterator[Move]:
        """A wave that is there, as another kernel that swings: alone, or with one factor.

        A drift may be following a wave too, of which the errors then show nothing.
        """
        every = self._shapes.waves
        for (path, leaf), other in product(self._leaves.items(), every):
            if leaf.definition.is_drift and leaf.dim == other.part.dim:
                new = other.at(_LENGTHS_IN_A_WAVE * leaf["lengthscale"]).with_values({"variance": leaf["variance"]})
                words, swapped = f"swap {leaf.name} for {new.name}", partial(replace, self._tree, path, new)
                yield Move("let swing", words, swapped, self._names[path], other.part, leaf, None, self._weakest(path))
        for (path, leaf), own in product(self._leaves.items(), every):
            if identity(own.part) != self._names[path]:
                continue
            length, name, information = leaf[own.wavelength], self._names[path], self._weakest(path)
            partners = [at for at in self._leaves if at[:-1] == path[:-1] and at != path and self._is_in(path, Product)]
            for other, partner in product(every, [None, *partners]):
                if other is not own and other.part.dim == leaf.dim:
                    new = other.at(length).with_values({"variance": leaf["variance"]})
                    words = f"swap {leaf.name}{f' and {self._leaves[partner].name}' if partner else ''} for {new.name}"
                    make = partial(self._swapped_for_both, path, new, partner)
                    old = self._leaves[partner or path]
                    yield Move("swap a wave", words, make, name, other.part, old, None, information)

    def _swapped_for_both(self, path: Path, new: Base, partner: Path | None) -> Kernel | None:
        return without(replace(self._tree, path, new), {partner} if partner else set())

    def _swapping_all(self, within: Path, offered: list[Base]) -> Iterator[Move]:
        drifts = {at: leaf for at, leaf in self._leaves.items() if at[:-1] == within and leaf.definition.is_drift}
        for name in dict.fromkeys(part.name for part in offered if family_of(part) in ("drift", "line")):
            parts = {part.dim: part for part in offered if part.name == name}
            moved = {at: leaf for at, leaf in drifts.items() if leaf.name != name and leaf.dim in parts}
            if len({leaf.dim for leaf in moved.values()}) > 1:

                def make(moved: dict[Path, Base] = moved, parts: dict[int | None, Base] = parts) -> Kernel:
                    new = {at: self._in_place_of(leaf, parts[leaf.dim], None) for at, leaf in moved.items()}
                    return map_nodes(self._tree, lambda at, node: new.get(at, node))

                first = next(iter(moved.values()))
                yield Move("swap several", f"make several drifts {name}", make, "", parts[first.dim], first)

    def _in_place_of(self, leaf: Base, part: Base, found: Finding | None, inherits: bool = True) -> Base:
        """With the leaf's mean variance, and with the values that mean the same in both."""
        new = found.term if found else part
        new = new.with_values({p.name: new.get(p.name) or 0.0 for p in part.parameters if p.role == "position"})
        if inherits and leaf.dim == part.dim:
            shared = [p.name for p in part.parameters if p in leaf.parameters and p.name not in part.held]
            new = new.with_values({name: leaf[name] for name in shared})
        new = new.with_values({"variance": 1.0})
        return new.with_values({"variance": max(self._shapes.power(leaf), 1e-8) / (self._shapes.power(new) or 1.0)})

    def changing(self) -> Iterator[Move]:
        """A changepoint: in a part that is there, or as a further term."""
        scan, shapes = self._scan, self._shapes
        for dim in self._brief.grammar.changepoint_inputs:
            offered = self._brief.grammar.on(dim)
            for part in (*offered.levels[:1], *offered.noises[:1]):
                unit = part.with_values({"variance": 1.0})
                found = scan.change(shapes.matrix(unit), dim) if scan else None
                sides: list[Kernel] = [part, part]
                if found:
                    sides = [scaled(unit, found.size / less) for less in (1, 1 if part in offered.levels else 30)]
                make = partial(lambda *given: self._tree + _changepoint(*given), sides, dim, found)
                yield Move("add a change", f"add a change in {part.name}", make, "", part, hint=found and found.gain)
            for path in self._products:
                yield from self._changing_at(path, dim)

    def pausing(self) -> Iterator[Move]:
        """A level in place of everything, for a stretch. That takes two changepoints, of which neither gains alone."""
        for dim in self._brief.grammar.changepoint_inputs:
            levels = self._brief.grammar.on(dim).levels
            if self._scan and levels and (still := self._scan.standstill(dim)):
                make, gain = partial(self._paused, levels[0], dim, *still), still[1].gain
                yield Move("pause", "let all pause", make, self._names[()], hint=gain, is_urgent=gain > _CLEAR_PAUSE)

    def _paused(self, level: Base, dim: int, begin: Change | None, end: Change) -> Kernel:
        resumed = _changepoint([level.with_values({"variance": 1.0}), self._tree], dim, end)
        return _changepoint([resumed, self._tree], dim, begin) if begin else resumed

    def _changing_at(self, path: Path, dim: int) -> Iterator[Move]:
        node, scan, name, information = self._all[path], self._scan, self._names[path], self._strongest(path)
        called, leaf = _called(node) if path else "all", node if isinstance(node, Base) else None
        found = scan.change(scan.effects[path], dim, _MOST_GROWTH) if scan else None
        make = self._put(path, _changepoint, [scaled(node, 1 + found.size) if found else node, node], dim, found)
        yield Move("split", f"let {called} change", make, name, None, leaf, found and found.gain, information)
        for level in self._brief.grammar.on(dim).levels[:1] if not is_a(node, lambda kernel: kernel.is_level) else ():
            found = scan.fading(scan.effects[path], dim) if scan else None
            make = self._put(path, _changepoint, [level.with_values({"variance": 0.1}), node], dim, found)
            words = f"let {called} {'end' if found and found.side else 'begin'}"
            yield Move("limit", words, make, name, None, leaf, found and found.gain, information)

    def pruning(self) -> Iterator[Move]:
        """Without a part, or without all those that explain little."""
        for called, bound in (("idle", IDLE), ("weak", WEAK)):
            slight = {path: information for path, information in self._information.items() if information < bound}
            if len(slight) > 1:
                make = partial(without, self._tree, set(slight))
                yield Move("prune", f"prune {called} parts", make, information=sum(slight.values()))
        for dim in range(self._brief.inputs):
            own = {path: self._information.get(path, 0.0) for path, leaf in self._leaves.items() if leaf.dim == dim}
            if len(own) > 1 and dim != self._brief.problem.time_input:
                make = partial(without, self._tree, set(own))
                yield Move("drop an input", f"drop input {dim + 1}", make, str(dim), information=sum(own.values()))
        for path, node in self._all.items():
            if path:
                kind = "drop a term" if self._is_in(path, Sum) else "drop a factor"
                kind = "drop a side" if self._is_in(path, ChangePoint) else kind
                make, leaf = partial(without, self._tree, {path}), node if isinstance(node, Base) else None
                yield Move(
                    kind, f"drop {_called(node)}", make, self._names[path], None, leaf, None, self._strongest(path)
                )

    def regrouping(self) -> Iterator[Move]:
        """The same base kernels, joined otherwise."""
        tree = self._tree
        for path, node in self._nodes.items():
            name, leaf = self._names[path], node if isinstance(node, Base) else None
            if path and not (len(path) == 1 and isinstance(tree, Sum)):

                def lifted(path: Path = path, node: Kernel = node) -> Kernel | None:
                    rest = without(tree, {path})
                    return rest and rest + (scaled(node, 0.1) if self._is_in(path, Product) else node)

                words = f"make {_called(node)} a term of its own"
                yield Move("lift", words, lifted, name, None, leaf, None, self._weakest(path))
            if isinstance(node, Sum):
                own = [i for i in range(len(node.children)) if (*path, i) in self._nodes]
                for pair in list(combinations(own, 2))[: 2 * _MOST_AT_A_PLACE]:
                    first, second = (node.children[i] for i in pair)
                    words, make = f"multiply {_called(first)} and {_called(second)}", partial(self._merged, path, *pair)
                    place = "*".join(self._names[(*path, i)] for i in pair)
                    yield Move("merge", words, make, place, information=self._strongest((*path, pair[1])))
            if isinstance(node, ChangePoint):
                yield from self._sharing(path, node)

    def _merged(self, path: Path, first: int, second: int) -> Kernel:
        children = list(node_at(self._tree, path).children)
        power = sum(map(self._shapes.power, leaves(children[second]))) or 1.0
        children[first] *= scaled(children[second], 1 / power)
        return replace(self._tree, path, add(children[:second] + children[second + 1 :]))

    def _sharing(self, path: Path, node: ChangePoint) -> Iterator[Move]:
        """What a change leaves as it was belongs outside it."""
        levels = [level.with_values({"variance": 0.1}) for level in self._brief.grammar.on(node.dim).levels[:1]]
        for side, shared in [(i, term) for i, child in enumerate(node.children) for term in terms(child)]:
            sides = [[one for one in terms(child) if identity(one) != identity(shared)] for child in node.children]
            is_in_both = len(sides[1 - side]) < len(terms(node.children[1 - side]))
            if (levels or all(sides)) and not (is_in_both and side) and not is_a(shared, lambda k: k.is_level):
                rest = ChangePoint(
                    tuple(add(one or levels) for one in sides), node.dim, values=node.values, held=node.held
                )
                kind, words = "share" if is_in_both else "lift", f"let {_called(shared)} go on across a change"
                yield Move(kind, words, self._put(path, add, (shared, rest)), identity(shared))

    def crossing(self, others: Sequence[Kernel]) -> Iterator[Move]:
        """With a term of another good model: beside its own terms, or in the place of one."""
        own = {path: self._names[path] for path in self._nodes if len(path) == 1 and self._is_in(path, Sum)}
        known = {*own.values(), self._names[()]}
        for name, term in {identity(term): term for other in others for term in terms(other)}.items():
            if name not in known and size(term) > 1:
                yield Move("cross", "add a term of another model", partial(add, (self._tree, term)), name)
                for path in own:
                    words, make = (
                        f"swap {_called(self._all[path])} for another model's term",
                        partial(replace, self._tree, path, term),
                    )
                    yield Move("cross over", words, make, name, information=self._strongest(path))


def _leading(found: dict[Base, Finding], count: int) -> list[tuple[Base, Finding]]:
    return sorted(found.items(), key=lambda pair: -pair[1].gain)[:count]


def _changepoint(sides: list[Kernel], dim: int, found: Change | None) -> Kernel:
    """The first of the `sides` goes where the scan found the change."""
    if found is None:
        return ChangePoint(tuple(sides), dim)
    place = {"location": found.location, "width": found.gap / 4}
    return ChangePoint(tuple(sides[:: -1 if found.side else 1]), dim).with_values(place)


def _called(node: Kernel) -> str:
    if isinstance(node, Base):
        return "a season" if "period" in node.held else node.name
    return {Sum: "a sum", Product: "a product", ChangePoint: "a change"}[type(node)]


def family_of(leaf: Base) -> str:
    """What the surrogate knows of a kernel: a trait, never its name."""
    kind = leaf.definition
    traits = {
        "season": "period" in leaf.held,
        "drift": kind.is_drift,
        "line": kind.is_line,
        "level": kind.is_level,
        "noise": kind.is_noise,
        "calendar": kind.is_calendar,
        "category": kind.is_category,
    }
    return next((name for name, holds in traits.items() if holds), "wave")
