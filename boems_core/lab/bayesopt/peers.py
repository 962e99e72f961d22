"""Other libraries' optimizers behind our ask and tell, at their own defaults. All of them minimize."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Protocol

import numpy as np

from boems_core.lab.bayesopt.space import Nominal, Point, Range, Space


class Asker(Protocol):
    def ask(self) -> Point: ...

    def tell(self, point: Point, value: float, /) -> None: ...


class _ScikitOptimize:
    """What `gp_minimize` builds."""

    def __init__(self, space: Space, noise: float | None, initial: int | None, seed: int) -> None:
        import skopt

        def dimension(p: Range | Nominal) -> Any:
            if isinstance(p, Nominal):
                return skopt.space.Categorical(p.options)
            kind = skopt.space.Integer if p.integer else skopt.space.Real
            return kind(p.low, p.high, "log-uniform" if p.log else "uniform")

        dimensions = skopt.utils.normalize_dimensions([dimension(p) for p in space.parameters])
        # Its noise level applies to the standardized values, so it is left to estimate any noise itself.
        model = skopt.utils.cook_estimator(
            "GP", dimensions, random_state=seed, noise=1e-10 if noise == 0 else "gaussian"
        )
        self._names = space.names
        self._optimizer = skopt.Optimizer(
            dimensions, model, n_initial_points=initial or 10, acq_optimizer="lbfgs", random_state=seed
        )

    def ask(self) -> Point:
        values = [np.asarray(value).item() for value in self._optimizer.ask()]
        return dict(zip(self._names, values, strict=True))

    def tell(self, point: Point, value: float) -> None:
        self._optimizer.tell([point[name] for name in self._names], value)


class _GPyOpt:
    """On the unit cube, because it has no log scale."""

    def __init__(self, space: Space, noise: float | None, initial: int | None, seed: int) -> None:
        import GPyOpt

        self._build = GPyOpt.methods.BayesianOptimization
        self._space, self._exact, self._initial = space, noise == 0, initial or 5
        self._rng = np.random.default_rng(seed)
        self._x: list[Any] = []
        self._values: list[float] = []

    def ask(self) -> Point:
        if len(self._x) < self._initial:
            return self._space.decode(self._rng.random(len(self._space)))
        np.random.seed(self._rng.integers(2**32))  # it draws from numpy's global generator
        domain = [{"name": name, "type": "continuous", "domain": (0, 1)} for name in self._space.names]
        optimizer = self._build(
            None, domain, X=np.array(self._x), Y=np.array(self._values)[:, None], exact_feval=self._exact
        )
        return self._space.decode(optimizer.suggest_next_locations()[0])

    def tell(self, point: Point, value: float) -> None:
        self._x.append(self._space.encode(point))
        self._values.append(value)


class _Optuna:
    def __init__(self, space: Space, noise: float | None, initial: int | None, seed: int) -> None:
        import optuna

        def distribution(p: Range | Nominal) -> Any:
            if isinstance(p, Nominal):
                return optuna.distributions.CategoricalDistribution(p.options)
            if p.integer:
                return optuna.distributions.IntDistribution(int(p.low), int(p.high), p.log)
            return optuna.distributions.FloatDistribution(p.low, p.high, p.log)

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=initial or 10)
        self._study = optuna.create_study(sampler=sampler)
        self._distributions = {name: distribution(p) for name, p in space.items()}
        self._asked: Any = None

    def ask(self) -> Point:
        self._asked = self._study.ask(self._distributions)
        return dict(self._asked.params)

    def tell(self, point: Point, value: float) -> None:
        if self._asked is None:
            self._study.enqueue_trial(point)
            self.ask()
        self._study.tell(self._asked, value)
        self._asked = None


@dataclass(frozen=True)
class Peer:
    title: str
    modules: tuple[str, ...]
    start: Callable[[Space, float | None, int | None, int], Asker]
    """From the space, the noise, how many trials come before the model (None for its default) and a seed."""


PEERS = {
    "skopt": Peer("scikit-optimize", ("skopt",), _ScikitOptimize),
    "gpyopt": Peer("GPyOpt", ("GPyOpt", "matplotlib"), _GPyOpt),  # it imports that, and does not require it
    "optuna": Peer("Optuna's TPE", ("optuna",), _Optuna),
}


def installed_peers() -> dict[str, Peer]:
    return {name: peer for name, peer in PEERS.items() if all(map(find_spec, peer.modules))}
