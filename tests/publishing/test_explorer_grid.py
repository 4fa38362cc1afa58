import json

from analysis.datasets import Dataset
from analysis.publishing.explorer import explorer_grid


def test_very_precise_data_leave_gaps_and_do_not_stop_the_book(cc):
    few = cc.cut(z_max=0.2)
    grid = explorer_grid(Dataset(few.z, few.values, few.covariance * 1e-10, kind="hubble"))
    points = [point for one in grid["kernels"].values() for row in one["fits"] for point in row]
    assert None in points
    assert any(points)
    json.dumps(grid, allow_nan=False)
