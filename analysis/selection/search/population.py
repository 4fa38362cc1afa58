"""Chromosomes that follow prior × likelihood^power, and the Metropolis moves that keep them so.

The population lives on islands. Selection and crossover stay within each, and what one takes from
the others is only a proposal that it judges by itself. So their scatter measures the error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy.special import ndtr

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel
from analysis.inference.priors import Prior
from analysis.inference.tempering import IMPOSSIBLE
from analysis.selection.search.genome import Genome
from analysis.selection.search.pool import Pool

Score = Callable[[Kernel], Array]
"""Gives ln L for a batch of kernels, NaN where it cannot be trusted."""

ISLANDS = 16  # whose scatter gives an error to a fifth of itself
_RESHAPING = 0.5  # the share of the mutations that may change the structure
_ACCEPTANCE = 0.35  # that the other mutations aim for; near the best for a random walk
_SPREAD = 1.2  # of a step's logarithm about the stride, as some genes are known better
_PATIENCE = 12  # generations for each move that is asked for, which bounds the cost
_CHANGED = 0.7  # the chance that a mutation touches a gene, so that some steps follow one axis


@dataclass(frozen=True)
class Decoder:
    """From chromosomes to kernels."""

    genome: Genome
    prior: Prior

    def structures(self, alleles: Array, genes: Array) -> Iterator[tuple[int, Array, Array]]:
        """For each structure among some chromosomes: its index, its rows, their hyperparameters."""
        genome, spelling = self.genome, self.genome.spelling(alleles)
        values = self.prior.quantiles(genome.kinds, ndtr(genes).clip(np.finfo(float).eps))
        values = np.take_along_axis(values.reshape(len(genes), -1), genome.loci[spelling], axis=1)
        order = np.argsort(structure := genome.structure[spelling], kind="stable")
        indices, starts = np.unique(structure[order], return_index=True)
        for index, rows in zip(indices, np.split(order, starts[1:]), strict=True):
            units = self.prior.slope_unit ** genome.structures[index].slope_powers
            yield index, rows, values[rows, : len(units)] * units

    def scored(self, score: Score, alleles: Array, genes: Array) -> Array:
        """ln L of each chromosome of a flat list."""
        values = np.empty(len(alleles))
        for index, rows, points in self.structures(alleles, genes) if len(alleles) else ():
            values[rows] = score(self.genome.structures[index].kernel(points.T))
        return np.fmax(values, IMPOSSIBLE)


class Population:
    """`size` chromosomes, island after island, which start as draws from the prior.

    Their target is prior × exp(`exponents` · `scores`), where each score is a log-likelihood.
    """

    def __init__(self, decoder: Decoder, size: int, random: np.random.Generator) -> None:
        self.decoder, self.genome, self.random = decoder, decoder.genome, random
        spellings = random.choice(len(self.genome.prior), size, p=self.genome.prior)
        self.alleles = self.genome.alleles_of(spellings)
        self.genes = random.standard_normal((size, self.genome.slots, len(self.genome.kinds)))
        self.scores: list[Score] = []
        self.values, self.exponents = np.empty((size, 0)), np.empty(0)
        self.stride, self.generation, self.tuning = 0.7, 0, True
        self.tried, self.failed, self.moved = 0, 0, 0.0

    def scored(self, score: Score) -> Array:
        """Each chromosome's ln L."""
        return self.decoder.scored(score, self.alleles, self.genes)

    def add(self, score: Score, values: Array) -> None:
        """Take up a likelihood, with its present values, at a power of 0."""
        self.scores.append(score)
        self.values = np.c_[self.values, values]
        self.exponents = np.r_[self.exponents, 0.0]

    def keep(self, rows: Array) -> None:
        """Selection: the population becomes these rows of itself."""
        self.alleles, self.genes = self.alleles[rows], self.genes[rows]
        self.values = self.values[rows]

    def mix(self, moves: float) -> None:
        """Breed until the chromosomes have changed that many times, on average."""
        goal = self.moved + moves
        for _ in range(round(moves * _PATIENCE)):
            self.breed()
            if self.moved >= goal:
                return

    def breed(self) -> None:
        """One generation, in which every chromosome gets one proposal."""
        unused = ~self._used(self.alleles)
        self.genes[unused] = self.random.standard_normal(unused.sum())
        cycle = self.mutate, self.migrate, self.mutate, self.cross, self.migrate
        cycle[self.generation % len(cycle)]()
        self.generation += 1

    def mutate(self) -> None:
        """Mutation that leaves the prior as it is, so that the likelihood alone judges it.

        Either one slot gets a new allele, drawn from the prior given the other slots, or the genes
        turn part of the way towards fresh ones. A full turn is the paper's random replacement.
        """
        random, genome, size = self.random, self.genome, len(self.alleles)
        reshaping = random.random(size) < _RESHAPING * (len(genome.structures) > 1)
        slot = random.integers(genome.slots, size=size)
        chosen = reshaping[:, None] & (slot[:, None] == np.arange(genome.slots))
        emptied = genome.spelling(self.alleles * ~chosen)
        options = emptied[:, None] + genome.strides[slot, None] * np.arange(genome.alleles)
        odds = genome.prior[options[reshaping]].cumsum(axis=1)
        alleles = self.alleles.copy()
        alleles[chosen] = np.sum(odds <= random.random((len(odds), 1)) * odds[:, -1:], axis=1)

        angle = self.stride * np.exp(random.uniform(-_SPREAD, _SPREAD, (size, 1, 1)))
        # A new block's best hyperparameters are near the old one's, but not the same.
        turning = ~reshaping[:, None] | (chosen & (random.random((size, 1)) < 0.5))
        touched = turning[..., None] & (random.random(self.genes.shape) < _CHANGED)
        angle = np.minimum(angle, np.pi / 2) * touched
        genes = np.cos(angle) * self.genes + np.sin(angle) * random.standard_normal(angle.shape)

        values, changed = self._evaluated(alleles, genes)
        gain = (values - self.values) @ self.exponents
        taken = -gain < random.exponential(size=size)
        self._take(taken, alleles, genes, values)
        if self.tuning and (steps := changed & ~reshaping).any():
            self.stride = min(self.stride * np.exp(2 * (taken[steps].mean() - _ACCEPTANCE)), 2.0)

    def cross(self) -> None:
        """Crossover: two chromosomes of an island trade genes. Both children live, or neither.

        Half of the couples trade whole slots. The others trade single genes, as in the paper.
        """
        random, size = self.random, len(self.alleles)
        couples = random.permuted(np.arange(size).reshape(ISLANDS, -1), axis=1).reshape(-1, 2)
        mate, couple = np.empty((2, size), int)
        mate[couples], couple[couples] = couples[:, ::-1], np.arange(len(couples))[:, None]
        slots = random.random((len(couples), self.genome.slots)) < 0.5
        scattered = random.random((len(couples), *self.genes.shape[1:])) < 0.5
        whole = (random.random((len(couples), 1, 1)) < 0.5) & (self.genome.slots > 1)
        traded = np.where(whole, slots[..., None], scattered)
        alleles = np.where(slots[couple], self.alleles[mate], self.alleles)
        genes = np.where(traded[couple], self.genes[mate], self.genes)

        before, after = (
            self.genome.prior[self.genome.spelling(a)] for a in (self.alleles, alleles)
        )
        viable = (after > 0) & (after[mate] > 0)
        alleles[~viable], genes[~viable] = self.alleles[~viable], self.genes[~viable]
        values, _ = self._evaluated(alleles, genes)
        gain = (values - self.values) @ self.exponents + np.log(np.where(viable, after / before, 1))
        taken = -gain[couples].sum(axis=1) < random.exponential(size=len(couples))
        self._take(taken[couple], alleles, genes, values)

    def migrate(self) -> None:
        """Each chromosome may give way to one from the pool of the other half of the islands."""
        random, genome, size = self.random, self.genome, len(self.alleles)
        spelling, flat = genome.spelling(self.alleles), self.genes.reshape(size, -1)
        structure, loci = genome.structure[spelling], genome.loci[spelling]
        used = np.where(loci < 0, np.nan, np.take_along_axis(flat, loci, axis=1))
        offered, new, gain = np.empty_like(structure), np.empty_like(used), np.empty(size)
        for own, other in permutations(np.split(np.arange(size), 2)):
            pool = Pool(structure[other], used[other], min(self.stride, 1.0), random)
            offered[own], new[own] = pool.draw(len(own), random)
            gain[own] = pool.log_density(structure[own], used[own])
            gain[own] -= pool.log_density(offered[own], new[own])
        gain += np.log(genome.probabilities[offered] / genome.probabilities[structure])

        spelling = genome.spelt(offered, random)
        genes = random.standard_normal((size, flat.shape[1] + 1))  # the last takes the padding
        np.put_along_axis(genes, genome.loci[spelling], new, axis=1)
        alleles, genes = genome.alleles_of(spelling), genes[:, :-1].reshape(self.genes.shape)
        hopeless = gain == -np.inf
        alleles[hopeless], genes[hopeless] = self.alleles[hopeless], self.genes[hopeless]
        values, _ = self._evaluated(alleles, genes)
        gain += (values - self.values) @ self.exponents
        self._take(-gain < random.exponential(size=size), alleles, genes, values)

    def _used(self, alleles: Array) -> Array:
        """Which genes the chromosomes' kernels depend on."""
        loci = self.genome.loci[self.genome.spelling(alleles)]
        used = np.zeros((len(loci), loci.shape[1] + 1), bool)  # the last column takes the padding
        np.put_along_axis(used, loci, True, axis=1)
        return used[:, :-1].reshape(self.genes.shape)

    def _differ(self, alleles: Array, genes: Array) -> Array:
        """Which proposals are other kernels than the present ones."""
        mutated = ((genes != self.genes) & self._used(alleles)).any(axis=(1, 2))
        return mutated | (alleles != self.alleles).any(axis=1)

    def _evaluated(self, alleles: Array, genes: Array) -> tuple[Array, Array]:
        """The proposals' scores, and which of them are new kernels and had to be evaluated."""
        changed, values = self._differ(alleles, genes), self.values.copy()
        for column, score in enumerate(self.scores):
            values[changed, column] = self.decoder.scored(score, alleles[changed], genes[changed])
        self.tried += int(changed.sum())
        self.failed += int((values[changed] == IMPOSSIBLE).any(axis=1).sum())
        return values, changed

    def _take(self, taken: Array, alleles: Array, genes: Array, values: Array) -> None:
        self.moved += np.mean(taken & self._differ(alleles, genes))
        self.alleles = np.where(taken[:, None], alleles, self.alleles)
        self.genes = np.where(taken[:, None, None], genes, self.genes)
        self.values = np.where(taken[:, None], values, self.values)
