"""Signs that a matrix is not what it was given as, or not in the order of its table."""

from pathlib import Path

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import Place, require

_HOLDS = 0.7  # a variance this share of a squared error may differ from it by rounding alone
_DWARFS = 400  # no systematic error is twenty times the statistical one
_TOKEN = 1e-4  # equal errors below this share of the values only fill a column
_CORRELATION = (
    "has 1 all along its diagonal, so it is a correlation matrix. Give it as the option "
    "`correlation`, with the errors in the table."
)
_ROUNDING = 1e-3  # of a correlation matrix's diagonal, as it is computed or printed
_INVERSE = "looks like the inverse of a covariance. Invert it, and give that as `covariance`."


def are_placeholders(errors: Array, values: Array) -> bool:
    """Whether errors are absent, or all the same and absurdly small."""
    usable = errors[errors > 0]
    return not len(usable) or (np.ptp(usable) == 0 and usable[0] < _TOKEN * np.abs(values).min())


def check_correlation(matrix: Array, path: Path) -> None:
    """Refuse, as a correlation matrix, one that is not."""
    diagonal = matrix.diagonal()
    cause = "is not 1, as in a correlation matrix. Covariances go in `covariance` or `systematics`"
    require(
        np.abs(diagonal - 1) < _ROUNDING,
        diagonal,
        lambda i: f"{path}: the diagonal, row {i + 1}",
        cause,
    )


def check_total(
    matrix: Array, z: Array, values: Array, errors: Array, kind: str, path: Path, place: Place
) -> None:
    """Refuse, as the total covariance, a matrix that contradicts the table."""
    variances, usable = matrix.diagonal(), errors > 0
    if not (variances > 0).all():
        return  # the Dataset names the row
    if are_placeholders(errors, values):
        if (variances == 1).all() and np.count_nonzero(matrix) > len(matrix):
            raise DataError(f"{path} {_CORRELATION}")
        _refuse_unusual(matrix, z, values, kind, path)
        return
    variances, squares = variances[usable], errors[usable] ** 2
    ratios = variances / squares
    if _all_ones(variances) and not _all_ones(squares):
        raise DataError(f"{path} {_CORRELATION}")
    if not _HOLDS <= np.median(ratios) <= 4:
        _refuse_inverse(matrix, errors, path)
    if np.median(ratios) > _DWARFS:
        raise DataError(
            f"{path} has far larger variances than the table's errors. It may be an inverse, be "
            "in another unit, or belong to another table."
        )
    in_order = np.sort(variances) - np.sort(squares)
    fits_sorted = (np.sort(variances) >= _HOLDS * np.sort(squares)).all()
    # Added systematics can hide a wrong order from the ratios, but not from the differences.
    scatter = np.std(variances - squares)
    shuffled = len(ratios) > 3 and scatter > max(10 * np.std(in_order), 0.05 * np.median(squares))
    if np.median(ratios) < _HOLDS and not fits_sorted:
        if _overcorrelated(matrix, np.nan_to_num(errors)):
            return  # the Dataset says why
        raise DataError(
            f"{path} has smaller variances than the table's errors, so it cannot hold them. If it "
            "holds systematic errors alone, give it as the option `systematics`, not `covariance`."
        )
    if ratios.min() < _HOLDS or (fits_sorted and shuffled):
        worst = int(ratios.argmin())
        here, there = np.sqrt([squares[worst], variances[worst]])
        raise DataError(
            f"{place(int(np.flatnonzero(usable)[worst]))}: the error is {here:.3g} here, but "
            f"{there:.3g} in {path}. The rows of the table and of the matrix must be the same, "
            "and in the same order."
        )


def check_systematics(
    matrix: Array, z: Array, values: Array, errors: Array, kind: str, path: Path
) -> None:
    """Refuse, as systematics, a total matrix, an inverse or a correlation matrix."""
    variances = matrix.diagonal()
    place = f"{path}: the diagonal, row"
    require(variances >= 0, variances, lambda i: f"{place} {i + 1}", "is a negative variance")
    ratios = variances / errors**2
    # All ones is a shared error of 1, which only errors of that size make likely.
    if _all_ones(variances) and (np.median(ratios) > 9 or not np.isin(matrix, (0, 1)).all()):
        raise DataError(f"{path} {_CORRELATION}")
    if _overcorrelated(matrix, errors):
        raise DataError(f"{path} is not positive definite: it holds a correlation beyond ±1.")
    # A total never falls below the table's errors, and follows them however they vary.
    follows = len(ratios) > 9 and errors.max() > 2 * errors.min() and np.median(ratios) < 1.5
    if np.median(np.abs(ratios - 1)) < 0.01 or (follows and ratios.min() > 0.98):
        raise DataError(
            f"{path} has the table's own errors on its diagonal, which would be counted twice. "
            "Give a total matrix as the option `covariance`, not `systematics`."
        )
    if np.median(ratios) > _DWARFS:
        _refuse_inverse(matrix, errors, path)
        _refuse_unusual(matrix, z, values, kind, path)


def _all_ones(diagonal: Array) -> bool:
    return bool(np.all(np.abs(diagonal - 1) < _ROUNDING))


def _overcorrelated(matrix: Array, errors: Array) -> bool:
    """Whether a correlation is beyond ±1 by more than rounding, on the scale of the errors."""
    roots = np.sqrt(1.05 * matrix.diagonal() + 0.01 * errors**2)
    return any((np.abs(row) > root * roots).any() for row, root in zip(matrix, roots, strict=True))


def _refuse_inverse(matrix: Array, errors: Array, path: Path) -> None:
    """Refuse a matrix whose inverse holds the table's errors, row by row."""
    ratios = _inverse_variances(matrix)[errors > 0] / errors[errors > 0] ** 2
    if ratios.min() > _HOLDS and np.median(ratios) < 4:
        raise DataError(f"{path} {_INVERSE}")


def _refuse_unusual(matrix: Array, z: Array, values: Array, kind: str, path: Path) -> None:
    """Refuse a matrix whose errors such data cannot have, if those of its inverse suit them."""
    if not _are_usual(np.sqrt(matrix.diagonal()), z, values, kind):
        inverted = np.sqrt(np.abs(_inverse_variances(matrix)))
        if inverted.all() and _are_usual(inverted, z, values, kind, closely=True):
            raise DataError(f"{path} {_INVERSE}")


def _inverse_variances(matrix: Array) -> Array:
    try:
        return np.linalg.inv(matrix).diagonal()
    except np.linalg.LinAlgError:
        return np.zeros(len(matrix))


def _are_usual(errors: Array, z: Array, values: Array, kind: str, closely: bool = False) -> bool:
    """Whether such data can have these errors; `closely`, whether they plainly do."""
    error, relative = np.median(errors), np.median(errors / np.maximum(np.abs(values), 1e-300))
    if kind == "supernova":
        return bool(error < 1.5)  # mag. Even gamma-ray bursts do better
    if kind == "bao":
        return bool(relative < (0.05 if closely else 0.1))  # a poorer peak is no detection
    if kind == "curve" or relative > 1:
        return not closely
    if kind == "distance":
        return bool(relative > 1e-4)
    if len(np.unique(z)) < 4:
        return not closely
    residuals = values - np.polynomial.Polynomial.fit(z, values, 2)(z)
    scatter = np.sqrt(np.sum(residuals**2) / (len(z) - 3))
    return bool(error > scatter / 5 and (not closely or error < 10 * scatter))
