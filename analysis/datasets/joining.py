"""Independent sets of one kind, as one set."""

import warnings
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from analysis.common.errors import DataError
from analysis.common.units import HUBBLE_UNIT, unit_label
from analysis.datasets import checks
from analysis.datasets.dataset import Dataset
from analysis.datasets.independence import check_independent

# No cosmology moves a magnitude this far from 5 log10 z(1 + z/2). m and μ differ by 19.
_OTHER_ZERO_POINT = 1.0


def join(*sets: Dataset, same_zero_point: bool = False) -> Dataset:
    """Independent sets of one kind as one set, with a block-diagonal covariance.

    Parameters
    ----------
    *sets : Dataset
        Sets of one kind and unit, with no measurement or object in common.
    same_zero_point : bool, optional
        Your word that supernova sets are calibrated alike. One set has one free offset, so
        without it only parts of one set are joined. `reconstruct` takes separate sets, and gives
        each its own offset.

    Returns
    -------
    Dataset
        The rows in the order given, with every set's citations, references and notes.

    Examples
    --------
    >>> import analysis as hg
    >>> point = hg.Dataset([0.8], [113.1], [[25.2**2]], kind="hubble", name="new")
    >>> hg.join(hg.load("cc33"), point)
    <Dataset 'cc33 + new': 34 hubble rows, 0.07 ≤ z ≤ 1.965>
    """
    from scipy.linalg import block_diag

    if not sets:
        raise DataError("Give at least one data set to join.")
    check_independent(sets)
    kind = sets[0].kind
    if other := next((data for data in sets if data.kind != kind), None):
        raise DataError(
            f"{sets[0].name} holds {kind} data and {other.name} holds {other.kind} data, so they "
            "cannot be one set. `reconstruct` takes sets of different kinds side by side."
        )
    checks.check_size(sum(map(len, sets)), "The joined set")
    if kind == "supernova":
        _check_zero_points(sets, same_zero_point)
    z_helio = quantity = references = cepheids = None
    if any(data.cepheid_modulus is not None for data in sets):
        none = [np.full(len(data), np.nan) for data in sets]
        cepheids = np.concatenate(
            [
                n if d.cepheid_modulus is None else d.cepheid_modulus
                for d, n in zip(sets, none, strict=True)
            ]
        )
    if any(data.z_helio is not None for data in sets):
        z_helio = np.concatenate([d.z if d.z_helio is None else d.z_helio for d in sets])
    if kind in checks.QUANTITIES:
        quantity = np.concatenate([np.asarray(data.quantity) for data in sets])
    if any(data.references for data in sets):
        references = tuple(chain(*(d.references or [d.name] * len(d) for d in sets)))
    return Dataset(
        z=np.concatenate([data.z for data in sets]),
        values=np.concatenate([data.values for data in sets]),
        covariance=block_diag(*(data.covariance for data in sets)),
        kind=kind,
        z_helio=z_helio,
        cepheid_modulus=cepheids,
        quantity=quantity,
        name=" + ".join(data.name for data in sets),
        unit=_common_unit(sets),
        description=". ".join(dict.fromkeys(d.description for d in sets if d.description)),
        citations=tuple(dict.fromkeys(key for data in sets for key in data.citations)),
        references=references,
        notes=tuple(dict.fromkeys(note for data in sets for note in data.notes)),
        z_min=_common_cut(sets),
        origin=np.concatenate([data.origins for data in sets]),
    )


def _check_zero_points(sets: Sequence[Dataset], vouched: bool) -> None:
    advice = "Pass them to `reconstruct` as separate sets, which gives each its own offset."
    offsets = [np.median(d.values - 5 * np.log10(d.z * (1 + d.z / 2))) for d in sets]
    names = " and ".join(data.name for data in sets)
    if len({frozenset(data.origins["set"]) for data in sets}) == 1:
        return
    if np.ptp(offsets) > _OTHER_ZERO_POINT:
        raise DataError(f"The zero points of {names} differ by {np.ptp(offsets):.1f} mag. {advice}")
    if not vouched:
        raise DataError(
            f"The zero points of {names} may differ, and in one set the step would pass for "
            f"cosmology. {advice} Only if they were calibrated together, set same_zero_point=True."
        )


def _common_unit(sets: Sequence[Dataset]) -> str:
    """The one unit of the sets. One that states none takes the others', if its values can."""
    from astropy.units import Unit

    def unit(data: Dataset) -> str:
        if data.unit or data.kind != "hubble":
            return data.unit
        low, high = checks.USUAL_H
        return HUBBLE_UNIT if low < np.median(data.values) < high else "H0"

    stated = {unit(data): data.name for data in sets if unit(data)}
    for a, b in combinations(stated, 2):
        with warnings.catch_warnings(action="ignore"):  # about the style of a unit, not its sense
            same = Unit(a, parse_strict="silent") == Unit(b, parse_strict="silent")
        if not same:
            raise DataError(
                f"{stated[a]} is in units of {unit_label(a)} and {stated[b]} in units of "
                f"{unit_label(b)}, so they cannot be one set."
            )
    return next((data.unit for data in sets if data.unit), "")


def _common_cut(sets: Sequence[Dataset]) -> float | None:
    """The lowest cut asked for, unless it would speak for nearby rows that nobody asked to keep."""
    z_min = min((data.z_min for data in sets if data.z_min is not None), default=None)
    uncut = min((data.z.min() for data in sets if data.z_min is None), default=np.inf)
    return z_min if z_min is not None and uncut >= max(z_min, checks.NEARBY) else None
