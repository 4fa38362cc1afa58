import numpy as np
import pytest

import analysis as hg
from analysis.inference.fit import Fit

CASES = [
    (n, order)
    for n, most in {"rbf": 3, "chy": 3, "m32": 1, "m52": 2, "m72": 3}.items()
    for order in range(1, most + 1)
]


@pytest.mark.parametrize(("name", "order"), CASES)
@pytest.mark.parametrize(("source", "amplitude", "length"), [("cc31", 130, 2), ("union3", 30, 5)])
def test_derivatives_match_finite_differences(
    catalogue_set, source, amplitude, length, name, order
):
    fit = Fit.at(catalogue_set(source), name, amplitude=amplitude, length=length)
    z = np.array([0.123, 0.77, 2.4])
    # A Matérn's last derivative converges only as h. Elsewhere, so small a step meets rounding.
    h = z * (1e-4 if order == fit.covariance_function.smoothness else 1e-3)
    pair = fit.predict(np.r_[z + h, z - h], order - 1)
    slope = np.hstack([np.diag(0.5 / h), np.diag(-0.5 / h)])
    band = fit.predict(z, order)
    assert np.abs((band.mean - slope @ pair.mean) / band.std).max() < 1e-4
    difference = band.covariance - slope @ pair.covariance @ slope.T
    assert np.abs(difference / np.outer(band.std, band.std)).max() < 0.01
    assert band.covariance.diagonal() == pytest.approx(band.std**2, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "order"), [("m32", 2), ("m52", 3), ("rbf", 4), ("rbf", -1), ("rbf", 0.5)]
)
def test_a_derivative_that_does_not_exist_is_refused(cc, name, order):
    with pytest.raises(hg.DataError, match="derivative"):
        hg.fit(cc, name).predict(1.0, order)


def test_impossible_redshifts_are_refused(cc, catalogue_set):
    with pytest.raises(hg.DataError, match="finite"):
        hg.fit(cc).predict([0, np.nan])
    with pytest.raises(hg.DataError, match="above 0"):
        hg.fit(catalogue_set("union3")).predict(0)


def test_extrapolation_is_marked(cc):
    assert hg.fit(cc).predict([0, 1, 3]).extrapolated.tolist() == [True, False, True]
