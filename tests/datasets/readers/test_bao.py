"""BAO in the forms of papers and other codes, against distances from astropy."""

import numpy as np
import pytest
from astropy.constants import c
from astropy.cosmology import FlatLambdaCDM

from analysis.common.errors import DataError
from analysis.datasets import load
from analysis.datasets.independence import check_independent

UNIVERSE, RD, FIDUCIAL = FlatLambdaCDM(68, 0.31), 147.1, 147.78
Z = np.array([0.4, 0.9, 2.3])
DM_MPC, HZ = UNIVERSE.comoving_transverse_distance(Z).value, UNIVERSE.H(Z).value
DM, DH = DM_MPC / RD, c.to_value("km/s") / HZ / RD
DV = np.cbrt(Z * DM**2 * DH)


@pytest.mark.parametrize(
    ("label", "given", "quantity", "expected"),
    [
        ("DA_over_rs", UNIVERSE.angular_diameter_distance(Z).value / RD, "DM", DM),
        ("rs_over_DV", 1 / DV, "DV", DV),
        ("r_d/D_M", 1 / DM, "DM", DM),
        ("bao_Hz_rs", HZ * RD, "DH", DH),
        ("H(z)*r_d", HZ * RD, "DH", DH),
        ("bao_Hz_rs_103", HZ * RD / 1000, "DH", DH),
        ("DM/DH", DM / DH, "FAP", DM / DH),
        ("DH_over_DM", DH / DM, "FAP", DM / DH),
        ("θ_BAO", np.degrees(1 / DM), "DM", DM),
        ("DM*(rd_fid/rd)", DM * FIDUCIAL, "DM", DM),
        ("H(z)(r_d/r_d_fid)", HZ * RD / FIDUCIAL, "DH", DH),
    ],
)
@pytest.mark.parametrize("layout", ["named", "labelled", "by option"])
def test_each_form_is_converted_with_its_error(write, label, given, quantity, expected, layout):
    header = {"named": f"z,{label},err", "labelled": "z,value,err,type", "by option": ""}[layout]
    end = f",{label}" * (layout == "labelled")
    rows = [f"{z},{value},{0.02 * value}{end}" for z, value in zip(Z, given, strict=True)]
    options = {"kind": "bao", "quantity": label} if layout == "by option" else {}
    fiducial = FIDUCIAL if "fid" in label else None
    data = load(write("\n".join([header, *rows])), fiducial_rd=fiducial, **options)
    assert set(data.quantity) == {quantity}
    np.testing.assert_allclose([data.values, data.errors], [expected, 0.02 * expected], rtol=1e-12)


def test_angles_may_be_in_arcminutes(write):
    data = load(write("z,theta [arcmin],err\n0.4,321,9"))
    assert (data.values[0], data.errors[0]) == pytest.approx((10.71, 0.300), abs=1e-3)


# z, DM, its error, DH, its error, their correlation, DV, its error
WIDE = [
    (0.3, None, None, None, None, None, 8.02, 0.09),
    (0.55, 14.14, 0.18, 21.91, 0.45, -0.45, None, None),
    (1.4, 28.79, 0.7, 13.42, 0.5, 0.2, None, None),
]
WIDE_COVARIANCE = np.diag([0.09, 0.18, 0.45, 0.7, 0.5]) ** 2
WIDE_COVARIANCE[[1, 2], [2, 1]] = -0.45 * 0.18 * 0.45
WIDE_COVARIANCE[[3, 4], [4, 3]] = 0.2 * 0.7 * 0.5


def assert_is_wide(data):
    order = np.lexsort((data.quantity == "DH", data.z))
    assert data.quantity[order].tolist() == ["DV", "DM", "DH", "DM", "DH"]
    assert data.values[order].tolist() == [8.02, 14.14, 21.91, 28.79, 13.42]
    np.testing.assert_allclose(data.covariance[np.ix_(order, order)], WIDE_COVARIANCE, rtol=1e-14)


