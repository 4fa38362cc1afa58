import numpy as np
import pytest
from scipy.optimize import minimize

import analysis as hg
from analysis.gp.families import FAMILIES
from analysis.gp.kernels import Kernel
from analysis.gp.likelihood import likelihood_of
from analysis.inference.fit import runner_up
from analysis.inference.maxima import search_bounds
from analysis.studies.recovery import draw_mock

# Found independently: the hyperparameters, ln L and χ²; for H(z), also H₀ and H′(0) with their σ.
CC = {
    "rbf": ((133.84, 1.935), -131.848, 14.28, (67.43, 4.74), (35.0, 19.0)),
    "rq": ((131.88, 2.357, 0.248), -131.474, 12.91, (70.97, 5.62), (17.7, 28.1)),
    "chy": ((123.31, 2.779), -131.583, 13.44, (69.54, 5.23), (24.2, 24.1)),
    "m52": ((128.45, 2.665), -131.557, 13.25, (68.87, 5.42), (30.1, 26.2)),
    "m72": ((126.85, 2.304), -131.647, 13.59, (68.70, 5.16), (29.4, 23.5)),
}
SN = {
    "rbf": ((40.44, 13.40), 60.294, 41.60),
    "rq": ((43.3, 19.3, 0.885), 60.685, 41.29),
    "chy": ((42.73, 26.53), 60.684, 41.31),
    "m52": ((32.85, 24.20), 62.254, 34.38),
    "m72": ((37.24, 21.01), 61.216, 40.26),
}


@pytest.mark.parametrize("name", CC)
@pytest.mark.parametrize(("source", "table"), [("cc31", CC), ("pantheon-binned", SN)])
def test_the_optima(catalogue_set, source, table, name):
    parameters, log_likelihood, chi2, *today = table[name]
    fit = hg.fit(catalogue_set(source), name)
    assert tuple(fit.parameters.values()) == pytest.approx(parameters, rel=2e-3)
    assert fit.log_likelihood == pytest.approx(log_likelihood, abs=1e-3)
    assert fit.chi2 == pytest.approx(chi2, abs=0.01)
    assert fit.on_bound == ()
    for order, expected in enumerate(today):
        band = fit.predict(0, derivative=order)
        assert (band.mean[0], band.std[0]) == pytest.approx(expected, abs=(0.01, 0.1)[order])


def test_the_second_optimum_of_rbf_on_the_supernovae(cc, sn):
    assert runner_up(sn, hg.fit(sn, "rbf")).log_likelihood == pytest.approx(60.22, abs=0.005)
    assert runner_up(cc, hg.fit(cc, "m52")) is None


@pytest.mark.parametrize("unit", [1 / 70, 3.2e-20, 1e6])
def test_units_do_not_matter(cc, unit):
    scaled = hg.Dataset(cc.z, cc.values * unit, cc.covariance * unit**2, kind="hubble")
    ours, theirs = hg.fit(cc, "m52").parameters, hg.fit(scaled, "m52").parameters
    assert theirs["amplitude"] / unit == pytest.approx(ours["amplitude"], rel=1e-4)
    assert theirs["length"] == pytest.approx(ours["length"], rel=1e-4)


def brute_force(data, name):
    """SciPy's simplex from the best points of a dense grid."""
    bounds, likelihood = search_bounds(data, name), likelihood_of(data)
    grid = np.stack(np.meshgrid(*np.linspace(*bounds, 70).T), axis=-1).reshape(-1, 2)

    def cost(points):
        return np.fmin(-likelihood(Kernel.of(name, *np.exp(np.atleast_2d(points).T))), 1e30)

    starts = grid[np.argsort(cost(grid))[:4]]
    options = {"method": "Nelder-Mead", "bounds": bounds.T}
    return -min(minimize(lambda p: cost(p)[0], start, **options).fun for start in starts)


@pytest.mark.parametrize("count", [8, pytest.param(300, marks=pytest.mark.validation)])
@pytest.mark.parametrize("source", ["cc31", "union3"])
def test_no_brute_force_search_does_better(catalogue_set, source, count):
    data, rng = catalogue_set(source), np.random.default_rng(0)
    span = 2 if source == "cc31" else 10
    prior = hg.Prior((1, 300), (span / 100, 5 * span), scale="log-uniform")
    for _ in range(count):
        truth, name = rng.choice(["rbf", "chy", "m32", "m52", "m72"], 2)
        mock = draw_mock(data, truth, prior, rng)
        assert hg.fit(mock, name).log_likelihood > brute_force(mock, name) - 0.01


def test_says_when_the_data_leave_a_hyperparameter_free(cc):
    flat = hg.fit(cc.with_values(np.full(len(cc), 70.0)), "m52")
    assert flat.on_bound == ("length",)
    assert "length" in repr(flat).splitlines()[1]
    assert "amplitude" in hg.fit(cc.with_values(np.zeros(len(cc))), "rbf").on_bound


@pytest.mark.parametrize("name", [*FAMILIES, "constant + linear", "linear*m72 + rbf"])
@pytest.mark.filterwarnings("ignore:overflow encountered in expm1")
def test_gpy_sees_an_optimum_and_can_work_with_it(cc, name):
    fit = hg.fit(cc, name)
    model = fit.to_gpy()
    model.optimize()
    assert model.log_likelihood() == pytest.approx(fit.log_likelihood, abs=1e-4)
    slope = model.predictive_gradients(np.array([[0.55]]))[0]
    assert slope.item() == pytest.approx(fit.predict(0.55, 1).mean[0], rel=1e-3)
    assert model.predict(model.X)[1][:, 0] == pytest.approx(fit.predict(cc.z).std ** 2, rel=1e-3)


@pytest.mark.parametrize("error", [1e5, 1e9])
def test_a_row_with_a_huge_error_counts_for_nothing(error):
    z = np.linspace(0, 2, 40)
    values = np.sin(9 * z) + 0.2 * np.random.default_rng(0).standard_normal(40)
    data = hg.Dataset(z, values, np.diag(np.where(z == z[20], error, 0.2) ** 2), kind="curve")
    rest = data[z != z[20]]
    assert hg.fit(data).parameters == pytest.approx(hg.fit(rest).parameters, rel=1e-3)
    assert hg.evidence(data).probabilities == pytest.approx(
        hg.evidence(rest).probabilities, abs=0.01
    )


def test_a_wiggle_on_a_strong_trend_is_not_overlooked():
    rng, z = np.random.default_rng(0), np.linspace(0, 2, 50)
    for _ in range(30):
        wiggle = rng.uniform(1, 5) * np.sin(rng.uniform(8, 30) * z)
        values = 30 * np.sin(3 * z) + wiggle + rng.standard_normal(50)
        data = hg.Dataset(z, values, np.eye(50), kind="curve")
        grid = {"amplitude": np.geomspace(8, 60, 12)[:, None], "length": np.geomspace(0.05, 1, 50)}
        assert hg.fit(data).log_likelihood > hg.log_likelihood(data, "rbf", **grid).max() - 0.01


@pytest.mark.parametrize("method", [hg.fit, hg.evidence])
def test_a_mistyped_value_gets_a_caution(method):
    z, errors = [0.1, 0.4, 0.9, 1.3, 1.8], np.diag([9, 10, 14, 17, 30]) ** 2
    for value, cautioned in ((168, False), (1680, True)):
        data = hg.Dataset(z, [71, 88, 117, value, 195], errors, kind="hubble")
        assert any("mistyped" in note for note in method(data).notes) == cautioned
