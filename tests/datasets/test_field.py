"""The files of inputs/field: slips and forms from real research, with made-up numbers."""

import re
from pathlib import Path

import numpy as np
import pytest

from analysis.common.errors import DataError
from analysis.datasets import load

FIELD = Path(__file__).parent / "inputs" / "field"
H = {"z": [0.15, 0.45, 0.8, 1.3], "values": [74, 88, 109, 144], "errors": [8, 10, 14, 19]}
E = {"errors": [0.02, 0.03, 0.06, 0.12]}
MODULI = {"errors": [0.012**0.5] * 8}
CODES = {3: "DV/rs", 7: "rs/DV"}
SIRENS = {"kind": "distance", "quantity": "DL", "unit": "Gpc"}


@pytest.fixture(autouse=True)
def _beside_the_files(monkeypatch):
    monkeypatch.chdir(FIELD)


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("h-cite.tex", {}, H),
        ("h-erro.csv", {}, H),
        ("h-sheet.xlsx", {}, H),
        ("h-asymmetric.csv", {"asymmetric": "mean"}, H),
        ("h-asymmetric.csv", {"asymmetric": "larger"}, {"errors": [9, 12, 16, 20]}),
        (
            "h-tagged-header.dat",
            {"kind": "hubble", "columns": (1, 2, 3)},
            {"errors": [5, 10, 13, 17]},
        ),
        ("e-of-z.txt", {"correlation": "e-of-z-correlation.txt"}, E),
        ("sn-no-errors.txt", {"covariance": "sn-cov.txt"}, MODULI),
        ("sn-no-errors.txt", {"covariance": "sn-cov-two-counts.txt"}, MODULI),
        ("sn-token-errors.csv", {"covariance": "sn-cov.txt"}, MODULI),
        ("sn-diag-errors.csv", {"covariance": "sn-cov.txt"}, MODULI),
        ("moduli-no-header.dat", {"kind": "supernova"}, {"errors": [0.2] * 8}),
        (
            "bao-three-distances.csv",
            {"columns": {"value": "DV_over_rd"}},
            {"errors": [0.1, 0.11, 0.12, 0.4, 0.3]},
        ),
        ("bao-three-distances.csv", {}, {"quantity": ["DM", "DH"] * 5, "note": "DV.*repeats"}),
        ("bao-wide.csv", {}, {"quantity": ["DV"] + ["DM", "DH"] * 5, "note": "uncorrelated"}),
        ("bao-wide.csv", {"columns": {"value": "DV_over_rd"}}, {"values": [8.02]}),
        (
            "bao-with-growth.dat",
            {"covariance": "bao-with-growth-cov.txt"},
            {"errors": np.sqrt([0.03, 0.25, 0.08, 0.2]), "note": "2 growth"},
        ),
        ("bao-fap.csv", {}, {"quantity": ["DV", "DV", "FAP"], "values": [12.42, 30.99, 4.417]}),
        (
            "bao-fiducial.dat",
            {"covariance": "bao-fiducial-cov.txt", "fiducial_rd": 147.5},
            {
                "values": [10.70, 23.93, 15.22, 21.27],
                "errors": [0.16607, 0.63008, 0.20339, 0.54519],
            },
        ),
        (
            "bao-type-codes.txt",
            {"quantity": CODES},
            {"values": [3.425, 9.19, 14.35], "errors": [0.14074, 0.16, 0.15]},
        ),
        ("dh-no-header.dat", {"kind": "bao", "quantity": "DH"}, {"quantity": ["DH"] * 5}),
        ("bao-theta.txt", {}, {"values": [10.71, 14.15, 18.25, 28.79, 38.45]}),
        (
            "sn-distances-mpc.csv",
            {"kind": "distance"},
            {"quantity": ["DL"] * 8, "errors": [4, 11, 23, 49, 93, 142, 232, 330]},
        ),
        (
            "sirens-gpc.dat",
            SIRENS,
            {
                "values": [3530, 8280, 14590, 21390, 29540, 41210, 52160],
                "errors": [210, 500, 880, 1280, 1770, 2470, 3130],
            },
        ),
    ],
)
def test_each_file_gives_its_right_result(name, options, expected):
    data = load(name, **options)
    for field, right in expected.items():
        if field == "note":
            assert re.search(right, " ".join(data.notes))
        elif field == "quantity":
            assert data.quantity.tolist() == right
        else:
            np.testing.assert_allclose(getattr(data, field), right, rtol=3e-4)  # four figures


