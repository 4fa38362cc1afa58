"""The prior: the deceleration q(x) is a Gaussian process about a gentle trend.

    q(x) = a + b (z/(1+z) − ⅓) + g(x),    g ~ GP(0, A² k(|x − x′| / l)),    x = ln(1+z)

It is centred on q = 0, so it favours neither acceleration nor deceleration. The least amplitude
is what makes the bands cover: without it, noisy data settle for a smoother history than the true
one. The power law leaves room for much rougher histories, when the data ask for them.
"""

from functools import cache
from itertools import product

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import NODES
from analysis.gp.kernels import Kernel

KERNELS = ("m32", "m52")  # equally probable
AMPLITUDE = (0.5, 4.0)  # the density in ln A falls as A⁻⁴
AMPLITUDE_POWER = 4
LENGTH = (0.35, 0.9)  # uniform in ln l
LEVEL_WIDTH, SLOPE_WIDTH = 0.5, 2.0  # σ(a), σ(b)
SCALE_WIDTH = 5.0  # of each log-scale and offset about its rough value: flat, in effect


def _log_quadrature(limits: tuple[float, float], count: int) -> list[tuple[float, float]]:
    points, weights = np.polynomial.legendre.leggauss(count)
    values = limits[0] * (limits[1] / limits[0]) ** ((points + 1) / 2)
    return list(zip(values, weights, strict=True))


@cache
def mixture(size: int) -> tuple[Array, Array]:
    """The prior of `size` parameters as a sum of Gaussians: Cholesky factors, and their weights.

    The terms are the points of a Gauss–Legendre rule in ln A and ln l, for each kernel.
    """
    nodes = len(NODES)
    slope = SLOPE_WIDTH * (2 / 3 - np.exp(-NODES))
    trend = LEVEL_WIDTH**2 + np.outer(slope, slope)
    distance = np.abs(NODES[:, None] - NODES)
    factors, weights = [], []
    rules = product(KERNELS, _log_quadrature(AMPLITUDE, 8), _log_quadrature(LENGTH, 3))
    for name, (amplitude, amplitude_weight), (length, length_weight) in rules:
        factor = SCALE_WIDTH * np.eye(size)
        covariance = trend + Kernel.of(name, amplitude, length)(distance)
        factor[:nodes, :nodes] = np.linalg.cholesky(covariance)
        factors.append(factor)
        weights.append(amplitude_weight * length_weight * amplitude**-AMPLITUDE_POWER)
    return np.array(factors), np.array(weights) / sum(weights)
