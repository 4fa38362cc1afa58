"""A user's own function of a Gaussian process and its derivatives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.band import redshifts
from analysis.gp.kernels import Kernel
from analysis.gp.prediction import extrapolated
from analysis.inference.derive import check_function, derived_band, derived_number
from analysis.inference.draws import Estimate, SampledBand
from analysis.inference.joint import JointDraws


@dataclass(frozen=True, eq=False)
class Curves:
    """The `u` of `derive`: curves at the redshifts `z`, a row a draw and a column a redshift."""

    z: Array
    _sample: JointDraws = field(repr=False)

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

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_"):
            raise AttributeError(name)
        raise DataError(
            f"The draws of one curve have `f`, `df`, `d2f`, `d3f`, `z` and `at`, but no `{name}`. "
            "`H`, distances and parameters belong to the draws of `reconstruct`."
        )


Function = Callable[[Curves], ArrayLike]


def derive(
    data: Dataset, kernels: Sequence[Kernel], shares: Array, function: Function, z: ArrayLike | None
) -> SampledBand | Estimate:
    """The posterior of `function(u)` under a mixture of GPs.

    `kernels` are batches, and `shares` has the probability of each kernel of each batch in turn.
    """
    check_function(function)
    sample = JointDraws(data, kernels, shares, np.empty(0) if z is None else redshifts(z))
    u = Curves(frozen(redshifts(0 if z is None else z)), sample)

    def evaluate(u: Curves) -> ArrayLike:
        """A function is run again if it has asked for other redshifts, or for finer draws."""
        values = function(u)
        if sample.missing:
            sample.cover(np.concatenate([sample.z, *sample.missing]))
            values = function(u)
        while sample.outdated and not sample.missing:
            sample.outdated = False
            values = function(u)
        if sample.missing:
            raise DataError("The redshifts given to `u.at` must not depend on the draws.")
        return values

    if z is None:
        return derived_number(evaluate, u, sample.weights)
    return derived_band(evaluate, u, sample.weights, extrapolated(data, u.z))
