import dataclasses
import pickle

import numpy as np
import pytest

from analysis.common.errors import DataError
from analysis.datasets import Dataset
from analysis.datasets.checks import MAX_ROWS

Z = np.array([0.9, 0.1, 0.5, 0.5])
H = np.array([118.0, 72.0, 90.0, 93.0])
C = np.diag([49.0, 9.0, 16.0, 25.0]) + 2


def changed(array, index, value):
    array = array.copy()
    array[index] = value
    return array


def test_rows_keep_their_order_and_the_factor_is_numpys():
    data = Dataset(list(Z), list(H), C.tolist(), "hubble")
    assert len(data) == 4
    np.testing.assert_array_equal(data.z, Z)
    np.testing.assert_array_equal(data.errors, np.sqrt([51, 11, 18, 27]))
    np.testing.assert_allclose(data.cholesky, np.linalg.cholesky(C), rtol=1e-14)


def test_nothing_can_change_a_dataset_even_after_pickling():
    values = H.copy()
    data = Dataset(Z, values, C, "hubble")
    values[0] = 0
    assert data.values[0] == H[0]
    for copy in (data, pickle.loads(pickle.dumps(data, protocol=4))):
        assert copy.checksum == data.checksum
        arrays = (copy.z, copy.values, copy.covariance, copy.cholesky)
        assert not any(array.flags.writeable for array in arrays)
        with pytest.raises(dataclasses.FrozenInstanceError):
            copy.kind = "bao"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"covariance": C.diagonal()}, r"shape \(4,\).*np.diag"),
        ({"covariance": C.diagonal()[:, None]}, r"shape \(4, 1\).*np.diag"),
        ({"covariance": 4.0}, r"shape \(\)"),
        ({"covariance": C[:3, :3]}, r"shape \(3, 3\)"),
        ({"covariance": changed(C, (1, 2), np.nan)}, "row 2, column 3: nan"),
        ({"covariance": changed(C, (1, 1), 0)}, "row 2: 0 is not a positive variance"),
        ({"covariance": np.tril(C)}, "not symmetric: row 1, column 2"),
        ({"covariance": changed(C, ([0, 1], [1, 0]), 30)}, "not positive definite.* 1 to 2"),
        ({"covariance": np.outer(H, H) * (1 + 1e-15 * np.eye(4))}, "not positive definite"),
        ({"values": changed(H, 2, np.nan)}, "values, row 3: nan"),
        ({"values": np.ma.masked_equal(H, 72)}, "values, row 2: nan"),
        ({"values": H[:3]}, "shape of z"),
        ({"values": H[:, None]}, "shape of z"),
        ({"values": H * 1j}, "real numbers"),
        ({"values": list("abcd")}, "real numbers"),
        ({"z": changed(Z, 3, -0.1)}, "row 4: -0.1 is a negative redshift"),
        ({"z": changed(Z, 1, 0), "kind": "supernova"}, "row 2: 0 is not a positive redshift"),
        ({"z": [], "values": [], "covariance": C[:0, :0]}, "no rows"),
        ({"z": np.ones(MAX_ROWS + 1)}, "limit of 20,000"),
        ({"kind": "supernovae"}, "Did you mean 'supernova'"),
        ({"z_helio": Z}, "only supernovae"),
        ({"kind": "bao"}, "need each row's `quantity`"),
        ({"kind": "bao", "quantity": ["DM"]}, "one entry for each"),
        ({"kind": "distance"}, "need each row's `quantity`: DL, DA, DM"),
        ({"kind": "distance", "quantity": "DV"}, "'DV' is not a quantity of distance data"),
        ({"kind": "distance", "quantity": "DL", "unit": "Gpc"}, "must be in Mpc"),
        ({"kind": "curve", "quantity": "DM"}, "only BAO, distances"),
        ({"kind": "bao", "quantity": ["DM", "DH", "rs_over_DV", "DV"]}, "row 3: 'rs_over_DV'"),
        ({"kind": "bao", "quantity": ["DM", "DA_over_rs", "DH", "DV"]}, "row 2: 'DA_over_rs'"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(DataError, match=message):
        Dataset(**{"z": Z, "values": H, "covariance": C, "kind": "hubble"} | change)


@pytest.mark.parametrize("unit", [1e-20, 1, 1e20])
def test_rounding_is_forgiven_and_asymmetry_is_not_at_any_scale(unit):
    rng = np.random.default_rng(1)
    z, exact = np.linspace(0, 2, 300), unit * (np.eye(300) + 0.1)
    rounded = exact * (1 + 1e-6 * rng.normal(size=exact.shape))
    covariance = Dataset(z, z, rounded, "hubble").covariance
    np.testing.assert_array_equal(covariance, (rounded + rounded.T) / 2)
    with pytest.raises(DataError, match="row 291, column 6"):
        Dataset(z, z, changed(exact, (290, 5), 0.11 * unit), "hubble")


def test_bao_labels_take_their_usual_spellings():
    labels = ["DM_over_rs", "D_H/r_d", "dv", "DV(z)/rdrag"]
    assert list(Dataset(Z, H, C, "bao", quantity=labels).quantity) == ["DM", "DH", "DV", "DV"]


def test_a_cut_slices_everything_alike_and_says_so():
    data = Dataset(Z, H, C, "supernova", z_helio=Z + 1, name="mine", references=list("abcd"))
    cut = data.cut(z_min=0.5)
    np.testing.assert_array_equal(cut.covariance, np.diag([49, 16, 25]) + 2)
    np.testing.assert_array_equal(cut.z_helio, [1.9, 1.5, 1.5])
    np.testing.assert_allclose(cut.cholesky @ cut.cholesky.T, cut.covariance)
    assert (cut.name, cut.references) == ("mine (cut to 0.5 ≤ z)", ("a", "c", "d"))
    assert data.cut(z_max=5) is data
    with pytest.raises(DataError, match="no rows with 2 ≤ z"):
        data.cut(2)
    with pytest.raises(DataError, match="`z_max` must be a number"):
        data.cut(z_max=np.nan)


def test_a_mock_shares_the_factor_but_not_the_name(cc):
    mock = cc.with_values(cc.values / 70)
    assert mock.cholesky is cc.cholesky
    assert (mock.name, mock.values[0], cc.values[0]) == ("cc31 (mock)", 69 / 70, 69)
    with pytest.raises(DataError, match="shape of z"):
        cc.with_values(70.0)


def test_the_checksum_follows_the_numbers_and_the_kind_alone():
    data = Dataset(Z, H, C, "supernova")
    changes = [{"z": Z + 1}, {"values": H + 1}, {"covariance": C + 1}, {"z_helio": Z}]
    changes += [{"kind": "hubble"}, *({"kind": "bao", "quantity": [q] * 4} for q in ("DM", "DH"))]
    checksums = {dataclasses.replace(data, **change).checksum for change in changes}
    assert len(checksums - {data.checksum}) == len(changes)
    assert dataclasses.replace(data, name="other").checksum == data.checksum
