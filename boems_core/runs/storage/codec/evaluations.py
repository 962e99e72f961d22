"""A search's evaluation, with its fit and its origin."""

from collections.abc import Sequence
from typing import Any

from boems_core.data.dataset import Dataset
from boems_core.gp.clues import Clues
from boems_core.gp.fitting.task import Fit
from boems_core.gp.observations.transforms import TRANSFORMS
from boems_core.kernels.parse import parse_kernel
from boems_core.kernels.printing import kernel_text
from boems_core.kernels.tree import Kernel, Span, parametrized
from boems_core.runs.storage.codec.values import Stored, finite, numbers
from boems_core.search.records import Candidate, Evaluation, Origin


def write_evaluation(evaluation: Evaluation) -> Stored:
    return {
        "index": evaluation.index,
        "kernel": evaluation.kernel,
        "tree": kernel_text(evaluation.tree, values=True),
        "transform": evaluation.transform,
        "fit": evaluation.fit and write_fit(evaluation.fit),
        "score": evaluation.score,
        "structure_prior": evaluation.structure_prior,
        "origin": write_origin(evaluation.origin),
        "seconds": evaluation.seconds,
        "fit_seconds": evaluation.fit_seconds,
        "strategy_seconds": evaluation.strategy_seconds,
        **({"note": evaluation.note} if evaluation.note else {}),
    }


def read_evaluation(stored: Stored, dataset: Dataset) -> Evaluation:
    tree = read_tree(stored["tree"], dataset)
    fit = None if stored["fit"] is None else read_fit(stored["fit"], tree)
    if stored["transform"] not in TRANSFORMS:
        raise ValueError("its transform is unknown")
    return Evaluation(
        index=int(stored["index"]),
        kernel=str(stored["kernel"]),
        tree=tree,
        transform=stored["transform"],
        fit=fit,
        score=None if fit is None else finite(stored["score"]),
        structure_prior=finite(stored["structure_prior"]),
        origin=read_origin(stored["origin"], dataset),
        seconds=finite(stored["seconds"]),
        fit_seconds=finite(stored["fit_seconds"]),
        strategy_seconds=finite(stored["strategy_seconds"]),
        note=str(stored.get("note", "")),
    )


def check_order(evaluations: Sequence[Evaluation]) -> None:
    if [evaluation.index for evaluation in evaluations] != list(range(len(evaluations))):
        raise ValueError("its evaluations are out of order")


def write_fit(fit: Fit) -> Stored:
    """Its tree is the evaluation's."""
    clues = fit.clues
    return {
        "noise": fit.noise,
        "laplace": fit.laplace,
        "bic": fit.bic,
        "loglik": fit.loglik,
        "clues": {"periods": clues.periods, "period_strength": clues.period_strength, "locations": clues.locations},
        "information": fit.information,
    }


def read_fit(stored: Stored, tree: Kernel) -> Fit:
    if any(len(node.values) < len(node.parameters) for node in parametrized(tree)) or stored["noise"] <= 0:
        raise ValueError("it lacks fitted values")
    clues = stored["clues"]
    return Fit(
        tree=tree,
        noise=finite(stored["noise"]),
        laplace=finite(stored["laplace"]),
        bic=finite(stored["bic"]),
        loglik=finite(stored["loglik"]),
        clues=Clues(numbers(clues["periods"]), finite(clues["period_strength"]), numbers(clues["locations"])),
        information=numbers(stored["information"]),
    )


def write_origin(origin: Origin) -> Stored:
    return {
        "operator": origin.operator,
        "parents": [kernel_text(parent) for parent in origin.parents],
        "parent_spans": origin.parent_spans,
        "span": origin.span,
        "candidates": [_write_candidate(candidate) for candidate in origin.candidates],
    }


def read_origin(stored: Stored, dataset: Dataset) -> Origin:
    return Origin(
        operator=str(stored["operator"]),
        parents=tuple(read_tree(text, dataset) for text in stored["parents"]),
        parent_spans=tuple(map(_read_span, stored["parent_spans"])),
        span=None if stored["span"] is None else _read_span(stored["span"]),
        candidates=tuple(_read_candidate(candidate, dataset) for candidate in stored["candidates"]),
    )


def _write_candidate(candidate: Candidate) -> Stored:
    return {
        "tree": kernel_text(candidate.tree),
        "mean": candidate.mean,
        "std": candidate.std,
        "expected_improvement": candidate.expected_improvement,
    }


def _read_candidate(stored: Stored, dataset: Dataset) -> Candidate:
    return Candidate(
        tree=read_tree(stored["tree"], dataset),
        mean=finite(stored["mean"]),
        std=finite(stored["std"]),
        expected_improvement=finite(stored["expected_improvement"]),
    )


def _read_span(pair: Any) -> Span:
    start, stop = pair
    return int(start), int(stop)


def read_tree(text: str, dataset: Dataset) -> Kernel:
    tree = parse_kernel(text)
    if any((node.dim or 0) >= len(dataset.inputs) for node in parametrized(tree)):
        raise ValueError("a kernel reads an input that the data lacks")
    return tree
