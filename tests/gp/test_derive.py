import pickle
from functools import cache

import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy.special import eval_hermitenorm, logsumexp, ndtr

import analysis as hg
from analysis.gp.gaussian import balanced_normals, gaussian_draws
from analysis.inference.fit import Fit

NAMES = ("f", "df", "d2f", "d3f")


@cache
def matern_polynomial(name, order):
    """P of dⁿ/dtⁿ [P₀(t) exp(−t)] = P(t) exp(−t)."""
    if order == 0:
        return Polynomial({"m32": [1, 1], "m52": [1, 1, 1 / 3], "m72": [1, 1, 2 / 5, 1 / 15]}[name])
    before = matern_polynomial(name, order - 1)
    return before.deriv() - before


def shape_derivative(name, length, lag, order):
    if name == "rbf":
        t = lag / length
        return (-1 / length) ** order * eval_hermitenorm(order, t) * np.exp(-(t**2) / 2)
    rate = np.sqrt(int(name[1])) / length
    t, sign = rate * np.abs(lag), np.where(lag < 0, -1, 1)
    return (sign * rate) ** order * matern_polynomial(name, order)(t) * np.exp(-t)


def dense(data, name, amplitude, length, z, orders):
    """The mean and covariance of the first `orders` derivatives by z, from closed formulas."""
    in_logs = data.kind == "supernova"
    x, at = (np.log(data.z), np.log(z)) if in_logs else (data.z, z)

    def k(a, b, i, j):
        return (-1) ** j * amplitude**2 * shape_derivative(name, length, a[:, None] - b, i + j)

    cross = np.vstack([k(at, x, i, 0) for i in range(orders)])
    prior = np.block([[k(at, at, i, j) for j in range(orders)] for i in range(orders)])
    gain = np.linalg.solve(k(x, x, 0, 0) + data.covariance, cross.T).T
    by_z = np.eye(len(prior))
    if in_logs:
        chain = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, -1, 1, 0], [0, 2, -3, 1]])
        by_z = np.block(
            [[np.diag(chain[i, j] / z**i) for j in range(orders)] for i in range(orders)]
        )
    return by_z @ gain @ data.values, by_z @ (prior - gain @ cross.T) @ by_z.T


def joint_draws(result, z, orders, **options):
    bands = [result.derive(lambda u, n=n: getattr(u, n), z, **options) for n in NAMES[:orders]]
    return np.hstack([band.draws for band in bands]), bands[0].weights


def assert_moments(draws, weights, mean, covariance, tolerance):
    std = np.sqrt(covariance.diagonal())
    assert np.abs((weights @ draws - mean) / std).max() < tolerance
    sampled = np.cov(draws.T, aweights=weights, bias=True)
    assert np.abs((sampled - covariance) / np.outer(std, std)).max() < tolerance


@pytest.mark.parametrize(("name", "orders"), [("rbf", 4), ("m32", 2), ("m52", 3), ("m72", 4)])
@pytest.mark.parametrize(("source", "amplitude", "length"), [("cc31", 130, 2), ("union3", 30, 5)])
def test_the_draws_have_the_moments_of_dense_algebra(
    catalogue_set, source, amplitude, length, name, orders
):
    data, z = catalogue_set(source), np.r_[np.linspace(2.4, 0.05, 20), 0.05]
    fit = Fit.at(data, name, amplitude=amplitude, length=length)
    expected = dense(data, name, amplitude, length, z, orders)
    assert_moments(*joint_draws(fit, z, orders), *expected, 1e-5)


def test_a_fine_grid_and_many_rows():
    rng = np.random.default_rng(0)
    z = rng.uniform(0, 2, 300)
    data = hg.Dataset(z, np.sin(z) + 0.1 * rng.standard_normal(300), 0.01 * np.eye(300), "curve")
    grid = np.linspace(0, 2, 300)
    fit = Fit.at(data, "m52", amplitude=1, length=2)
    band = fit.derive(lambda u: u.d2f, grid)
    mean, covariance = dense(data, "m52", 1, 2, grid, 3)
    std = np.sqrt(covariance.diagonal()[600:])
    assert band.mean == pytest.approx(fit.predict(grid, 2).mean, abs=1e-9)
    assert band.std == pytest.approx(fit.predict(grid, 2).std, rel=1e-6)
    # These data are compressed, to 0.001 in ln L. A shift of n σ costs n²/2 of that.
    assert np.abs((band.mean - mean[600:]) / std).max() < np.sqrt(2 * 0.001)
    assert band.std == pytest.approx(std, rel=np.sqrt(0.001))  # and an error e in ln σ costs e²


