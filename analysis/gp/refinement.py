"""A band on a very fine grid, computed at as few of its points as a spline needs."""

from collections.abc import Callable

import numpy as np

from analysis.common.arrays import Array

_FIRST = 200  # intervals, of equally many points
_PROBES = np.array([0.25, 0.5, 0.75])  # where an interval is tested, and then divided
_TOLERANCE = 1e-5  # in σ, of the spline before the probes join it; far below the band's own error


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
