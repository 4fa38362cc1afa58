"""Measurements, as the likelihood sees them."""

from collections.abc import Sequence

from analysis.common.errors import DataError
from analysis.cosmology.probes.bao import Bao
from analysis.cosmology.probes.base import Measurement
from analysis.cosmology.probes.hubble import Hubble
from analysis.cosmology.probes.supernovae import Supernovae
from analysis.cosmology.probes.table import Table
from analysis.datasets.dataset import Dataset
from analysis.datasets.independence import check_independent

_BY_KIND: dict[str, type[Table]] = {"hubble": Hubble, "supernova": Supernovae, "bao": Bao}


def probes_of(datasets: Sequence[Dataset]) -> list[Measurement]:
    """One probe for each of some independent data sets, each under a name of its own."""
    if not datasets:
        raise DataError("Give at least one data set.")
    check_independent(datasets)
    names = [data.name for data in datasets]
    if len(set(names)) < len(names):
        names = [f"{name} [{number}]" for number, name in enumerate(names, start=1)]
    return [_BY_KIND[data.kind](data, name) for data, name in zip(datasets, names, strict=True)]
