"""Curvature and distance duality."""

import numpy as np
import pytest
from astropy.cosmology import LambdaCDM, w0waCDM

import analysis as hg
from analysis.cosmology.models import Deceleration, W0waCdm
from analysis.cosmology.universe import Universe

Z = np.array([0.001, 0.4, 1.1, 2.33, 8, 20])


@pytest.mark.parametrize("free_form", [False, True])
@pytest.mark.parametrize("omega_k", [-0.2, -1e-9, 0, 0.003, 0.3])
def test_curved_space_against_astropy(omega_k, free_form):
    cosmo = w0waCDM(70, 0.3, 0.7 - omega_k, w0=-0.9, wa=-0.4)
    z = np.expm1(Deceleration.grid.nodes)
    q = (cosmo.Om(z) + cosmo.Ode(z) * (1 + 3 * cosmo.w(z))) / 2
    values = {"H0": 70, "omega_m": 0.3, "w0": -0.9, "wa": -0.4, "omega_k": omega_k, "q_nodes": q}
    model = Deceleration() if free_form else W0waCdm()
    u = Universe(model, {name: np.atleast_2d(v) for name, v in values.items()}, True, Z)
    for ours, theirs in [
        (u.H, cosmo.H(Z)),
        (u.DC, cosmo.comoving_distance(Z)),
        (u.DM, cosmo.comoving_transverse_distance(Z)),
        (u.DL, cosmo.luminosity_distance(Z)),
        (u.DA, cosmo.angular_diameter_distance(Z)),
        (u.lookback_time, cosmo.lookback_time(Z)),
    ]:
        assert ours[0] == pytest.approx(theirs.value, rel=1e-5)
    assert u.w[0, :4] == pytest.approx(cosmo.w(Z[:4]), abs=1e-3)
    assert u.rho_de[0, :4] == pytest.approx(cosmo.de_density_scale(Z[:4]), abs=1e-3)
    assert pytest.approx(u.DL * (1 + Z) ** 0.1) == u.given(duality=np.array([[0.1]])).DL


@pytest.mark.parametrize("model", ["deceleration", "lcdm"])
def test_both_are_recovered_from_data_without_noise(model, catalogue_set):
    sets = [catalogue_set(name) for name in ("cc33", "union3", "desi-dr2")]
    mocks = hg.simulate(*sets, cosmology=LambdaCDM(68, 0.3, 0.55), duality=-0.08, noise=False)
    history = hg.reconstruct(*mocks, model=model, curvature=True, duality=True)
    for found, truth in ((history.omega_k, 0.15), (history.duality, -0.08), (history.h0, 68)):
        assert abs(found.mean - truth) < 0.3 * found.std
    assert history.omega_k.std < 0.15
    assert history.duality.std < 0.07
    assert "curved space" in repr(history)


@pytest.mark.parametrize(
    ("names", "options", "advice"),
    [
        ("union3", {"curvature": True}, "add H.z. data or radial BAO"),
        ("cc31", {"curvature": True}, "cannot tell Ωk"),
        ("union3", {"duality": True}, "together with H.z. data"),
        ("cc31 desi-dr2", {"duality": True}, "needs supernovae"),
        ("cc31 union3", {"curvature": True, "duality": True}, "use BAO"),
        ("cc31", {"duality": True, "model": "lcdm"}, "mostly that of its prior"),
        ("cc31", {"curvature": "no"}, "True or False"),
    ],
)
def test_data_that_cannot_tell_are_refused(names, options, advice, catalogue_set):
    with pytest.raises(hg.DataError, match=advice):
        hg.reconstruct(*map(catalogue_set, names.split()), **options)


@pytest.mark.parametrize("names", ["cc31 union3", "desi-dr2"])
def test_data_that_can_tell_are_taken(names, catalogue_set):
    assert hg.reconstruct(*map(catalogue_set, names.split()), curvature=True).omega_k.std < 0.5


def test_what_was_assumed_is_no_measurement(cc):
    history = hg.reconstruct(cc)
    for name in ("omega_k", "duality", "omega_m", "w0", "best_chi2"):
        with pytest.raises(hg.DataError):
            getattr(history, name)


@pytest.mark.validation
@pytest.mark.parametrize(
    ("names", "truth"),
    [
        ("cc33 union3 desi-dr2", {"omega_k": 0.1, "duality": -0.05}),
        ("union3 desi-dr2", {"omega_k": -0.1}),
        ("cc31 union3", {"omega_k": 0.1}),
        ("cc31 union3", {"duality": 0.1}),
    ],
)
def test_mocks_give_no_bias_and_honest_errors(names, truth, catalogue_set):
    sets, pulls = [catalogue_set(name) for name in names.split()], []
    free = {"curvature": "omega_k" in truth, "duality": "duality" in truth}
    for seed in range(300):
        found = hg.reconstruct(*hg.simulate(*sets, seed=seed, **truth), **free).parameters
        pulls.append([(found[name].mean - true) / found[name].std for name, true in truth.items()])
    print(names, truth, "pulls:", np.mean(pulls, 0).round(2), "±", np.std(pulls, 0).round(2))
    assert np.all(np.abs(np.mean(pulls, 0)) < 0.25)
    assert np.all(np.abs(np.std(pulls, 0) - 1) < 0.2)
