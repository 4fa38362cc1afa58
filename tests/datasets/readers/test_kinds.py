"""Distances and curves, asymmetric errors, repeats, workbooks and gzip."""

import gzip

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from openpyxl import Workbook

from analysis.common.errors import DataError
from analysis.datasets import load
from analysis.datasets.readers.text import MAX_BYTES

FRAME = pd.DataFrame({"z": [0.15, 0.45, 0.8], "H": [74.5, 88, 109], "err": [8.0, 10, 14]})


def assert_is_frame(data):
    np.testing.assert_allclose(np.c_[data.z, data.values, data.errors], FRAME, rtol=1e-15)


@pytest.mark.parametrize(
    ("text", "options", "quantity", "mpc"),
    [
        ("z,dL,dL_err\n0.1,460,23", {}, "DL", 460),
        ("z,D_A (Mpc),sigma_DA\n0.1,380,19", {}, "DA", 380),
        ("z,DL_Gpc,err\n0.1,0.46,0.023", {}, "DL", 460),
        ("z,d_L [Gpc],error [Mpc]\n0.1,0.46,23", {}, "DL", 460),
        ("cluster,z,angular diameter distance,sigma_D\nA1,0.1,380,19", {}, "DA", 380),
        ("z,distance,distance_err\n0.1,420,21", {"quantity": "d_M"}, "DM", 420),
        ("z,value,error,type\n0.1,380,19,D_A", {}, "DA", 380),
        ("0.1 460 23 2", {"quantity": {2: "DL"}}, "DL", 460),
        ("event,z,DL\nGW,0.0098,43.8 ± 2.19", {}, "DL", 43.8),
        ("host,z,DL,err\nM101,0.0004,6.8,0.34", {}, "DL", 6.8),
    ],
)
def test_distances_come_in_mpc(write, text, options, quantity, mpc):
    data = load(write(text), kind="distance", **options)
    assert (data.kind, data.unit, data.quantity.tolist()) == ("distance", "Mpc", [quantity])
    assert (data.values[0], data.errors[0]) == pytest.approx((mpc, mpc / 20))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("z,DL [Mpc/h],err\n0.1,320,20", {}, "is in 'Mpc/h'"),
        ("z,DL [Mpc],err\n0.1,460,20", {"unit": "Gpc"}, "is in Mpc, not Gpc"),
        ("z,DL,err\n0.1,460,20", {"quantity": "DA"}, "holds 'DL'"),
        ("z,mu,err\n0.1,38.3,0.1", {"quantity": "DL"}, "holds supernova data"),
        ("z;DL;err\n0,1;460;20\n0,2;980;40\n0,35;1,857;90", {}, "row 3.*thousands"),
        ("z,DL,err\n0.0098,0.0438,0.003", {}, "`unit`"),
        ("z,DL,err\n0.1,460,20", {"fiducial_rd": 147}, "no use for `fiducial_rd`"),
    ],
)
def test_doubtful_distances_are_refused(write, text, options, message):
    with pytest.raises(DataError, match=message):
        load(write(text), kind="distance", **options)


@pytest.mark.parametrize(
    "header",
    [
        "",
        "z fsigma8 err",
        "z fσ8 σ",
        "z f_sigma8 f_sigma8_err",
        "z sigma8 error",
        "z w dw",
        "z y dy",
        "z H err",
        "z fs8 sigma_fs8",
    ],
)
def test_a_curve_is_any_numbers_under_any_name(write, header):
    data = load(write(f"{header}\n0 -0.9 2\n0.5 0 0.1\n1100 1e6 0.2"), kind="curve")
    assert (data.values.tolist(), data.errors.tolist()) == ([-0.9, 0, 1e6], [2, 0.1, 0.2])


def test_a_curve_keeps_its_unit_and_is_one_quantity(write):
    assert load(write("z,age (Gyr),err\n1,5,1"), kind="curve").unit == "Gyr"
    for text, message in [
        ("z,age,mass,err\n1,5,3,1", "ambiguous which column holds `value`"),
        ("z,age,err (%)\n1,5,3", "unit of the values"),
        ("1 20 1 DM_over_rs\n1 0.4 0.1 f_sigma8", "one quantity"),
    ]:
        with pytest.raises(DataError, match=message):
            load(write(text), kind="curve")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("z,H,err_lo,err_hi", "{z},{h},{down},{up}"),
        ("z,H,sigma+,sigma-", "{z},{h},+{up},-{down}"),
        ("z,+err,H,-err", "{z},{up},{h},{down}"),
        ("z,H,H_err_plus,H_err_minus", "{z},{h},{up},{down}"),
        ("z,H,errUpper,errLower", "{z},{h},{up},{down}"),
        ("z,H,dH_up,dH_down", "{z},{h},{up},{down}"),
        ("z,H,errp,errm", "{z},{h},{up},{down}"),
        ("z,H,E_H,e_H", "{z},{h},{up},{down}"),
        ("z H err", "{z} {h} +{up}/-{down}"),
        ("", "{z} {h} +{up}/-{down}"),
        ("z;H", "{z};{h} (+{up}, -{down})"),
        ("z,H", "{z},{h}+{up}-{down}"),
        (r"z & H \\", r"{z} & ${h}^{{+{up}}}_{{-{down}}}$ \\"),
        (r"z & H \\", r"{z} & ${h}_{{-{down}}}^{{+{up}}}$\citep[p.~3]{{7}} \\"),
    ],
)
def test_asymmetric_errors_are_refused_and_the_advice_gives_their_mean(write, header, row):
    rows = [row.format(z=z, h=h, up=s + 2, down=s - 2) for z, h, s in FRAME.to_numpy()]
    path = write("\n".join([header, *rows]))
    with pytest.raises(DataError, match="`asymmetric` to mean"):
        load(path, kind="hubble")
    assert_is_frame(load(path, kind="hubble", asymmetric="mean"))
    assert load(path, kind="hubble", asymmetric="larger").errors.tolist() == [10, 12, 16]


