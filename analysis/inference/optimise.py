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
    low, high = bounds
    peaks, heights = starts.copy(), np.full(count, -np.inf)
    # These have a row for each climber that is still on its way.
    who, here, trials, radius = np.arange(count), starts.copy(), starts, np.ones(count)
    samples = np.full((count, len(offsets)), -np.inf)
    for _ in range(iterations):
        sampled = function((trials[:, None] + offsets).reshape(-1, dimension)).reshape(len(who), -1)
        better = (sampled[:, :1] > samples[:, :1]) & np.isfinite(sampled).all(1, keepdims=True)
        np.copyto(here, trials, where=better)
        np.copyto(samples, sampled, where=better)
        # A trust region, which grows slowly on success and shrinks fast on failure.
        radius *= np.where(better[:, 0], 1.5, 0.25)
        peaks[who], heights[who] = here, samples[:, 0]

        going = samples[:, 0] > -np.inf
        if count > 1:
            near = np.abs(here[:, None] - peaks).max(axis=2) < _SAME_HILL
            going &= ~(near & (heights > samples[:, :1])).any(axis=1)
        who, here, samples, radius = _kept(going, who, here, samples, radius)
        rise = samples - samples[:, :1]
        gradient, hessian = rise @ slope, (rise @ curvature).reshape(-1, dimension, dimension)
        free = np.where(gradient > 0, here < high, here > low)
        step, length = _newton_step(gradient * free, hessian, free, radius)
        trials = np.minimum(np.maximum(here + step, low), high)
        radius = np.minimum(radius, np.maximum(2 * length, 0.5 * radius))
        promised, short = np.vecdot(gradient, step), length < _STEP
        going = promised > np.where(short, tolerance, tolerance / 100)
        # So small a step lands where Newton's method says, and needs no second look.
        landed = short & ~going
        peaks[who[landed]] = trials[landed]
        if not going.any():
            break
        who, here, samples, radius, trials = _kept(going, who, here, samples, radius, trials)
    order = np.argsort(-heights, kind="stable")
    return peaks[order], heights[order]


def _kept(rows: Array, *arrays: Array) -> tuple[Array, ...]:
    return arrays if all(rows) else tuple(array[rows] for array in arrays)


def _newton_step(
    gradient: Array, hessian: Array, free: Array, radius: Array
) -> tuple[Array, Array]:
    """Uphill steps of at most `radius` along each axis of curvature, and their lengths."""
    curvatures, axes = np.linalg.eigh(hessian * (free[:, :, None] & free[:, None, :]))
    along: Array = np.vecmat(gradient, axes)
    along /= np.maximum(np.abs(curvatures), np.abs(along) / radius[:, None] + 1e-300)
    return np.matvec(axes, along) * free, np.abs(along).max(axis=1)


def lattice(count: int, dimension: int) -> Array:
    """Evenly scattered points of the unit cube: multiples of square roots of primes, modulo 1."""
    primes = (n for n in count_from(2) if all(n % divisor for divisor in range(2, n)))
    return np.outer(np.arange(1, count + 1), np.sqrt(list(islice(primes, dimension)))) % 1
