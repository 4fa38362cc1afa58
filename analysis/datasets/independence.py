"""Whether data sets may be multiplied as independent likelihoods."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from analysis.common.errors import DataError
from analysis.datasets.catalogue import catalogue
from analysis.datasets.dataset import Dataset

# A BAO redshift is the middle of a wide bin, and moves by up to 0.012 between releases of the
# same galaxies. No two bins of one release are closer than 0.13.
_SAME_BIN = 0.05


def check_independent(datasets: Sequence[Dataset]) -> None:
    """Refuse sets that share a measurement, or that are known to share objects or errors.

    Different sets with the same objects pass if their redshifts are separate.

    Parameters
    ----------
    datasets : sequence of Dataset
        Sets of any kinds.
    """
    for data in datasets:
        if not isinstance(data, Dataset):
            raise DataError(
                f"Expected a Dataset, not a {type(data).__name__}. "
                "Read each set with `load`, and pass the sets as separate arguments."
            )
    for first, second in combinations(datasets, 2):
        if first.kind == second.kind:
            _check_measurements(first, second)
            _check_origins(first, second)


def _check_measurements(first: Dataset, second: Dataset) -> None:
    shared = np.intersect1d(first.z + 1j * first.values, second.z + 1j * second.values)
    if len(shared):
        raise DataError(
            f"{first.name} and {second.name} have {len(shared)} measurement(s) in common, the "
            f"first at z = {shared[0].real:g}. Counting them twice would shrink the errors: "
            "pass each measurement once."
        )


def _check_origins(first: Dataset, second: Dataset) -> None:
    ours, theirs, known = first.origins, second.origins, catalogue()
    for a, b in product(np.unique(ours["set"]), np.unique(theirs["set"])):
        in_a, in_b = ours["set"] == a, theirs["set"] == b
        if a == b and np.isin(ours["group"][in_a], theirs["group"][in_b]).any():
            raise DataError(
                f"{first.name} and {second.name} hold the same or correlated rows of one set, and "
                "apart they lose their covariance. Pick the rows with one mask, as in data[mask]."
            )
        if a == b or not (a in known and b in known and known[a].objects == known[b].objects):
            continue
        z_a, z_b = first.z[in_a], second.z[in_b]
        if max(z_a.min() - z_b.max(), z_b.min() - z_a.max()) <= _SAME_BIN * (first.kind == "bao"):
            raise DataError(
                f"{first.name} and {second.name} have {known[a].objects} in common, which would be "
                f"counted twice. Use one of {a} and {b}, or cut them to separate redshifts with "
                "`z_min` and `z_max`."
            )
