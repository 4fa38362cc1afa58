"""The search that joins the paper's two methods."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from analysis.common.checks import checked_seed, whole_number
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import ByKernel, kernel_names
from analysis.gp.mean import Mean, less_mean
from analysis.inference.priors import PAPER_KERNELS, Prior, prior_for
from analysis.selection.search.genome import genome_of
from analysis.selection.search.result import Search
from analysis.selection.search.sampler import sample

BUILDING_BLOCKS = ("constant", "linear", *PAPER_KERNELS)
_PARTICLES_A_PART = 1024  # which put the paper's data's probabilities right to about 0.005
_FEWEST, _MOST = 128, 1_000_000  # particles: eight an island, and some gigabytes of kept draws


def search(
    data: Dataset,
    kernels: Iterable[str] = BUILDING_BLOCKS,
    *,
    max_parts: int = 3,
    prior: Prior | None = None,
    mean: Mean = 0.0,
    particles: int | None = None,
    seed: int = 1,
) -> Search:
    """The posterior over sums and products of kernels, and the reconstruction averaged over it.

    Sequential Monte Carlo raises the likelihood's power from 0 to 1. The genetic algorithm's
    mutation and crossover are its Metropolis moves, so a kernel pays for its parts through its
    evidence. Each number of parts is equally probable beforehand, and so is each structure of that
    number. The idea is AutoGP's (Saad et al. 2023).

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernels : str or sequence of str
        The building blocks: names or expressions, as in `fit`.
    max_parts : int
        The most building blocks in one structure. With 1, the search samples what `evidence` sums.
    prior : Prior, optional
        The prior on the hyperparameters; by default, that of `evidence`.
    mean : float or callable
        The process's mean: a number, or a function of an array of redshifts.
    particles : int, optional
        From 128; by default 1024 for each of `max_parts`. Errors fall as the root of their number.
    seed : int
        The same seed gives the same result.

    Returns
    -------
    Search

    Examples
    --------
    >>> import analysis as hg
    >>> cc = hg.load("cc31")
    >>> found = hg.search(cc, ["constant", "linear", "m52"], max_parts=2, particles=256)
    >>> line, today = found.probabilities["constant + linear"], found.predict(0)
    """
    residuals, seed = less_mean(data, mean), checked_seed(seed)
    genome = genome_of(kernel_names(kernels), whole_number("max_parts", max_parts, 1))
    particles = _PARTICLES_A_PART * max_parts if particles is None else particles
    if whole_number("particles", particles, _FEWEST) > _MOST:
        raise DataError(f"particles may be up to {_MOST:,}, not {particles:,}.")
    prior = prior_for(residuals, prior)
    found = sample(residuals, genome, prior, int(particles), seed)
    order = np.argsort(-found.islands.masses.sum(axis=0), kind="stable").tolist()
    names = {index: str(genome.structures[index]) for index in order}
    return Search(
        data,
        residuals,
        prior,
        ByKernel({names[i]: found.posteriors[i] for i in order if i in found.posteriors}),
        ByKernel({names[i]: float(genome.probabilities[i]) for i in order}),
        ByKernel({names[i]: int(genome.sizes[i]) for i in order}),
        seed=seed,
        islands=replace(found.islands, masses=found.islands.masses[:, order]),
        failing=found.failing,
    )
