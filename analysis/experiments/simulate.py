"""Mock surveys: a known universe, seen at the redshifts and with the covariance of real data."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from analysis.common.checks import checked_seed
from analysis.common.errors import DataError
from analysis.cosmology.probes import Probe, probes_of
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe
from analysis.datasets.dataset import Dataset
from analysis.experiments.parallel import parallel_map
from analysis.experiments.truths import Cosmology, truth_of

Data = TypeVar("Data", bound=Dataset | Probe)
T = TypeVar("T")
R = TypeVar("R")

_CHUNKS = 8  # of a study's mocks; each carries a copy of the covariances to its worker


def simulate(
    *datasets: Data,
    cosmology: Cosmology = (0.3, -1.0, 0.0),
    seed: int = 1,
    h0: float | None = None,
    r_d: float | None = None,
    omega_k: float = 0.0,
    duality: float = 0.0,
    noise: bool = True,
) -> list[Data]:
    """Mocks of a known universe, with the redshifts and covariances of some data.

    For a forecast, make a `Dataset` with the survey's redshifts and errors, and rough values.

    Parameters
    ----------
    *datasets : Dataset or Probe
        What to imitate. Their values set only what the truth leaves open: units and zero points.
    cosmology : (Ωm, w0, wa), astropy cosmology or callable
        The truth. A function takes an array of z, and gives H in km/s/Mpc, or H/H₀.
    seed : int
        The seed of the noise.
    h0 : float, optional
        The true H₀; by default the cosmology's own, or else roughly that of the data.
    r_d : float, optional
        The true sound horizon in Mpc; by default H₀ r_d is roughly that of the data.
    omega_k, duality : float
        The true curvature, and ε in D_L = (1+z)^(1+ε) D_M.
    noise : bool
        False gives the true values, with the errors as they were.

    Returns
    -------
    list of Dataset or Probe
        One mock of each, in order.

    Examples
    --------
    >>> import analysis as hg
    >>> mocks = hg.simulate(hg.load("union3"), hg.load("desi-dr2"), cosmology=(0.3, -0.8, -0.6))
    >>> forecast = hg.reconstruct(*mocks, model="w0wa")
    """
    survey = Survey(probes_of(datasets))
    truth = truth_of(cosmology, survey, omega_k=omega_k, duality=duality)
    return Mocks(survey, truth.seen_by(survey, h0, r_d)).draw(checked_seed(seed), noise)[0]


class Mocks:
    """A survey's measurements, made again and again in one true universe."""

    def __init__(self, survey: Survey, truth: Universe) -> None:
        self.survey, self.truth = survey, truth
        with np.errstate(all="ignore"):
            self._expected = [one.prediction(truth)[0] for one in survey.measurements]
        if not np.isfinite(np.concatenate(self._expected)).all():
            raise DataError(
                "That cosmology predicts nothing for these data: E² or D_L is negative."
            )

    def draw(self, seed: int, noise: bool = True) -> tuple[list[Any], dict[str, Any]]:
        """One mock of each data set, and of each prior: it is a measurement, and scatters too."""
        random, count = np.random.default_rng(seed), len(self.survey.probes)
        mocks = [
            one.with_values(
                expected + noise * (one.cholesky @ random.standard_normal(len(expected)))
            )
            for one, expected in zip(self.survey.measurements, self._expected, strict=True)
        ]
        names = [prior.name for prior in self.survey.priors]
        return mocks[:count], dict(zip(names, mocks[count:], strict=True))


def over_mocks(statistic: Callable[[T], R], seeds: Sequence[T]) -> tuple[list[R], int]:
    """A statistic for each seed, in parallel; and how many are left out, having been refused."""
    size = -(-len(seeds) // _CHUNKS)
    chunks = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    found = list(chain(*parallel_map(partial(_each, statistic), chunks, "Mocks")))
    if not (kept := [one for one in found if not isinstance(one, DataError)]):
        raise DataError(f"The method refused every mock. Of the first: {found[0]}")
    return kept, len(found) - len(kept)


def _each(statistic: Callable[[T], R], seeds: Sequence[T]) -> list[R | DataError]:
    found: list[R | DataError] = []
    for seed in seeds:
        try:
            found.append(statistic(seed))
        except DataError as refusal:
            found.append(refusal)
    return found
