"""Joint draws of a Gaussian process and its derivatives, for a user's own function of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.band import DRAWS, redshifts
from analysis.gp.coordinate import HIGHEST_DERIVATIVE
from analysis.gp.gaussian import gaussian_draws
from analysis.gp.kernels import Kernel
from analysis.gp.prediction import check_order, extrapolated, joint_posteriors
from analysis.inference.derive import derived_band, derived_number
from analysis.inference.draws import Estimate, SampledBand

MOST_REDSHIFTS = 2000  # at which the joint covariance of four derivatives takes half a gigabyte


@dataclass(frozen=True, eq=False)
class Curves:
    """The `u` of `derive`: curves at the redshifts `z`, a row a draw and a column a redshift."""

    z: Array
    _sample: _Sample = field(repr=False)

    def at(self, z: ArrayLike) -> Curves:
        """The same curves at other redshifts, as in `u.f / u.at(0).f`."""
        return Curves(frozen(redshifts(z)), self._sample)

    @property
    def f(self) -> Array:
        """The function."""
        return self._sample.values(self.z, 0)

    @property
    def df(self) -> Array:
        """Its first derivative by z."""
        return self._sample.values(self.z, 1)

    @property
    def d2f(self) -> Array:
        """Its second derivative by z."""
        return self._sample.values(self.z, 2)

    @property
    def d3f(self) -> Array:
        """Its third derivative by z."""
        return self._sample.values(self.z, 3)


Function = Callable[[Curves], ArrayLike]


def derive(
    data: Dataset, kernels: Sequence[Kernel], shares: Array, function: Function, z: ArrayLike | None
) -> SampledBand | Estimate:
    """The posterior of `function(u)` under a mixture of GPs.

    `kernels` are batches, and `shares` has the probability of each kernel of each batch in turn.
    """
    if not callable(function):
        raise DataError(
            f"`derive` takes a function first, such as lambda u: u.f, not {function!r}."
        )
    sample = _Sample(data, kernels, shares, np.empty(0) if z is None else redshifts(z))
    u = Curves(frozen(redshifts(0 if z is None else z)), sample)

    def evaluate(u: Curves) -> ArrayLike:
        """A function that asks for other redshifts is run again, on draws that include them."""
        values = function(u)
        if sample.missing:
            sample.cover(np.concatenate([sample.z, *sample.missing]))
            values = function(u)
        if sample.missing:
            raise DataError("The redshifts given to `u.at` must not depend on the draws.")
        return values

    if z is None:
        return derived_number(evaluate, u, sample.weights)
    return derived_band(evaluate, u, sample.weights, extrapolated(data, u.z))


class _Sample:
    """Weighted draws of every derivative that all the kernels have, jointly at the redshifts `z`.

    Draws go to the kernels as the root of their shares. So a rare short length, which can hold much
    of a derivative's variance, still has many.
    """

    def __init__(self, data: Dataset, kernels: Sequence[Kernel], shares: Array, z: Array) -> None:
        self.data, self.kernels = data, kernels
        self.roughest = min(kernels, key=lambda kernel: kernel.smoothness)
        self.counts = 2 * np.ceil(DRAWS / 2 * shares**0.5 / np.sum(shares**0.5)).astype(int)
        self.weights = frozen(np.repeat(shares / self.counts.clip(1), self.counts))
        self.cover(z)

    def cover(self, z: Array) -> None:
        self.z = np.unique(z)
        if len(self.z) > MOST_REDSHIFTS:
            raise DataError(
                f"`derive` draws all redshifts jointly, and takes up to {MOST_REDSHIFTS:,}; "
                f"got {len(self.z):,}. Use a coarser grid."
            )
        self.missing: list[Array] = []
        self._draws: Array | None = None

    def values(self, z: Array, order: int) -> Array:
        """A derivative's draws. Redshifts that are `missing` are noted, and get a stand-in."""
        check_order(self.roughest, order)
        if not np.isin(z, self.z).all():
            self.missing.append(z)
        if self.missing or not len(z):
            return np.ones((len(self.weights), len(z)))
        if self._draws is None:
            self._draws = self._draw()
        return self._draws[:, order].take(np.searchsorted(self.z, z), axis=1)

    def _draw(self) -> Array:
        """Indexed by draw, derivative and redshift."""
        highest = int(min(self.roughest.smoothness, HIGHEST_DERIVATIVE))
        draws = np.empty((len(self.weights), highest + 1, len(self.z)))
        random = np.random.default_rng(0)
        parts = np.split(draws, self.counts.cumsum()[:-1])
        with one_thread():
            posteriors = joint_posteriors(self.data, self.kernels, self.z, highest)
            for part, (mean, covariance, rounding) in zip(parts, posteriors, strict=True):
                if count := len(part):
                    rows = gaussian_draws(mean, covariance, count, random, rounding)
                    part[:] = rows.reshape(part.shape)
        return draws