def test_a_wide_table_reads_the_same_with_any_names_order_and_separator(write):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        value = rng.choice(["{}_over_rd", "{}/rd", "{}", "{}_rs", "{}(z)/r_drag", "{}rd"])
        error = rng.choice(["{}_err", "sigma_{}", "err{}", "e_{}", "sigma({})", "{}_unc", "d{}"])
        subject = rng.choice([value, "{}"])
        dm, dh, dv = (
            [value.format(q), error.format(subject.format(q))] for q in ("DM", "DH", "DV")
        )
        r = rng.choice(
            ["r", "rho", "r_MH", "corr_DM_DH", "correlation", "rho(DM,DH)".replace(",", "_")]
        )
        header = [rng.choice(["z", "z_eff", "redshift"]), *dm, *dh, r, *dv]
        separator = rng.choice([",", ";", "\t", " ", "|"])
        blank = rng.choice(["-", "nan", "—", "...", "NA", *[""] * 3 * (separator != " ")])
        rows = [header, *([blank if x is None else str(x) for x in row] for row in WIDE)]
        order, case = rng.permutation(8), rng.choice([str, str.lower, str.upper])
        text = "\n".join(separator.join(row[i] for i in order) for row in rows)
        assert_is_wide(load(write(case(text))))


PRINTED = {
    "errors without names": """z,DM/rd,err,DH/rd,err.1,r,DV/rd,err.2,fs8,err.3
        0.3,,,,,,8.02,0.09,0.4,0.1
        0.55,14.14,0.18,21.91,0.45,-0.45,,,0.4,0.1
        1.4,28.79,0.7,13.42,0.5,0.2,,,0.4,0.1""",
    "typed with ±": """tracer z DM/rd DH/rd r DV/rd
        BGS 0.3 - - - 8.02 ± 0.09
        LRG 0.55 14.14 ± 0.18 21.91 ± 0.45 -0.45 -
        ELG 1.4 28.79 +/- 0.7 13.42 +/- 0.5 0.2 -""",
    "one column for r or DV": r"""\begin{tabular}{lccccc}
        tracer & redshift & $z_{\rm eff}$ & $D_{\rm M}/r_{\rm d}$ & $D_{\rm H}/r_{\rm d}$
        & $r$ or $D_{\rm V}/r_{\rm d}$ \\
        BGS & $0.1-0.4$ & 0.3 & --- & --- & $8.02\pm0.09$ \\
        LRG & $0.4-0.6$ & 0.55 & $14.14\pm0.18$ & $21.91\pm0.45$ & $-0.45$ \\
        ELG & $1.1-1.6$ & 1.4 & $28.79\pm0.7$ & $13.42\pm0.5$ & $0.2$ \\
        \end{tabular}""",
    "both pairs": r"""$z$ & $\alpha_{\rm iso}$ & $D_V/r_d$ & $D_M/D_H$ & $r_{V,M/H}$
            & $D_M/r_d$ & $D_H/r_d$ & $r_{M,H}$ \\
        0.3 & $0.98\pm0.01$ & $8.02\pm0.09$ & \nodata & \nodata & \nodata & \nodata & \nodata \\
        0.55 & $0.99\pm0.01$ & $13.41\pm0.1$ & $0.645\pm0.02$ & 0.05
            & $14.14\pm0.18$ & $21.91\pm0.45$ & $-0.45$ \\
        1.4 & $1.01\pm0.01$ & $24.97\pm0.4$ & $2.145\pm0.1$ & -0.1
            & $28.79\pm0.7$ & $13.42\pm0.5$ & $0.2$ \\""",
    "covariances": """z;DM/rd;DM_err;DH/rd;DH_err;cov_DM_DH;DV/rd;DV_err
        0,3;;;;;;8,02;0,09
        0,55;14,14;0,18;21,91;0,45;-0,03645;;
        1,4;28,79;0,7;13,42;0,5;0,07;;""",
    "one a row": """z,value,error,quantity,corr
        0.3,8.02,0.09,DV,
        0.55,14.14,0.18,DM,-0.45
        0.55,21.91,0.45,DH,
        0.55,13.41,0.1,DV,
        1.4,13.42,0.5,DH,0.2
        1.4,28.79,0.7,DM,0.2""",
}


@pytest.mark.parametrize("form", PRINTED)
def test_tables_as_papers_print_them(write, form):
    assert_is_wide(load(write(PRINTED[form])))


def test_a_wide_table_without_a_header_takes_roles(write):
    path = write("\n".join(" ".join(str(x) for x in row) for row in WIDE))
    roles = ["z", "DM", "DM_error", "DH", "DH_error", "correlation", "DV", "DV_error"]
    assert_is_wide(load(path, columns={role: i for i, role in enumerate(roles, start=1)}))


