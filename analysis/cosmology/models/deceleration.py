"""The deceleration q(x) as a Gaussian process about a gentle trend.

    q(x) = a + b (z/(1+z) − ⅓) + g(x),    g ~ GP(0, A² k(|x − x′| / l)),    x = ln(1+z)

It is centred on q = 0, so it favours neither acceleration nor deceleration. The least amplitude
is what makes the bands cover: without it, noisy data settle for a smoother history than the true
one. The power law leaves room for much rougher histories, when the data ask for them.
"""

from functools import cache
from itertools import product

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Z_LIMIT, Model, Values
from analysis.cosmology.models.friedmann import FIDUCIAL, W0waCdm
from analysis.gp.kernels import Kernel
from analysis.inference.parameters import Parameter

KERNELS = ("m32", "m52")  # equally probable
AMPLITUDE = (0.5, 4.0)  # the density in ln A falls as A⁻⁴
AMPLITUDE_POWER = 4
LENGTH = (0.35, 0.9)  # uniform in ln l
LEVEL_WIDTH, SLOPE_WIDTH = 0.5, 2.0  # σ(a), σ(b)


class Deceleration(Model):
    """q is free at each node, and ln E = ∫ (1 + q) dx."""

    name = "deceleration"
    grid = Grid.reaching(Z_LIMIT, 44)

    def parameters(self) -> list[Parameter]:
        start = W0waCdm().log_expansion(FIDUCIAL, self.grid.nodes, 1)[0] - 1
        return [Parameter("q_nodes", start, 0 * start, *_mixture(self.grid))]

    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        q = values["q_nodes"]
        if order == 0:
            return x + q @ (x[:, None] * self.grid.averaging(x)).T
        return (order == 1) + q @ self.grid.interpolation(x, order - 1).T


def _log_quadrature(limits: tuple[float, float], count: int) -> list[tuple[float, float]]:
    points, weights = np.polynomial.legendre.leggauss(count)
    values = limits[0] * (limits[1] / limits[0]) ** ((points + 1) / 2)
    return list(zip(values, weights, strict=True))


@cache
def _mixture(grid: Grid) -> tuple[Array, Array]:
    """The prior as a sum of Gaussians: a Gauss–Legendre rule in ln A and ln l, for each kernel."""
    slope = SLOPE_WIDTH * (2 / 3 - np.exp(-grid.nodes))
    trend = LEVEL_WIDTH**2 + np.outer(slope, slope)
    distance = np.abs(grid.nodes[:, None] - grid.nodes)
    roots, shares = [], []
    rules = product(KERNELS, _log_quadrature(AMPLITUDE, 8), _log_quadrature(LENGTH, 3))
    for name, (amplitude, amplitude_weight), (length, length_weight) in rules:
        roots.append(np.linalg.cholesky(trend + Kernel.of(name, amplitude, length)(distance)))
        shares.append(amplitude_weight * length_weight * amplitude**-AMPLITUDE_POWER)
    return np.array(roots), np.array(shares) / sum(shares)
