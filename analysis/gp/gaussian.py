"""Draws from a Gaussian whose sample mean and covariance are the true ones."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from analysis.common.arrays import Array

_NEGLIGIBLE = 1e-10  # the share of a variance that may be left out: 10⁻⁵ σ in a draw


def balanced_normals(count: int, size: int, random: np.random.Generator) -> Array:
    """An even `count` of rows of standard normals, in pairs of opposite sign.

    Each column has exactly zero mean and unit variance. The columns are exactly uncorrelated within
    blocks of half of `count`, which is as many as can be.
    """
    half = random.standard_normal((size, count // 2))
    for start in range(0, size, step := count // 2):
        block = half[start : start + step]
        root = np.linalg.cholesky(block @ block.T / block.shape[1])
        block[:] = solve_triangular(root, block, lower=True, check_finite=False)
    return np.stack([half.T, -half.T], axis=1).reshape(count, size)


def gaussian_draws(
    mean: Array,
    covariance: Array,
    count: int,
    random: np.random.Generator,
    rounding: ArrayLike = 0.0,
) -> Array:
    """Rows from a Gaussian, whose covariance may be singular, as that of a smooth curve is.

    Cholesky's method with pivoting takes the largest remaining variance first, and stops where the
    rest is negligible, or is under each variance's `rounding` error. No jitter is needed.
    """
    floor = np.sqrt(_NEGLIGIBLE * covariance.diagonal().clip(0) + rounding)
    inverse = np.divide(1, floor, out=np.zeros_like(floor), where=floor > 0)
    scaled = covariance * inverse
    scaled *= inverse[:, None]
    factor, pivots, rank, _ = dpstrf(scaled.T, tol=1.0, lower=1, overwrite_a=1)
    root = floor[:, None] * np.tril(factor[:, :rank])[np.argsort(pivots)]
    half = balanced_normals(count, rank, random)[::2] @ root.T
    draws = np.empty((count, len(mean)))
    np.add(mean, half, out=draws[::2])
    np.subtract(mean, half, out=draws[1::2])
    return draws
