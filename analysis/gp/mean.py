"""A Gaussian process's mean. It is taken off the data first, and added to every prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import factorial
from numbers import Real
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kinds import kind_of

Mean: TypeAlias = float | Callable[[Array], ArrayLike]

_REACH = 4  # steps to each side: nine points put a third derivative right to the step's sixth power
_STEPS = 4.0 ** -np.arange(2, 7)  # of the span: from where noise matters least, to finest features
_AGREED = 1e-4  # the relative difference between two steps at which a derivative counts as known


@dataclass(frozen=True, eq=False, repr=False)
class Residuals(Dataset):
    """A data set less a `mean`. A zero-mean process models it, so every method can take it."""

    mean: Mean = 0.0


def less_mean(data: Dataset, mean: Mean) -> Dataset:
    """The data less a user's mean, which is checked. For a mean of zero, the data themselves."""
    kind_of(data)  # refuses what is no curve
    if not callable(mean):
        if isinstance(mean, bool) or not isinstance(mean, Real) or not np.isfinite(mean):
            raise DataError(f"mean must be a finite number or a function of z, not {mean!r}.")
        if mean == 0:
            return data
    _checked_values(mean, data.z[:2])  # a function that ignores its argument would pass below
    values = frozen(data.values - _checked_values(mean, data.z))
    residuals = Residuals.__new__(Residuals)  # which shares the covariance and its factor
    residuals.__setstate__(vars(data) | {"values": values, "mean": mean})
    return residuals


def mean_of(data: Dataset) -> Mean:
    """The mean that was taken off some data."""
    return data.mean if isinstance(data, Residuals) else 0.0


def mean_at(data: Dataset, z: Array, order: int = 0) -> Array:
    """That mean, or its derivative by z. A derivative is NaN where the mean is not smooth."""
    mean = mean_of(data)
    if not callable(mean):
        return np.full(len(z), 0.0 if order else mean)
    if order == 0 or not len(z):
        return _checked_values(mean, z)
    scale = z if kind_of(data).logarithmic else np.full(len(z), np.ptp(data.z) or 1.0)
    estimates = np.array([_difference(mean, z, step * scale, order) for step in _STEPS])
    errors = np.fmin(np.abs(np.diff(estimates, axis=0)), np.inf)
    best = estimates[errors.argmin(axis=0) + 1, np.arange(len(z))]
    size = np.abs(best) + np.abs(_checked_values(mean, data.z)).max() / scale**order
    return np.where(errors.min(axis=0) <= _AGREED * size, best, np.nan)


def smooth_mean_at(data: Dataset, z: Array, order: int) -> Array:
    """As `mean_at`, but a derivative that the mean does not have is refused."""
    if (rough := np.isnan(values := mean_at(data, z, order))).any():
        raise DataError(f"The mean has no derivative of order {order} at z = {z[rough][0]:g}.")
    return values


def describe(data: Dataset) -> str:
    """That mean, as a phrase for a title; empty if it is zero."""
    mean = mean_of(data)
    return ", about a given mean" if callable(mean) else f", about a mean of {mean:g}" * bool(mean)


def _difference(mean: Mean, z: Array, step: Array, order: int) -> Array:
    """A finite difference. Near z = 0 it is one-sided, since many functions end there."""
    shifts = np.where(z >= 0, np.clip(_REACH - z // step, 0, _REACH), 0).astype(int)
    points = z[:, None] + step[:, None] * (np.arange(-_REACH, _REACH + 1) + shifts[:, None])
    values = _values(mean, points.ravel()).reshape(points.shape)
    with np.errstate(invalid="ignore"):
        return np.vecdot(values - values[:, :1], _weights(order)[shifts]) / step**order


@cache
def _weights(order: int) -> Array:
    """For each shift, the weights that give a derivative of the polynomial through the points."""
    offsets = np.arange(-_REACH, _REACH + 1.0) + np.arange(_REACH + 1)[:, None]
    transposed = offsets[:, None, :] ** np.arange(2 * _REACH + 1)[:, None]
    return np.linalg.solve(transposed, factorial(order) * np.eye(2 * _REACH + 1)[order])


def _values(mean: Mean, z: Array) -> Array:
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(mean(z.copy()) if callable(mean) else mean)
        if values.shape not in ((), z.shape):
            raise ValueError(f"for {len(z)} of them it gave the shape {values.shape}.")
        return np.array(np.broadcast_to(values.astype(float, casting="same_kind"), z.shape))
    except (TypeError, ValueError) as error:
        raise DataError(
            f"The mean must take an array of redshifts, and give a number for each: {error}"
        ) from error


def _checked_values(mean: Mean, z: Array) -> Array:
    if not (finite := np.isfinite(values := _values(mean, z))).all():
        raise DataError(f"The mean is not finite at z = {z[~finite][0]:g}.")
    return values
