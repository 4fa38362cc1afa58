"""The CMB, the Cepheids and the model dark-energy, against CAMB and published results."""

from dataclasses import replace

import camb
import numpy as np
import pytest
from astropy.cosmology import Flatw0waCDM

import analysis as hg
from analysis.cosmology.early import NEUTRINO_DENSITY
from analysis.cosmology.models import DarkEnergy, W0waCdm
from analysis.cosmology.models.dark_energy import ONE_MINUS_A
from analysis.cosmology.probes import probes_of
from analysis.cosmology.universe import Universe


@pytest.fixture
def sets(catalogue_set):
    return lambda names: [catalogue_set(name) for name in f"desi-dr2 {names}".split()]


def drawn_universes(count):
    low, high = (60, 0.0215, 0.136, -1.3, -1.8, -0.01), (75, 0.023, 0.148, -0.5, 0, 0.01)
    return [
        (68, 0.02223, 0.142, -1, 0, 0),
        *np.random.default_rng(3).uniform(low, high, (count, 6)),
    ]


@pytest.mark.parametrize("free_form", [False, True])
@pytest.mark.parametrize("parameters", drawn_universes(6))
def test_the_early_universe_against_camb(parameters, free_form, catalogue_set):
    h0, omega_b, omega_bc, w0, wa, omega_k = parameters
    given = {"H0": h0, "ombh2": omega_b, "omch2": omega_bc - omega_b, "omk": omega_k, "mnu": 0.06}
    theirs = camb.get_background(camb.set_params(**given, w=w0, wa=wa, dark_energy_model="ppf"))
    omega_m = (omega_bc + NEUTRINO_DENSITY) / (h0 / 100) ** 2
    values = {"H0": h0, "omega_m": omega_m, "omega_b_h2": omega_b, "omega_k": omega_k}
    values |= {"w0": w0, "wa": wa, "w_nodes": w0 + wa * ONE_MINUS_A}
    model = (DarkEnergy if free_form else W0waCdm)(recombination=True)
    z = np.array([0.1, 0.7, 2.33, 50, 1000])
    u = Universe(model, {name: np.atleast_2d(v) for name, v in values.items()}, True, z)
    ((theta, *densities),) = probes_of([catalogue_set("planck-early")])[0].prediction(u)
    assert theta == pytest.approx(theirs.get_derived_params()["thetastar"] / 100, rel=3e-5)
    assert densities == pytest.approx([omega_b, omega_bc])
    assert u.r_d.item() == pytest.approx(theirs.get_derived_params()["rdrag"], rel=3e-5)
    assert u.H[0] == pytest.approx(theirs.hubble_parameter(z), rel=3e-5)
    assert u.DA[0] == pytest.approx(theirs.angular_diameter_distance(z), rel=3e-5)
    slope = (theirs.hubble_parameter(z * 1.001) - theirs.hubble_parameter(z * 0.999)) / (0.002 * z)
    assert u.dH[0] == pytest.approx(slope, rel=2e-4)


@pytest.mark.parametrize(
    ("names", "lcdm", "gain", "sigma", "log_b"),
    [
        ("planck-early", 15.16, 8.02, 1.7, -0.1),
        ("planck-early pantheon-plus", 1420.95, 7.57, 2.0, 0.2),
        ("planck-early union3", 43.59, 13.79, 2.8, 1.7),
        ("planck-early des-dovekie", 1650.28, 10.79, 2.4, 0.8),
    ],
)
def test_the_distance_from_lcdm_with_the_cmb(names, lcdm, gain, sigma, log_b, sets):
    assert hg.reconstruct(*sets(names), model="lcdm").best_chi2 == pytest.approx(lcdm, abs=0.05)
    result = hg.lcdm_test(*sets(names))
    assert result.delta_chi2 == pytest.approx(gain, abs=0.05)
    assert (result.sigma, result.log_bayes_factor) == pytest.approx((sigma, log_b), abs=0.1)


@pytest.mark.parametrize(
    ("names", "published"),
    [
        ("union3", {"w0": (-0.70, 0.11), "wa": (-0.99, 0.57), "omega_m": (0.328, 0.0165)}),
        ("pantheon-plus", {"w0": (-0.888, 0.06), "wa": (-0.17, 0.46), "omega_m": (0.298, 0.018)}),
        (
            "planck-early",
            {
                "w0": (-0.43, 0.22),
                "wa": (-1.72, 0.64),
                "omega_m": (0.353, 0.022),
                "H0": (63.7, 1.95),
            },
        ),
    ],
)
def test_desis_published_posteriors(names, published, sets):
    found = hg.reconstruct(*sets(names), model="w0wa").estimates
    for name, (mean, sigma) in published.items():
        # DESI quotes 68% intervals, which for a skewed posterior are narrower than ±σ.
        assert np.ptp(found[name].interval()) / 2 == pytest.approx(sigma, rel=0.15)
        assert found[name].mean == pytest.approx(mean, abs=0.15 * sigma)


