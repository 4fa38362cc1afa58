"""pyabc, with NumPy at its extension points. No other package imports pyabc.

pyabc proposes, accepts and weights the particles, sets each tolerance, sizes each population and
keeps the history. The parts below have the same distributions as its defaults, but build no SciPy
distribution or pandas table for each particle, and go on working as a kernel dies out.
"""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyabc
from pyabc.acceptor import AcceptorResult
from pyabc.transition.predict_population_size import predict_population_size

from analysis.common.arrays import Array
from analysis.selection.abc_smc.density import Density, bootstrap_variation
from analysis.selection.abc_smc.history import LightHistory
from analysis.selection.abc_smc.simulator import FAILED, Simulator

_STAY = 0.7  # pyabc's default chance that a proposal keeps its kernel
_LEAST_ACCEPTANCE = 1e-3
_GLOBAL_STATE = threading.Lock()


class _KernelPrior:
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        self.count, self.rng = count, rng

    def rvs(self) -> int:
        return int(self.rng.random() * self.count)

    def pmf(self, model: int) -> float:
        return 1 / self.count


class _KernelJump(pyabc.ModelPerturbationKernel):
    def __init__(self, count: int, rng: np.random.Generator) -> None:
        super().__init__(count, _STAY)
        self.rng = rng

    def rvs(self, m: int) -> int:
        if self.rng.random() < self.probability_to_stay:
            return m
        return (m + 1 + int(self.rng.random() * (self.nr_of_models - 1))) % self.nr_of_models

    def pmf(self, n: int, m: int) -> float:
        stay = self.probability_to_stay
        return stay if n == m else (1 - stay) / (self.nr_of_models - 1)


class _BoxPrior(pyabc.DistributionBase):
    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator

    def rvs(self) -> pyabc.Parameter:
        return pyabc.Parameter(self.simulator.propose(self.simulator.from_prior))

    def pdf(self, x: pyabc.Parameter) -> float:
        return self.simulator.prior_density


class _Transition(pyabc.transition.Transition):
    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.root = np.diag(np.ptp(simulator.prior.box(simulator.kernel), axis=0) / 10)

    def fit(self, X: pd.DataFrame, w: Array) -> None:
        self.density = Density.around(X[list(self.simulator.names)].to_numpy(), w, self.root)
        self.root = self.density.root

    def rvs_single(self) -> pyabc.Parameter:
        return pyabc.Parameter(self.simulator.propose(self.density.draw))

    def pdf(self, x: pyabc.Parameter) -> float:
        return float(self.density(np.array([[x[name] for name in self.simulator.names]]))[0])


class _PopulationSize(pyabc.AdaptivePopulationSize):
    """pyabc's rule, with a bootstrap that passes over kernels left with too few particles."""

    def __init__(self, rng: np.random.Generator, generations: int, **settings: Any) -> None:
        super().__init__(**settings)
        self.rng, self.generations = rng, generations

    def update(self, transitions: list[_Transition], model_weights: Array, t: int = 0) -> None:
        def variation(size: int) -> float:
            counts = self.rng.multinomial(size, model_weights / model_weights.sum())
            return sum(
                count / size * bootstrap_variation(each.density, count, self.n_bootstrap, self.rng)
                for each, count in zip(transitions, counts, strict=True)
            )

        if t == self.generations:
            return
        with warnings.catch_warnings(action="ignore"):  # of a power law that fits poorly
            size = predict_population_size(self(t), self.mean_cv, variation).n_estimated
        if np.isfinite(size):
            self.nr_particles = int(
                np.clip(size, self.min_population_size, self.max_population_size)
            )


class _Median(pyabc.MedianEpsilon):
    """pyabc's median rule, which also tells its listener each new tolerance."""

    def __init__(self, listener: Callable[[int, float], None]) -> None:
        super().__init__()
        self.listener = listener

    def initialize(self, t: int, *args: Any, **kwargs: Any) -> None:
        super().initialize(t, *args, **kwargs)
        self.listener(t, self(t))

    def update(self, t: int, *args: Any, **kwargs: Any) -> None:
        super().update(t, *args, **kwargs)
        self.listener(t, self(t))


def _accept(
    _: Any, eps: _Median, x: dict[str, float], x_0: Any, t: int, par: Any
) -> AcceptorResult:
    return AcceptorResult(x["distance"], x["distance"] <= eps(t) and x["distance"] < FAILED)


@contextmanager
def _borrowed_globals(seed: int) -> Iterator[None]:
    """Seed NumPy's global generator, which pyabc draws from, and quiet its log; then restore."""
    logger = logging.getLogger("ABC")
    with _GLOBAL_STATE:
        state, level = np.random.get_state(), logger.level  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
            logger.setLevel(level)


def run_pyabc(
    simulators: Sequence[Simulator],
    seed: int,
    generations: int,
    on_generation: Callable[[], object],
    **population: Any,
) -> tuple[list[pd.DataFrame], Array]:
    """The particles of each generation and kernel, and each generation's least ln L."""
    rng, count = simulators[0].rng, len(simulators)

    def start_generation(t: int, tolerance: float) -> None:
        for simulator in simulators:
            simulator.start_generation(-tolerance)
        if t:
            on_generation()

    with _borrowed_globals(seed):
        abc = pyabc.ABCSMC(
            [pyabc.FunctionModel(each.simulate, each.kernel) for each in simulators],
            [_BoxPrior(each) for each in simulators],
            lambda x, x_0: x["distance"],
            _PopulationSize(rng, generations, **population),
            model_prior=_KernelPrior(count, rng),
            model_perturbation_kernel=_KernelJump(count, rng),
            transitions=[_Transition(each) for each in simulators],
            eps=_Median(start_generation),
            sampler=pyabc.SingleCoreSampler(check_max_eval=True),
            acceptor=_accept,
        )
        with closing(LightHistory(abc.new("sqlite://"))) as abc.history:
            abc.run(-np.inf, generations, _LEAST_ACCEPTANCE)
    frames = []
    for t, particles in enumerate(abc.history.populations):
        for m, share in sorted(particles.get_model_probabilities()["p"].items()):
            points, weights = particles.get_distribution(m)
            columns = {"generation": t, "kernel": simulators[m].kernel, "weight": share * weights}
            frames.append(points.assign(**columns))
    return frames, np.array([-abc.eps(t) for t in range(len(abc.history.populations))])
