import tracemalloc

import numpy as np
import pandas as pd
import pytest

from analysis.common.errors import DataError
from analysis.datasets import load

TOTAL = np.array([[40.5, -2.25, 0], [-2.25, 70, 1.5], [0, 1.5, 200]])
SQUARE = "40.5 -2.25 0\n-2.25 70 1.5\n0 1.5 200\n"
FLAT = "3\n" + SQUARE.replace(" ", "\n")


@pytest.fixture
def table(write):
    return write("z H err\n0.1 72 6\n0.6 97 8\n0.9 118 14\n")


@pytest.mark.parametrize(
    "text",
    [
        SQUARE,
        FLAT,
        FLAT[2:],
        "3\n" + SQUARE,
        FLAT.replace(".", ","),
        SQUARE.replace(".", ","),
        SQUARE.replace(" ", ","),
        SQUARE.replace(" ", ";").replace(".", ","),
        "Covariance of 2024\n\n# in (km/s/Mpc)^2\n" + SQUARE.replace("\n", " # a row\r\n"),
        SQUARE.replace("-", "−").replace("70", "7D1"),
        str(TOTAL),
        pd.DataFrame(TOTAL).to_csv(),
        pd.DataFrame(TOTAL).to_csv(index=False),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_forms_of_one_matrix(table, write, text, encoding):
    data = load(table, covariance=write(text, "matrix.txt", encoding))
    np.testing.assert_array_equal(data.covariance, TOTAL)


def test_an_inverse_triangle_is_inverted_before_the_cut(write, tmp_path):
    total = np.diag([36.0, 64, 196, 100]) + 20
    np.savez(tmp_path / "m.npz", nsn=[4], cov=np.linalg.inv(total)[np.triu_indices(4)])
    path = write("z H\n0.1 72\n0.6 97\n0.9 118\n1.2 140\n")
    data = load(path, covariance=tmp_path / "m.npz", z_min=0.5)
    np.testing.assert_allclose(data.covariance, total[1:, 1:], rtol=1e-13)


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("covariance", "1 0\n0 1", "a 2×2 matrix"),
        ("covariance", "2\n1\n0\n0\n1", "a 2×2 matrix"),
        ("covariance", "50000\n" + "1\n" * 99, "more than 16 numbers"),
        ("covariance", "4" + FLAT[1:], "10 numbers"),
        ("covariance", "36\n64\n196", "one number a row"),
        ("covariance", "", "is empty"),
        ("covariance", "words", "no rows of numbers"),
        ("covariance", SQUARE.replace("70", "x"), "line 2: 'x'"),
        ("covariance", SQUARE.replace("40.5", "#N/A"), "line 1: '#N/A'"),
        ("covariance", SQUARE.replace("70", "nan"), "row 2, column 2: nan"),
        ("covariance", SQUARE.replace("1.5 200", "2.5 200"), "not symmetric"),
        ("covariance", "4 1 1\n1 4 1\n1 1 4", "`systematics`, not `covariance`"),
        ("covariance", "1 0.2 0\n0.2 1 0\n0 0 1", "correlation matrix"),
        ("covariance", "1e6 0 0\n0 1e6 0\n0 0 1e6", "may be an inverse"),
        ("systematics", "36 1 1\n1 64 1\n1 1 196", "counted twice"),
        ("systematics", "-1 0 0\n0 1 0\n0 0 1", "negative variance"),
    ],
)
def test_bad_matrices_are_refused_by_name(table, write, option, text, message):
    with pytest.raises(DataError, match=message) as caught:
        load(table, **{option: write(text, "matrix.txt")})
    assert "matrix.txt" in str(caught.value)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones(3), r"shape \(3,\)"),
        (np.ones((3, 1)), r"shape \(3, 1\)"),
        (TOTAL * 1j, "real numbers"),
        (TOTAL.astype(object), "cannot be read as a NumPy array"),
    ],
)
def test_bad_arrays_are_refused(table, tmp_path, array, message):
    np.save(tmp_path / "matrix.npy", array)
    with pytest.raises(DataError, match=f"matrix.npy.*{message}"):
        load(table, covariance=tmp_path / "matrix.npy")


def test_the_user_can_overrule_the_tables_errors_but_not_give_two_matrices(table, write):
    matrix = write("4 1 1\n1 4 1\n1 1 4", "matrix.txt")
    assert load(table, covariance=matrix, columns={"error": "none"}).errors[0] == 2
    with pytest.raises(DataError, match="twice"):
        load(table, covariance=matrix, systematics=matrix)


def test_a_large_matrix_is_held_at_most_three_times(write, tmp_path):
    rows = 1500
    np.save(tmp_path / "matrix.npy", np.eye(rows) + 0.1)
    path = write("z H\n" + "0.5 90\n" * rows)
    load(path, covariance=tmp_path / "matrix.npy", z_min=0)  # so that imports do not count
    tracemalloc.start()
    load(path, covariance=tmp_path / "matrix.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3.5 * 8 * rows**2


@pytest.mark.parametrize("shared", [0, 30, 500])
def test_a_table_in_another_order_than_its_matrix_is_refused(write, tmp_path, cc, shared):
    np.savetxt(matrix := tmp_path / "matrix.txt", cc.covariance + shared)
    rows = np.c_[cc.z, cc.values + 1, cc.errors]
    np.savetxt(path := tmp_path / "table.txt", rows, header="z H err")
    assert len(load(path, covariance=matrix)) == 31
    for seed in range(10):
        np.savetxt(path, np.random.default_rng(seed).permutation(rows), header="z H err")
        with pytest.raises(DataError, match=r"row \d+ .*same order"):
            load(path, covariance=matrix)


@pytest.mark.parametrize("name", ["cc33", "desi-dr2", "pantheon-binned"])
@pytest.mark.parametrize("errors", ["err", "none"])
def test_an_inverse_is_refused_and_its_advice_works(write, tmp_path, catalogue_set, name, errors):
    data = catalogue_set(name)
    table = pd.DataFrame({"z": data.z, "value": data.values, "err": data.errors})
    if data.kind == "bao":
        table["quantity"] = data.quantity
    path, matrix = write(table.to_csv(index=False)), tmp_path / "matrix.npy"
    options = {"kind": data.kind, "columns": {"error": errors}, "covariance": matrix}
    np.save(matrix, np.linalg.inv(data.covariance))
    with pytest.raises(DataError, match=r"looks like the inverse.*Invert it"):
        load(path, **options)
    np.save(matrix, np.linalg.inv(np.load(matrix)))
    np.testing.assert_allclose(load(path, **options).errors, data.errors)
