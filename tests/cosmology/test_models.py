"""Distances and predictions against astropy."""

import numpy as np
import pytest
from astropy.cosmology import Flatw0waCDM

from analysis.common.errors import DataError
from analysis.cosmology.grid import LIGHT_SPEED, NODES
from analysis.cosmology.history import History
from analysis.cosmology.lcdm import fit_lcdm, predict
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import Cosmology
from analysis.cosmology.scales import find_scales
from analysis.datasets import Dataset

MODELS = [(0.3, -1, 0), (0.32, -0.75, -0.86), (0.2, -1.3, 0.6), (1, -1, 0)]
Z = np.array([0.001, 0.03, 0.4, 1.1, 2.33, 8, 20])
H0, RD, MB = 70.0, 147.0, -19.3


def oracle(model):
    return Flatw0waCDM(H0=H0, Om0=model[0], w0=model[1], wa=model[2])


def exact_data(model):
    """One set of each kind, from astropy, with errors of one part in 10⁵."""
    cosmo, helio = oracle(model), Z * 1.01 + 1e-4
    hubble, transverse = cosmo.H(Z).value, cosmo.comoving_distance(Z).value
    radial = LIGHT_SPEED / hubble
    bao = np.r_[transverse, radial, np.cbrt(Z * transverse**2 * radial)] / RD
    magnitudes = 5 * np.log10((1 + helio) * transverse) + 25 + MB
    labels = np.repeat(["DM", "DH", "DV"], len(Z))
    return [
        Dataset(Z, hubble, np.diag(1e-5 * hubble) ** 2, "hubble"),
        Dataset(Z, magnitudes, 4e-10 * np.eye(len(Z)), "supernova", z_helio=helio),
        Dataset(np.tile(Z, 3), bao, np.diag(1e-5 * bao) ** 2, "bao", quantity=labels),
    ]


SCALES = [H0, MB + 25 + 5 * np.log10(LIGHT_SPEED / H0), LIGHT_SPEED / (H0 * RD)]


def parameters(model):
    q = Cosmology(*model).deceleration(np.expm1(NODES))
    return np.r_[q, np.log(SCALES[0]), np.log(SCALES[2]), SCALES[1]]


def exact_history(model):
    """A history whose every draw is the model."""
    scales = find_scales(exact_data(model), None, None, None)
    draws, rows = np.tile(parameters(model), (50, 1)), {"cc": 7, "sn": 7, "bao": 21}
    return History(draws, np.full(50, 0.02), scales, (Z[0], Z[-1]), rows, {}, ())


@pytest.mark.parametrize("model", MODELS)
def test_predictions(model):
    for data, scale in zip(exact_data(model), SCALES, strict=True):
        assert predict(Cosmology(*model), data, scale) == pytest.approx(data.values, rel=1e-8)


@pytest.mark.parametrize("model", MODELS)
def test_the_likelihood_sees_what_astropy_does(model):
    datasets = exact_data(model)
    likelihood = Likelihood(datasets, find_scales(datasets, None, None, None))
    assert sum(likelihood.chi2(parameters(model)[None], [1])) < 35  # 35 rows, each good to 1e-5


@pytest.mark.parametrize("model", MODELS)
def test_curves(model):
    history, cosmo = exact_history(model), oracle(model)
    for name in ("comoving_distance", "luminosity_distance", "angular_diameter_distance"):
        band = getattr(history, name)(Z)
        assert band.unit == "Mpc"
        assert band.mean == pytest.approx(getattr(cosmo, name)(Z).value, rel=1e-5)
    assert history.hubble(Z).mean == pytest.approx(cosmo.H(Z).value, rel=1e-5)
    q = (cosmo.Om(Z) + cosmo.Ode(Z) * (1 + 3 * cosmo.w(Z))) / 2
    assert history.deceleration(Z).mean == pytest.approx(q, abs=1e-5)
    om = (cosmo.efunc(Z) ** 2 - 1) / ((1 + Z) ** 3 - 1)
    assert history.om(Z).mean == pytest.approx(om, abs=1e-5)
    assert history.sound_horizon.mean == pytest.approx(RD)
    assert history.absolute_magnitudes["sn"].mean == pytest.approx(MB)


@pytest.mark.parametrize("model", MODELS[:3])
def test_the_equation_of_state(model):
    w = exact_history(model).equation_of_state(Z[:5], (model[0], 1e-9))
    assert w.mean == pytest.approx(oracle(model).w(Z[:5]), abs=1e-3)


def test_lcdm_has_a_constant_om_and_a_known_transition():
    history = exact_history((0.3, -1, 0))
    assert history.om([0, 1e-9, 1]).mean == pytest.approx(0.3, abs=1e-6)
    assert history.transition_redshift.mean == pytest.approx(np.cbrt(1.4 / 0.3) - 1, abs=1e-3)


def test_matter_alone_has_no_transition():
    with pytest.raises(DataError, match="do not locate the transition"):
        _ = exact_history((1, -1, 0)).transition_redshift


def test_the_lcdm_fit_recovers_exact_data():
    found = fit_lcdm(*exact_data((0.27, -1, 0)))
    assert found.omega_m == pytest.approx(0.27, abs=1e-6)
    assert found.scales == pytest.approx(SCALES, rel=1e-6)
    assert found.h0 == pytest.approx(oracle((0.27, -1, 0)).H0.value, rel=1e-6)


@pytest.mark.parametrize(
    ("name", "chi2"), [("cc31", 14.52), ("union3", 23.96), ("desi-dr2", 10.27)]
)
def test_the_lcdm_fit_of_published_data(name, chi2, catalogue_set):
    assert fit_lcdm(catalogue_set(name)).chi2 == pytest.approx(chi2, abs=0.01)


def test_sets_of_one_kind_share_their_scale(cc):
    parts = fit_lcdm(cc.cut(z_max=0.5), cc.cut(z_min=0.5))
    assert (parts.chi2, parts.h0) == pytest.approx((fit_lcdm(cc).chi2, fit_lcdm(cc).h0))
