"""The generations of ABC-SMC, from pyabc's public parts. No other module imports pyabc.

pyabc proposes, accepts and weights the particles, and gives the median and the population's size.
The loop over generations is here because `pyabc.ABCSMC` passes every particle through an SQL
database, which would take two thirds of a run. The priors and perturbations below have the same
distributions as pyabc's defaults, but build no SciPy distribution or pandas table for each
particle, and go on working as a kernel dies out.
"""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pyabc
from pyabc.inference_util import (
    create_prior_pdf,
    create_weight_function,
    evaluate_proposal,
    generate_valid_proposal,
)
from pyabc.population import Particle, Population
from pyabc.transition.predict_population_size import predict_population_size
from pyabc.weighted_statistics import weighted_median

from analysis.common.arrays import Array
from analysis.selection.abc_smc.density import Density, bootstrap_variation
from analysis.selection.abc_smc.simulator import FAILED, Simulator

_STAY = 0.7  # pyabc's default chance that a proposal keeps its kernel
_BOOTSTRAPS = 10  # pyabc's default number of refits, from which a density's scatter is judged
_LEAST_ACCEPTANCE = 1e-3  # the median rule accepts about half; far below, the run is stuck
_FIRST_STEP = 0.1  # of the prior's width, for a kernel that starts with too few particles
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
        return self.simulator.prior_density(x)


class _Transition(pyabc.transition.Transition):
    """Perturbs the free hyperparameters."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        self.names = np.compress(simulator.free, simulator.names).tolist()
        widths = np.ptp(simulator.prior.box(simulator.kernel), axis=0)[simulator.free]
        self.root = np.diag(widths * _FIRST_STEP)

    def fit(self, X: pd.DataFrame, w: Array) -> None:
        self.density = Density.around(X[self.names].to_numpy(float), w, self.root)
        self.root = self.density.root

    def rvs_single(self) -> pyabc.Parameter:
        return pyabc.Parameter(self.simulator.propose(self.density.draw))

    def pdf(self, x: pyabc.Parameter) -> float:
        return float(self.density(np.array([[x[name] for name in self.names]]))[0])


class _Sampler:
    """Draws each generation around the last, in which the living kernels had these `shares`."""

    def __init__(self, simulators: Sequence[Simulator], rng: np.random.Generator) -> None:
        self.rng, self.shares = rng, pd.Series(dtype=float)
        self.models = [pyabc.FunctionModel(each.simulate, each.kernel) for each in simulators]
        self.kernel_prior = _KernelPrior(len(simulators), rng)
        self.jump = _KernelJump(len(simulators), rng)
        self.priors = [_BoxPrior(each) for each in simulators]
        self.transitions = [_Transition(each) for each in simulators]

    def generation(self, t: int, size: int, tolerance: float) -> Population | None:
        """`size` particles within the tolerance, or None if almost no proposal is."""
        prior_pdf = create_prior_pdf(self.kernel_prior, self.priors)
        arrivals = {
            n: sum(share * self.jump.pmf(n, m) for m, share in self.shares.items())
            for n in self.shares.index
        }

        def proposal_pdf(m: int, point: pyabc.Parameter) -> float:
            return arrivals[m] * self.transitions[m].pdf(point) if t else prior_pdf(m, point)

        propose = partial(
            generate_valid_proposal,
            t=t,
            m=self.shares.index.to_numpy(),
            p=self.shares.to_numpy(),
            model_prior=self.kernel_prior,
            parameter_priors=self.priors,
            model_perturbation_kernel=self.jump,
            transitions=self.transitions,
        )
        evaluate = partial(
            evaluate_proposal,
            t=t,
            models=self.models,
            summary_statistics=lambda x: x,
            distance_function=lambda x, x_0, t, par: x["distance"],
            eps=pyabc.ConstantEpsilon(tolerance),
            acceptor=pyabc.UniformAcceptor(),
            x_0={},
            weight_function=create_weight_function(prior_pdf, proposal_pdf),
            proposal_id=0,
        )

        def simulate_one() -> Particle:
            return evaluate(*propose())

        sample = pyabc.SingleCoreSampler(check_max_eval=True).sample_until_n_accepted(
            size, simulate_one, t, max_eval=size / _LEAST_ACCEPTANCE
        )
        if not sample.ok:
            return None
        sample.normalize_weights()
        return sample.get_accepted_population()

    def follow(self, population: Population) -> None:
        """Centre the next generation's proposals on this population."""
        shares = population.get_model_probabilities()["p"]
        self.shares = (shares / sum(shares)).sort_index()
        for m in self.shares.index:
            self.transitions[m].fit(*population.get_distribution(m))

    def next_size(self, size: int, mean_cv: float, limits: tuple[int, int]) -> int:
        """pyabc's rule, with a bootstrap that passes over kernels left with too few particles."""
        living = [self.transitions[m] for m in self.shares.index]

        def variation(size: int) -> float:
            counts = self.rng.multinomial(size, self.shares.to_numpy() / self.shares.sum())
            return sum(
                count / size * bootstrap_variation(each.density, count, _BOOTSTRAPS, self.rng)
                for each, count in zip(living, counts, strict=True)
            )

        if not any(each.names for each in living):  # every value is fixed: there is no density
            return int(np.clip(size, *limits))
        with warnings.catch_warnings(action="ignore"):  # of a power law that fits poorly
            wanted = predict_population_size(size, mean_cv, variation).n_estimated
        return int(np.clip(wanted, *limits)) if np.isfinite(wanted) else size


def _median_distance(population: Population) -> float:
    distances, weights = np.transpose(
        [(each.distance, each.weight) for each in population.particles]
    )
    return float(weighted_median(distances, weights / weights.sum()))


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
    rng: np.random.Generator,
    seed: int,
    generations: int,
    on_generation: Callable[[], object],
    start: int,
    limits: tuple[int, int],
    mean_cv: float,
) -> tuple[list[pd.DataFrame], Array]:
    """The particles of each generation and kernel, and each generation's least ln L.

    The population has `start` particles, and then adapts within `limits`. A stuck run ends early.
    """
    sampler, size, frames, thresholds = _Sampler(simulators, rng), start, [], []
    with _borrowed_globals(seed):
        population = sampler.generation(0, size, np.inf)  # the prior, for the first tolerance
        for t in range(generations):
            if t:
                sampler.follow(population)
                size = sampler.next_size(size, mean_cv, limits)
            tolerance = min(_median_distance(population), FAILED / 2)  # no failure is accepted
            for simulator in simulators:
                simulator.start_generation(-tolerance)
            if (population := sampler.generation(t, size, tolerance)) is None:
                break
            thresholds.append(-tolerance)
            for m, share in sorted(population.get_model_probabilities()["p"].items()):
                points, weights = population.get_distribution(m)
                kernel = simulators[m].kernel
                frames.append(points.assign(generation=t, kernel=kernel, weight=share * weights))
            on_generation()
    return frames, np.array(thresholds)
