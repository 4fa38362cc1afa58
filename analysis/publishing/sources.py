"""The data sets of `hubble-gp reconstruct`, as parameters of its report."""

import json
from collections.abc import Sequence

from analysis.common.errors import DataError
from analysis.datasets import Dataset, load
from analysis.studies.settings import KINDS

PROBES = {f"{probe}_data": kind for probe, kind in KINDS.items()}


def load_as(source: str, kind: str | None) -> Dataset:
    """A data set. `kind` is taken only if its columns do not tell theirs."""
    try:
        return load(source)
    except DataError:
        if kind is None:
            raise
        return load(source, kind=kind)


def by_kind(sources: Sequence[str], datasets: Sequence[Dataset]) -> dict[str, str]:
    """The parameters that give these data, and no others, to the joint reconstruction."""
    groups: dict[str, list[str]] = {kind: [] for kind in PROBES.values()}
    for source, data in zip(sources, datasets, strict=True):
        groups[data.kind].append(source)
    typed = {name: (groups[kind] or ["None"])[0] for name, kind in PROBES.items()}
    if more := [source for group in groups.values() for source in group[1:]]:
        typed["more_data"] = json.dumps(more, ensure_ascii=False)
    return typed
