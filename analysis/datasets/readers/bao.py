"""Bringing BAO, in any of the forms in which they are published, to DM, DH, DV and FAP."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.checks import Place, require
from analysis.datasets.options import Options
from analysis.datasets.readers import names
from analysis.datasets.readers.columns import Choice, total_given
from analysis.datasets.readers.table import Column, Table
from analysis.datasets.readers.text import number

LIGHT = 299_792.458  # km/s
PAIRS = (("DM", "DH"), ("DV", "FAP"))  # either pair is all that one redshift's BAO say
_IN_MPC = 200  # no distance is this many sound horizons, and no BAO survey this few Mpc away
_DERIVED = 0.02  # a DV this close to what DM and DH give was fitted to the same galaxies

Fit: TypeAlias = dict[str, list[int]]
"""The rows that hold each quantity of one redshift bin."""


class Conversion(NamedTuple):
    """quantity = factor × (1 + z)^stretch × value^power"""

    quantity: str
    power: int = 1
    factor: float = 1.0
    stretch: int = 0


CONVERSIONS = {
    **{name: Conversion(name) for name in ("DM", "DH", "DV", "FAP")},
    **{f"1/{name}": Conversion(name, -1) for name in ("DM", "DH", "DV", "FAP")},
    "DA": Conversion("DM", stretch=1),
    "1/DA": Conversion("DM", -1, stretch=1),
    "H": Conversion("DH", -1, LIGHT),
    "H/1000": Conversion("DH", -1, LIGHT / 1000),
    "theta": Conversion("DM", -1, 180 / np.pi),
}


class Rows(NamedTuple):
    """BAO measurements, and where each stands in its table."""

    index_in_table: Array
    z: Array
    labels: Array
    values: Array
    covariance: Array


def standardise(
    given: Rows, errors: Array, table: Table, choice: Choice, options: Options
) -> tuple[Rows, list[str]]:
    """The measurements as DM, DH, DV and FAP, correlated and without repeats; and any cautions."""
    rows, z, labels, values, covariance = given
    place, notes = table.place(choice.value, rows), []
    quantity, values, slope = _convert(z, values, labels.tolist(), options.fiducial_rd, place)

    # The quantities of one fit share a line of a wide table, or else a redshift and a reference.
    wide = len(set(table.places)) < len(table)
    references = choice.reference.cells if choice.reference else [""] * len(table)
    fits: dict[object, Fit] = defaultdict(dict)
    for index, row in enumerate(rows):
        fit = fits[table.places[row] if wide else (z[index], references[row])]
        fit.setdefault(str(quantity[index]), []).append(index)

    has_matrix = total_given(table, options) or options.correlation
    paired = [(fit, pair) for fit in fits.values() if (pair := _pair_in(fit))]
    if (column := choice.correlation) and not has_matrix:
        for fit, pair in paired:
            both = fit[pair[0]] + fit[pair[1]]
            between = _covariance_of_pair(table, column, rows[both], errors[both])
            covariance[both, both[::-1]] += between
    elif paired and not has_matrix:
        notes.append(f"{' and '.join(paired[0][1])} at one redshift are taken as uncorrelated.")

    repeats = [row for fit in fits.values() for row in _repeats(fit, z, values, wide, place)]
    if repeats and (wide or not has_matrix):
        which = " and ".join(sorted(set(quantity[repeats])))
        notes.append(f"{len(repeats)} row(s) of {which} are left out: each repeats a DM and a DH.")
    else:
        repeats = []
    keep = np.delete(np.arange(len(rows)), repeats)
    covariance = (covariance * np.outer(slope, slope))[np.ix_(keep, keep)]
    return Rows(rows[keep], z[keep], quantity[keep], values[keep], covariance), notes


def _convert(
    z: Array, values: Array, labels: Sequence[str], fiducial_rd: float | None, place: Place
) -> tuple[Array, Array, Array]:
    """Each row's quantity and value, and the derivative that carries its error along."""
    forms = np.array([names.form_of(label) or "" for label in labels])
    if not all(forms):
        row = int((forms == "").argmax())
        raise DataError(
            f"{place(row)}: {labels[row]!r} is not a BAO quantity that can be used. Those are DM, "
            "DH, DV or DA over rd, their inverses, H*rd, F_AP and theta. The option `quantity` "
            "says what type codes mean."
        )
    quantity, power, factor, stretch = map(
        np.array, zip(*(CONVERSIONS[f] for f in forms), strict=True)
    )
    require((power == 1) | (values > 0), values, place, "is not positive")
    slope = factor * (1 + z) ** stretch * values ** (power - 1.0)
    converted = slope * values
    scaled = np.zeros(len(z), dtype=bool)
    for form in set(forms) - {"FAP", "1/FAP", "theta"}:
        scaled[forms == form] = np.median(converted[forms == form]) > _IN_MPC
    if scaled.any() and not fiducial_rd:
        raise DataError(
            f"{place(int(scaled.argmax()))}: this gives {converted[scaled][0]:g}, which is too "
            "large for a distance over the sound horizon. If the table holds D r_d,fid/r_d or "
            "H r_d/r_d,fid, give its r_d,fid in Mpc with the option `fiducial_rd`."
        )
    if fiducial_rd and not scaled.any():
        raise DataError(f"{place(0)}: these are ratios to r_d already. Leave `fiducial_rd` out.")
    ruler = np.where(scaled, fiducial_rd or 1.0, 1.0)
    return quantity, converted / ruler, power * slope / ruler


def _pair_in(fit: Fit) -> tuple[str, str] | None:
    return next((pair for pair in PAIRS if fit.keys() >= set(pair)), None)


def _covariance_of_pair(table: Table, column: Column, rows: Array, errors: Array) -> float:
    """The covariance of two rows, from the correlation or covariance that either states."""
    place = table.place(column, rows)(0)
    stated = {found for row in rows if np.isfinite(found := number(column.cells[row]))}
    stated = stated - {0} or stated
    if len(rows) > 2 or len(stated) != 1:
        raise DataError(f"{place}: the pair here needs one correlation, or 0 if it has none.")
    name = (column.sources[rows[0]] if column.sources else column).name
    between = stated.pop() * (1 if "cov" in names.key(name) else errors.prod())
    if abs(between) >= errors.prod():
        raise DataError(f"{place}: this is a correlation of ±1 or beyond.")
    return float(between)


def _repeats(fit: Fit, z: Array, values: Array, wide: bool, place: Place) -> list[int]:
    """The rows of DV and FAP that only repeat a DM and a DH."""
    single = all(len(rows) == 1 for rows in fit.values())
    if single and fit.keys() >= {"DM", "DH"}:
        (m,), (h,) = fit["DM"], fit["DH"]
        derived = {"DV": np.cbrt(z[m] * values[m] ** 2 * values[h]), "FAP": values[m] / values[h]}
        rows = {fit[name][0]: derived[name] for name in derived if name in fit}
        return [r for r in rows if wide or abs(values[r] - rows[r]) < _DERIVED * values[r]]
    if wide and not (single and (len(fit) == 1 or fit.keys() == {"DV", "FAP"})):
        raise DataError(
            f"{place(min(map(min, fit.values())))}: the quantities in this row ({', '.join(fit)}) "
            "repeat each other in part. Take DM and DH, or DV and FAP, or one alone: the option "
            "`columns` has these four as roles."
        )
    return []
