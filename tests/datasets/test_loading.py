import subprocess
import sys

import numpy as np
import pytest

from analysis.common.errors import DataError
from analysis.datasets import describe, load
from analysis.datasets.catalogue import catalogue

TABLE = "z,H,stat,sys,note\n0.1,72,3,4,a\n0.5,90,6,8,b\n0.9,118,5,12,c\n1.3,146,8,15,d\n"
PLAIN = "z H err\n0.1 72 3\n0.5 90 6\n0.9 118 5\n"


def test_a_toml_file_finds_its_files_beside_itself(write):
    write(TABLE, "table.csv")
    write("1 1 1 1\n" * 4, "shared.txt")
    options = (
        'source = "table.csv"\nsystematics = "shared.txt"\nz_min = 0.5\ncolumns.error = "stat"'
    )
    path = write(options, "mine.TOML", "utf-8-sig")
    data = load(str(path), kind="hubble")
    np.testing.assert_array_equal(data.covariance, np.diag([36, 25, 64]) + 1)
    assert data.name == "table.csv (cut to 0.5 ≤ z)"
    assert load(path, z_min=0, columns={"error": "sys"}).covariance[0, 0] == 17


def test_names_toml_files_and_datasets_take_a_kind_and_cuts_alike(write, cc):
    expected = cc.cut(z_max=1)
    for source in ("cc31", write('source = "cc31"', "a.toml"), cc):
        data = load(source, kind="hubble", z_max=1)
        assert (data.name, data.checksum) == ("cc31 (cut to z ≤ 1)", expected.checksum)
        with pytest.raises(DataError, match="cc31 holds hubble data, not bao data"):
            load(source, kind="bao")
        with pytest.raises(DataError, match="`columns` is for a table's file"):
            load(source, columns={"z": 1})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('source = "cc31"\nzmin = 1', "Did you mean 'z_min'"),
        ('source = "cc31"\nkind = "bao"', "describes bao data, not hubble"),
        ('source = "cc31"\ncovariance = "absent.txt"', "`covariance` names no file"),
        ('source = "mine.toml"', "not a TOML file"),
        ("z_min = 1", "must name a table"),
        ("source = cc31", "not valid TOML.*line 1"),
    ],
)
def test_bad_toml_files_are_refused(write, text, message):
    with pytest.raises(DataError, match=f"mine.toml.*{message}"):
        load(write(text, "mine.toml"), kind="hubble")


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("pantheon+", {}, "Did you mean 'pantheon-"),
        ("CC31", {}, "Did you mean 'cc31'"),
        ("absent.csv", {}, "names no file: 'absent.csv'"),
        (np.ones((3, 3)), {}, "make a Dataset"),
        ("cc31", {"covariance": np.eye(31)}, "make a Dataset"),
        ("cc31", {"kind": "huble"}, "Did you mean 'hubble'"),
        ("cc31", {"z_min": "low"}, "`z_min` must be a number"),
        ("cc31", {"z_min": 2}, "no rows with 2 ≤ z"),
        ("cc31", {"columns": {"errors": 3}}, "Did you mean 'error'"),
        ("cc31", {"columns": 3}, "for each role"),
    ],
)
def test_bad_arguments_are_refused(source, options, message):
    with pytest.raises(DataError, match=message):
        load(source, **options)


def test_a_file_never_passes_for_a_catalogue_set(write, monkeypatch):
    monkeypatch.chdir(write(PLAIN, "cc31").parent)
    assert len(load("cc31")) == 31
    assert (len(load("./cc31")), load("./cc31").name) == (3, "./cc31")


def test_rows_outside_the_cut_need_only_a_redshift(write):
    assert load(write(PLAIN + "2.5 nan 0\n"), z_max=2).z.tolist() == [0.1, 0.5, 0.9]


def test_the_catalogue_is_described_with_its_citations():
    blocks = describe().split("\n\n")
    for block, entry in zip(blocks, catalogue().values(), strict=True):
        assert block.startswith(f"{entry.name}: {entry.rows} rows of {entry.kind} data")
        assert block.count("(arXiv:") == len(entry.citations)
    with pytest.raises(DataError, match="name a data set or a file"):
        describe(kind="bao")


def test_a_file_is_described_by_the_columns_taken(write):
    text = describe(write(TABLE), columns={"error": "stat+sys"})
    lines = [" ".join(line.split()) for line in text.splitlines()]
    expected = {"value column 'H'", "error column 'stat' and column 'sys', in quadrature"}
    assert expected | {"not used 'note'", "0.9 118 13"} <= set(lines)


def test_heavy_libraries_are_imported_late():
    code = "import sys, analysis.datasets; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"astropy", "pandas", "pooch", "scipy", "pybtex", "bs4"} & set(modules)


def test_a_multiple_of_the_usual_unit_is_converted(tmp_path):
    (path := tmp_path / "h.csv").write_text(
        "z,H [100 km/s/Mpc],err [100 km/s/Mpc]\n0.1,0.72,0.06\n0.5,0.9,0.1\n1,1.2,0.2\n"
    )
    data = load(path)
    assert (data.values[0], data.errors[0]) == pytest.approx((72, 6))


def test_every_missing_file_is_named_at_once(monkeypatch):
    monkeypatch.delenv("HUBBLE_GP_DATA", raising=False)
    with pytest.raises(DataError, match=r"lcparam_DS17f.*sys_DS17f"):
        load("pantheon-binned")


def test_pantheon_plus_is_suggested_for_its_usual_spelling():
    with pytest.raises(DataError, match="'pantheon-plus'"):
        load("Pantheon+")