def test_a_ratio_keeps_its_correlations(cc):
    fit, z = hg.fit(cc, "m72"), np.array([0.0, 0.5, 1.5])
    mean, covariance = dense(cc, "m72", *fit.parameters.values(), z, 3)
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, 200_000)
    h, dh, d2h = np.split(draws, 3, axis=1)

    def jerk(z, h, dh, d2h):
        return 1 - 2 * (1 + z) * dh / h + (1 + z) ** 2 * (dh**2 / h**2 + d2h / h)

    band, expected = fit.derive(lambda u: jerk(u.z, u.f, u.df, u.d2f), z), jerk(z, h, dh, d2h)
    edges = np.quantile(expected, ndtr([-1, 1]), axis=0)
    assert np.abs((band.interval(1) - edges) / expected.std(axis=0)).max() < 0.06  # 3.5σ of 8192
    assert band.extrapolated.tolist() == [True, False, False]


def test_the_evidence_averages_over_kernels_and_hyperparameters(cc):
    z, cells = np.array([0.0, 1.0, 2.5]), (np.arange(40) + 0.5) / 40
    amplitudes, lengths = (axis.ravel() for axis in np.meshgrid(200 * cells, 5 * cells))
    parts, logs = [], []
    for name in ("rbf", "m52"):
        logs.append(hg.log_likelihood(cc, name, amplitude=amplitudes, length=lengths))
        parts += [dense(cc, name, *pair, z, 2) for pair in zip(amplitudes, lengths, strict=True)]
    means, covariances = map(np.array, zip(*parts, strict=True))
    evidence = hg.evidence(cc, ["rbf", "m52"])
    for kernel, log_weights in {
        None: np.r_[*logs],
        "M52": np.r_[logs[0] - np.inf, logs[1]],
    }.items():
        weights = np.exp(log_weights - logsumexp(log_weights))
        total = np.tensordot(weights, covariances, 1) + np.cov(means.T, aweights=weights, bias=True)
        assert_moments(*joint_draws(evidence, z, 2, kernel=kernel), weights @ means, total, 0.01)


def test_other_redshifts_are_of_the_same_curves(cc):
    fit, z = hg.fit(cc, "m52"), np.array([0.0, 0.5, 1.0])
    mean, covariance = dense(cc, "m52", *fit.parameters.values(), z, 1)
    rise = np.array([[-1, 1, 0], [-1, 0, 1]])
    band = fit.derive(lambda u: u.f - u.at(0).f, z[1:])
    assert band.covariance == pytest.approx(rise @ covariance @ rise.T, rel=1e-6)
    number = fit.derive(lambda u: u.at(1).f - u.f)
    assert (number.mean, number.std) == pytest.approx((rise[1] @ mean, band.std[1]), rel=1e-6)
    with pytest.raises(hg.DataError, match="depend on the draws"):
        fit.derive(lambda u: u.at(u.at(1).f.mean() / 100).f)


def test_a_missing_derivative_is_refused_only_when_asked_for(cc):
    evidence = hg.evidence(cc, ["rbf", "m32"])
    for result in (hg.fit(cc, "m32"), evidence):
        assert result.derive(lambda u: u.df, 1).mean == pytest.approx(
            result.predict(1, 1).mean, rel=0.01
        )
        with pytest.raises(hg.DataError, match="m32 kernel has no derivative of order 2"):
            result.derive(lambda u: u.d2f, 1)
    assert evidence.derive(lambda u: u.d3f, 1, kernel="rbf").std > 0


def test_a_hybrid_has_it_too(cc):
    winner, z = hg.evolve(cc, population=30, generations=3), [0.2, 1.1]
    band = winner.predict(z, 2)
    derived = winner.derive(lambda u: u.d2f, z)
    assert_moments(derived.draws, derived.weights, band.mean, band.covariance, 1e-6)


def test_it_is_deterministic_and_a_function_cannot_spoil_the_draws(cc):
    def in_place(u):
        values = u.f
        values *= 2
        return values - u.f

    fit = hg.fit(cc)
    band = pickle.loads(pickle.dumps(fit.derive(in_place, [0, 1])))
    assert np.array_equal(band.draws, fit.derive(lambda u: u.f, [0, 1]).draws)


