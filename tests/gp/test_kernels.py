import mpmath as mp
import numpy as np
import pytest
from scipy.special import gamma, kv

from analysis import DataError
from analysis.gp.expressions import kernel_names
from analysis.gp.families import FAMILIES
from analysis.gp.kernels import Kernel

R = np.array([0.01, 0.4, 1.3, 6.0])


@pytest.mark.parametrize(("name", "nu"), [("m32", 1.5), ("m52", 2.5), ("m72", 3.5), ("m92", 4.5)])
def test_matern_is_the_bessel_form(name, nu):
    s = np.sqrt(2 * nu) * R / 1.7
    expected = 9 * 2 ** (1 - nu) / gamma(nu) * s**nu * kv(nu, s)
    assert Kernel.of(name, 3.0, 1.7)(R) == pytest.approx(expected, rel=1e-12)
    lag = np.r_[0, -1e-9, R]
    fixed, free = Kernel.of(name, 3.0, 1.7), Kernel.of("matern", 3.0, 1.7, nu)
    order = int(2 * nu - 1)  # the highest that the covariance of two derivatives needs
    np.testing.assert_allclose(
        free.derivatives(lag, order), fixed.derivatives(lag, order), rtol=1e-9, atol=1e-9
    )


@pytest.mark.parametrize("nu", [0.1, 0.5, 1, 1.0001, 2, 3.7, 12.3, 50])
def test_a_free_nu_is_as_accurate_as_it_claims(nu):
    r = np.r_[np.geomspace(1e-12, 30, 40), 1e7]
    with mp.workdps(40):
        t = [mp.sqrt(2 * mp.mpf(nu)) * each for each in r]
        exact = [float(2 * (x / 2) ** mp.mpf(nu) / mp.gamma(nu) * mp.besselk(nu, x)) for x in t]
    kernel = Kernel.of("matern", 1.0, 1.0, nu)
    assert kernel(np.r_[0, r]) == pytest.approx([1, *exact], rel=0, abs=4 * kernel.rounding(0))


def test_a_tiny_power_of_a_tiny_length_does_not_underflow():
    hidden = Kernel.of("rbf", 1.0, 1e-6, power=1e-12)
    assert hidden(R) == pytest.approx(np.exp(-(R**2) / 2), rel=1e-12)


@pytest.mark.parametrize("power", [None, 0.37])
@pytest.mark.parametrize("name", [name for name in FAMILIES if FAMILIES[name].stationary])
def test_each_derivative_is_the_slope_of_the_one_before(name, power):
    form = (1.3, 0.6)[: len(FAMILIES[name].parameters) - 1]
    kernel = Kernel.of(name, 2.0, *form, power=power) + Kernel.of("rbf", 0.5, 3.0)
    lag, h = np.r_[-R[1:], R[1:]], 1e-5
    at, above, below = (kernel.derivatives(lag + step, 6) for step in (0, h, -h))
    for order in range(1, 7):
        slope = (above[order - 1] - below[order - 1]) / (2 * h)
        assert at[order] == pytest.approx(slope, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize(
    ("names", "message"), [(["m25"], "Did you mean"), ([], "one or more"), (["rq", "rq"], "once")]
)
def test_bad_names_are_refused(names, message):
    with pytest.raises(DataError, match=message):
        kernel_names(names)
