"""Cells and matrices as they are copied from papers, or computed."""

import numpy as np
import pytest

from analysis import DataError, load


@pytest.mark.parametrize("separator", [",", " ", "\t", ";"])
@pytest.mark.parametrize("cell", ["74^{+9}_{-7}", "74_{-7}^{+9}", "$74^{+9}_{-7}$", "74^+9_-7"])
def test_latexs_two_sided_error_in_plain_text(cell, separator, write):
    rows = [["z", "H"], ["0.1", cell], ["0.5", "90±6"]]
    data = load(write("\n".join(map(separator.join, rows))), asymmetric="mean")
    assert (data.values.tolist(), data.errors.tolist()) == ([74, 90], [8, 6])


@pytest.mark.parametrize("option", ["covariance", "systematics"])
def test_a_computed_correlation_matrix_is_known_for_one(option, tmp_path):
    cc = load("cc33")
    np.savetxt(table := tmp_path / "t.txt", np.c_[cc.z, cc.values, cc.errors], header="z H err")
    np.savetxt(matrix := tmp_path / "r.txt", cc.covariance / np.outer(cc.errors, cc.errors))
    with pytest.raises(DataError, match="`correlation`"):
        load(table, **{option: matrix})


def test_another_quantity_is_pointed_to_its_kind(write):
    with pytest.raises(DataError, match="`kind` to curve"):
        load(write("z,fsigma8,err\n0.1,0.4,0.1\n0.5,0.45,0.1\n"))
