"""The reconstructed function and its derivatives, Eqs. 2.1 and 2.2, for one kernel or a mixture."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dtrtrs

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band, redshifts
from analysis.gp.coordinate import HIGHEST_DERIVATIVE, chain_rule, coordinate, redshift
from analysis.gp.kernels import Derivative, Kernel
from analysis.gp.kinds import kind_of
from analysis.gp.lags import prior_covariance
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.mean import smooth_mean_at
from analysis.gp.observations import Observations
from analysis.gp.pairs import BLOCK
from analysis.gp.refinement import Scatter, neighbours, refined

# A posterior variance is the prior's less what the data explain, so its rounding error is a share
# of the prior's. This allows for a sum over some hundred data points.
_ROUNDING = 100 * np.finfo(float).eps
_AT_ONCE = 32  # batches of kernels in one matrix product, which then runs at full speed
_FINE_GRID = 2000  # redshifts; with more, a spline through some of them saves a mixture time
_TOLERANCE = 1e-5  # of that spline, in σ: far below the band's own error


def predict(data: Dataset, kernel: Kernel, z: ArrayLike, derivative: int = 0) -> Band:
    """The band of the `derivative`-th d/dz, for a batch of one kernel."""
    return Band(**Mixture(data, [kernel], np.ones(1), derivative).band_fields(data, z))


class Mixture:
    """One derivative under weighted kernels, each with the observations that suffice for it.

    `weights` has the probability of each kernel of each batch in turn. By the law of total
    variance, it has the kernels' mean variance plus that of their means.
    """

    def __init__(
        self, data: Dataset, batches: Sequence[Kernel], weights: Array, order: int
    ) -> None:
        for kernels in batches:
            check_order(kernels, order)
        self.kind, self.order, self.groups, start = data.kind, int(order), [], 0
        self._several = len(weights) > 1
        likelihood = likelihood_of(data)
        for kernels in batches:
            for observations, rows in likelihood.sufficient(kernels):
                self.groups.append((observations, kernels[rows], weights[start + rows]))
            start += len(kernels)

    def band_fields(self, data: Dataset, z: ArrayLike) -> dict[str, Any]:
        """The fields of its `Band`, with the mean that was taken off the `data` put back."""
        z, symbol, order = redshifts(z), kind_of(data).symbol, self.order
        mean, std = self.marginals(z)
        power = f"^{order}" if order > 1 else ""
        return {
            "z": z,
            "mean": mean + smooth_mean_at(data, z, order),
            "std": std,
            "extrapolated": extrapolated(data, z),
            "make_covariance": partial(self.covariance, z),
            "symbol": f"d{power}{symbol}/dz{power}" if order else symbol,
            "unit": data.unit,
        }

    def marginals(self, z: Array) -> tuple[Array, Array]:
        """The mean and σ at each redshift."""
        mean, variance = self.along(self._moments, z, _FINE_GRID, _TOLERANCE)
        return mean, np.sqrt(variance)

    def along(
        self, moments: Callable[[Array], Array], z: Array, most: int, tolerance: float
    ) -> Array:
        """A centre and a squared width at z. Past the `most` redshifts, they are `refined`."""
        if not (self._several and len(z) > most < len(distinct := np.unique(z))):
            return moments(z)
        finest = redshift(self.kind, max((group[0].x for group in self.groups), key=len))
        return refined(moments, distinct, finest, tolerance)[:, np.searchsorted(distinct, z)]

    def parts(self, z: Array) -> tuple[Array, ...]:
        """The kernels' weights, and their own means and variances: a row a kernel."""
        return tuple(map(np.concatenate, zip(*self._parts(z), strict=True)))

    def scatter(self, z: Array, std: Array) -> Scatter:
        """What a spline through draws must match at sorted redshifts, whose σ are known."""
        x, operator = coordinate(self.kind, z), chain_rule(self.kind, z, self.order)
        among = self.covariance(z[neighbours(x).ravel()])
        variance, shared = among.diagonal(), among.diagonal(1)[::2]
        steps = np.sqrt((variance[::2] + variance[1::2] - 2 * shared).clip(0))
        prior = sum(w @ kernels[:, None].variance(x, operator) for _, kernels, w in self.groups)
        return Scatter(std, steps, np.broadcast_to(np.sqrt(_ROUNDING * prior), z.shape))

    def _parts(self, z: Array) -> Iterator[tuple[Array, Array, Array]]:
        x, operator = coordinate(self.kind, z), chain_rule(self.kind, z, self.order)
        for kernels, weights, means, explained in self._conditioned(x, operator):
            variances = kernels[:, None].variance(x, operator) - np.vecdot(explained, explained)
            if not (variances >= 0).all():
                raise DataError(UNTRUSTWORTHY)
            yield weights, means, variances

    def _moments(self, z: Array) -> Array:
        """The mean and the variance."""
        first: Any = None
        shift = squares = 0.0
        for weights, means, variances in self._parts(z):
            first = means[0] if first is None else first  # sums about it lose no digits
            shift = shift + weights @ (means - first)
            squares = squares + weights @ (variances + (means - first) ** 2)
        return np.array([first + shift, squares - shift**2])

    def covariance(self, z: Array) -> Array:
        """The covariance between the redshifts."""
        x, operator = coordinate(self.kind, z), chain_rule(self.kind, z, self.order)
        total = prior_covariance((group[1:] for group in self.groups), x, operator)
        parts, conditioned = [], self._conditioned(x, operator)
        while some := list(islice(conditioned, _AT_ONCE)):
            roots = [root for _, w, _, each in some for root in np.sqrt(w)[:, None, None] * each]
            total -= (root := np.hstack(roots)) @ root.T
            parts += [(weights, means) for _, weights, means, _ in some]
        weights, means = map(np.concatenate, zip(*parts, strict=True))
        spread = np.sqrt(weights)[:, None] * (means - weights @ means)
        total += spread.T @ spread
        return (total + total.T) / 2

    def _conditioned(
        self, x: Array, operator: Derivative
    ) -> Iterator[tuple[Kernel, Array, Array, Array]]:
        """A few kernels at a time, with their weights and what `_condition` gives."""
        for observations, kernels, weights in self.groups:
            step = max(1, BLOCK // (len(observations.x) * len(x) + 1))
            for rows, factors in observations.factorise(kernels):
                for part in (slice(start, start + step) for start in range(0, len(rows), step)):
                    some = kernels[rows[part]]
                    found = _condition(observations, factors[part], some, x, operator)
                    yield some, weights[rows[part]], *found


def _condition(
    observations: Observations, factors: Array, kernels: Kernel, x: Array, operator: Derivative
) -> tuple[Array, Array]:
    """For each kernel the mean K*M⁻¹y, and V such that VVᵀ = K*M⁻¹K*ᵀ."""
    n = len(observations.x)
    cross = kernels[:, None, None].covariance(x[:, None], _column(operator), observations.x, {0: 1})
    for factor, rows in zip(factors, cross, strict=True):
        if rows.size:
            rows[:] = dtrtrs(factor[:n, :n].T, rows.T, lower=1, overwrite_b=1)[0].T
    return np.matvec(cross, factors[:, :n, n]), cross


def joint_posteriors(
    data: Dataset, batches: Sequence[Kernel], z: Array, highest: int
) -> Iterator[tuple[Array, Array, Array]]:
    """For each kernel, the joint Gaussian of the derivatives from 0 to `highest`, end to end.

    It comes as the mean, less any that the user gave; the covariance; and each variance's rounding.
    """
    x, orders = coordinate(data.kind, z), range(highest + 1)
    operators = [chain_rule(data.kind, z, order) for order in orders]
    lags, where = np.unique(x[:, None] - x, return_inverse=True)  # a grid repeats most of them
    for kernel in (kernels[[index]] for kernels in batches for index in range(len(kernels))):
        ((observations, _),) = likelihood_of(data).sufficient(kernel)
        ((_, factors),) = observations.factorise(kernel)
        parts = [_condition(observations, factors, kernel, x, each) for each in operators]
        (mean,), (explained,) = map(np.hstack, zip(*parts, strict=True))
        covariance = explained @ -explained.T
        blocks = covariance.reshape(len(orders), len(z), len(orders), len(z))
        for term in kernel[0].terms:
            by_order = [values[where] for values in term.derivatives(lags, 2 * highest)]
            for i, j in combinations_with_replacement(orders, 2):
                left, right = _column(operators[i]), operators[j]
                blocks[i, :, j] += term.differentiated(by_order, x[:, None], left, x, right)
                if i != j:
                    blocks[j, :, i] = blocks[i, :, j].T
        if not np.all((variance := covariance.diagonal()) >= 0):
            raise DataError(UNTRUSTWORTHY)
        yield mean, covariance, _ROUNDING * (variance + np.vecdot(explained, explained))


def extrapolated(data: Dataset, z: Array) -> Array:
    """Which redshifts lie outside the data."""
    return (z < data.z.min()) | (z > data.z.max())


def check_order(kernels: Kernel, derivative: int) -> None:
    """Refuse a derivative that the kernels' functions do not have."""
    if derivative not in range(HIGHEST_DERIVATIVE + 1):
        raise DataError(f"derivative must be 0 to {HIGHEST_DERIVATIVE}, not {derivative!r}.")
    if derivative and derivative > kernels.smoothness:
        factors = [factor for term in kernels.terms for factor in term.factors]
        name = min(factors, key=lambda factor: np.min(factor.smoothness)).name
        other = f"nu above {derivative}, in `at` or a prior, or " * (name == "matern")
        raise DataError(
            f"The {name} kernel has no derivative of order {derivative}: its functions have only "
            f"{kernels.smoothness:g}. Choose {other}a smoother kernel, such as m72 or rbf."
        )


def _column(operator: Derivative) -> Derivative:
    return {order: coefficient[:, None] for order, coefficient in operator.items()}
