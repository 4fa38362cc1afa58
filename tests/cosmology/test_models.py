"""Distances and predictions against astropy."""

import numpy as np
import pytest
from astropy.cosmology import Flatw0waCDM

from analysis.common.errors import DataError
from analysis.cosmology.history import History
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models.deceleration import Deceleration
from analysis.cosmology.models.friedmann import LambdaCdm, W0waCdm
from analysis.cosmology.probes import probes_of
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import LIGHT_SPEED, Universe
from analysis.datasets import Dataset

MODELS = [(0.3, -1, 0), (0.32, -0.75, -0.86), (0.2, -1.3, 0.6), (1, -1, 0)]
Z = np.array([0.001, 0.03, 0.4, 1.1, 2.33, 8, 20])
NUMBERS = dict.fromkeys(["H0", "H0_rd"], ("km / (Mpc s)", (0, np.inf)))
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


def universe(model, free_form, count=1):
    """Copies of a universe, as w0wa or as q at the nodes."""
    cosmo, z = oracle(model), np.expm1(Deceleration.grid.nodes)
    q = {"q_nodes": (cosmo.Om(z) + cosmo.Ode(z) * (1 + 3 * cosmo.w(z))) / 2}
    shape = q if free_form else dict(zip(("omega_m", "w0", "wa"), model, strict=True))
    offset = MB + 25 + 5 * np.log10(LIGHT_SPEED / H0)
    values = shape | {"H0": H0, "H0_rd": H0 * RD, "offset (data [2])": offset}
    columns = {name: np.tile(value, (count, 1)) for name, value in values.items()}
    return Universe(Deceleration() if free_form else W0waCdm(), columns, True)


def exact_history(model):
    """A history whose every draw is the model."""
    survey = Survey(probes_of(exact_data(model)))
    return History(universe(model, True, 50), np.full(50, 0.02), survey, NUMBERS, None, {})


@pytest.mark.parametrize("free_form", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_predictions(model, free_form):
    for probe in probes_of(exact_data(model)):
        found = probe.prediction(universe(model, free_form))[0]
        assert found == pytest.approx(probe.values, rel=1e-5 if free_form else 1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_a_large_set_is_reduced_to_the_chi2_of_its_rows(model):
    random = np.random.default_rng(1)
    z = random.uniform(0.01, 2.5, 300)
    covariance = np.diag(random.uniform(1, 2, 300)) + 0.3
    sets = [
        Dataset(z, 70 * (1 + z), covariance, "hubble"),
        Dataset(z, 24 + 5 * np.log10(z), covariance / 100, "supernova", z_helio=z + 1e-3),
        Dataset(z, 15 + z, covariance, "bao", quantity=random.choice(["DM", "DH", "DV"], 300)),
    ]
    survey, u = Survey(probes_of(sets)), universe(model, False)
    for probe in survey.probes:
        reduced = probe.residuals(W0waCdm().grid, survey.fiducial)(u)
        rest = probe.prediction(u)[0] - probe.values
        assert reduced.size < 100
        exact = rest @ np.linalg.solve(probe.data.covariance, rest)
        assert np.sum(reduced**2) == pytest.approx(exact, rel=1e-5)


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
    assert history.absolute_magnitudes["data [2]"].mean == pytest.approx(MB)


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


def lcdm(*datasets):
    likelihood = Likelihood(LambdaCdm(), Survey(probes_of(datasets)))
    return likelihood.universes(likelihood.best_fit), likelihood.least_chi2


def test_the_lcdm_fit_recovers_exact_data():
    best, _ = lcdm(*exact_data((0.27, -1, 0)))
    assert np.ravel([best.omega_m, best.H0, best.r_d]) == pytest.approx([0.27, H0, RD], rel=2e-6)


@pytest.mark.parametrize(
    ("name", "chi2"), [("cc31", 14.52), ("union3", 23.96), ("desi-dr2", 10.27)]
)
def test_the_lcdm_fit_of_published_data(name, chi2, catalogue_set):
    assert lcdm(catalogue_set(name))[1] == pytest.approx(chi2, abs=0.01)


def test_sets_of_one_kind_share_their_scale(cc):
    assert lcdm(cc.cut(z_max=0.5), cc.cut(z_min=0.5))[1] == pytest.approx(lcdm(cc)[1])
