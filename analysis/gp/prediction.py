"""The reconstructed function and its derivatives, Eqs. 2.1 and 2.2, for one kernel or a mixture."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtrtrs

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band, redshifts
from analysis.gp.coordinate import HIGHEST_DERIVATIVE, chain_rule, coordinate
from analysis.gp.kernels import Kernel
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.observations import Observations

Factors = dict[int, Array]


def predict(
    data: Dataset, kernels: Kernel, weights: Array, z: ArrayLike, derivative: int = 0
) -> Band:
    """The band of the `derivative`-th d/dz, averaged over a batch of kernels with `weights`."""
    _check_order(kernels, derivative)
    z = redshifts(z)
    x, factors = coordinate(data.kind, z), chain_rule(data.kind, z, int(derivative))
    likelihood = likelihood_of(data)
    sources = likelihood.sufficient(kernels)
    means, variances = np.empty((2, len(kernels), len(z)))
    for index, observations in enumerate(sources):
        means[index], explained = _condition(observations, kernels[index], x, factors)
        variances[index] = _prior(kernels[index], np.zeros(1), factors, factors)
        variances[index] -= np.einsum("ij,ij->j", explained, explained)
    if not np.all(variances >= 0):
        raise DataError(UNTRUSTWORTHY)
    within = partial(_mean_covariance, sources, kernels, weights, x, factors)
    extrapolated = (z < data.z.min()) | (z > data.z.max())
    return _mixture(z, extrapolated, weights, means, variances, within)


def mix(bands: Sequence[Band], weights: Array) -> Band:
    """The mean and covariance of a mixture of bands at the same redshifts."""
    means = np.array([band.mean for band in bands])
    variances = np.array([band.std**2 for band in bands])
    within = partial(_weighted_covariance, bands, weights)
    return _mixture(bands[0].z, bands[0].extrapolated, weights, means, variances, within)


def _check_order(kernels: Kernel, derivative: int) -> None:
    if derivative not in range(HIGHEST_DERIVATIVE + 1):
        raise DataError(f"derivative must be 0 to {HIGHEST_DERIVATIVE}, not {derivative!r}.")
    if derivative > kernels.smoothness:
        names = "+".join(term.name for term in kernels.terms)
        raise DataError(
            f"The {names} kernel has no derivative of order {derivative}: its functions have only "
            f"{kernels.smoothness}. Choose a smoother kernel, such as m72 or rbf."
        )


def _condition(
    observations: Observations, kernel: Kernel, x: Array, factors: Factors
) -> tuple[Array, Array]:
    """The mean K*M⁻¹y, and V such that VᵀV = K*M⁻¹K*ᵀ."""
    n = len(observations.x)
    factor = next(observations.factorise(kernel[None]))[1][0]
    by_order = kernel.derivatives(x[:, None] - observations.x, max(factors))
    cross = sum(c[:, None] * by_order[k] for k, c in factors.items())
    explained = dtrtrs(factor[:n, :n].T, np.transpose(cross), lower=1)[0]
    return factor[:n, n] @ explained, explained


def _prior(kernel: Kernel, lag: Array, left: Factors, right: Factors) -> Array:
    """K differentiated by both arguments; each derivative by the second changes the sign."""
    by_order = kernel.derivatives(lag, 2 * max(left))
    terms = [a * b * (-1) ** j * by_order[k + j] for k, a in left.items() for j, b in right.items()]
    return sum(terms[1:], terms[0])


def _mean_covariance(
    sources: list[Observations], kernels: Kernel, weights: Array, x: Array, factors: Factors
) -> Array:
    columns = {k: c[:, None] for k, c in factors.items()}
    total = np.zeros((len(x), len(x)))
    for index, observations in enumerate(sources):
        explained = _condition(observations, kernels[index], x, factors)[1]
        prior = _prior(kernels[index], x[:, None] - x, columns, factors)
        total += weights[index] * (prior - explained.T @ explained)
    return total


def _weighted_covariance(bands: Sequence[Band], weights: Array) -> Array:
    return np.tensordot(weights, [band.covariance for band in bands], axes=1)


def _mixture(
    z: Array, extrapolated: Array, weights: Array, means: Array, variances: Array, within: partial
) -> Band:
    """The law of total variance: the parts' mean variance plus the variance of their means."""
    mean = weights @ means
    spread = np.sqrt(weights)[:, None] * (means - mean)
    std = np.sqrt(weights @ variances + np.einsum("ij,ij->j", spread, spread))
    return Band(z, mean, std, extrapolated, make_covariance=partial(_total, within, spread))


def _total(within: partial, spread: Array) -> Array:
    total = within() + spread.T @ spread
    return (total + total.T) / 2
