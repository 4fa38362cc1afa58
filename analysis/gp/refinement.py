"""A band on a fine grid, computed at as few points as a spline needs."""

from collections.abc import Callable, Iterator

import numpy as np

from analysis.common.arrays import Array

_FIRST = 200  # intervals, of equally many points
_PROBES = np.array([0.25, 0.5, 0.75])  # where an interval is tested, and then divided
_TOLERANCE = 1e-5  # in σ, of the spline before the probes join it; far below the band's own error
_FIRST_NODES = 65  # for whole curves; each further set halves their spacing
# The share of σ that a spline through every other node may miss. For a curve as rough as a random
# walk, the spline through all of them then has its correlations right to 0.02, which is about the
# draws' own noise. A smoother curve does far better.
_MISSED = 0.25
_STRETCH = 0.03  # the most by which such a spline's σ may differ from the true one


def refined(moments: Callable[[Array], Array], x: Array, marks: Array) -> Array:
    """`moments(x)`, whose rows are a mean and a variance, for many sorted and distinct x.

    Intervals are divided until a spline foretells the values inside them. The first points include
    those beside the `marks`, around which alone a feature can be narrower than the intervals.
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
        missed = (off[0] > _TOLERANCE * np.sqrt(variance)) | (off[1] > _TOLERANCE * variance)
        doubtful[starts[tested]] = missed.any(axis=1)
        doubtful[probes] = missed.any(axis=1, keepdims=True)
        known = np.union1d(known, new)


def node_sets(x: Array) -> Iterator[Array]:
    """Ever finer even grids over the range of x, for as long as they are much the smaller."""
    count, distinct = _FIRST_NODES, len(np.unique(x))
    while 1.5 * count <= distinct:
        yield np.linspace(x.min(), x.max(), count)
        count = 2 * count - 1


def spline_of_draws(nodes: Array, covariance: Array, x: Array, std: Array) -> Array | None:
    """The matrix from a curve's deviations at the nodes to those at x, where it has that `std`.

    It is None if the nodes, whose `covariance` is given, are too far apart for these curves.
    """
    from scipy.interpolate import CubicSpline

    def spread(rows: Array) -> Array:
        return np.sqrt(np.vecdot(rows @ covariance, rows).clip(0))

    unit = np.eye(len(nodes))
    missed = unit[1::2] - CubicSpline(nodes[::2], unit[::2])(nodes[1::2])
    if np.any(spread(missed) > _MISSED * spread(unit[1::2])):
        return None
    own = spread(spline := CubicSpline(nodes, unit)(x))
    if np.any(np.abs(own - std) > _STRETCH * std + 1e-9 * std.max()):  # `linear` pins σ to 0
        return None
    return spline * np.divide(std, own, out=np.zeros_like(std), where=own > 0)[:, None]
