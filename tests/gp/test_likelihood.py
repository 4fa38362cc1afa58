import numpy as np
import pytest
from scipy.linalg import cho_factor, cho_solve

import analysis as hg
from analysis.gp.families import FAMILIES
from analysis.gp.kernels import Kernel
from analysis.gp.likelihood import likelihood_of
from analysis.inference.fit import Fit


def dense(data, kernel):
    x = np.log(data.z) if data.kind == "supernova" else data.z
    factor = cho_factor(kernel.between(x[:, None], x) + data.covariance)
    quadratic = data.values @ cho_solve(factor, data.values)
    return -quadratic / 2 - np.log(factor[0].diagonal()).sum() - len(x) / 2 * np.log(2 * np.pi)


def survey(layout, rng, size=260):
    z = {
        "even": rng.uniform(0, 2, size),
        "clustered": np.r_[
            rng.normal(0.1, 0.003, size - 112), rng.normal(0.9, 0.05, 100), rng.uniform(1, 2.5, 12)
        ],
        "repeated": rng.uniform(0, 2, size).round(1),
    }[layout]
    errors = rng.uniform(1, 20, size)
    values = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7) + errors * rng.standard_normal(size)
    return hg.Dataset(z, values, np.diag(errors**2) + np.outer(z, z), kind="hubble")


@pytest.mark.parametrize("name", [n for n in FAMILIES if "length" in FAMILIES[n].parameters])
@pytest.mark.parametrize(
    ("source", "amplitude", "length"), [("cc31", 130, 2), ("pantheon-binned", 200, 100)]
)
def test_agrees_with_mpmath_and_gpy(catalogue_set, exact_gp, source, name, amplitude, length):
    data, z = catalogue_set(source), [0.001, 0.5, 2.5]
    parameters = dict(
        zip(
            FAMILIES[name].parameters,
            (amplitude, length, 1.7 if name == "matern" else 0.7),
            strict=False,
        )
    )
    value, mean, std = exact_gp(data, name, z, **parameters)

    assert hg.log_likelihood(data, name, **parameters) == pytest.approx(value, abs=1e-5)
    batch = parameters | {"amplitude": np.full(300, amplitude)}  # large enough to be tabulated
    assert hg.log_likelihood(data, name, **batch) == pytest.approx(value, abs=1e-5)

    fit = Fit.at(data, name, **parameters)
    band, model = fit.predict(z), fit.to_gpy()
    assert np.abs((band.mean - mean) / std).max() < 1e-5
    assert band.std == pytest.approx(std, rel=1e-5)
    theirs = model.predict(np.array(np.log(z) if data.kind == "supernova" else z)[:, None])
    assert model.log_likelihood() == pytest.approx(value, abs=1e-3)
    assert np.abs((theirs[0][:, 0] - mean) / std).max() < 1e-3
    assert np.sqrt(theirs[1][:, 0]) == pytest.approx(std, rel=1e-3)


@pytest.mark.parametrize("name", ["rbf", "chy", "m32", "m72"])
def test_a_batch_broadcasts_and_matches_one_at_a_time(cc, name):
    amplitude, length = np.geomspace(1e-2, 1e4, 20)[:, None], np.geomspace(1e-4, 1e3, 25)
    expected = [[dense(cc, Kernel.of(name, a, ell)) for ell in length] for a in amplitude[:, 0]]
    values = hg.log_likelihood(cc, name, amplitude=amplitude, length=length)
    assert values == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("layout", ["even", "clustered", "repeated"])
@pytest.mark.parametrize("name", ["rbf", "chy", "m32", "m52"])
def test_large_data_are_right_at_any_hyperparameters(layout, name):
    rng = np.random.default_rng(0)
    data = survey(layout, rng)
    kernels = Kernel.of(name, 10 ** rng.uniform(-3, 3, 60), 10 ** rng.uniform(-2.5, 2.5, 60))
    likelihood = likelihood_of(data)
    values, levels = likelihood.evaluate(kernels)
    expected = np.array([dense(data, kernels[i]) for i in range(60)])
    assert values == pytest.approx(expected, abs=1e-3)
    assert len(likelihood.observations(levels.min()).x) < len(data) / 4

    floor = np.median(expected)
    rough = likelihood(kernels, floor)
    assert rough[expected > floor] == pytest.approx(expected[expected > floor], abs=1e-3)
    assert np.all(rough[expected < floor] < floor + 1e-3)


def test_a_wiggly_curve_on_an_even_grid_keeps_its_peak():
    z = np.linspace(0, 2, 160)
    values = np.sin(50 * z) + np.cos(74 * z) + 0.01 * np.random.default_rng(0).standard_normal(160)
    data = hg.Dataset(z, values, 1e-4 * np.eye(160), kind="curve")
    amplitude, length = np.meshgrid(np.geomspace(1, 30, 12), np.geomspace(0.03, 0.06, 12))
    kernels = Kernel.of("rbf", amplitude.ravel(), length.ravel())
    expected = np.array([dense(data, kernels[i]) for i in range(len(kernels))])
    near = expected > (floor := expected.max() - 12)
    assert likelihood_of(data)(kernels, floor)[near] == pytest.approx(expected[near], abs=1e-3)


def test_many_kernels_on_a_few_dozen_rows_are_right():
    rng = np.random.default_rng(0)
    data = survey("even", rng)[np.arange(90)]
    amplitude, length = 10 ** rng.uniform(-2, 3, (2, 300))
    expected = [dense(data, Kernel.of("m52", *p)) for p in zip(amplitude, length, strict=True)]
    values = hg.log_likelihood(data, "m52", amplitude=amplitude, length=length)
    assert values == pytest.approx(expected, abs=1e-3)


def test_pantheon_plus_is_right_at_short_and_long_lengths(catalogue_set):
    data = catalogue_set("pantheon-plus")
    amplitude, length = np.array([60, 150, 20, 0.07, 5]), np.array([45, 6, 0.5, 0.25, 0.01])
    expected = [
        dense(data, Kernel.of("m52", *pair)) for pair in zip(amplitude, length, strict=True)
    ]
    values = hg.log_likelihood(data, "m52", amplitude=amplitude, length=length)
    assert values == pytest.approx(expected, abs=1e-3)


def test_predictions_from_compressed_data_agree_with_gpy():
    fit = hg.fit(survey("even", np.random.default_rng(1)), "m52")
    z = np.linspace(0, 2.5, 9)
    band, (mean, variance) = fit.predict(z), fit.to_gpy().predict(z[:, None])
    assert np.abs((band.mean - mean[:, 0]) / band.std).max() < 1e-3
    assert band.std == pytest.approx(np.sqrt(variance[:, 0]), rel=1e-3)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"amplitude": 1e12, "length": 1e3}, "No jitter"),
        ({"amplitude": 1, "length": 0}, "length must be positive"),
        ({"amplitude": [1, np.nan], "length": 1}, "amplitude must be positive"),
        ({"amplitude": 1}, "takes amplitude, length"),
        ({"amplitude": [1, 2], "length": [1, 2, 3]}, "broadcast"),
    ],
)
def test_what_cannot_be_trusted_is_refused(cc, parameters, message):
    with pytest.raises(hg.DataError, match=message):
        hg.log_likelihood(cc, "rbf", **parameters)


def test_bao_data_are_sent_to_reconstruct(catalogue_set):
    with pytest.raises(hg.DataError, match="reconstruct"):
        hg.fit(catalogue_set("desi-dr2"))
