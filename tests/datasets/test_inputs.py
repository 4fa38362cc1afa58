"""The sample files of inputs/: made-up numbers, in forms that researchers' files take."""

from pathlib import Path

import numpy as np
import pytest

from analysis.common.errors import DataError
from analysis.datasets import load

INPUTS = Path(__file__).parent / "inputs"
Z, H, SIGMA = np.loadtxt(INPUTS / "ok-plain.txt", unpack=True)


@pytest.mark.parametrize("path", sorted(INPUTS.glob("ok-*")), ids=lambda path: path.name)
def test_every_form_gives_the_same_rows(path):
    data = load(path, kind="hubble" if path.name == "ok-plain.txt" else None)
    np.testing.assert_array_equal([data.z, data.values], [Z, H])
    np.testing.assert_array_equal(data.covariance, np.diag(SIGMA**2))
    assert (data.name, data.kind, data.unit) == (path.name, "hubble", "km / (Mpc s)")


def test_supernovae_keep_their_order_and_repeats():
    data = load(INPUTS / "supernova-name-first.txt", kind="supernova")
    assert data.z.tolist() == [0.02, 0.05, 0.05, 0.4, 0.9, 0.2]
    assert data.values.tolist() == [34.71, 36.74, 36.69, 41.66, 43.83, 39.95]
    assert data.errors.tolist() == [0.18, 0.15, 0.16, 0.2, 0.25, 0.17]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("bad-nan.csv", None, r"row 3 \(line 4\), column 'H': 'nan'"),
        ("bad-zero-error.csv", None, r"row 4 \(line 5\), column 'sigma': 0 is not a positive"),
        ("bad-no-errors.txt", None, "no column of errors.*`covariance`"),
        ("bad-two-error-columns.csv", None, "ambiguous.*'err_stat', 'err_sys'.*`columns`"),
        ("bad-distance-not-magnitude.txt", "supernova", "not magnitudes"),
        ("ok-plain.txt", None, "which kind.*`kind`"),
        ("ok-plain.txt", "supernova", "row 1.*not a magnitude"),
        ("ok-latex.tex", "supernova", "holds hubble data"),
    ],
)
def test_bad_files_are_refused_with_their_name_and_the_cause(name, kind, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        load(INPUTS / name, kind=kind)


def test_a_matrix_that_is_not_positive_definite_is_refused():
    matrix = INPUTS / "bad-not-positive-definite.cov"
    with pytest.raises(DataError, match=f"not positive definite.*{matrix.name}"):
        load(INPUTS / "ok-plain.txt", kind="hubble", covariance=matrix)


def test_a_covariance_stands_in_for_errors(tmp_path):
    np.savetxt(tmp_path / "total.txt", total := np.diag(SIGMA**2) + 3)
    data = load(INPUTS / "bad-no-errors.txt", covariance=tmp_path / "total.txt")
    np.testing.assert_array_equal(data.covariance, total)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"error": "err_stat"}, SIGMA),
        ({"error": 4}, np.full(6, 3)),
        ({"error": ["err_stat", "err_sys"]}, np.hypot(SIGMA, 3)),
        ("value=H, error=err_stat+err_sys", np.hypot(SIGMA, 3)),
        (["error=ERR_STAT"], SIGMA),
        (("z", "H", "err_stat"), SIGMA),
    ],
)
def test_the_option_columns_settles_which_error(columns, expected):
    data = load(INPUTS / "bad-two-error-columns.csv", columns=columns)
    np.testing.assert_allclose(data.errors, expected, rtol=1e-15)