def test_inverting_one_of_a_pair_turns_the_sign_of_their_correlation(write):
    text = "z,DM (Mpc),err,H (km/s/Mpc),err,r\n0.4,1578.2,24,84.93,2.2,0.3"
    data = load(write(text), fiducial_rd=147.5)
    assert data.values == pytest.approx([10.70, 23.93], abs=0.005)
    assert data.covariance[0, 1] / data.errors.prod() == pytest.approx(-0.3)


def test_a_wide_tables_matrix_goes_row_by_row(write, tmp_path):
    path = write(PRINTED["typed with ±"])
    np.savetxt(matrix := tmp_path / "matrix.txt", WIDE_COVARIANCE)
    assert_is_wide(load(path, covariance=matrix))
    by_quantity = [1, 3, 2, 4, 0]
    np.savetxt(matrix, WIDE_COVARIANCE[np.ix_(by_quantity, by_quantity)])
    with pytest.raises(DataError, match="same order"):
        load(path, covariance=matrix)


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("z,DM/rd,DH/rd,err,err", "0.5,13,22,0.2,0.4", "'DM/rd' has no errors"),
        ("err,DH/rd,err,DM/rd,z", "0.4,22,0.2,13,0.5", "has no errors"),
        ("z,DM/rd,DM_err,DH/rd,DH_err", "0.5,13,,22,0.4", "column 'DM_err': the cell is empty"),
        ("z,DM/rd,DM_err,DH/rd,DH_err", "0.5,nan,0.2,22,0.4", "column 'DM/rd': 'nan'"),
        ("z,DM/rd,DM_err,DH/rd,DH_err", "0.5,13,0.2,22,0.4\n0.7,,,,", "row 2.*empty"),
        ("z,DM/rd,DM_err,DV/rd,DV_err", "0.5,13,0.2,12,0.1", "repeat each other in part"),
        ("z,DM/rd,DM_err,DH/rd,DH_err,x", "0.5,13,0.2,22,0.4,-0.4", "correlation=NAME"),
        ("z,DM/rd,DM_err,DH/rd,DH_err,r", "0.5,13,0.2,22,0.4,-40", "±1 or beyond"),
        ("z,DM/rd,DM_err,DH/rd,DH_err,r", "0.5,13,0.2,22,0.4,?", "needs one correlation"),
        ("z,DM/rd,DM_err,DH/rd,DH_err,sys", "0.5,13,0.2,22,0.4,0.1", "ambiguous"),
        ("z,DM/rd,DM_err,DM_sys,DH/rd,DH_err", "0.5,13,0.2,0.1,22,0.4", r"DM_error=DM_err\+DM_sys"),
        ("z,DM/rd,DM_err,DH/rd,DH_err,DH_sys", "0.5,13,0.2,22,0.4,0.1", r"DH_error=DH_err\+DH_sys"),
        ("z,DM [Mpc/h],DM_err,DH [Mpc/h],DH_err", "0.5,1300,20,2200,40", "is in 'Mpc/h'"),
        ("z,DM/rd,DM_err,DH/rd,DH_err", "0.5,13,0.2,22,0.4\n0.5,13,0.2,22,0.4", "repeats row 1"),
    ],
)
def test_a_doubtful_wide_table_is_refused(write, header, row, message):
    with pytest.raises(DataError, match=message):
        load(write(f"{header}\n{row}"))


@pytest.mark.parametrize(("name", "cell"), [("theta", 3), ("DA/rd", 9), ("DM", 30), ("band", "H")])
def test_a_column_that_only_looks_like_bao_is_passed_over(write, name, cell):
    data = load(write(f"z,DV/rd,err,{name}\n0.3,7.9,0.08,{cell}"), kind="bao")
    assert (data.quantity.tolist(), data.values.tolist()) == (["DV"], [7.9])


def test_distance_moduli_called_dm_are_not_bao(write):
    with pytest.raises(DataError, match="any usual cosmology"):
        load(write("z,DM,err\n0.5,42.3,0.2"), kind="bao")


def test_a_table_typed_from_the_paper_is_known_as_desis(write):
    desi = load("desi-dr2")
    rows = zip(desi.z, desi.values, desi.errors, desi.quantity, strict=True)
    typed = load(write("\n".join(f"{z} {x:.3f} {s:.3f} {q}/rd" for z, x, s, q in rows)))
    with pytest.raises(DataError, match="galaxies in common"):
        check_independent([typed, load("sdss")])
