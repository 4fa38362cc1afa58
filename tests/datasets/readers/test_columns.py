"""Which columns are taken, in which unit, and when the choice is left to the user."""

import numpy as np
import pytest

from analysis.common.errors import DataError
from analysis.datasets import load

HUBBLE = [(0.1, 72.5, 6.0), (0.6, 97.25, 8.0), (0.9, 118.0, 14.0)]
SUPERNOVAE = [(0.05, 36.7, 0.15), (0.4, 41.7, 0.2), (0.9, 43.8, 0.25)]
BAO = [(0.3, 7.9, 0.08), (0.7, 16.5, 0.2), (1.5, 26.1, 0.4)]


def table(header, rows, form="{},{},{}"):
    return "\n".join([header, *(form.format(*row) for row in rows)])


@pytest.mark.parametrize(
    ("header", "form", "rows", "kind"),
    [
        ("Redshift (z),Hubble parameter H(z),1-sigma error", "{},{},{}", HUBBLE, "hubble"),
        ("z_eff,H_km_s_Mpc,sigma_H_km_s_Mpc", "{},{},{}", HUBBLE, "hubble"),
        ("z,H,±", "{},{},{}", HUBBLE, "hubble"),
        ("z,dz,H,dH", "{},0.01,{},{}", HUBBLE, "hubble"),
        ("z,z_err,H,H_err,age,age_err,fsigma8", "{},0.01,{},{},3,1,0.4", HUBBLE, "hubble"),
        ("z,H,e_H,method", "{},{},{},DM", HUBBLE, "hubble"),
        ("z,μ,σ_μ", "{},{},{}", SUPERNOVAE, "supernova"),
        ("z,m,dm", "{},{},{}", SUPERNOVAE, "supernova"),
        ("Redshift,Distance modulus (mag),Uncertainty", "{},{},{}", SUPERNOVAE, "supernova"),
        ("zCMB,zHD,mu,muerr", "9,{},{},{}", SUPERNOVAE, "supernova"),
        (
            "NVAR: 7\nVARNAMES: CID zHD mB mBERR MU MUERR MUERR_SYS",
            "SN: a {} 9 1 {} {} 1",
            SUPERNOVAE,
            "supernova",
        ),
        ("CID,zHD,MU,MUERR_FINAL,MUERR_SYS", "a,{},{},{},1", SUPERNOVAE, "supernova"),
        ("z,DV/rd,sigma", "{},{},{}", BAO, "bao"),
        ("# [z] [value at z] [error] [quantity]", "{} {} {} DV_over_rs", BAO, "bao"),
        ("", "{} {} {} DV_over_rs", BAO, "bao"),
    ],
)
def test_usual_names_are_known(write, header, form, rows, kind):
    data = load(write(table(header, rows, form)))
    assert data.kind == kind
    np.testing.assert_array_equal(np.c_[data.z, data.values, data.errors], rows)