@pytest.mark.parametrize("header", ["z,H,err_stat,err_sys,err", "z,H,stat,sys,sigma_tot"])
def test_a_total_beside_its_parts_is_taken(write, header):
    assert load(write(f"{header}\n0.1,70,3,4,5\n0.5,90,6,8,10")).errors.tolist() == [5, 10]


def test_advice_to_add_errors_gives_their_quadrature(write):
    path = write("z,H,err_sys,err_stat\n0.1,70,3,4")
    with pytest.raises(DataError, match="error=") as caught:
        load(path)
    advice = str(caught.value).partition("`columns`: ")[2].partition(". ")[0]
    assert load(path, columns=advice).errors.tolist() == [5]


@pytest.mark.parametrize("parts", ["sys_up,sys_down", "sys_variance,other", "rel_sys,other"])
def test_quadrature_is_not_advised_where_it_would_be_wrong(write, parts):
    with pytest.raises(DataError, match="error=NAME"):
        load(write(f"z,H,err_stat,{parts}\n0.1,70,3,4,5"))


def test_the_ends_of_an_interval_are_not_the_sides_of_an_error(write):
    with pytest.raises(DataError, match="ends of an interval"):
        load(write("z,H,err_lo,err_hi\n0.1,70,62,77"), asymmetric="mean")


def test_a_measurement_is_not_listed_twice_but_rounding_may_repeat_one(write):
    assert len(load(write("z H err\n0.4 95 17\n0.4 82 9"))) == 2
    with pytest.raises(DataError, match=r"row 2 .* repeats row 1"):
        load(write("z H err\n0.47 89 23\n0.47 89 49.6"))
    rng = np.random.default_rng(0)
    z = rng.uniform(0.1, 1, 1000).round(2)
    mu = rng.normal(43.2 + 5 * np.log10(z * (1 + z / 2)), 0.15)
    rows = [f"{a} {b:.2f} 0.15\n" for a, b in zip(z, mu, strict=True)]
    assert len(set(rows)) < len(load(write("".join(rows)), kind="supernova"))
    with pytest.raises(DataError, match="repeats"):
        load(write("".join(rows + rows[:300])), kind="supernova")


def test_gzipped_tables_and_matrices_are_read(tmp_path):
    FRAME.to_csv(table := tmp_path / "table.csv.gz", index=False)
    np.savetxt(matrix := tmp_path / "matrix.txt.gz", np.diag(FRAME.err**2))
    Table.from_pandas(FRAME).write(fits := tmp_path / "table.fits.gz")
    assert_is_frame(load(table, covariance=matrix))
    assert_is_frame(load(fits))
    table.write_bytes(table.read_bytes()[:-12])
    with pytest.raises(DataError, match="damaged gzip"):
        load(table)
    table.write_bytes(gzip.compress(bytes(MAX_BYTES + 1), compresslevel=1))
    with pytest.raises(DataError, match="limit"):
        load(table)


def test_a_workbook_gives_its_one_table_or_the_sheet_named(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"about": ["Rates of 2024"]}).to_excel(book, sheet_name="notes")
        FRAME.to_excel(book, sheet_name="old", startrow=2, startcol=1)
    pd.DataFrame(np.diag(FRAME.err**2)).to_excel(matrix := tmp_path / "matrix.xlsx")
    assert_is_frame(load(path, covariance=matrix))
    with pd.ExcelWriter(path, mode="a") as book:
        FRAME[:2].to_excel(book, sheet_name="new")
    for sheet in (None, "newer"):
        with pytest.raises(DataError, match=r"'old', 'new'.*`sheet`"):
            load(path, sheet=sheet)
    assert len(load(path, sheet="new")) == 2


@pytest.mark.parametrize(
    ("value", "shown", "message"), [(0.05, "0%", "'5%' is not a"), ("=B2/10", "0", "is empty")]
)
def test_a_percentage_or_a_formula_without_a_result_is_no_error(tmp_path, value, shown, message):
    sheet = (book := Workbook()).active
    for row in (["z", "H", "err"], [0.1, 70, value], [0.5, 90, 9]):
        sheet.append(row)
    sheet["C2"].number_format = shown
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(DataError, match=f"line 2.*{message}"):
        load(tmp_path / "book.xlsx")
