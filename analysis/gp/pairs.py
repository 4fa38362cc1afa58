"""Small matrices K + C for many kernels, built from one triangle of distances."""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel

BLOCK = 15_000  # numbers in a temporary array: under 128 kB, it stays in cache and off mmap
_NODES = 40  # of the table: they give K to rounding error if l is about the span or more
_WORTH_A_TABLE = 20_000  # kernel values in all; fewer do not repay making and checking the table

_ANGLES = np.linspace(0, np.pi, _NODES)
# From values at the Chebyshev points cos(angle) to the coefficients of the polynomial through them.
_TO_COEFFICIENTS = np.linalg.solve(chebvander(np.cos(_ANGLES), _NODES - 1), np.eye(_NODES)).T


class Pairs:
    """The pairs of points i ≤ j. Matrices come with one spare row and column, for a border.

    Most kernels are so smooth in r that a polynomial through a few of their values gives all the
    others to rounding error. One matrix product then replaces hundreds of exponentials. A plain
    kernel gains nothing by it, but the hybrid kernel, with its three powers, does: the benchmark
    runs the genetic algorithm with and without the table.
    """

    def __init__(self, x: Array, covariance: Array) -> None:
        i, j = np.triu_indices(len(x))
        self._distance, self._covariance = np.abs(x[i] - x[j]), covariance[i, j]
        self._layout = np.zeros((len(x) + 1,) * 2, dtype=np.intp)
        self._layout[i, j] = np.arange(len(i))
        half = self._distance.max() / 2 or 1.0
        self._nodes = half * (1 + np.cos(_ANGLES))
        spread = _TO_COEFFICIENTS @ chebvander(self._distance / half - 1, _NODES - 1).T
        self._spread = np.vstack([spread, self._covariance, np.ones(len(i))])

    def matrices(self, kernels: Kernel) -> Iterator[tuple[Array, Array]]:
        """Stacks of upper triangles, each with the positions of its kernels in the batch."""
        step, rest = max(1, BLOCK // len(self._distance)), np.arange(len(kernels))
        if len(kernels) * len(self._distance) > _WORTH_A_TABLE:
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
            yield rows, self._arranged(kernels[rows, None](self._distance) + self._covariance)

    def _arranged(self, entries: Array) -> Array:
        return entries.take(self._layout, axis=1, mode="clip")