def test_lcdm_with_the_cmb_flat_and_curved(sets):
    flat = hg.reconstruct(*sets("planck-early"), model="lcdm")
    assert (flat.h0.mean, flat.h0.std) == pytest.approx((68.36, 0.30), abs=0.02)
    assert flat.omega_m.mean == pytest.approx(0.3005, abs=3e-4)
    curved = hg.reconstruct(*sets("planck-early"), model="lcdm", curvature=True).omega_k
    assert (curved.mean, curved.std) == pytest.approx((0.0025, 0.0012), abs=1e-4)


def test_the_cepheids_set_the_scale(catalogue_set):
    data = catalogue_set("pantheon-plus-sh0es")
    assert (len(data), data.calibrators.sum()) == (1657, 77)
    fit = hg.reconstruct(data, model="lcdm")
    assert (fit.best_chi2, fit.omega_m.mean) == pytest.approx((1452.02, 0.332), abs=0.01)
    assert (fit.h0.mean, fit.h0.std) == pytest.approx((73.5, 1.0), abs=0.06)
    (magnitude,) = fit.absolute_magnitudes.values()
    assert (magnitude.mean, magnitude.std) == pytest.approx((-19.244, 0.030), abs=0.001)
    flow = data.cut(0.023, 0.15)
    assert flow.calibrators.sum() == 77
    (mock,) = hg.simulate(flow, h0=65, noise=False)
    assert hg.reconstruct(mock, model="lcdm").h0.mean == pytest.approx(65, abs=0.2)
    with pytest.raises(hg.DataError, match="Leave `mb_prior` out"):
        hg.reconstruct(flow, mb_prior=(-19.25, 0.03))
    with pytest.raises(hg.DataError, match="calibrators"):
        hg.fit(flow)


def test_the_cmb_brings_the_model_that_it_needs(sets):
    history = hg.reconstruct(*sets("planck-early des-dovekie"))
    assert (history.model, history.z_range[1]) == ("dark-energy", 2.33)
    assert "dark-energy model" in repr(history)
    assert history.equation_of_state(0.5).std <= 0.10
    assert history.sound_horizon.std < 0.3
    assert history.dark_energy_density(np.linspace(0, 10, 11)).draws.min() > 0


def test_a_known_crossing_is_found_and_an_absent_one_is_not(sets):
    *late, cmb = sets("union3 planck-early")
    sharp = [cmb, *(replace(data, covariance=data.covariance / 100) for data in late)]
    truth = Flatw0waCDM(67, 0.317, w0=-0.7, wa=-1)
    crossing = hg.reconstruct(*hg.simulate(*sharp, cosmology=truth, noise=False)).crossing_redshift
    assert crossing.median == pytest.approx(0.3 / 0.7, abs=0.03)
    history = hg.reconstruct(*hg.simulate(*sharp, cosmology=(0.31, -0.7, 0), noise=False))
    assert history.crossing_probability < 0.2
    with pytest.raises(hg.DataError, match="probability that w crosses"):
        _ = history.crossing_redshift


def test_what_the_cmb_cannot_go_with_is_refused(sets):
    bao, cmb = sets("planck-early")
    for datasets, options, message in [
        ([bao, cmb], {"model": "deceleration"}, "cannot reach the CMB"),
        ([bao, cmb], {"rd_prior": (147, 1)}, "Leave `rd_prior` out"),
        ([cmb], {}, "no history"),
        ([bao, cmb, cmb], {}, "in common"),
        ([bao, cmb.with_values(cmb.values * [100, 1, 1])], {}, "in radians"),
        ([bao], {"omega_m_prior": (0.3, 0.01)}, "model that fits"),
    ]:
        with pytest.raises(hg.DataError, match=message):
            hg.reconstruct(*datasets, **options)
    with pytest.raises(hg.DataError, match="how much is matter"):
        hg.simulate(bao, cmb, cosmology=lambda z: 70 * (1 + z))


@pytest.mark.validation
@pytest.mark.parametrize("truth", [(0.31, -1, 0), (0.32, -0.75, -0.86), (0.29, -1.15, 0.3)])
def test_the_bands_of_w_cover(truth, sets):
    options = {"z": np.linspace(0, 1.5, 7), "quantities": ["w"], "mocks": 200, "seed": 2106}
    report = hg.coverage(*sets("planck-early des-dovekie"), cosmologies=[truth], **options)
    print(truth, report.share(1).round(2), report.share(2).round(2), report.refused)
    assert report.share(1).min() >= 0.60
    assert report.share(2).min() >= 0.90
    assert report.refused <= 1


def test_the_tail_in_which_dark_energy_stands_in_for_matter(sets):
    """The reference is the Metropolis sampler of test_w_against_sampler.py."""
    omega_m = hg.reconstruct(*sets("union3"), model="dark-energy").omega_m
    assert omega_m.weights @ (omega_m.draws < 0.25) == pytest.approx(0.045, abs=0.012)


def test_two_sets_share_the_baryon_density(sets):
    bao, cmb = sets("planck-early")
    angle, baryons = (cmb[cmb.quantity == name] for name in ("theta_star", "omega_b"))
    bbn = hg.Dataset(baryons.z, [0.0222], [[0.00055**2]], "cmb", quantity=["omega_b"], name="BBN")
    fitted = hg.reconstruct(bao, angle, bbn, model="lcdm").h0
    assert (fitted.mean, fitted.std) == pytest.approx((68.45, 0.47), abs=0.07)  # DESI DR2's
