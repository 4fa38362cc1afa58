"""Functions of x = ln(1+z), held as cubic splines through their values at fixed nodes.

Interpolating or integrating such a function is a product with a fixed matrix, so thousands of
histories are handled at once. The last axis of every array runs over the nodes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicSpline

from analysis.common.arrays import Array

LIGHT_SPEED = 299_792.458  # km/s
Z_LIMIT = 20.0

# Closest together at low redshift, where the data are most precise.
NODES = np.log1p(Z_LIMIT) * np.expm1(np.linspace(0, np.log(5), 44)) / 4

_spline = CubicSpline(NODES, np.eye(len(NODES)))
_antiderivative = _spline.antiderivative()


def interpolation(x: Array) -> Array:
    """The matrix that takes a function's values at the nodes to its values at `x`."""
    return _spline(x)


def averaging(x: Array) -> Array:
    """The matrix that takes a function's values at the nodes to its means over (0, x)."""
    column = x[:, None]
    return np.divide(_antiderivative(x), column, out=_spline(x), where=column > 0)


_AVERAGING = averaging(NODES)
_INTEGRATION = _AVERAGING * NODES[:, None]


@dataclass(frozen=True, eq=False)
class Shape:
    """Histories without their scale, from the deceleration q = d ln H / dx − 1 at the nodes."""

    deceleration: Array

    @cached_property
    def log_speed(self) -> Array:
        """ln(ȧ/ȧ₀) = ln(E / (1+z)) = ∫ q dx, where E = H/H₀."""
        return self.deceleration @ _INTEGRATION.T

    @cached_property
    def slowness(self) -> Array:
        """(1+z) / E."""
        return np.exp(-self.log_speed)

    @cached_property
    def reach(self) -> Array:
        """D_M H₀ / (c x), where D_M = c ∫ dz / H. Dividing by x makes it 1 at z = 0."""
        return self.slowness @ _AVERAGING.T

    def is_resolved(self) -> bool:
        """Whether one history is tame enough for the nodes, so that its distance keeps growing."""
        if np.abs(self.deceleration).max() > 25:
            return False
        distance = self.reach * NODES
        return bool(np.all(distance[1:] > 0.99 * distance[:-1]))
