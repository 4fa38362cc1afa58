"""Small matrices K + C for many kernels, built from one triangle of distances."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel

BLOCK = 15_000  # numbers in a temporary array: under 128 kB, it stays in cache and off mmap
_NODES = 40  # of the table: they give K to rounding error if l is about the span or more
_WORTH_A_TABLE = 120_000  # kernel values in all; fewer do not repay making and checking the table

_POINTS = np.cos(np.linspace(0, np.pi, _NODES))
# From values at the Chebyshev points to the coefficients of the polynomial through them.
_TO_COEFFICIENTS = np.linalg.solve(chebvander(_POINTS, _NODES - 1), np.eye(_NODES)).T


@lru_cache(maxsize=32)
def _triangle(size: int) -> tuple[Array, Array, Array]:
    """The indices i ≤ j, and for each entry of a bordered matrix the number of its pair."""
    i, j = np.triu_indices(size)
    layout = np.zeros((size + 1, size + 1), dtype=np.intp)
    layout[i, j] = np.arange(len(i))
    return i, j, layout


class Pairs:
    """The pairs of points i ≤ j. Matrices come with one spare row and column, for a border.

    Most kernels are so smooth in r that a polynomial through a few of their values gives all the
    others to rounding error. One matrix product then replaces hundreds of exponentials. A plain
    kernel gains nothing by it, but the hybrid kernel, with its three powers, does: the benchmark
    runs the genetic algorithm with and without the table.
    """

    def __init__(self, x: Array, covariance: Array) -> None:
        i, j, self._layout = _triangle(len(x))
        self._points = x[i], x[j]
        self._distance, self._covariance = np.abs(np.subtract(*self._points)), covariance[i, j]
        self._half = self._distance.max() / 2 or 1.0
        self._nodes = self._half * (1 + _POINTS)

    @cached_property
    def _spread(self) -> Array:
        """From a row of the table to the entries of K + C."""
        spread = _TO_COEFFICIENTS @ chebvander(self._distance / self._half - 1, _NODES - 1).T
        return np.vstack([spread, self._covariance, np.ones(len(self._distance))])

    def matrices(self, kernels: Kernel) -> Iterator[tuple[Array, Array]]:
        """Stacks of upper triangles, each with the positions of its kernels in the batch."""
        step, rest = max(1, BLOCK // len(self._distance)), np.arange(len(kernels))
        if len(rest) * len(self._distance) > _WORTH_A_TABLE and kernels.stationary:
            table = kernels[:, None](self._nodes)
            at_zero = table[:, -1:].copy()
            table -= at_zero  # so that rounding errors scale with K's variation, not its size
            tail = np.abs(table @ _TO_COEFFICIENTS[:, -4:])
            smooth = (tail <= np.finfo(float).eps * at_zero).all(axis=1)
            chosen, rest = rest[smooth], rest[~smooth]
            table = np.hstack([table, np.ones_like(at_zero), at_zero])[chosen]
            for start in range(0, len(chosen), step):
                part = slice(start, start + step)
                yield chosen[part], self._arranged(table[part] @ self._spread)
        for start in range(0, len(rest), step):
            rows = rest[start : start + step]
            entries = kernels[rows, None](self._distance, *self._points)
            entries += self._covariance
            yield rows, self._arranged(entries)

    def _arranged(self, entries: Array) -> Array:
        return entries.take(self._layout, axis=1, mode="wrap")  # the mode that checks least