# Where a message advises an option, the test above follows that advice.
@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("h-twice.csv", {}, r"row 5 \(line 6\) repeats row 2.*row 6 \(line 7\) repeats row 3"),
        ("moduli-no-header.dat", {"kind": "hubble"}, "look like distance moduli.*supernova"),
        ("sn-no-errors.txt", {"covariance": "sn-inverse.txt"}, "looks like the inverse"),
        ("sn-token-errors.csv", {"covariance": "sn-inverse.txt"}, "looks like the inverse"),
        ("moduli-no-header.dat", {"kind": "supernova", "covariance": "sn-inverse.txt"}, "inverse"),
        ("moduli-no-header.dat", {"kind": "supernova", "systematics": "sn-inverse.txt"}, "inverse"),
        ("sn-token-errors.csv", {"systematics": "sn-inverse.txt"}, "inverse"),
        ("sn-token-errors.csv", {}, "placeholders.*`covariance`"),
        ("sn-diag-errors.csv", {}, "for plots.*`covariance`"),
        ("e-of-z.txt", {"systematics": "e-of-z-correlation.txt"}, "option `correlation`"),
        ("e-of-z.txt", {"covariance": "e-of-z-correlation.txt"}, "option `correlation`"),
        (
            "e-of-z.txt",
            {"covariance": "e-of-z-correlation.txt", "columns": "error=none"},
            "option `correlation`",
        ),
        ("moduli-no-header.dat", {"kind": "supernova", "correlation": "sn-cov.txt"}, "is not 1"),
        ("h-asymmetric.csv", {}, "asymmetric.*mean.*larger"),
        ("h-asymmetric.csv", {"columns": "error=err_up+err_down"}, "is asymmetric"),
        ("h-tagged-header.dat", {}, "6 names for 5 columns"),
        ("bao-fiducial.dat", {"covariance": "bao-fiducial-cov.txt"}, "`fiducial_rd`"),
        ("bao-fap.csv", {"fiducial_rd": 147.5}, "ratios to r_d already"),
        ("bao-fap.csv", {"quantity": "DV"}, "holds 'F_AP'"),
        ("bao-type-codes.txt", {}, "type codes.*`quantity`"),
        ("bao-type-codes.txt", {"quantity": {3: "DV/rs"}}, "row 1.*'7' is not a BAO quantity"),
        ("bao-type-codes.txt", {"quantity": {7: "DV/rs", 3: "rs/DV"}}, "any usual cosmology"),
        ("bao-type-codes.txt", {"kind": "bao", "quantity": "DV", "columns": (2, 3, 4)}, "row 1"),
        ("dh-no-header.dat", {"kind": "bao"}, "option `quantity`"),
        ("dh-no-header.dat", {"kind": "bao", "quantity": "DM"}, "any usual cosmology"),
        ("sn-distances-mpc.csv", {}, "if they are absolute.*assume an H0"),
        ("sirens-gpc.dat", {"kind": "distance"}, "option `quantity`"),
        ("sirens-gpc.dat", SIRENS | {"unit": None}, "`unit`"),
        ("sirens-gpc.dat", SIRENS | {"quantity": "DA"}, "`quantity`"),
        ("moduli-no-header.dat", SIRENS | {"unit": None}, "any usual cosmology"),
    ],
)
def test_each_slip_is_refused_with_its_cause(name, options, message):
    with pytest.raises(DataError, match=message):
        load(name, **options)


def test_a_correlation_matrix_is_scaled_by_the_errors():
    data = load("e-of-z.txt", correlation="e-of-z-correlation.txt", z_min=0.2)
    sigma = np.diag(E["errors"])
    expected = sigma @ np.loadtxt("e-of-z-correlation.txt") @ sigma
    np.testing.assert_allclose(data.covariance, expected[1:, 1:], rtol=1e-14)
