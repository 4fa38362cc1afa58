"""What any measurements must satisfy, whether they come from a file or from arrays."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError, suggestion

KINDS = ("hubble", "supernova", "bao", "distance", "cmb", "curve")
# What a row may measure, for the kinds that have a choice. BAO distances are over the sound
# horizon, and FAP is D_M/D_H; the distances of the kind "distance" are in Mpc. The CMB has
# its acoustic angle in radians, and densities as Ω h².
QUANTITIES = {
    "bao": ("DM", "DH", "DV", "FAP"),
    "distance": ("DL", "DA", "DM"),
    "cmb": ("theta_star", "omega_b", "omega_bc"),
}
MAX_ROWS = 20_000
NEARBY = 0.01  # below this redshift, peculiar velocities of 300 km/s are over a tenth of cz
USUAL_H = (20, 2000)  # in km/s/Mpc. H/H0 stays below this range wherever it is measured

Place: TypeAlias = Callable[[int], str]
"""Says where the entry with a given index stands, as the start of a message."""

_QUANTITY = {
    "bao": re.compile(r"(d[mhv]|fap)z?(?:(?:over)?r(?:s|d|drag))?"),
    "distance": re.compile(r"(d[lam])z?"),
}


def check_kind(kind: object) -> None:
    """Refuse a kind of data that does not exist."""
    if kind not in KINDS:
        raise DataError(f"There is no kind of data {kind!r}. {suggestion(str(kind), KINDS)}")


def check_size(rows: int, name: str) -> None:
    """Refuse more rows than a dense covariance can sensibly have."""
    if rows > MAX_ROWS:
        raise DataError(f"{name} has more rows than the limit of {MAX_ROWS:,}. Bin the data.")


def require(good: Array, entries: Array, place: Place, cause: str) -> None:
    """Refuse the first entry that is not `good`; `cause` is a predicate to follow its value."""
    if not good.all():
        bad = np.flatnonzero(~good)
        others = f" ({len(bad) - 1} more like it)" if len(bad) > 1 else ""
        raise DataError(f"{place(int(bad[0]))}: {entries[bad[0]]:g} {cause}{others}.")


def check_redshifts(z: Array, kind: str, place: Place) -> None:
    """Refuse redshifts at which this kind of data is not defined."""
    if kind in ("hubble", "curve"):
        require(z >= 0, z, place, "is a negative redshift")
    else:
        require(z > 0, z, place, f"is not a positive redshift, which {kind} data need")


def as_numbers(given: Any, label: str) -> Array:
    """A new float array, in which masked entries are NaN."""
    try:
        if np.iscomplexobj(given):
            raise TypeError("they are complex")
        numbers = np.array(given, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise DataError(f"{label} must be an array of real numbers: {error}.") from None
    if np.ma.is_masked(given):
        numbers[np.ma.getmaskarray(given)] = np.nan
    return numbers


def as_column(given: Any, label: str, rows: int | None = None) -> Array:
    """A new vector of finite numbers, one for each row."""
    column = as_numbers(given, label)
    if column.ndim != 1 or rows not in (None, len(column)):
        wanted = "one dimension" if rows is None else f"the shape of z, ({rows},)"
        raise DataError(f"{label} must have {wanted}, but its shape is {column.shape}.")
    require(np.isfinite(column), column, lambda i: f"{label}, row {i + 1}", "is not finite")
    return column


def quantity_of(label: str, kind: str = "bao") -> str | None:
    """The quantity that a label such as DM_over_rs, D_V/r_d or d_L names."""
    if kind not in _QUANTITY:
        return label if label in QUANTITIES[kind] else None
    match = _QUANTITY[kind].fullmatch(re.sub(r"[^a-z0-9]", "", label.lower()))
    return match[1].upper() if match and "*" not in label else None


def as_quantities(labels: Iterable[object], place: Place, kind: str = "bao") -> Array:
    """The quantity of each row, in the standard spelling."""
    quantities = []
    for index, label in enumerate(map(str, labels)):
        if (quantity := quantity_of(label, kind)) is None:
            raise DataError(
                f"{place(index)}: {label!r} is not a quantity of {kind} data, which are "
                f"{', '.join(QUANTITIES[kind])}."
            )
        quantities.append(quantity)
    return np.array(quantities)
