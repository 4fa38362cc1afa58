"""Many data points, reduced to a few that carry the same information about a smooth function.

If f is the spline through its values u at m nodes, then f(x) = Bu, and the data say no more about
u than their least-squares estimate û and its covariance do. Those are again observations, now of
m points, so the same likelihood serves. The nodes are data points, which keeps B of full rank.
"""

import numpy as np
from scipy.linalg import qr, solve_triangular

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel
from analysis.gp.observations import Observations

_DEGREE = 5  # of the spline, whose error then falls as the sixth power of the spacing
_ROUNDING = 4  # times the rounding error of K: a missed variance below this is only that
_MIDPOINT_PRODUCT = (0.5 * 1.5 * 2.5) ** 2  # of the distances to six nodes one unit apart
# The error of interpolating a midpoint from six neighbours, as weights at half-spacing steps.
_STENCIL = np.array([3, 0, -25, 0, 150, -256, 150, 0, -25, 0, 3]) / 256
# The variance of that error, as weights on K at lags of half a spacing.
_BY_LAG = np.correlate(_STENCIL, _STENCIL, "full")[len(_STENCIL) - 1 :] * [1, *[2] * 10]


def thin(x: Array, spacing: float) -> Array:
    """Points of the sorted, distinct x that lie at least `spacing` apart, both ends included."""
    chosen = [0]
    while (index := int(np.searchsorted(x, x[chosen[-1]] + spacing))) < len(x):
        chosen.append(index)
    return x[[*chosen[:-1], -1]]


def compress(full: Observations, factor: Array, nodes: Array) -> tuple[Observations, float]:
    """The observations at `nodes`, and the χ² that no spline on them can remove.

    `factor` is the lower Cholesky factor of the full covariance.
    """
    from scipy.interpolate import make_interp_spline

    m = len(nodes)
    basis = make_interp_spline(nodes, np.eye(m), k=min(_DEGREE, m - 1))(full.x)
    design = np.column_stack([basis, full.y])
    whitened = solve_triangular(factor, design, lower=True, check_finite=False)
    triangle = qr(whitened, mode="r", check_finite=False)[0]
    root = solve_triangular(triangle[:m, :m], np.eye(m))
    misfit = float(triangle[m, m] ** 2)
    log_volume = np.log(factor.diagonal()).sum() + np.log(np.abs(triangle.diagonal()[:m])).sum()
    constant = -0.5 * misfit - log_volume - 0.5 * (len(full.x) - m) * np.log(2 * np.pi)
    return Observations(nodes, root @ triangle[:m, m], root @ root.T, constant), misfit


def weight_by_spacing(x: Array, weights: Array, nodes: Array, spacings: Array) -> Array:
    """The weight of the points that the nodes interpolate as even nodes of each spacing would.

    A polynomial's error goes as the product of the distances to its nodes, so a point beside a gap
    in the data counts under a wider spacing. `spacings` fall, and each point's is rounded up.
    """
    width = min(_DEGREE + 1, len(nodes))
    first = np.clip(np.searchsorted(nodes, x) - width // 2, 0, len(nodes) - width)
    product = np.abs(x[:, None] - nodes[first[:, None] + np.arange(width)]).prod(axis=1)
    effective = (product / _MIDPOINT_PRODUCT) ** (1 / width)
    bins = np.maximum(np.searchsorted(-spacings, -effective, side="right") - 1, 0)
    return np.bincount(bins, weights * (product > 0), len(spacings))


def missed_variance(kernels: Kernel, spacings: Array, farthest: float) -> Array:
    """For each spacing and kernel, the variance that even nodes cannot follow at a midpoint.

    A smooth kernel's error in ln L is of first order in the interpolation error, not of second, so
    its variance is inflated. That costs few nodes, since it falls so fast with the spacing.
    A trend counts as it does at the `farthest` point.
    """
    lags = np.outer(spacings, np.arange(len(_BY_LAG)) / 2)
    total = np.zeros((len(kernels), len(spacings)))
    for term in kernels[:, None].terms:
        margin = 10 ** np.clip(term.smoothness - 2, 0, 2) * term.trend(farthest) ** 2
        variance = term(lags.ravel()).reshape(-1, *lags.shape) @ _BY_LAG
        total += margin * np.maximum(variance - _ROUNDING * term.rounding, 0)
    return total.T
