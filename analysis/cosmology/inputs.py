"""Checks on what may be fitted together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset


def check_datasets(datasets: Sequence[Dataset]) -> None:
    """Refuse anything but one or more data sets that have no measurement in common."""
    if not datasets:
        raise DataError("Give at least one data set.")
    for data in datasets:
        if not isinstance(data, Dataset):
            raise DataError(
                f"Expected a Dataset, not a {type(data).__name__}. "
                "Read each set with `load`, and pass the sets as separate arguments."
            )
    for first, second in combinations(datasets, 2):
        if first.kind != second.kind:
            continue
        shared = np.intersect1d(first.z + 1j * first.values, second.z + 1j * second.values)
        if len(shared):
            raise DataError(
                f"{first.name} and {second.name} have {len(shared)} measurement(s) in common, the "
                f"first at z = {shared[0].real:g}. Counting them twice would shrink the errors: "
                "pass each measurement once."
            )
