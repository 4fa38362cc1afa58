"""Chromosomes that follow prior × likelihood^power, and the Metropolis moves that keep them so.

The population lives on islands that never interbreed. Each is a sampler by itself, so their scatter
measures the error.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel
from analysis.inference.priors import Prior
from analysis.inference.tempering import IMPOSSIBLE
from analysis.selection.search.genome import Genome

Score = Callable[[Kernel], Array]
"""Gives ln L for a batch of kernels, NaN where it cannot be trusted."""

ISLANDS = 16  # whose scatter gives an error to a fifth of itself
_RESHAPING = 0.5  # the share of the mutations that may change the structure
_ACCEPTANCE = 0.35  # that the other mutations aim for; near the best for a random walk
_SPREAD = 1.2  # of a step's logarithm about the stride, as some genes are known better
_CHANGED = 0.7  # the chance that a mutation touches a gene, so that some steps follow one axis
_CROSSING_EVERY = 5  # generations: crossover makes no new gene, so mutation does most of the work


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
            yield index, rows, values[rows, : len(genome.structures[index].kinds)]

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
        self.alleles = spellings[:, None] // self.genome.strides % self.genome.alleles
        self.genes = random.standard_normal((size, self.genome.slots, len(self.genome.kinds)))
        self.scores: list[Score] = []
        self.values, self.exponents = np.empty((size, 0)), np.empty(0)
        self.stride, self.generation, self.tuning = 0.7, 0, True
        self.tried = self.failed = 0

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

    def breed(self) -> None:
        """One generation, in which every chromosome gets one proposal."""
        self.generation += 1
        unused = ~self._used(self.alleles)
        self.genes[unused] = self.random.standard_normal(unused.sum())
        if self.generation % _CROSSING_EVERY:
            self.mutate()
        else:
            self.cross()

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
            self.stride = min(self.stride * np.exp(taken[steps].mean() - _ACCEPTANCE), np.pi)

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

    def _used(self, alleles: Array) -> Array:
        """Which genes the chromosomes' kernels depend on."""
        loci = self.genome.loci[self.genome.spelling(alleles)]
        used = np.zeros((len(loci), loci.shape[1] + 1), bool)  # the last column takes the padding
        np.put_along_axis(used, loci, True, axis=1)
        return used[:, :-1].reshape(self.genes.shape)

    def _evaluated(self, alleles: Array, genes: Array) -> tuple[Array, Array]:
        """The proposals' scores, and which of them are new kernels and had to be evaluated."""
        changed = (alleles != self.alleles).any(axis=1)
        changed |= ((genes != self.genes) & self._used(alleles)).any(axis=(1, 2))
        values = self.values.copy()
        for column, score in enumerate(self.scores):
            values[changed, column] = self.decoder.scored(score, alleles[changed], genes[changed])
        self.tried += changed.sum()
        self.failed += (values[changed] == IMPOSSIBLE).any(axis=1).sum()
        return values, changed

    def _take(self, taken: Array, alleles: Array, genes: Array, values: Array) -> None:
        self.alleles = np.where(taken[:, None], alleles, self.alleles)
        self.genes = np.where(taken[:, None, None], genes, self.genes)
        self.values = np.where(taken[:, None], values, self.values)
