"""The one way in to any data."""

from typing import Any

import numpy as np

from analysis.common.errors import DataError, suggestion
from analysis.datasets.catalogue import catalogue
from analysis.datasets.dataset import Dataset
from analysis.datasets.downloads import UnavailableError


def load(source: Any, *, kind: str | None = None) -> Dataset:
    """A data set of the catalogue."""
    from astropy.table import Table

    if source not in catalogue():
        raise DataError(f"There is no data set {source!r}. {suggestion(source, catalogue())}")
    entry = catalogue()[source]
    if kind not in (None, entry.kind):
        raise DataError(f"{source} holds {entry.kind} data, not {kind} data.")
    paths = entry.fetch()
    if entry.release:
        lines = [line.split() for line in paths["table"].read_text().splitlines()]
        header, *rows = [line for line in lines if line and line[0] != "#"]
        table = dict(zip(header, np.array(rows).T, strict=False))
    else:
        table = dict(Table.read(paths["table"]).columns)

    def column(*names: str) -> Any:
        return next((np.array(table[name]) for name in names if name in table), None)

    z = column("z", "zcmb", "zHD").astype(float)
    matrix = column("covariance")
    if entry.covariance and entry.covariance.endswith(".npz"):
        inverse = np.zeros((len(z), len(z)))
        with np.load(paths["covariance"]) as archive:
            inverse[np.triu_indices(len(z))] = archive["cov"]
        matrix = np.linalg.solve(inverse + np.triu(inverse, 1).T, np.eye(len(z)))
    elif entry.covariance:
        matrix = np.loadtxt(paths["covariance"])[1:].reshape(len(z), -1)
    elif matrix is None:
        matrix = np.diag(column("sigma", "dmb").astype(float) ** 2)
    if entry.systematics:
        matrix += np.loadtxt(paths["systematics"])[1:].reshape(len(z), -1)
    keep = z >= (entry.z_min or 0)
    z_helio = column("zhel", "zHEL")
    return Dataset(
        z[keep],
        column("H", "mu", "value", "mb", "m_b_corr", "MU")[keep],
        matrix[np.ix_(keep, keep)],
        entry.kind,
        z_helio=None if z_helio is None else z_helio[keep],
        quantity=column("quantity"),
        name=source,
        unit=entry.unit,
        description=entry.description,
        citations=entry.citations,
        references=column("reference"),
        notes=entry.notes,
    )


def book_supernovae() -> Dataset:
    """The paper's supernovae, or the embedded `union3` where their files cannot be had."""
    try:
        return load("pantheon-binned")
    except UnavailableError:
        return load("union3")
