"""Users' own functions of a reconstruction, and what a band offers."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import analysis as hg

Z = np.array([0, 0.3, 1, 1.9])


@pytest.fixture(scope="module")
def sets(catalogue_set):
    return [catalogue_set(name) for name in ("cc33", "union3", "desi-dr2")]


@pytest.fixture(scope="module")
def joint(sets):
    return hg.reconstruct(*sets)


def jerk(u):
    return 1 - 2 * (1 + u.z) * u.dH / u.H + (1 + u.z) ** 2 * (u.dH**2 + u.H * u.d2H) / u.H**2


def test_it_reproduces_the_named_curves(joint):
    for function, band in [
        (lambda u: (1 + u.z) * u.dH / u.H - 1, joint.deceleration(Z)),
        (lambda u: u.H / u.H0, joint.expansion(Z)),
        (lambda u: u.DA * (1 + u.z) ** 2, joint.luminosity_distance(Z)),
    ]:
        derived = joint.derive(function, Z)
        assert derived.draws == pytest.approx(band.draws, abs=1e-9)
        assert derived.covariance == pytest.approx(band.covariance, abs=1e-9)
        assert derived.extrapolated.tolist() == band.extrapolated.tolist()


@pytest.mark.parametrize(
    "options",
    [{"prior": hg.ShapePrior("m72", short_amplitude=0)}, {"model": "w0wa", "curvature": True}],
)
def test_derivatives_are_those_of_the_draws(options, sets):
    u, step = hg.reconstruct(*sets, **options).universes[:50].at(Z[1:]), 1e-5
    up, down = u.at(u.z + step), u.at(u.z - step)
    for name, slope in (("H", u.dH), ("dH", u.d2H), ("d2H", u.d3H)):
        difference = (getattr(up, name) - getattr(down, name)) / (2 * step)
        assert slope == pytest.approx(difference, rel=1e-5, abs=1e-3)


def test_the_jerk_is_one_in_lcdm_and_does_not_depend_on_the_grid(sets, joint):
    assert hg.reconstruct(*sets, model="lcdm").derive(jerk, Z).draws == pytest.approx(1)
    fine = joint.derive(jerk, np.linspace(0, 2, 201))
    assert fine.std[100] == pytest.approx(joint.derive(jerk, 1).std[0])


def test_one_number_keeps_its_correlations(joint):
    ratio = joint.derive(lambda u: u.at(1).H / u.at(0.9).H)
    assert ratio.draws == pytest.approx(np.divide(*joint.hubble([1, 0.9]).draws.T))
    assert joint.derive(lambda u: u.H0 * u.r_d).mean == pytest.approx(joint.h0_rd.mean)


def test_matter_comes_from_the_model_or_from_a_prior(joint, sets):
    matter = joint.derive(lambda u: u.omega_m, omega_m_prior=(0.3, 0.01))
    assert (matter.mean, matter.std) == pytest.approx((0.3, 0.01), abs=5e-4)
    w0wa = hg.reconstruct(*sets, model="w0wa")
    assert w0wa.equation_of_state(1).mean == pytest.approx(w0wa.w0.mean + w0wa.wa.mean / 2)
    assert w0wa.dark_energy_density(0).draws == pytest.approx(1)
    with pytest.raises(hg.DataError, match="leave `omega_m_prior` out"):
        w0wa.equation_of_state(1, (0.3, 0.01))
    with pytest.raises(hg.DataError, match="Give `omega_m_prior`"):
        joint.equation_of_state(1)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda u: u.d3H, "only 2 derivatives"),
        (lambda u: u.omega_m, "omega_m_prior"),
        (lambda u: u.dl, "Did you mean 'DL'"),
        (lambda u: np.sqrt(u.q), r"not finite for \d+ of 8192 draws at z = 0\."),
        (lambda u: u.H.T, "a row for each draw"),
        (lambda u: u.H[:, 0], "leave `z` out"),
        (lambda u: u.H + 0j, "real numbers"),
        (lambda u: u.at(30).H, "z ≤ 20"),
        ("H", "takes a function"),
    ],
)
def test_what_cannot_be_derived_is_refused(function, message, joint):
    with pytest.raises(hg.DataError, match=message):
        joint.derive(function, Z)


def test_a_function_cannot_change_the_result(joint):
    def doubling(u):
        u.H[:] *= 2
        return u.H

    before = joint.hubble(Z).mean
    band = joint.derive(doubling, Z)
    assert joint.hubble(Z).mean.tolist() == before.tolist()
    assert pickle.loads(pickle.dumps(band)).mean == pytest.approx(2 * before)


@pytest.mark.parametrize("sigmas", [1, 2])
def test_an_envelope_holds_whole_curves(sigmas, joint, cc):
    z, share = np.linspace(0, 2.3, 40), {1: 0.683, 2: 0.954}[sigmas]
    gaussian = hg.fit(cc, "m32").predict(z)
    fresh = np.random.default_rng(5).multivariate_normal(gaussian.mean, gaussian.covariance, 20_000)
    cases = [(gaussian, fresh, None)]
    cases += [(b, b.draws, b.weights) for b in (joint.deceleration(z), joint.expansion(z))]
    for band, draws, weights in cases:
        low, high = band.envelope(sigmas)
        held = np.average(np.all((low <= draws) & (draws <= high), axis=1), weights=weights)
        assert held == pytest.approx(share, abs=0.015)
        assert np.all((high - low)[1:] > 1.1 * np.ptp(band.interval(sigmas), axis=0)[1:])


def test_a_band_is_drawn_on_the_users_axes(joint):
    axes, band = Figure().subplots(), joint.hubble(Z[::-1])
    assert band.plot(axes, "ours", color="red") is axes
    assert axes.get_ylabel() == "$H$ [km/s/Mpc]"
    assert axes.get_legend_handles_labels()[1] == ["ours"]
    assert axes.lines[0].get_ydata()[1:] == pytest.approx(band.median[::-1][1:])
    assert axes.dataLim.y1 == pytest.approx(band.interval(2)[1].max())


def test_results_show_as_tables_in_which_names_stay_text(cc):
    history = hg.reconstruct(hg.Dataset(cc.z, cc.values, cc.covariance, "hubble", name="<i>x"))
    for result in (history, history.hubble(Z), hg.compare({"<i>x": history})):
        assert "<table" in result._repr_html_()
        assert "<i>" not in result._repr_html_()
    assert str(history.h0) in history._repr_html_()


@pytest.mark.parametrize("curve", ["expansion", "deceleration", "luminosity_distance"])
def test_a_fine_grid_gives_the_band_of_a_coarse_one(curve):
    curve = getattr(hg.reconstruct(hg.load("cc33")), curve)
    z = np.random.default_rng(0).uniform(0, 3, 100_000)
    fine, exact = curve(z), curve(z[:200])
    assert np.abs((fine.mean[:200] - exact.mean) / exact.std).max() < 1e-3
    assert fine.std[:200] == pytest.approx(exact.std, rel=1e-3)
    for sigmas in (1, 1.5):
        edges = np.array(fine.interval(sigmas))[:, :200]
        assert np.abs((edges - exact.interval(sigmas)) / exact.std).max() < 0.04
    assert np.array_equal(fine.extrapolated[:200], exact.extrapolated)
    with pytest.raises(ValueError, match="up to 20,000 redshifts"):
        fine.envelope()
    assert curve(z[:1500]).draws[:, :200] == pytest.approx(exact.draws)


def test_a_probe_needs_no_scale_and_its_result_pickles():
    ratio = hg.Probe("ratio", [1], [1.8], [[0.01**2]], lambda u: u.H / u.H0)
    history = pickle.loads(pickle.dumps(hg.reconstruct(ratio, hg.load("union3"))))
    assert not history.has_scale
    assert history.expansion(1).mean == pytest.approx(1.8, abs=0.005)