@pytest.mark.parametrize(
    "name", ["sigma^2", "σ²", "variance", "2sigma", "err_sys", "rel_err", "err+", "sigma/H", "err%"]
)
def test_an_error_that_may_not_be_one_sigma_is_not_taken_unasked(write, name):
    path = write(table(f"z,H,{name}", HUBBLE))
    with pytest.raises(DataError, match=r"not known as the whole 1σ error.*`columns`"):
        load(path)
    assert load(path, columns={"error": 3}).errors[0] == 6


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (table("z,H,err,sys", HUBBLE, "{},{},{},3"), {}, "'err', 'sys'.*error=err\\+sys"),
        (table("z H", HUBBLE, "{} {}±{}±2"), {}, r"\(column 3\).*error=3\+4"),
        (table("z,H,err,z,H,err", HUBBLE, "{0},{1},{2},{0},{1},{2}"), {}, "which column holds `z`"),
        (table("z,H,err,mu", HUBBLE, "{},{},{},40"), {}, "which column holds `value`"),
        (table("z,value,err", HUBBLE), {}, "option `kind`"),
        (table("", HUBBLE, "{} {} {} 3"), {"kind": "hubble"}, "no header.*1, 2, 3, 4"),
        (table("age t dt", HUBBLE, "{} {} {}"), {"kind": "hubble"}, "usual name for `z`"),
        (table("z,H/(1+z),err", HUBBLE), {"kind": "hubble"}, "usual name for `value`"),
        (table("z,H',err", HUBBLE), {"kind": "hubble"}, "usual name for `value`"),
        (table("z,H,error (%)", HUBBLE), {}, "is in '%'"),
        (table("z,mu [Mpc],err", SUPERNOVAE), {}, "is in 'Mpc'"),
        (table("zcmb,mb,dmb,x1", SUPERNOVAE, "{},{},{},0.8"), {}, "may not be standardised"),
        (table("z,DM/rd,err,DH/rd", BAO, "{},{},{},20"), {}, "has no errors"),
        (table("z,value,err", BAO), {"kind": "bao"}, "which BAO distance"),
        (table("", BAO, "{} {} {} DV") + "\n2 0.4 0.1 Az", {}, "row 4.*'Az'"),
        (table("z,H,sigma", HUBBLE), {"columns": {"error": "sgma"}}, "Did you mean 'sigma'"),
        (table("z,H,sigma", HUBBLE), {"columns": {"z": 0}}, "Positions run from 1 to 3"),
        (table("z,H,sigma", HUBBLE), {"columns": {"z": 1, "value": "z"}}, "one column twice"),
        (table("z,H,err,x", HUBBLE, "{},{},{},1"), {"columns": {"z_helio": "x"}}, "no column `z_"),
        (table("", HUBBLE, "{1} {0} {2}"), {"kind": "hubble"}, "too large for a redshift"),
        (table("", HUBBLE, "{0} {2} {1}"), {"kind": "hubble"}, "smaller than its error"),
        (table("z,H,err", [*HUBBLE, (1.4, -999, 5)]), {}, "row 4.*-999 is not positive"),
        (table("z,H,err", [*HUBBLE, (1.4, 150, -5)]), {}, "row 4.*-5 is not a positive error"),
        (table("z,mu,err", [*SUPERNOVAE, (0, 30, 1)]), {}, "row 4.*not a positive redshift"),
        (table("z,mu,err", [*SUPERNOVAE, (1, 99, 1)]), {}, "row 4.*99 is not a magnitude"),
        ("1 6.6 0.3\n1.5 10.9 0.5\n2 15.5 0.7", {"kind": "supernova"}, "not magnitudes"),
        ("z DV/rd err\n0.35 1370 64", {}, "too large for a distance over the sound horizon"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_what_is_ambiguous_or_implausible_is_refused(write, text, options, message):
    with pytest.raises(DataError, match=f"table.txt.*{message}"):
        load(write(text), **options)


def test_any_names_or_positions_will_do_when_the_user_gives_them(write):
    path = write(table("# c a b", HUBBLE, "{2} {0} {1}"))
    for columns in ({"z": "a", "value": "b", "error": "c"}, (2, 3, 1)):
        data = load(path, kind="hubble", columns=columns)
        np.testing.assert_array_equal(np.c_[data.z, data.values, data.errors], HUBBLE)


def test_a_dimensionless_rate_is_hubble_data_without_a_unit(write):
    data = load(write("z,E(z),sigma_E\n0,1,0.01\n0.5,1.3,0.05\n1.5,2.4,0.6"))
    assert (data.kind, data.unit, data.values[0]) == ("hubble", "", 1)


def test_other_units_are_converted_with_their_errors_and_matrix(write):
    path = write("z,H (1/Gyr),err\n0.1,0.07,0.01\n0.5,0.09,0.01\n1,0.12,0.01")
    data = load(path, systematics=write("4e-4 0 0\n0 4e-4 0\n0 0 4e-4", "matrix.txt"))
    per_gyr = 3.0856775814913673e19 / (1e9 * 365.25 * 86400)
    np.testing.assert_allclose(data.values, per_gyr * np.array([0.07, 0.09, 0.12]))
    np.testing.assert_allclose(data.errors, per_gyr * np.sqrt(5e-4))


def test_heliocentric_redshifts_are_kept_unless_they_are_placeholders(write):
    header = "zcmb,zhel,mu,dmu"
    assert load(write(table(header, SUPERNOVAE, "{0},{0}1,{1},{2}"))).z_helio[0] == 0.051
    assert load(write(table(header, SUPERNOVAE, "{},0.0,{},{}"))).z_helio is None


def test_cobayas_bao_rows_go_by_their_labels(write):
    text = "# [z] [value at z] [quantity]\n2.3 8.6 DH_over_rs\n2.3 39.0 DM_over_rs\n"
    data = load(write(text), covariance=write("0.01 -0.02\n-0.02 0.28", "cov.txt"))
    assert (data.kind, data.quantity.tolist(), data.covariance[0, 1]) == (
        "bao",
        ["DH", "DM"],
        -0.02,
    )
