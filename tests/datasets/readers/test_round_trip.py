"""Random tables, written by pandas, astropy and NumPy, are read back to the last bit."""

import numpy as np
import pytest
from astropy.table import Table

from analysis.common.errors import DataError
from analysis.datasets import Dataset, load

NAMES = {
    "hubble": [("z", "H", "sigma"), ("redshift", "Hz", "errHz"), ("Z", "H(z)", "dH")],
    "supernova": [("zcmb", "mb", "dmb"), ("z", "mu", "mu_err"), ("zHD", "MU", "MUERR")],
    "bao": [("z", "value", "error"), ("z_eff", "mean", "sigma")],
}


def by_pandas(**options):
    return lambda table, path: table.to_pandas().to_csv(path, **{"index": False} | options)


def by_astropy(form):
    return lambda table, path: table.write(path, format=form)


TABLES = {
    "commas": by_pandas(),
    "commas, with an index": by_pandas(index=True),
    "tabs, from Windows": by_pandas(sep="\t", encoding="utf-16", lineterminator="\r\n"),
    "decimal commas": by_pandas(sep=";", decimal=",", encoding="utf-8-sig"),
    "spaces": by_astropy("ascii.basic"),
    "commented header": by_astropy("ascii.commented_header"),
    "fixed width": by_astropy("ascii.fixed_width"),
    "ECSV": by_astropy("ascii.ecsv"),
    "LaTeX": by_astropy("ascii.latex"),
    "AASTeX": by_astropy("ascii.aastex"),
    "FITS": by_astropy("fits"),
}
MATRICES = {
    "square.txt": np.savetxt,
    "square.csv": lambda path, matrix: np.savetxt(path, matrix, delimiter=","),
    "flat.cov": lambda path, m: np.savetxt(path, m.ravel(), header=str(len(m)), comments=""),
    "matrix.npy": np.save,
    "matrix.npz": np.savez_compressed,
}


def random_table(rng, kind):
    """A data set with correlated errors, and its table, with extra columns and in any order."""
    rows = rng.integers(3, 30)
    z = rng.choice(rng.uniform(0.01, 2.5, 20), rows)  # unsorted, with repeats
    curves = {"hubble": 70 + 50 * z, "supernova": 43 + 5 * np.log10(z * (1 + z / 2)), "bao": 9 + z}
    errors = 10 ** rng.uniform(-6, -0.5, rows)
    values = curves[kind] + errors * rng.normal(size=rows)
    columns = dict(zip(rng.choice(NAMES[kind]), (z, values, errors), strict=True))
    columns["year"] = rng.integers(1990, 2030, rows)
    columns["source"] = rng.choice(["Alder et al. 2012", "Birch, 2005; B", "SN1a", "7"], rows)
    quantity = rng.choice(["DM", "DH", "DV"], rows) if kind == "bao" else None
    if quantity is not None:
        columns["quantity"] = np.char.add(quantity, "_over_rs")
    table = Table(columns)[list(rng.permutation(list(columns)))]
    shared = errors * rng.uniform(-0.5, 0.5, rows)
    covariance = np.diag(errors**2) + np.outer(shared, shared)
    return Dataset(z, values, covariance, kind, quantity=quantity), errors, table


@pytest.mark.parametrize("form", TABLES)
def test_tables_and_matrices_come_back_exactly(form, tmp_path):
    for seed in range(15):
        rng = np.random.default_rng([seed, *form.encode()])
        data, errors, table = random_table(rng, list(NAMES)[seed % len(NAMES)])
        TABLES[form](table, path := tmp_path / str(seed))
        np.testing.assert_array_equal(load(path).covariance, np.diag(errors**2))
        name, save = list(MATRICES.items())[seed % len(MATRICES)]
        save(tmp_path / name, data.covariance)
        assert load(path, covariance=tmp_path / name).checksum == data.checksum


@pytest.mark.parametrize("form", ["ascii.ecsv", "fits"])
def test_a_covariance_column_is_the_total_and_a_masked_cell_is_refused(form, tmp_path):
    data, _, table = random_table(np.random.default_rng(0), "bao")
    table["covariance"] = data.covariance
    table.write(tmp_path / "whole", format=form)
    assert load(tmp_path / "whole").checksum == data.checksum
    holed = Table({"z": [0.1, 0.5, 1], "H": np.ma.masked_equal([70.0, 0, 120], 0), "err": [5] * 3})
    holed.write(tmp_path / "holed", format=form)
    with pytest.raises(DataError, match="row 2, column 'H'"):
        load(tmp_path / "holed")
