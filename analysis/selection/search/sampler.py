"""Sequential Monte Carlo from the prior to the posterior over structures and hyperparameters.

A large data set is first stood in for by its sketch. The ratio of the exact likelihood to the
sketch's then weights the draws or, if those weights would be uneven, is tempered in as well.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from analysis.common.arrays import Array, Frozen
from analysis.common.errors import DataError
from analysis.common.progress import progress_bar
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.particles import Particles
from analysis.inference.priors import Prior
from analysis.inference.tempering import IMPOSSIBLE, NEARLY_EQUAL, effective_share, tempering
from analysis.selection.search.genome import Genome
from analysis.selection.search.population import ISLANDS, Decoder, Population, Score

MOST_FAILING = 0.02  # of the last proposals; with more, rounding cuts the posterior off
_STAGES = 200  # each halves the volume of the prior that is left, or more
_BETWEEN_STAGES = 2.5  # moves of each chromosome, which part the copies that selection has made
_KEPT, _THINNING = 12, 0.8  # populations of the posterior that are kept, and the moves between


@dataclass(frozen=True, eq=False)
class Islands(Frozen):
    """Each island's own estimate of the evidence: a row an island, a column a structure.

    `masses` are Z × probability, in units of e^`log_unit`. A result is the islands' mean, and its
    error is the jackknife's. `resolution` is the share of one particle, below which no error goes.
    """

    masses: Array
    log_unit: float
    resolution: float

    def probability(self, columns: list[int]) -> tuple[float, float]:
        """The probability of some structures together, and its error."""
        own, total = self.masses[:, columns].sum(axis=1), self.masses.sum(axis=1)
        others = 1 - np.eye(len(own))
        if not np.all(others @ total > 0):  # one island holds everything
            return float(own.sum() / total.sum()), 1.0
        error = np.sqrt(len(own) - 1) * np.std(others @ own / (others @ total))
        return float(own.sum() / total.sum()), float(np.hypot(error, self.resolution))

    def log_mass(self, column: int) -> tuple[float, float]:
        """ln (prior probability × evidence) of a structure that has been seen, and its error."""
        own = self.masses[:, column]
        error = own.std(ddof=1) / np.sqrt(len(own)) / own.mean()
        return float(np.log(own.mean()) + self.log_unit), float(error)


@dataclass(frozen=True, eq=False)
class Sample:
    """The `posteriors` of the structures that were seen, by their index in the genome.

    `failing` is the share of the last proposals whose ln L could not be trusted.
    """

    posteriors: dict[int, Particles]
    islands: Islands
    failing: float


def sample(data: Dataset, genome: Genome, prior: Prior, particles: int, seed: int) -> Sample:
    """The posterior of a genome's structures."""
    decoder, likelihood = Decoder(genome, prior), likelihood_of(data)
    sketch = likelihood.sketch()
    exact: Score | None = None if sketch is likelihood.full else likelihood
    size = 2 * ISLANDS * -(-particles // (2 * ISLANDS))  # couples, on islands of one size
    population = Population(decoder, size, np.random.default_rng(seed))
    with one_thread():
        population.add(sketch.log_likelihood, population.scored(sketch.log_likelihood))
        if population.values.max() == IMPOSSIBLE:
            raise DataError(f"Everywhere in the prior, {UNTRUSTWORTHY}")
        log_evidence = _temper(population)
        if exact is not None:
            first = population.scored(exact)
            if effective_share(softmax(first - population.values[:, 0])) < NEARLY_EQUAL:
                population.add(exact, first)
                log_evidence, exact = log_evidence + _temper(population), None
        alleles, genes, log_weights = _draws(population, exact)
    log_weights = log_weights.reshape(_KEPT, ISLANDS, -1) + log_evidence[:, None]
    weights = np.exp(log_weights - log_weights.max()).ravel()
    island = np.indices(log_weights.shape)[1].ravel()
    masses = np.zeros((ISLANDS, len(genome.structures)))
    np.add.at(masses, (island, genome.structure[genome.spelling(alleles)]), weights)
    islands = Islands(masses, log_weights.max() - np.log(len(weights) / ISLANDS), 1 / size)
    posteriors = {}
    for index, rows, points in decoder.structures(alleles, genes):
        if (total := weights[rows].sum()) > 0:
            log_mass, error = islands.log_mass(index)
            own = float(log_mass - np.log(genome.probabilities[index]))
            posteriors[int(index)] = Particles(own, error, points, weights[rows] / total)
    return Sample(posteriors, islands, population.failed / max(population.tried, 1))


def _temper(population: Population) -> Array:
    """Raise the newest likelihood's power to 1, and lower that of any before it to 0.

    Returns ln of the factor by which that has multiplied each island's evidence.
    """
    start, log_gain = population.exponents, np.zeros(ISLANDS)
    change = np.eye(len(start))[-1] - start
    rows = np.arange(len(population.values)).reshape(ISLANDS, -1)
    with progress_bar(100, "Search: tempering") as bar:
        for stage in tempering(lambda: population.values[rows] @ change, rows.shape[1], _STAGES):
            population.keep(rows[stage.kept].ravel())
            population.exponents, log_gain = start + stage.power * change, log_gain + stage.log_gain
            population.mix(_BETWEEN_STAGES)
            bar.update(round(100 * stage.power) - bar.n)
            if stage.last:
                return log_gain
    raise DataError(
        "The posterior is too narrow to be found inside this prior. Give a tighter one."
    )


def _draws(population: Population, exact: Score | None) -> tuple[Array, ...]:
    """The alleles and genes of several generations, with ln of the weights that make them exact."""
    population.tuning, population.tried, population.failed = False, 0, 0
    kept = []
    with progress_bar(_KEPT + (exact is not None), "Search: sampling") as bar:
        for _ in range(_KEPT):
            population.mix(_THINNING)
            kept.append((population.alleles, population.genes.copy(), population.values[:, -1]))
            bar.update()
        alleles, genes, values = map(np.concatenate, zip(*kept, strict=True))
        if exact is None:
            return alleles, genes, np.zeros(len(values))
        return alleles, genes, population.decoder.scored(exact, alleles, genes) - values