def test_slips_get_a_message(cc, catalogue_set):
    for function, z, message in [
        ([0, 1], lambda u: u.f, "function first"),
        ("f", [0, 1], "function first"),
        (lambda u: u.f, np.linspace(0, 1, 2001), "2,000"),
        (lambda u: np.log(u.d2f), 0, "not finite"),
    ]:
        with pytest.raises(hg.DataError, match=message):
            hg.fit(cc).derive(function, z)
    with pytest.raises(hg.DataError, match="above 0"):
        hg.fit(catalogue_set("union3")).derive(lambda u: u.f, [0, 1])


@pytest.mark.parametrize("seed", range(5))
def test_gaussian_draws_of_any_rank_and_scale(seed):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((30, rng.integers(1, 40))) * 10 ** rng.uniform(-8, 8, (30, 1))
    draws = gaussian_draws(root[:, 0], root @ root.T, 200, rng)
    assert_moments(draws, np.full(200, 1 / 200), root[:, 0], root @ root.T, 1e-8)


def test_more_normals_than_draws_still_have_unit_variance():
    normals = balanced_normals(20, 35, np.random.default_rng(0))
    assert np.mean(normals**2, axis=0) == pytest.approx(np.ones(35))
    assert gaussian_draws(np.ones(2), np.zeros((2, 2)), 4, np.random.default_rng(0)).min() == 1


FINE = {
    "even": np.linspace(0.05, 2.3, 400),
    "crowded, with outliers": np.r_[np.linspace(0.05, 0.1, 398), 0.9, 2.3],
}


@pytest.mark.parametrize("grid", FINE)
@pytest.mark.parametrize(
    ("source", "name", "amplitude", "length"),
    [
        ("cc31", "m52", 130, 2.7),
        ("cc31", "m32", 130, 6.0),  # whose slope is as rough as a random walk
        ("cc31", "rbf", 130, 0.01),  # which no set of nodes resolves
        ("union3", "m72", 40, 20.0),
    ],
)
def test_draws_on_a_fine_grid_follow_dense_algebra(
    catalogue_set, source, name, amplitude, length, grid
):
    data, z = catalogue_set(source), FINE[grid]
    fit, both = Fit.at(data, name, amplitude=amplitude, length=length), []
    fit.derive(lambda u: both.append(np.hstack([u.f, u.df])) or u.f, z)
    mean, covariance = dense(data, name, amplitude, length, z, 2)
    std = np.sqrt(covariance.diagonal())
    assert (both[-1].mean(axis=0) - mean) / std == pytest.approx(0, abs=1e-4)
    assert both[-1].std(axis=0) == pytest.approx(std, rel=1e-3)
    assert np.abs(np.corrcoef(both[-1].T) - covariance / np.outer(std, std)).max() < 0.02


def test_steps_between_neighbours_keep_a_faint_short_part(cc):
    faint = {"rbf_amplitude": 134, "rbf_length": 1.9, "m52_amplitude": 0.4, "m52_length": 0.005}
    fit, z = Fit.at(cc, "rbf + m52", **faint), np.linspace(0, 2, 300)
    steps = np.diff(np.eye(len(z)), axis=0)
    true = np.sqrt(np.vecdot(steps @ fit.predict(z).covariance, steps))
    assert np.diff(fit.derive(lambda u: u.f, z).draws).std(axis=0) == pytest.approx(true, rel=0.02)


def test_a_function_sees_only_real_draws_on_a_fine_grid(cc):
    spreads = []
    hg.fit(cc, "m32").derive(lambda u: spreads.append((u.f * u.df).std()) or u.f, FINE["even"])
    assert min(spreads) > 100


@pytest.mark.parametrize(("source", "order"), [("cc31", 0), ("cc31", 1), ("union3", 1)])
def test_an_averaged_covariance_is_exact_on_a_fine_grid(catalogue_set, source, order):
    evidence = hg.evidence(catalogue_set(source), ["m32", "constant + linear", "linear*rbf"])
    z = np.linspace(0.05, 2.5, 151)
    fine, direct = evidence.predict(z, order), evidence.predict(z[::5], order)
    error = (fine.covariance[::5, ::5] - direct.covariance) / np.outer(direct.std, direct.std)
    assert np.abs(error).max() < 1e-7
    assert fine.covariance.diagonal() == pytest.approx(fine.std**2, rel=1e-7)
    np.linalg.cholesky(fine.covariance)  # it keeps its full rank


def test_a_name_of_the_reconstruction_is_explained(cc):
    with pytest.raises(hg.DataError, match="belong to the draws of `reconstruct`"):
        hg.fit(cc).derive(lambda u: u.H, [0, 1])
