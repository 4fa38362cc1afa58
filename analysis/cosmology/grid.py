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

    def matrix(self, x: Array, order: int = 0) -> Array:
        """Takes values at the nodes to the derivative of that order at `x`; −1 is ∫ from 0."""
        return self._antiderivative(x) if order < 0 else self._spline(x, order)
