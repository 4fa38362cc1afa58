"""Distances, F_AP, users' own probes, and the models with few parameters."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM, LambdaCDM
from scipy.special import softmax

import analysis as hg

TRUE = FlatLambdaCDM(73, 0.3)
Z = np.array([0.1, 0.4, 0.9, 1.6])


def time_delay_distance(u):
    lens, source = u.DM.T
    return lens * source / u.transverse(u.DC[:, 1] - u.DC[:, 0])


@pytest.fixture(scope="module")
def shapes(catalogue_set):
    return hg.simulate(catalogue_set("union3"), catalogue_set("desi-dr2"), noise=False)


@pytest.mark.parametrize("quantity", ["DL", "DA", "DM"])
def test_distances_set_the_scale(quantity, shapes):
    values = TRUE.comoving_distance(Z).value * (1 + Z) ** {"DL": 1, "DA": -1, "DM": 0}[quantity]
    data = hg.Dataset(Z, values, np.diag(0.02 * values) ** 2, "distance", quantity=quantity)
    history = hg.reconstruct(data, *shapes)
    assert history.h0.mean == pytest.approx(73, abs=0.4)
    assert history.h0.unit == "km / (Mpc s)"
    assert hg.reconstruct(data).luminosity_distance(0.4).unit == "Mpc"


def test_fap_needs_no_sound_horizon():
    values = (TRUE.comoving_distance(Z) / TRUE.hubble_distance * TRUE.efunc(Z)).value
    data = hg.Dataset(Z, values, np.diag(0.003 * values) ** 2, "bao", quantity="FAP")
    history = hg.reconstruct(data, model="lcdm")
    assert history.omega_m.mean == pytest.approx(0.3, abs=0.001)
    assert "H0 r_d" not in history.estimates


@pytest.mark.parametrize("name", ["cc33", "desi-dr2"])
def test_a_probe_gives_what_its_data_set_gives(name, catalogue_set):
    data = catalogue_set(name)

    def predict(u):
        if data.quantity is None:
            return u.H
        return np.select([data.quantity == "DM", data.quantity == "DH"], [u.DM, u.DH], u.DV) / u.r_d

    ours = hg.reconstruct(hg.Probe("mine", data.z, data.values, data.covariance, predict))
    theirs = hg.reconstruct(data)
    assert ours.estimates.keys() == theirs.estimates.keys()
    for label, one in theirs.estimates.items():
        assert ours.estimates[label].mean == pytest.approx(one.mean, abs=0.02 * one.std)


def test_a_lens_in_curved_space(shapes):
    cosmo = LambdaCDM(73, 0.3, 0.6)
    d_l, d_s = cosmo.angular_diameter_distance([0.5, 2]).value
    radial = (cosmo.comoving_distance(2) - cosmo.comoving_distance(0.5)) / cosmo.hubble_distance
    d_ls = cosmo.hubble_distance.value * np.sinh(0.1**0.5 * radial.value) / 0.1**0.5 / 3
    lens = hg.Probe("lens", [0.5, 2], [3000], [[60**2]], time_delay_distance)
    mocks = hg.simulate(lens, *shapes, cosmology=cosmo, noise=False)
    assert mocks[0].values == pytest.approx([1.5 * d_l * d_s / d_ls], rel=1e-6)
    history = hg.reconstruct(*mocks, curvature=True)
    assert history.h0.mean == pytest.approx(73, abs=0.3 * history.h0.std)


def test_a_probe_may_have_parameters_of_its_own(shapes):
    def predict(u):
        return u.H0 * (1 - u.kappa)

    probe = hg.Probe("sheet", [0], [70], [[0.01]], predict, parameters={"kappa": (0, 0.05)})
    history = hg.reconstruct(probe, *shapes)
    assert history.parameters["kappa"].std == pytest.approx(0.05, rel=0.05)
    assert history.h0.std == pytest.approx(3.5, rel=0.05)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"predict": lambda u: u.DL.T}, "a row for each universe"),
        ({"predict": lambda u: np.log(-u.DL)}, "not finite"),
        ({"predict": lambda u: u.omega_m * u.DL}, "Choose a model that fits"),
        ({"predict": 3}, "must be a function"),
        ({"covariance": [1, 1]}, "np.diag"),
        ({"z": [0.1, 30]}, "ends at z = 20"),
        ({"parameters": {"H": (0, 1)}}, "has `H` already"),
        ({"parameters": {"k": (0, 0)}}, "sigma above 0"),
    ],
)
def test_a_bad_probe_is_refused(changed, message, cc):
    given = {"z": [0.1, 0.2], "values": [460, 980], "covariance": 400 * np.eye(2)}
    with pytest.raises(hg.DataError, match=message):
        hg.reconstruct(cc, hg.Probe("mine", **{**given, "predict": lambda u: u.DL, **changed}))


def test_a_curve_is_sent_to_the_methods_that_take_it():
    with pytest.raises(hg.DataError, match="`fit` and `evidence` take it"):
        hg.reconstruct(hg.Dataset(Z, Z, np.eye(4), "curve"))


def on_a_grid(datasets, omega_m, w0, wa):
    """The posterior of (Ωm, w0, wa) by brute force, with each scale integrated out."""
    points = np.stack(np.meshgrid(omega_m, w0, wa), -1).reshape(-1, 3)
    points = points[points[:, 1] + points[:, 2] < 0]
    m, a, b = points.T[..., None, None]
    nodes, weights = np.polynomial.legendre.leggauss(6)
    log_posterior = 0
    for data in datasets:
        z = np.c_[np.outer(data.z, (nodes + 1) / 2), data.z]
        dark = (1 + z) ** (3 * (1 + a + b)) * np.exp(-3 * b * z / (1 + z))
        radial = (m * (1 + z) ** 3 + (1 - m) * dark) ** -0.5
        d_h, d_m = radial[..., -1], radial[..., :-1] @ weights * data.z / 2
        precision = np.linalg.inv(data.covariance)
        if data.kind == "supernova":
            rest, along = data.values - 5 * np.log10(d_m * (1 + data.z)), np.ones_like(d_m)
        elif data.kind == "hubble":
            rest, along = data.values + 0 * d_m, 1 / d_h
        else:
            rest, d_v = data.values + 0 * d_m, np.cbrt(data.z * d_m**2 * d_h)
            along = np.select([data.quantity == "DM", data.quantity == "DH"], [d_m, d_h], d_v)
        cross, norm = np.vecdot(along @ precision, rest), np.vecdot(along @ precision, along)
        log_posterior -= (np.vecdot(rest @ precision, rest) - cross**2 / norm + np.log(norm)) / 2
        log_posterior -= np.log(cross / norm) if data.kind != "supernova" else 0  # flat in ln
    return points, softmax(log_posterior)


def middles(low, high, count):
    return np.linspace(low, high, 2 * count + 1)[1::2]


@pytest.mark.parametrize(
    "names",
    [
        "desi-dr2 union3",
        pytest.param("desi-dr2", marks=pytest.mark.validation),
        pytest.param("union3", marks=pytest.mark.validation),
        "cc33",  # whose tail at low w0 only the chains reach
    ],
)
def test_w0wa_against_brute_force(names, catalogue_set):
    sets = [catalogue_set(name) for name in names.split()]
    box = [(0, 0.44, 44), (-1.2, -0.2, 40)] if len(sets) == 2 else [(0, 0.8, 80), (-3, 1, 110)]
    points, weights = on_a_grid(sets, middles(*box[0]), middles(*box[1]), middles(-3, 2, 40))
    history = hg.reconstruct(*sets, model="w0wa")
    for column, found in zip(points.T, (history.omega_m, history.w0, history.wa), strict=True):
        std = np.sqrt(np.cov(column, aweights=weights, bias=True))
        print(names, (found.mean - weights @ column) / std, found.std / std)
        assert found.mean == pytest.approx(weights @ column, abs=0.1 * std)
        assert found.std == pytest.approx(std, rel=0.1)


@pytest.mark.parametrize(
    ("names", "lcdm", "gain"),
    [
        ("desi-dr2", 10.28, 4.66),
        ("desi-dr2 pantheon-plus", 1416.15, 4.95),
        ("desi-dr2 union3", 38.82, 10.06),
        ("desi-dr2 des-dovekie", 1645.29, 7.18),
    ],
)
def test_the_least_chi2_of_both_models(names, lcdm, gain, catalogue_set):
    sets = [catalogue_set(name) for name in names.split()]
    least = [hg.reconstruct(*sets, model=model).best_chi2 for model in ("lcdm", "w0wa")]
    assert (least[0], least[0] - least[1]) == pytest.approx((lcdm, gain), abs=0.1)


def test_the_prior_can_be_changed(cc):
    usual = hg.reconstruct(cc).q0.std
    smooth = hg.ShapePrior(kernel="rbf", amplitude=0.1, length=2, short_amplitude=0)
    assert hg.reconstruct(cc, prior=smooth).q0.std < 0.8 * usual
    assert hg.reconstruct(cc, prior=hg.ShapePrior(amplitude=(2, 4))).q0.std > 1.5 * usual
    for bad in ({"kernel": "rq"}, {"length": 0}, {"amplitude": (2, 1)}, {"amplitude": "big"}):
        with pytest.raises(hg.DataError):
            hg.ShapePrior(**bad)
    with pytest.raises(hg.DataError, match="takes no `prior`"):
        hg.reconstruct(cc, model="lcdm", prior=smooth)
    with pytest.raises(hg.DataError, match="Did you mean 'w0wa'"):
        hg.reconstruct(cc, model="w0-wa")
