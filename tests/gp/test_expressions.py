"""Sums and products of kernels, and means, against formulas written out by hand."""

from itertools import product

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import differential_evolution
from scipy.stats import multivariate_normal

import analysis as hg
from analysis.gp.expressions import expression, kernel_name
from analysis.gp.likelihood import likelihood_of
from analysis.inference import fit as fit_module
from analysis.inference.fit import Fit
from analysis.inference.maxima import search_bounds
from analysis.selection.hybrid import GeneSpace, Hybrid


def rbf(a, b, length):
    return mp.exp(-((a - b) ** 2) / (2 * length**2))


def matern(a, b, length, nu):
    t = mp.sqrt(2 * nu) * abs(a - b) / length
    return 2 ** (1 - nu) / mp.gamma(nu) * t**nu * mp.besselk(nu, t) if t else 1


# An expression, its hyperparameters in order, and the same kernel as a formula.
CASES = {
    "constant + linear": ((60, 50), lambda a, b: 60**2 + 50**2 * a * b),
    "linear*m72 + rbf": (
        (40, 3, 70, 2),
        lambda a, b: 40**2 * a * b * matern(a, b, 3, mp.mpf(3.5)) + 70**2 * rbf(a, b, 2),
    ),
    "(constant + linear*linear)*rbf": (
        (60, 9, 4),
        lambda a, b: (60**2 + 9**2 * (a * b) ** 2) * rbf(a, b, 4),
    ),
    "(constant + linear)*(rbf + rbf)": (
        (60, 30, 5, 0.25, 1),
        lambda a, b: (60**2 + 30**2 * a * b) * (rbf(a, b, 5) + rbf(a, b, 1) / 16),
    ),
    "rbf*matern": (
        (90, 6, 3, 3.7),
        lambda a, b: 90**2 * rbf(a, b, 6) * matern(a, b, 3, mp.mpf(3.7)),
    ),
}


def lcdm(z):
    return 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)


def fit_at(data, text, **more):
    return Fit.at(
        data, text, **dict(zip(expression(text).parameters, CASES[text][0], strict=True)), **more
    )


