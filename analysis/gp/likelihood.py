"""The one likelihood that the optimiser, ABC-SMC, the genetic algorithm and the evidence use."""

from functools import cached_property
from math import e, log, pi, sqrt
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.compression import compress, missed_variance, thin, weight_by_spacing
from analysis.gp.coordinate import coordinate
from analysis.gp.expressions import checked_kernel
from analysis.gp.kernels import Kernel
from analysis.gp.kinds import kind_of
from analysis.gp.mean import Mean, less_mean
from analysis.gp.observations import ACCURACY, Observations

# Trying several levels costs more than the full matrix for small data, and between these two
# numbers of points it pays only for many kernels at once.
_SMALL, _LARGE, _MANY_KERNELS = 60, 120, 200
_SKETCH_NODES = 70  # few enough for thousands of kernels, and they follow a fiftieth of the span
_DISOWNED = 100  # times the median variance: an error of 9999 must not set the size of the data
_MARGIN = 5.0  # in ln L: how far under its floor a point must lie for refining to be skipped

UNTRUSTWORTHY = (
    "K + C is not positive definite, or too nearly singular for ln L to be trusted: the amplitude "
    "is too large beside the data's errors. No jitter is added; use a smaller amplitude."
)


class Likelihood:
    """ln L of one data set for batches of kernels, NaN where it cannot be trusted.

    A large data set is compressed to ever finer nodes. A kernel's value is taken at the first
    level where the variance that the nodes miss is negligible and the level before agrees with it.
    A kernel too rough for any level gets the full matrix.
    """

    def __init__(self, data: Dataset) -> None:
        self.full = Observations(coordinate(data.kind, data.z), data.values, data.covariance)
        variances = np.sort(data.covariance.diagonal())
        noise = np.minimum(variances, _DISOWNED * variances[len(data) // 2]).sum()
        size = sqrt((data.values @ data.values + noise) / len(data))
        self.scales = size, float(self.full.x.max() - self.full.x.min())
        self._factor, self._weights = data.cholesky, data.cholesky.diagonal() ** -2.0
        self._levels: dict[int, tuple[Observations, float]] = {}

    @cached_property
    def _spacings(self) -> Array:
        """Each is 1/√2 of the last. The first four only describe gaps in the data."""
        return self.scales[1] / 3 * 2 ** -np.arange(0, 10, 0.5)

    @cached_property
    def _distinct(self) -> Array:
        return np.unique(self.full.x)

    @cached_property
    def _grids(self) -> list[Array]:
        """Each level's nodes, from 12 on. One with over 70% of the points would save too little.

        Even or clustered data give much the same nodes at several spacings. Such a repeat is no
        level, for it would agree with the one before whatever their error.
        """
        distinct, grids = self._distinct, list[Array]()
        for spacing in self._spacings[4:] if len(distinct) > 1 else ():
            nodes = thin(distinct, spacing)
            nodes = nodes if _is_finer(distinct, nodes) else distinct
            if len(nodes) <= 0.7 * len(self.full.x) and (not grids or _is_finer(nodes, grids[-1])):
                grids.append(nodes)
        return grids

    @cached_property
    def _weights_by_spacing(self) -> Array:
        x, weights = self.full.x, self._weights
        return np.array([weight_by_spacing(x, weights, n, self._spacings) for n in self._grids])

    def good_fit(self, values: float = 0) -> float:
        """About ln L of a curve that leaves only noise, and pays for that many free values.

        Each of those is of the data's size beforehand, and is then measured by its share of them.
        """
        cost = values and values * log(1 + self.scales[0] ** 2 * self._weights.sum() / values)
        return (np.log(self._weights).sum() - len(self._weights) * log(2 * pi * e) - cost) / 2

    def _compresses(self, kernels: Kernel) -> bool:
        rows = len(self.full.x)
        worth_it = rows > _LARGE or (rows > _SMALL and len(kernels) > _MANY_KERNELS)
        return worth_it and bool(self._grids)

    def __call__(self, kernels: Kernel, floor: ArrayLike = -np.inf) -> Array:
        """ln L of each kernel. A value surely below `floor` may be rough, but is below it too."""
        if self._compresses(kernels):
            return self.evaluate(kernels, floor)[0]
        return self.full.log_likelihood(kernels)

    def scan(self, kernels: Kernel, depth: float, offset: ArrayLike = 0.0) -> Array:
        """ln L + `offset` of each kernel, accurate where it is within `depth` of the best."""
        if (sketch := self.sketch()) is self.full:
            return self(kernels) + offset
        rough = np.fmax(sketch.log_likelihood(kernels) + offset, -np.inf)
        best = np.argsort(rough)[-1:]
        top = self(kernels[best]) + np.broadcast_to(offset, rough.shape)[best]
        floor = np.fmax(top[0], -np.inf) - depth
        return self(kernels, floor - np.asarray(offset)) + offset

    def sketch(self) -> Observations:
        """Small observations for a rough search: the data themselves, when they are few."""
        if len(self.full.x) <= _LARGE:
            return self.full
        coarse = sum(len(nodes) <= _SKETCH_NODES for nodes in self._grids)
        return self.observations(max(coarse - 1, 0))

    def sufficient(self, kernels: Kernel) -> list[tuple[Observations, Array]]:
        """The fewest observations that stand for the data, each with the kernels that they suit."""
        if not self._compresses(kernels):
            return [(self.full, np.arange(len(kernels)))]
        levels = self.evaluate(kernels)[1]
        return [(self.observations(n), np.flatnonzero(levels == n)) for n in np.unique(levels)]

    def observations(self, level: int) -> Observations:
        """The data at a level that `evaluate` has named."""
        return self._level(level)[0] if level < len(self._grids) else self.full

    def evaluate(self, kernels: Kernel, floor: ArrayLike = -np.inf) -> tuple[Array, Array]:
        """For data that are compressed: ln L of each kernel, and the level that gave it."""
        levels = np.full(len(kernels), len(self._grids))
        floors = np.broadcast_to(floor, levels.shape)
        values = np.full(len(kernels), np.nan)
        by_spacing = missed_variance(kernels, self._spacings, self.full.farthest)
        missed = self._weights_by_spacing @ by_spacing
        with one_thread():
            for level in range(len(self._grids)):
                # Only a level that may settle a value, or confirm the next one, is worth its cost.
                promising = missed[min(level + 1, len(missed) - 1)] < ACCURACY
                wanted = (levels > level) & (promising | (floors > -np.inf))
                if (chosen := np.flatnonzero(wanted)).size == 0:
                    continue
                reduced, headroom = self._level(level)
                value = reduced.log_likelihood(kernels[chosen])
                # What the nodes miss counts for more when the curve lies far from the data.
                excess = np.maximum(2 * (self.good_fit() - value) / len(reduced.x), 0)
                rise, lost = value - values[chosen], missed[level][chosen] * (1 + excess**2)
                # Both tests keep a factor of three or four in hand, as the errors are estimates.
                settled = (np.abs(rise) < 0.3 * ACCURACY) & (lost < ACCURACY)
                settled |= len(reduced.x) == len(self._distinct)  # nothing is interpolated
                gain = np.minimum(
                    4 * (np.abs(rise) + lost) + ACCURACY,
                    4 * np.maximum(rise, 0) + 2 * headroom + _MARGIN,
                )
                values[chosen] = value
                levels[chosen[settled | (value + gain < floors[chosen])]] = level
        if (rough := np.flatnonzero(levels == len(self._grids))).size:
            values[rough] = self.full.log_likelihood(kernels[rough])
        return values, levels

    def _level(self, level: int) -> tuple[Observations, float]:
        """A level's observations, and what ln L could gain from the scatter that it leaves."""
        if level not in self._levels:
            nodes = self._grids[level]
            reduced, misfit = compress(self.full, self._factor, nodes)
            self._levels[level] = reduced, max(misfit - (len(self.full.x) - len(nodes)), 0) / 2
        return self._levels[level]


def _is_finer(nodes: Array, before: Array) -> bool:
    """By enough to test the nodes before. Scattered data gain 40% from one spacing to the next."""
    return len(nodes) > 1.1 * len(before) + 2


_PREPARED: WeakKeyDictionary[Dataset, Likelihood] = WeakKeyDictionary()


def likelihood_of(data: Dataset) -> Likelihood:
    """The data set's likelihood, set up once for as long as the data set lives."""
    if not isinstance(data, Dataset) or data not in _PREPARED:
        kind_of(data)  # refuses what is no curve
        _PREPARED[data] = Likelihood(data)
    return _PREPARED[data]


def log_likelihood(
    data: Dataset, kernel: str, *, mean: Mean = 0.0, **parameters: ArrayLike
) -> Array | float:
    """The log marginal likelihood of Eq. 2.3, right to about 0.001.

    Hyperparameters at which double precision cannot give that accuracy raise `DataError`. For a
    hopeless fit, whose ln L is hundreds or more below the best, some five digits are right.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernel : str
        A name or an expression, as in `fit`.
    mean : float or callable
        The process's mean: a number, or a function of an array of redshifts.
    **parameters : array_like
        The hyperparameters, named as in a fit's `parameters`: numbers, or arrays that broadcast.

    Returns
    -------
    float or ndarray
        ln L, in the shape that the parameters broadcast to.

    Examples
    --------
    >>> import analysis as hg
    >>> scan = hg.log_likelihood(hg.load("cc31"), "m52", amplitude=130, length=[1, 2, 4])
    """
    kernels, shape = checked_kernel(kernel, parameters)
    values = likelihood_of(less_mean(data, mean))(kernels)
    if (failed := np.flatnonzero(np.isnan(values))).size:
        at = (f"{k} {np.broadcast_to(v, shape).flat[failed[0]]:g}" for k, v in parameters.items())
        raise DataError(f"At {', '.join(at)}: {UNTRUSTWORTHY}")
    return values.reshape(shape) if shape else float(values[0])
