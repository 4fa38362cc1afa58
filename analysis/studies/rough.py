"""Expansion histories that today's data allow, and that no w0 and wa describe. Each gives H/H₀."""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import CubicSpline

from analysis.common.arrays import Array
from analysis.cosmology.universe import Universe

OMEGA_M = 0.3
_POINTS = 2001  # in ln(1+z), for the integral of w: a hundred across the narrowest feature
WINDOW = 0.5  # in ln(1+z): from z = 0 to 0.65, or from 1 to 2.3


def mean_deceleration(u: Universe) -> Array:
    """q averaged over a window of ln(1+z) that ends at z, or that starts today if z is nearer."""
    first = np.maximum(np.log1p(u.z) - WINDOW, 0)
    start, end = (u.at(np.expm1(x)).E for x in (first, first + WINDOW))
    return np.log(end / start) / WINDOW - 1


def _with_density(z: Array, density: Array) -> Array:
    return np.sqrt(OMEGA_M * (1 + z) ** 3 + (1 - OMEGA_M) * density)


def with_w(w: Callable[[Array], Array], z: Array) -> Array:
    """H/H₀ of a flat universe whose dark energy has that equation of state."""
    x = np.linspace(0, np.log1p(z.max()), _POINTS)
    growth = CubicSpline(x, 1 + w(np.expm1(x))).antiderivative()
    return _with_density(z, np.exp(3 * growth(np.log1p(z))))


def oscillation(z: Array) -> Array:
    """w = −1 + 0.3 sin(4π ln(1+z))"""
    return with_w(lambda z: -1 + 0.3 * np.sin(4 * np.pi * np.log1p(z)), z)


def step(z: Array) -> Array:
    """w steps from −0.75 to −1.05 at z = 0.4, over 0.05"""
    return with_w(lambda z: -0.9 - 0.15 * np.tanh((z - 0.4) / 0.05), z)


def late_rise(z: Array) -> Array:
    """w = −1 + 0.6 exp(−z/0.12)"""
    return with_w(lambda z: -1 + 0.6 * np.exp(-z / 0.12), z)


def sign_change(z: Array) -> Array:
    """Λ changes sign at z = 1.7, over 0.05"""
    return _with_density(z, np.tanh((1.7 - z) / 0.05))


ROUGH = {
    each.__name__.replace("_", " "): each for each in (oscillation, step, late_rise, sign_change)
}
