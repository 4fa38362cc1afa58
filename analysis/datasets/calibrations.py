"""The two catalogue sets that carry a calibration, and so are more than a curve of redshift."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.datasets.catalogue import Entry
from analysis.datasets.checks import NEARBY
from analysis.datasets.dataset import Dataset
from analysis.datasets.readers.formats import read_table


def compressed_cmb(entry: Entry, path: Path) -> Dataset:
    """The set of an embedded table of z, value, quantity and covariance."""
    table = read_table(path)
    z, values, quantity = (np.array(column.cells) for column in table.columns)
    about = {key: getattr(entry, key) for key in ("name", "description", "citations", "notes")}
    return Dataset(z, values, np.asarray(table.covariance), "cmb", quantity=quantity, **about)


def with_cepheids(uncut: Dataset, path: Path) -> Dataset:
    """Of all Pantheon+'s rows, those beyond z = 0.01 and those with a Cepheid distance."""
    cells = {column.name: column.cells for column in read_table(path).columns}
    flag, modulus = (np.array(cells[name], float) for name in ("IS_CALIBRATOR", "CEPH_DIST"))
    whole = replace(uncut, cepheid_modulus=np.where(flag == 1, modulus, np.nan), z_min=None)
    return replace(whole[(flag == 1) | (uncut.z > NEARBY)], name=uncut.name)
