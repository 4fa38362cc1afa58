"""Validation and factorisation of a covariance, without temporary copies of the whole matrix."""

from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import as_numbers, require

# Published matrices are rounded entry by entry. This much, as a correlation, is forgiven.
ASYMMETRY = 1e-4
# A row with less than this share of its variance to itself repeats the rows before it.
SINGULAR = 1e-13
_BLOCK = 256


def as_covariance(given: Any, rows: int, name: str) -> Array:
    """A new, finite and exactly symmetric N×N matrix with a positive diagonal."""
    matrix = as_numbers(given, f"{name}: the covariance")
    if matrix.shape != (rows, rows):
        vector = " For independent errors, pass np.diag(errors**2)." * (matrix.size == rows)
        raise DataError(
            f"{name}: the covariance has shape {matrix.shape}, but {rows} rows need "
            f"({rows}, {rows}).{vector}"
        )
    check_finite(matrix, name)
    variances = matrix.diagonal()
    require(
        variances > 0,
        variances,
        lambda i: f"{name}: the covariance's diagonal, row {i + 1}",
        "is not a positive variance",
    )
    _symmetrise(matrix, name)
    return matrix


def check_finite(matrix: Array, name: str) -> None:
    """Refuse a matrix that holds a NaN or an infinity."""
    require(
        np.isfinite(matrix).ravel(),
        matrix.ravel(),
        lambda i: (
            f"{name}: the covariance, row {i // len(matrix) + 1}, column {i % len(matrix) + 1}"
        ),
        "is not finite",
    )


def _symmetrise(matrix: Array, name: str) -> None:
    """Average the matrix with its transpose, in place, if they differ by rounding alone."""
    errors = np.sqrt(matrix.diagonal())
    for top in range(0, len(matrix), _BLOCK):
        for left in range(0, top + 1, _BLOCK):
            down, across = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
            lower, upper = matrix[down, across], matrix[across, down].T
            if np.array_equal(lower, upper):
                continue
            apart = np.abs(lower - upper) > ASYMMETRY * np.outer(errors[down], errors[across])
            if apart.any():
                i, j = np.argwhere(apart)[0] + (top, left)
                raise DataError(
                    f"{name}: the covariance is not symmetric: row {i + 1}, column {j + 1} holds "
                    f"{matrix[i, j]:g}, but row {j + 1}, column {i + 1} holds {matrix[j, i]:g}."
                )
            lower[...] = upper[...] = (lower + upper) / 2


def factorise(matrix: Array, name: str) -> Array:
    """The lower Cholesky factor of a symmetric matrix, which must be positive definite."""
    if np.count_nonzero(matrix) == len(matrix) and (matrix.diagonal() > 0).all():
        return np.diag(np.sqrt(matrix.diagonal()))
    from scipy.linalg.lapack import dpotrf

    upper, failed_row = dpotrf(matrix.T, lower=False)
    if not failed_row:
        dependent = upper.diagonal() ** 2 < SINGULAR * matrix.diagonal()
        if not dependent.any():
            return upper.T
        failed_row = dependent.argmax() + 1
    raise DataError(
        f"{name}: the covariance is not positive definite: some combination of rows 1 to "
        f"{failed_row} has no positive variance. Look for a repeated row or a correlation beyond "
        "±1. A matrix of systematic errors alone needs the statistical ones added, as the option "
        "`systematics` does."
    )
