"""Signs that well-formed numbers are not what they were taken for.

The limits are loose on purpose. They catch a wrong column, unit or matrix, never a cosmology.
"""

from pathlib import Path

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import NEARBY, Place, require
from analysis.datasets.dataset import Dataset

_COLUMNS = "Check the order of the columns, or set the option `columns`"
_HUBBLE_DISTANCE = {"distance": 4300, "bao": 29.5}  # c/H0 in Mpc, and over the sound horizon
_FAR = {"distance": 3, "bao": 2}  # no cosmology is this many times off; a wrong label or unit is
_ABSURD = 100  # times off: Gpc for Mpc, or a thousands separator taken for a decimal one
_LARGE = 100  # rows. A shorter table is a compilation, in which nothing repeats by chance
_ZERO_POINTS = (23.8, 43.2)  # m - 5 log10(H0 d_L/c) of type Ia supernovae, and the same of μ


def check_values(data: Dataset, z_place: Place, place: Place) -> None:
    """Refuse redshifts and values that cannot be of the data's kind."""
    z, values, errors = data.z, data.values, data.errors
    if data.kind == "curve":
        return
    if np.median(z) > 20:
        require(z <= 20, z, z_place, f"is too large for a redshift. {_COLUMNS}")
    if data.kind == "supernova":
        cause = "is not a magnitude or a distance modulus, which lie between 5 and 55"
        require((values > 5) & (values < 55), values, place, cause)
        _check_dimming(z, values, place)
        return
    if data.kind == "hubble":
        offsets = values - 5 * np.log10(np.maximum(z, 1e-9) * (1 + z / 2))
        if any(np.mean(np.abs(offsets - point) < 1.5) > 0.8 for point in _ZERO_POINTS):
            raise DataError(
                f"{place(0)}, and below: these look like distance moduli or magnitudes of "
                "supernovae, not H(z). If they are, set the option `kind` to supernova."
            )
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


def check_quantities(data: Dataset, place: Place) -> None:
    """Refuse BAO or distances that are far from what their label means in any cosmology."""
    grid = np.linspace(0, 1, 200) * np.log1p(data.z)[:, None]  # of ln(1 + z)
    dh = _HUBBLE_DISTANCE[data.kind] / np.sqrt(0.3 * np.exp(3 * grid) + 0.7)
    z, dm, dh = data.z, np.asarray(np.trapezoid(dh * np.exp(grid), grid)), dh[:, -1]
    usual = {"DM": dm, "DH": dh, "DV": np.cbrt(z * dm**2 * dh), "FAP": dm / dh}
    usual |= {"DL": dm * (1 + z), "DA": dm / (1 + z)}
    labels = np.asarray(data.quantity)
    expected = np.array([usual[label][row] for row, label in enumerate(labels)])
    low, high = data.values - 3 * data.errors, data.values + 3 * data.errors
    far = (low > _FAR[data.kind] * expected) | (high < expected / _FAR[data.kind])
    if data.kind == "distance":  # single hosts stray, and the nearest have no useful redshift
        far &= z > NEARBY
        far &= 2 * far.sum() > np.sum(z > NEARBY)
        far |= (data.values > _ABSURD * expected) | (np.abs(data.values) < expected / _ABSURD)
    if far.any():
        row = int(far.argmax())
        what = {
            "distance": "the options `quantity` and `unit`. Write no thousands separators",
            "bao": "the options `quantity` and `columns`",
        }
        raise DataError(
            f"{place(row)}: this gives {labels[row]} = {data.values[row]:.4g}, where any usual "
            f"cosmology has about {expected[row]:.3g} at z = {z[row]:g}. Check what the file "
            f"holds, and {what[data.kind]}."
        )


def check_sides(values: Array, errors: Array, place: Place) -> None:
    """Refuse the ends of an interval as the sides of an error: their mean is the value itself."""
    if np.median(np.abs(errors - values) - 0.3 * np.abs(values)) < 0:
        raise DataError(
            f"{place(0)}, and below: the errors are about as large as the values, so they may be "
            "the ends of an interval. Give each end's distance from the value."
        )


def check_repeats(data: Dataset, places: list[str], path: Path) -> None:
    """Refuse a measurement that is listed twice, unless chance explains it in a large sample."""
    if len(np.unique(data.z + 1j * data.values)) == len(data):
        return
    # Compilations give one H(z) with different errors; supernovae of a mock may differ in no more.
    detail = data.errors if data.kind in ("supernova", "distance", "curve") else np.zeros(len(data))
    labels = [""] * len(data) if data.quantity is None else data.quantity
    first: dict[tuple[object, ...], int] = {}
    keys = zip(data.z, data.values, detail, labels, strict=True)
    repeats = [
        (first[key], row) for row, key in enumerate(keys) if first.setdefault(key, row) != row
    ]
    if not repeats:
        return
    # Two draws of width σ are rounded to the same step with probability step / (2 √π σ).
    decimals = next((n for n in range(9) if (data.values.round(n) == data.values).all()), 9)
    _, group, count = np.unique(data.z + 1j * detail, return_inverse=True, return_counts=True)
    chance = np.sum((count[group] - 1) / 2 * 0.1**decimals / (2 * np.sqrt(np.pi) * data.errors))
    if len(data) < _LARGE or len(repeats) > chance + 4 * np.sqrt(chance):
        pairs = "; ".join(f"{places[again]} repeats {places[row]}" for row, again in repeats[:5])
        raise DataError(
            f"{path}: {pairs}{'; ...' * (len(repeats) > 5)}. A measurement that is counted twice "
            "shrinks the errors. List each once."
        )
