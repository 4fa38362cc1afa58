"""Functions of x = ln(1+z), held as cubic splines through their values at fixed nodes.

Interpolating or integrating such a function is a product with a matrix, so thousands of histories
are handled at once. The last axis of every array of values runs over the nodes.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from analysis.common.arrays import Array

_CROWDING = 5.0  # nodes are this many times closer today, where data are most precise, than last


class Grid:
    """Nodes in x, and the matrices that act on a function's values there."""

    def __init__(self, nodes: Array) -> None:
        self.nodes = nodes
        self._spline = CubicSpline(nodes, np.eye(len(nodes)))
        self._antiderivative = self._spline.antiderivative()

    @classmethod
    def reaching(cls, z: float, count: int) -> "Grid":
        """That many nodes from today back to a redshift."""
        stretch = np.expm1(np.linspace(0, np.log(_CROWDING), count)) / (_CROWDING - 1)
        return cls(np.log1p(z) * stretch)

    def interpolation(self, x: Array, order: int = 0) -> Array:
        """The matrix that takes values at the nodes to values, or a derivative, at `x`."""
        return self._spline(x, order)

    def averaging(self, x: Array) -> Array:
        """The matrix that takes values at the nodes to the function's means over (0, x)."""
        column = x[:, None]
        return np.divide(self._antiderivative(x), column, out=self._spline(x), where=column > 0)
