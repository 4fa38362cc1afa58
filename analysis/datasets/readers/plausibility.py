"""Signs that well-formed numbers are not what they were taken for.

The limits are loose on purpose. They catch a wrong column, unit or matrix, never a cosmology.
"""

from pathlib import Path

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import Place, require
from analysis.datasets.dataset import Dataset

_COLUMNS = "Check the order of the columns, or set the option `columns`"


def check_values(data: Dataset, z_place: Place, place: Place) -> None:
    """Refuse redshifts and values that cannot be of the data's kind."""
    z, values, errors = data.z, data.values, data.errors
    if np.median(z) > 20:
        require(z <= 20, z, z_place, f"is too large for a redshift. {_COLUMNS}")
    if data.kind == "supernova":
        cause = "is not a magnitude or a distance modulus, which lie between 5 and 55"
        require((values > 5) & (values < 55), values, place, cause)
        _check_dimming(z, values, place)
        return
    # Noise may take a poor measurement below zero, but not by several errors.
    require((values > -4 * errors) & (values != 0), values, place, "is not positive")
    if data.kind == "bao":
        require(values < 200, values, place, "is too large for a distance over the sound horizon")
    if np.median(errors - np.abs(values)) > 0:
        cause = f"is smaller than its error, as in most rows. {_COLUMNS}"
        require(np.abs(values) >= errors, values, place, cause)


def _check_dimming(z: Array, magnitudes: Array, place: Place) -> None:
    """Magnitudes rise as 5 log10 d_L, and d_L ∝ z (1 + z/2) is close enough in any cosmology."""
    expected, found = 5 * np.log10(z * (1 + z / 2)), magnitudes - magnitudes.mean()
    expected -= expected.mean()
    if np.ptp(expected) < 1 or len(z) < 3:
        return
    slope = expected @ found / (expected @ expected)
    scatter = np.sqrt(np.sum((found - slope * expected) ** 2) / (len(z) - 2))
    if abs(slope - 1) > 0.5 + 3 * scatter / np.linalg.norm(expected):
        raise DataError(
            f"{place(0)}, and below: these are not magnitudes or distance moduli of supernovae, "
            f"since they rise with redshift {slope:.2g} times as fast as those do."
        )


def check_total(variances: Array, errors: Array, path: Path) -> None:
    """Refuse, as the total covariance, a matrix whose diagonal contradicts the table's errors."""
    usable = errors > 0
    if not usable.any():
        return
    ratio = np.median(variances[usable] / errors[usable] ** 2)
    if np.all(variances == 1) and ratio != 1:
        cause = "has 1 all along its diagonal. A correlation matrix must be scaled by the errors"
    elif ratio < 0.7:
        cause = (
            "has smaller variances than the table's errors, so it cannot hold them. If it holds "
            "systematic errors alone, give it as the option `systematics`, not `covariance`"
        )
    elif ratio > 400:
        cause = "has far larger variances than the table's errors. It may be an inverse"
    else:
        return
    raise DataError(
        f"{path} {cause}. If it is the total, set the table's errors aside with the option "
        "`columns`: error=none."
    )


def check_systematics(variances: Array, errors: Array, path: Path) -> None:
    """Refuse, as systematics, a matrix that plainly holds the table's errors already."""
    place = f"{path}: the diagonal, row"
    require(variances >= 0, variances, lambda i: f"{place} {i + 1}", "is a negative variance")
    if np.median(np.abs(variances / errors**2 - 1)) < 0.01:
        raise DataError(
            f"{path} has the table's own errors on its diagonal, which would be counted twice. "
            "Give a total matrix as the option `covariance`, not `systematics`."
        )