@pytest.mark.parametrize(
    ("text", "standard"),
    [
        ("RBF+ M52 *linear", "linear*m52 + rbf"),
        ("(m52 + rbf) + chy", "rbf + chy + m52"),
        ("rbf*m52*rbf*constant", "rbf*m52"),
        ("constant*constant + linear + constant + linear", "constant + linear"),
        ("m52 + m52", "m52 + m52"),
        ("linear*(m52 + constant)", "linear + linear*m52"),
        ("m52*(linear + constant)", "(constant + linear)*m52"),
        ("rbf*linear*(m52 + constant)", "(linear + linear*m52)*rbf"),
        ("m52**n + rq^n + rbf^n", "rbf^n + rq^n + m52^n"),
    ],
)
def test_equivalent_expressions_have_one_spelling(text, standard):
    assert kernel_name(text) == kernel_name(standard) == standard


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rbf + m25", "Did you mean"),
        *(
            (text, "Cannot read")
            for text in ["", "rbf +", "2*rbf", "rbf - m52", "rbf # m52", "f(rbf)"]
        ),
        ("linear^n", "no power"),
        ("+".join(["m52"] * 9), "up to 8 parts"),
        ("(" * 10**6, "characters"),
        (["rbf"], "name or an expression"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_expression_is_refused(cc, text, message):
    with pytest.raises(hg.DataError, match=message):
        hg.fit(cc, text)


@pytest.mark.parametrize("text", CASES)
def test_the_likelihood_and_the_band_follow_the_formula(cc, text):
    data, z, formula = cc[::3], np.array([0.0, 0.7, 2.4]), np.vectorize(CASES[text][1], otypes="d")
    total, cross = formula(data.z[:, None], data.z) + data.covariance, formula(z[:, None], data.z)
    fit = fit_at(data, text, mean=lcdm)
    expected = multivariate_normal(lcdm(data.z), total).logpdf(data.values)
    assert fit.log_likelihood == pytest.approx(expected, abs=1e-8)
    assert hg.log_likelihood(data, text, mean=lcdm, **fit.parameters) == pytest.approx(expected)
    band, model = fit.predict(z), fit.to_gpy()
    gain = np.linalg.solve(total, cross.T).T
    assert band.mean == pytest.approx(lcdm(z) + gain @ (data.values - lcdm(data.z)))
    assert band.covariance == pytest.approx(formula(z[:, None], z) - gain @ cross.T, rel=1e-7)
    assert model.log_likelihood() == pytest.approx(expected, abs=1e-6)
    assert np.hstack(model.predict(z[:, None])) == pytest.approx(np.c_[band.mean, band.std**2])
    slope = model.predictive_gradients(z[1:, None])[0].ravel()
    assert slope == pytest.approx(fit.predict(z[1:], 1).mean, rel=1e-6)


@pytest.mark.parametrize("text", list(CASES)[2:4])
def test_mixed_derivatives_follow_the_formula(text):
    kernel, (a, b) = expression(text).kernel(CASES[text][0]), np.array([[0.4], [-1.3]])
    for i, j in product(range(4), repeat=2):
        expected = float(mp.diff(CASES[text][1], (0.4, -1.3), (i, j)))
        assert kernel.covariance(a, {i: 1}, b, {j: 1}) == pytest.approx([expected], rel=1e-9)


@pytest.mark.parametrize("text", CASES)
@pytest.mark.parametrize("source", ["cc31", "union3"])
def test_derivatives_are_slopes_and_derive_has_them(catalogue_set, source, text):
    fit = fit_at(catalogue_set(source), text, mean=lambda z: 40 + 3 * np.log(1 + z))
    z = np.array([0.3, 2.4])
    slope = np.hstack([np.diag(500 / z), np.diag(-500 / z)])
    for order, name in enumerate(["df", "d2f", "d3f"], 1):
        band, pair = fit.predict(z, order), fit.predict(np.r_[1.001 * z, 0.999 * z], order - 1)
        assert band.mean == pytest.approx(slope @ pair.mean, rel=1e-3, abs=1e-3)
        assert band.covariance == pytest.approx(
            slope @ pair.covariance @ slope.T, rel=0.03, abs=1e-3
        )
        drawn = fit.derive(lambda u, name=name: getattr(u, name), z)
        assert drawn.mean == pytest.approx(band.mean, rel=1e-6)
        assert drawn.std == pytest.approx(band.std, rel=1e-3, abs=1e-6)


def test_the_papers_hybrid_is_an_expression(cc):
    genes, text = [90, 3, 2, 40, 1, 0.5, 1.5, 20, 4, 3], "rbf^n + rq^n + m52^n"
    named = dict(zip(expression(text).parameters, genes, strict=True))
    hybrid = Hybrid.from_genes(cc, genes, GeneSpace.for_data(cc, None, None))
    assert hg.log_likelihood(cc, text, **named) == pytest.approx(hybrid.log_likelihood, abs=1e-9)


@pytest.mark.parametrize("text", ["constant + linear", "linear*m52 + rbf", "rbf*m32", "matern"])
def test_differential_evolution_finds_no_better_fit(cc, text):
    def cost(points):
        return np.fmin(-likelihood_of(cc)(expression(text).from_logs(points.T)), 1e30)

    options = {"vectorized": True, "updating": "deferred", "polish": False, "tol": 1e-5, "rng": 0}
    theirs = differential_evolution(cost, search_bounds(cc, text).T, **options)
    assert hg.fit(cc, text).log_likelihood > -theirs.fun - 0.01


def test_compression_keeps_expressions_right():
    rng = np.random.default_rng(0)
    z = rng.uniform(0, 2, 200)
    data = hg.Dataset(z, lcdm(z) + 3 * rng.standard_normal(200), 9 * np.eye(200), "hubble")
    for formula in map(expression, ["linear*rbf + constant", "linear*linear*m52", "rbf*m72 + chy"]):
        kernels = formula.from_logs(rng.uniform(-1, 5, (20, len(formula.kinds))))
        values, levels = likelihood_of(data).evaluate(kernels)
        assert values == pytest.approx(likelihood_of(data).full.log_likelihood(kernels), abs=1e-3)
        assert len(likelihood_of(data).observations(levels.min()).x) < 50


def test_a_mean_shifts_the_data_and_the_band(cc):
    shifted = cc.with_values(cc.values - 100)
    for method in (hg.fit, hg.evidence):
        ours, theirs = method(cc, "m52", mean=100), method(shifted, "m52")
        assert ours.data is cc
        assert "about a mean of 100" in repr(ours)
        assert ours.predict([0, 9]).mean == pytest.approx(theirs.predict([0, 9]).mean + 100)
        assert ours.predict(1, 1).mean == pytest.approx(theirs.predict(1, 1).mean)
    assert hg.fit(cc, mean=100).chi2 == pytest.approx(hg.fit(shifted).chi2)


def test_a_means_derivatives_are_found_even_where_it_ends(cc):
    z = np.array([0, 0.01, 1, 30])
    fit = Fit.at(cc, "rbf", amplitude=0, length=1, mean=lambda z: np.where(z < 0, np.nan, lcdm(z)))
    for order in (1, 2, 3):
        exact = [
            float(mp.diff(lambda z: 70 * mp.sqrt(0.3 * (1 + z) ** 3 + 0.7), x, order)) for x in z
        ]
        assert fit.predict(z, order).mean == pytest.approx(exact, rel=1e-4)
    with pytest.raises(hg.DataError, match="no derivative of order 2 at z = 1"):
        hg.fit(cc, mean=lambda z: 50 * np.abs(z - 1)).predict([0.5, 1], 2)


@pytest.mark.parametrize(
    "mean",
    ["70", np.nan, True, [70] * 31, lambda z: z[:3], lambda z: np.log(z - 1), lambda z: None],
)
def test_a_bad_mean_is_refused(cc, mean):
    with pytest.raises(hg.DataError, match="mean"):
        hg.fit(cc, mean=mean)


def test_a_fit_is_searched_for_once(cc, monkeypatch):
    searched, search = [], fit_module.highest_hill
    monkeypatch.setattr(fit_module, "highest_hill", lambda *a: searched.append(a[1]) or search(*a))
    data = cc[1:]
    assert hg.evidence(data).notes == ()
    hg.fit(data, "m52")
    assert sorted(searched) == ["chy", "m52", "m72", "rbf"]


def test_a_very_fine_grid_gives_the_same_band(cc):
    evidence = hg.evidence(cc, "m52", prior=hg.Prior(130, (0.01, 3), scale="log-uniform"))
    z = np.random.default_rng(0).uniform(0, 2.5, 20_000)
    for order in (0, 2):
        fine, exact = evidence.predict(z, order), evidence.predict(z[:1000], order)
        assert np.abs((fine.mean[:1000] - exact.mean) / exact.std).max() < 1e-5
        assert fine.std[:1000] == pytest.approx(exact.std, rel=1e-5)
