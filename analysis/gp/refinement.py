"""A band on a fine grid, computed at as few points as a spline needs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.common.arrays import Array

_FIRST = 50  # intervals, of equally many points
_PROBES = np.array([0.25, 0.5, 0.75])  # where an interval is tested, and then divided
_FIRST_NODES = 65  # for whole curves; each further set halves their spacing
_NEIGHBOURS = 32  # pairs of points, at which a spline's steps are tested
_AGREED = 0.02  # the share by which its σ, or a step's, may be off: about the draws' own noise


class Scatter(NamedTuple):
    """A curve's σ at some points, that of its steps between their `neighbours`, and σ's error."""

    std: Array
    steps: Array
    rounding: Array


def refined(moments: Callable[[Array], Array], x: Array, marks: Array, tolerance: float) -> Array:
    """`moments(x)`, whose rows are a mean and a variance, for many sorted and distinct x.

    Intervals are divided until a spline foretells the values inside them, to a `tolerance` in σ.
    The first points include those beside the `marks`, around which alone a feature can be narrower
    than the intervals.
    """
    from scipy.interpolate import CubicSpline

    last, beside = len(x) - 1, np.searchsorted(x, marks)
    known = np.r_[np.linspace(0, last, _FIRST + 1).astype(int), beside - 1, beside]
    known = np.unique(known.clip(0, last))
    values = np.empty((2, len(x)))
    values[:, known] = moments(x[known])
    doubtful = np.ones(len(x), dtype=bool)  # by the point at which an interval starts
    while True:
        spline = CubicSpline(x[known], values[:, known], axis=1)
        starts, widths = known[:-1], np.diff(known)
        tested = doubtful[starts] & (widths > 1)
        probes = (starts[tested, None] + widths[tested, None] * _PROBES).astype(int)
        if not (new := np.setdiff1d(probes, known)).size:
            between = spline(x)
            between[:, known] = values[:, known]
            return np.array([between[0], between[1].clip(0)])
        values[:, new] = moments(x[new])
        off, variance = np.abs(spline(x[probes]) - values[:, probes]), values[1, probes]
        missed = (off[0] > tolerance * np.sqrt(variance)) | (off[1] > tolerance * variance)
        doubtful[starts[tested]] = missed.any(axis=1)
        doubtful[probes] = missed.any(axis=1, keepdims=True)
        known = np.union1d(known, new)


def node_sets(x: Array) -> list[Array]:
    """Ever finer even grids over some sorted x, for as long as they have half as many points."""
    counts = 1 + (_FIRST_NODES - 1) * 2 ** np.arange(len(x).bit_length())
    return [np.linspace(x[0], x[-1], count) for count in counts[2 * counts <= len(x)]]


def neighbours(x: Array) -> Array:
    """The indices of some adjacent points of a sorted x, in pairs, with the closest among them."""
    spread = np.linspace(0, len(x) - 2, _NEIGHBOURS).astype(int)
    return np.append(spread, np.diff(x).argmin())[:, None] + [0, 1]


def spline_of_draws(nodes: Array, covariance: Array, x: Array, scatter: Scatter) -> Array | None:
    """The matrix from a curve's deviations at the nodes, of that `covariance`, to those at x.

    It gives the true σ. It is None if the curves have features between the nodes, which show in σ
    or, far sooner, in the steps between neighbours.
    """
    from scipy.interpolate import CubicSpline

    def spread(rows: Array) -> Array:
        return np.sqrt(np.vecdot(rows @ covariance, rows).clip(0))

    def agree(found: Array, true: Array, rounding: Array) -> bool:
        return bool(np.all(np.abs(found - true) <= _AGREED * true + rounding))

    own = spread(spline := CubicSpline(nodes, np.eye(len(nodes)))(x))
    spline *= np.divide(scatter.std, own, out=np.zeros_like(own), where=own > 0)[:, None]
    first, second = neighbours(x).T
    steps = spread(spline[second] - spline[first]), scatter.steps, scatter.rounding[first]
    return spline if agree(own, scatter.std, scatter.rounding) and agree(*steps) else None
