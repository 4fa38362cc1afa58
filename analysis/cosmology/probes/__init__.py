"""Measurements, as the likelihood sees them."""

import copy
from collections.abc import Callable, Sequence

from analysis.common.errors import DataError
from analysis.cosmology.models.base import Z_LIMIT
from analysis.cosmology.probes.bao import Bao
from analysis.cosmology.probes.base import Measurement
from analysis.cosmology.probes.cmb import Cmb
from analysis.cosmology.probes.custom import Probe
from analysis.cosmology.probes.distances import Distances
from analysis.cosmology.probes.hubble import Hubble
from analysis.cosmology.probes.priors import PRIOR_LIMITS
from analysis.cosmology.probes.supernovae import Supernovae
from analysis.datasets.dataset import Dataset
from analysis.datasets.independence import check_independent

_BY_KIND: dict[str, Callable[[Dataset, str], Measurement]] = {
    "hubble": Hubble,
    "supernova": Supernovae,
    "bao": Bao,
    "distance": Distances,
    "cmb": Cmb,
}


def probes_of(given: Sequence[Dataset | Probe]) -> list[Measurement]:
    """One probe for each of some independent measurements, each under a name of its own."""
    if not given:
        raise DataError("Give at least one data set.")
    check_independent([data for data in given if not isinstance(data, Probe)])
    if len(set(map(id, given))) < len(given):
        raise DataError("One probe is given twice, which would shrink the errors.")
    names = [data.name for data in given]
    if len({*names, *PRIOR_LIMITS}) < len(names) + len(PRIOR_LIMITS):
        names = [f"{name} [{number}]" for number, name in enumerate(names, start=1)]
    return list(map(_probe, given, names))


def _probe(data: Dataset | Probe, name: str) -> Measurement:
    probe: Measurement
    if isinstance(data, Probe):
        (probe := copy.copy(data)).name = name
    elif data.kind in _BY_KIND:
        probe = _BY_KIND[data.kind](data, name)
    else:
        raise DataError(
            f"{name} is a {data.kind}, and nothing says how a universe predicts it. `fit` and "
            "`evidence` take it as it is; a `Probe` with your formula goes into `reconstruct`."
        )
    if (last := probe.z.max(initial=0)) > Z_LIMIT:
        raise DataError(
            f"{name} reaches z = {last:g}, and the reconstruction ends at z = {Z_LIMIT:g}. Cut the "
            "data there."
        )
    return probe
