"""Newton's method from many starts at once, so that each step is one batch of evaluations."""

from collections.abc import Callable
from functools import cache
from itertools import combinations, islice
from itertools import count as count_from

import numpy as np

from analysis.common.arrays import Array

_STEP = 0.005  # of the differences, in logarithms: rounding spoils a smaller one's curvature
_SAME_HILL = 0.08  # climbers this close are merged: it is half the finest step between starts


@cache
def _stencil(dimension: int) -> tuple[Array, Array, Array]:
    """Offsets around a point, and the weights that turn values there into gradient and Hessian."""
    axes = np.eye(dimension)
    forward = np.array([*axes, *(a + b for a, b in combinations(axes, 2))]) * _STEP
    offsets = np.vstack([np.zeros(dimension), forward, -forward])
    slope = np.zeros((len(offsets), dimension))
    slope[1 : 1 + dimension] = axes / (2 * _STEP)
    slope[1 + len(forward) :][:dimension] = -axes / (2 * _STEP)
    # f(x + h) + f(x − h) − 2 f(x) = hᵀHh for each offset h.
    curvature = np.linalg.pinv(
        np.einsum("ni,nj->nij", forward, forward).reshape(len(forward), -1)
    ).T
    return offsets, slope, np.vstack([-2 * curvature.sum(axis=0), curvature, curvature])


def climb(
    function: Callable[[Array], Array],
    starts: Array,
    bounds: Array,
    tolerance: float = 1e-5,
    iterations: int = 100,
) -> tuple[Array, Array]:
    """Local maxima reached from `starts`, best first, and their values.

    `function` maps rows of coordinates to values, NaN where it has none. `bounds` holds the lower
    and the upper corner. A climber stops when its next step promises less than `tolerance`.
    """
    count, dimension = starts.shape
    offsets, slope, curvature = _stencil(dimension)
    points, trials = starts.copy(), starts.copy()
    samples = np.full((count, len(offsets)), -np.inf)
    radius = np.ones(count)
    active = np.arange(count)
    for _ in range(iterations):
        around = (trials[active, None] + offsets).reshape(-1, dimension)
        sampled = function(around).reshape(len(active), -1)
        better = (sampled[:, 0] > samples[active, 0]) & np.isfinite(sampled.sum(axis=1))
        moved = active[better]
        points[moved], samples[moved] = trials[moved], sampled[better]
        # A trust region, which grows slowly on success and shrinks fast on failure.
        radius[active] *= np.where(better, 1.5, 0.25)

        values = samples[:, 0]
        if count > 1:
            near = np.abs(points[active, None] - points).max(axis=2) < _SAME_HILL
            active = active[~(near & (values > values[active, None])).any(axis=1)]
        active = active[values[active] > -np.inf]
        here, rise = points[active], samples[active] - values[active, None]
        gradient, hessian = rise @ slope, (rise @ curvature).reshape(-1, dimension, dimension)
        free = np.where(gradient > 0, here < bounds[1], here > bounds[0])
        step, length = _newton_step(gradient * free, hessian, free, radius[active])
        trials[active] = np.minimum(np.maximum(here + step, bounds[0]), bounds[1])
        radius[active] = np.minimum(radius[active], np.maximum(length, 0.25 * radius[active]) * 2)
        promised = np.vecdot(gradient, step)
        # So small a step lands where Newton's method says, and needs no second look.
        landed = active[(promised <= tolerance) & (length < _STEP)]
        points[landed] = trials[landed]
        active = active[(promised > tolerance) | ((length >= _STEP) & (promised > tolerance / 100))]
        if active.size == 0:
            break
    order = np.argsort(-samples[:, 0], kind="stable")
    return points[order], samples[order, 0]


def _newton_step(
    gradient: Array, hessian: Array, free: Array, radius: Array
) -> tuple[Array, Array]:
    """Uphill steps of at most `radius` along each axis of curvature, and their lengths."""
    curvatures, axes = np.linalg.eigh(hessian * (free[:, :, None] & free[:, None, :]))
    along = (gradient[:, None] @ axes)[:, 0]
    along /= np.maximum(np.abs(curvatures), np.abs(along) / radius[:, None] + 1e-300)
    return (axes @ along[:, :, None])[:, :, 0] * free, np.abs(along).max(axis=1)


def lattice(count: int, dimension: int) -> Array:
    """Evenly scattered points of the unit cube: multiples of square roots of primes, modulo 1."""
    primes = (n for n in count_from(2) if all(n % divisor for divisor in range(2, n)))
    return np.outer(np.arange(1, count + 1), np.sqrt(list(islice(primes, dimension)))) % 1
