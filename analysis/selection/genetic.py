"""The genetic algorithm of the paper's Section 4, run on pygad. No other module imports pygad."""

import logging
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pygad

from analysis.common.arrays import Array
from analysis.common.checks import checked_seed, fraction, whole_number
from analysis.common.errors import DataError
from analysis.common.progress import progress_bar
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.selection.hybrid import GENES, PARTS, Evolution, GeneSpace, hybrid_kernel, penalty

Start = Literal["diverse", "pure"]

_KEPT = 0.3  # the paper's share of a population that become parents, and that survive


class _BatchedGA(pygad.GA):
    """pygad's algorithm, without its checks of one individual at a time, which double a run's time.

    It overrides two public methods, and relies on the survivors standing first in a population.
    """

    def cal_pop_fitness(self) -> Array:
        elite = self.last_generation_elitism_indices
        known = [] if elite is None else self.previous_generation_fitness[elite]
        return np.r_[known, self.fitness_func(self, self.population[len(known) :], None)]

    def best_solution(self, pop_fitness: Array) -> tuple[Array, float, int]:
        best = int(pop_fitness.argmax())
        return self.population[best].copy(), pop_fitness[best], best


@dataclass
class _Operators:
    """The callables that pygad runs. Each treats a whole population at once."""

    data: Dataset
    space: GeneSpace
    mutation: float
    rng: np.random.Generator
    failures: int = 0

    def genes(self, count: int) -> Array:
        return (1 - self.rng.random((count, len(GENES)))) * self.space.high

    def first_population(self, count: int, start: Start) -> Array:
        population = self.genes(count)
        if start == "pure":
            own = np.arange(count) % len(PARTS)
            for part, genes in enumerate(PARTS.values()):
                population[own != part, genes[0]] = 0.0
        return population

    def fitness(self, ga: Any, chromosomes: Array, indices: None) -> Array:
        cost = penalty(self.data, self.space.k_eff(chromosomes))
        # Offspring that cannot join the survivors need only a rough value.
        known = ga.last_generation_fitness
        floor = -np.inf if known is None else np.sort(known)[-ga.keep_elitism]
        values = likelihood_of(self.data)(hybrid_kernel(chromosomes), floor + cost) - cost
        self.failures += int(np.isnan(values).sum())
        return np.fmax(values, -np.inf)

    def roulette(self, fitness: Array, count: int, ga: Any) -> tuple[Array, Array]:
        """Chances in proportion to the fitness above the worst, so its sign does not matter."""
        alive = np.isfinite(fitness)
        chances = np.where(alive, fitness - fitness.min(where=alive, initial=np.inf), 0.0)
        chances = chances if chances.any() else alive + np.finfo(float).tiny
        chosen = self.rng.choice(len(fitness), count, p=chances / chances.sum())
        return ga.population[chosen], chosen

    def crossover(self, parents: Array, shape: tuple[int, int], ga: Any) -> Array:
        """Scattered: each gene comes from one of two parents."""
        mothers, fathers = parents[self.rng.integers(len(parents), size=(2, shape[0]))]
        return np.where(self.rng.random(shape) < 0.5, mothers, fathers)

    def mutate(self, offspring: Array, ga: Any) -> Array:
        replaced = self.rng.random(offspring.shape) < self.mutation
        return np.where(replaced, self.genes(len(offspring)), offspring)


def evolve(
    data: Dataset,
    *,
    seed: int = 1,
    population: int = 1000,
    generations: int = 100,
    mutation: float = 0.5,
    start: Start = "diverse",
    max_amplitude: float | None = None,
    max_length: float | None = None,
) -> Evolution:
    """The paper's genetic algorithm, on pygad; the defaults are its trial 4.

    Each generation keeps its best 30% and breeds the rest from parents chosen by roulette wheel.
    The winner varies with the seed; `best_hybrid` finds the fittest kernel.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    seed : int
        The same seed gives the same run.
    population, generations : int
        The number of individuals, from 10, and how many times they breed.
    mutation : float
        The chance that a gene is replaced at random.
    start : str
        "diverse", or "pure" for a first population of single kernels only.
    max_amplitude, max_length : float, optional
        The upper ends of the genes C and l. By default they are the paper's on its data, and
        follow the default prior on any other.

    Returns
    -------
    Evolution

    Examples
    --------
    >>> import analysis as hg
    >>> winner = hg.evolve(hg.load("cc31"), population=50, generations=5)
    """
    population = whole_number("population", population, 10)
    generations = whole_number("generations", generations, 1)
    if start not in ("diverse", "pure"):
        raise DataError(f"start must be 'diverse' or 'pure', not {start!r}.")
    space, rng = (
        GeneSpace.for_data(data, max_amplitude, max_length),
        np.random.default_rng(checked_seed(seed)),
    )
    operators = _Operators(data, space, fraction("mutation", mutation), rng)
    kept = round(_KEPT * population)
    with one_thread(), progress_bar(generations, "Genetic algorithm") as bar:
        ga = _BatchedGA(
            num_generations=generations,
            initial_population=operators.first_population(population, start),
            fitness_func=operators.fitness,
            fitness_batch_size=population,
            num_parents_mating=kept,
            keep_elitism=kept,
            parent_selection_type=operators.roulette,
            crossover_type=operators.crossover,
            mutation_type=operators.mutate,
            on_generation=lambda ga: bar.update() and None,
            random_seed=int(seed),
            suppress_warnings=True,
            logger=logging.getLogger(__name__),
        )
        ga.run()
    winner, fitness, _ = ga.best_solution(ga.last_generation_fitness)
    if fitness == -np.inf:
        raise DataError(f"For every chromosome that was tried, {UNTRUSTWORTHY}")
    history = np.array(ga.best_solutions_fitness, dtype=float)
    return Evolution.from_genes(data, winner, space, history=history, failures=operators.failures)
