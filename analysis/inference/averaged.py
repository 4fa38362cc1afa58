"""The band of a mixture of Gaussian processes, which is not Gaussian itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from analysis.common.arrays import Array, frozen
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band, check_sigmas
from analysis.gp.kernels import Kernel
from analysis.gp.mean import smooth_mean_at
from analysis.gp.prediction import Mixture
from analysis.inference.joint import JointDraws

Kernels = tuple[Sequence[Kernel], Array]
"""Batches of kernels, and the probability of each kernel of each batch in turn."""

_AT_ONCE = 200  # redshifts, for each of which some thousand kernels have a mean and a σ
_FINE_GRID = 400  # redshifts; with more, the edges are a spline through some of them
_TOLERANCE = 1e-3  # of that spline, in half the band's width


@dataclass(frozen=True, eq=False, repr=False)
class AveragedBand(Band):
    """A band averaged over kernels. Its intervals are credible, and need not be mean ± σ.

    Where the data allow very short lengths, those rare curves rule a derivative's `std`, but hardly
    move its `interval`.
    """

    _data: Dataset = field(kw_only=True)
    _mixture: Mixture = field(kw_only=True)
    _drawn_from: Callable[[], Kernels] = field(kw_only=True)

    @cached_property
    def median(self) -> Array:
        """The posterior median at each redshift."""
        return frozen(self._edges(0)[0])

    def interval(self, sigmas: float = 1.0) -> tuple[Array, Array]:
        """The lower and upper edges of the equal-tailed credible interval at each redshift.

        Parameters
        ----------
        sigmas : float
            1 for 68.3%, 2 for 95.4%, and so on.
        """
        check_sigmas(sigmas, most=10)
        return self._edges(sigmas)

    @cached_property
    def _joint(self) -> JointDraws:
        return JointDraws(self._data, *self._drawn_from(), self.z)

    @cached_property
    def draws(self) -> Array:
        """Whole curves from the posterior, as `derive` makes them, a row a draw."""
        return frozen(self._joint.values(self.z, self._mixture.order))

    @property
    def weights(self) -> Array:
        """The weight of each draw. They add up to 1."""
        return self._joint.weights

    def _edges(self, sigmas: float) -> tuple[Array, Array]:
        def summary(z: Array) -> Array:
            """The centre and the squared half-width, or for the median the variance."""
            parts = []
            for some in np.array_split(z, len(z) // _AT_ONCE + 1):
                weights, means, variances = self._mixture.parts(some)
                std = np.sqrt(variances)
                low = _lower_edge(weights, means, std, sigmas)
                high = -_lower_edge(weights, -means, std, sigmas) if sigmas else low
                scale = ((high - low) / 2) ** 2 if sigmas else (weights @ std) ** 2
                parts.append([(low + high) / 2, scale])
            return np.hstack(parts)

        with one_thread():
            centre, square = self._mixture.along(summary, self.z, _FINE_GRID, _TOLERANCE)
        centre += smooth_mean_at(self._data, self.z, self._mixture.order)
        half = np.sqrt(square) * bool(sigmas)
        return centre - half, centre + half


def averaged_band(
    data: Dataset,
    kernels: Kernels,
    drawn_from: Callable[[], Kernels],
    z: ArrayLike,
    derivative: int,
) -> AveragedBand:
    """The band under some `kernels`. Its draws, which cost more, are `drawn_from` fewer."""
    with one_thread():
        mixture = Mixture(data, *kernels, derivative)
        fields = mixture.band_fields(data, z)
    return AveragedBand(**fields, _data=data, _mixture=mixture, _drawn_from=drawn_from)


def _lower_edge(weights: Array, means: Array, std: Array, sigmas: float) -> Array:
    """For each column, the y at which Σ w Φ((y − μ) / σ) = Φ(−sigmas)."""
    from scipy.optimize.elementwise import find_root

    edges, share = means - sigmas * std, ndtr(-sigmas)
    low, high = edges.min(axis=0), edges.max(axis=0)  # a mixture's edge lies among its parts' own
    means, std = means.T.copy(), std.T.clip(np.finfo(float).tiny ** 0.5)

    def excess(y: Array, column: Array) -> Array:
        return ndtr((y[:, None] - means[column]) / std[column]) @ weights / share - 1

    columns = np.arange(len(low))
    found = find_root(excess, (low, high), args=(columns,), tolerances={"fatol": 1e-8})
    # Rounding can put a root just outside, where the parts are all but one and the same.
    return np.where(found.success, found.x, np.where(excess(low, columns) > 0, low, high))
