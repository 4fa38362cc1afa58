"""Mocks of any truth, and results side by side."""

import numpy as np
import pytest
from astropy.cosmology import Flatw0waCDM, Planck18
from matplotlib.figure import Figure

import analysis as hg

TRUE = Flatw0waCDM(67, 0.32, w0=-0.8, wa=-0.6)


@pytest.fixture(scope="module")
def sets(catalogue_set):
    return [catalogue_set(name) for name in ("cc33", "union3", "desi-dr2")]


@pytest.mark.parametrize(
    "truth",
    [
        {"cosmology": (0.32, -0.8, -0.6), "h0": 67},
        {"cosmology": TRUE},
        {"cosmology": TRUE.H},
        {"cosmology": lambda z: TRUE.H(z).value},
        {"cosmology": TRUE.efunc, "h0": 67},
    ],
)
def test_every_form_of_a_truth_gives_astropys_values(truth, sets):
    cc, sn, bao = hg.simulate(*sets, **truth, r_d=147, noise=False)
    assert cc.values == pytest.approx(TRUE.H(cc.z).value, rel=1e-7)
    assert np.ptp(sn.values - TRUE.distmod(sn.z).value) < 1e-5
    rows = bao.quantity == "DM"
    distances = TRUE.comoving_distance(bao.z[rows]).value
    assert bao.values[rows] == pytest.approx(distances / 147, rel=1e-6)


def test_the_noise_has_the_covariance_and_follows_the_seed(sets):
    bao = sets[2]
    (exact,) = hg.simulate(bao, noise=False)
    noise = [bao.whiten(hg.simulate(bao, seed=s)[0].values - exact.values) for s in range(300)]
    assert np.abs(np.cov(noise, rowvar=False) - np.eye(13)).max() < 0.3
    assert np.array_equal(*(hg.simulate(bao, seed=3)[0].values for _ in range(2)))


def test_a_forecast_needs_no_real_values():
    z = np.linspace(0.1, 2, 10)
    for values in (np.zeros(10), np.ones(10)):
        survey = hg.Dataset(z, values, 25 * np.eye(10), "hubble")
        (mock,) = hg.simulate(survey, cosmology=Planck18, noise=False)
        assert mock.values == pytest.approx(Planck18.H(z).value)


@pytest.mark.parametrize(
    "options",
    [
        {"cosmology": (0.3, -1)},
        {"cosmology": "lcdm"},
        {"cosmology": lambda z: 70 - 100 * z},
        {"cosmology": lambda z: 70},
        {"cosmology": TRUE, "omega_k": 0.1},
        {"omega_k": -30},
        {"seed": -1},
        {"r_d": 0},
    ],
)
def test_a_bad_truth_is_refused(options, sets):
    with pytest.raises(hg.DataError):
        hg.simulate(*sets, **options)


def test_coverage_takes_any_truth_and_any_quantity(sets, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")
    quantities = {"w": None, "Om": None, "speed": lambda u: u.E / (1 + u.z)}
    truths = [(0.32, -0.8, -0.6), TRUE, TRUE.efunc]
    options = {"z": [0.5], "mocks": 2, "omega_m_prior": (0.32, 0.01)}
    report = hg.coverage(*sets, cosmologies=truths, quantities=quantities, **options)
    rate = TRUE.efunc(0.5)
    expected = [TRUE.w(0.5), (rate**2 - 1) / (1.5**3 - 1), rate / 1.5]
    assert report.truth[..., 0] == pytest.approx(np.tile(expected, (3, 1)), rel=1e-5)
    assert np.all(abs(report.means - report.truth) < 4 * report.stds)
    assert set(report.to_frame().quantity) == set(quantities)


def test_a_comparison(sets):
    fits = {"all $x": hg.reconstruct(*sets), "_shapes": hg.reconstruct(*sets[1:], model="w0wa")}
    both = hg.compare(fits)
    assert both.table.loc["all $x", "H0"] == fits["all $x"].h0.mean
    assert both.table.loc["_shapes", "w0_high68"] == fits["_shapes"].w0.interval()[1]
    assert np.isnan(both.table.loc["_shapes", "H0"])
    assert fits["_shapes"].w0.latex() in both.to_latex()
    assert r"all \$x" in both.to_latex()
    axes = both.plot("deceleration", Figure().subplots())
    assert len(axes.get_legend().texts) == 2
    axes.figure.draw_without_rendering()
    with pytest.raises(hg.DataError, match="different units"):
        both.plot("hubble", axes)
    with pytest.raises(hg.DataError, match="by label"):
        hg.compare(list(fits.values()))
