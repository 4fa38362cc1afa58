"""The reconstructed function and its derivatives, Eqs. 2.1 and 2.2, for one kernel or a mixture."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtrtrs

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band, redshifts
from analysis.gp.coordinate import HIGHEST_DERIVATIVE, chain_rule, coordinate
from analysis.gp.kernels import Kernel
from analysis.gp.kinds import kind_of
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.observations import Observations

Factors = dict[int, Array]

# A posterior variance is the prior's less what the data explain, so its rounding error is a share
# of the prior's. This allows for a sum over some hundred data points.
_ROUNDING = 100 * np.finfo(float).eps


def predict(
    data: Dataset, kernels: Kernel, weights: Array, z: ArrayLike, derivative: int = 0
) -> Band:
    """The band of the `derivative`-th d/dz, averaged over a batch of kernels with `weights`."""
    check_order(kernels, derivative)
    z, symbol = redshifts(z), kind_of(data).symbol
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
    power = f"^{int(derivative)}" if derivative > 1 else ""
    symbol = f"d{power}{symbol}/dz{power}" if derivative else symbol
    return _mixture(z, extrapolated(data, z), weights, means, variances, within, symbol, data.unit)


def joint_posteriors(
    data: Dataset, batches: Sequence[Kernel], z: Array, highest: int
) -> Iterator[tuple[Array, Array, Array]]:
    """For each kernel, the joint Gaussian of the derivatives from 0 to `highest`, end to end.

    It comes as the mean, the covariance, and the rounding error of each variance.
    """
    x, orders = coordinate(data.kind, z), range(highest + 1)
    factors = [chain_rule(data.kind, z, order) for order in orders]
    lags, where = np.unique(x[:, None] - x, return_inverse=True)  # a grid repeats most of them
    for kernels in batches:
        for index, observations in enumerate(likelihood_of(data).sufficient(kernels)):
            kernel = kernels[index]
            parts = [_condition(observations, kernel, x, each) for each in factors]
            mean, explained = map(np.hstack, zip(*parts, strict=True))
            by_order = [values[where] for values in kernel.derivatives(lags, 2 * highest)]
            covariance = explained.T @ -explained
            blocks = covariance.reshape(len(orders), len(z), len(orders), len(z))
            for i, j in combinations_with_replacement(orders, 2):
                columns = {k: c[:, None] for k, c in factors[i].items()}
                blocks[i, :, j] += _differentiated(by_order, columns, factors[j])
                if i != j:
                    blocks[j, :, i] = blocks[i, :, j].T
            if not np.all((variance := covariance.diagonal()) >= 0):
                raise DataError(UNTRUSTWORTHY)
            yield mean, covariance, _ROUNDING * (variance + np.sum(explained**2, axis=0))


def extrapolated(data: Dataset, z: Array) -> Array:
    """Which redshifts lie outside the data."""
    return (z < data.z.min()) | (z > data.z.max())


def mix(bands: Sequence[Band], weights: Array) -> Band:
    """The mean and covariance of a mixture of bands at the same redshifts."""
    means = np.array([band.mean for band in bands])
    variances = np.array([band.std**2 for band in bands])
    within = partial(_weighted_covariance, bands, weights)
    z, outside, symbol, unit = bands[0].z, bands[0].extrapolated, bands[0].symbol, bands[0].unit
    return _mixture(z, outside, weights, means, variances, within, symbol, unit)


def check_order(kernels: Kernel, derivative: int) -> None:
    """Refuse a derivative that the kernels' functions do not have."""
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
    return _differentiated(kernel.derivatives(lag, 2 * max(left)), left, right)


def _differentiated(by_order: list[Array], left: Factors, right: Factors) -> Array:
    """K differentiated by both arguments; each derivative by the second changes the sign."""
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
    z: Array,
    outside: Array,
    weights: Array,
    means: Array,
    variances: Array,
    within: partial,
    symbol: str,
    unit: str,
) -> Band:
    """The law of total variance: the parts' mean variance plus the variance of their means."""
    mean = weights @ means
    spread = np.sqrt(weights)[:, None] * (means - mean)
    std = np.sqrt(weights @ variances + np.einsum("ij,ij->j", spread, spread))
    return Band(
        z,
        mean,
        std,
        outside,
        make_covariance=partial(_total, within, spread),
        symbol=symbol,
        unit=unit,
    )


def _total(within: partial, spread: Array) -> Array:
    total = within() + spread.T @ spread
    return (total + total.T) / 2
