import dynesty
import numpy as np
import pytest
from scipy.special import logsumexp

import analysis as hg

# By an independent quadrature, for rbf, chy, m52 and m72: ln Z, and the probability.
TABLES = {
    "cc31": ([-132.938, -132.694, -132.670, -132.753], [0.209, 0.267, 0.273, 0.251]),
    "pantheon-binned": ([58.591, 59.246, 60.375, 59.360], [0.091, 0.175, 0.539, 0.196]),
}
H0 = {"rbf": (66.26, 5.38), "chy": (68.72, 5.97), "m52": (68.07, 6.01), "m72": (67.51, 5.73)}


def midpoint_rule(data, name, prior, count, window=None):
    """ln Z on a plain grid over the prior, or over a window that holds all of the posterior."""
    inner = window or prior
    axes = np.meshgrid(*[(np.arange(count) + 0.5) / count] * prior.box(name).shape[1])
    points = inner.from_unit_cube(name, np.stack(axes, axis=-1))
    names = ("amplitude", "length", "alpha")
    values = hg.log_likelihood(
        data, name, **dict(zip(names, np.moveaxis(points, -1, 0), strict=False))
    )
    values += prior.log_density(name, points) - inner.log_density(name, points)
    return logsumexp(values) - np.log(values.size)


@pytest.mark.parametrize("source", TABLES)
def test_the_reference_tables(catalogue_set, source):
    evidence = hg.evidence(catalogue_set(source))
    assert list(evidence.log_evidence.values()) == pytest.approx(TABLES[source][0], abs=0.002)
    assert list(evidence.probabilities.values()) == pytest.approx(TABLES[source][1], abs=0.001)
    assert all(0 < error < 0.01 for error in evidence.error.values())


def test_marginalised_h0(cc):
    evidence, wide = hg.evidence(cc), hg.evidence(cc, prior=hg.Prior((0, 1000), (0, 20)))
    bands = [
        *(evidence.predict(0, kernel=name) for name in H0),
        evidence.predict(0),
        wide.predict(0),
    ]
    for band, expected in zip(bands, [*H0.values(), (67.72, 5.87), (65.10, 4.82)], strict=True):
        assert (band.mean[0], band.std[0]) == pytest.approx(expected, abs=0.02)
    means = np.array([mean for mean, _ in H0.values()])
    between = np.cov(means, aweights=TABLES["cc31"][1], bias=True)
    assert evidence.kernel_share(0)[0] == pytest.approx(between / 5.87**2, rel=0.05)
    band = evidence.predict([0, 1, 2.5])
    assert band.covariance.diagonal() == pytest.approx(band.std**2)


def test_agrees_with_nested_sampling(cc):
    sampler = dynesty.NestedSampler(
        lambda p: hg.log_likelihood(cc, "m52", amplitude=p[0], length=p[1]),
        lambda u: u * [200, 5],
        ndim=2,
        nlive=1000,
        rstate=np.random.default_rng(0),
    )
    sampler.run_nested(print_progress=False)
    value, error = sampler.results.logz[-1], sampler.results.logzerr[-1]
    evidence = hg.evidence(cc, "m52")
    assert error < 0.07
    assert evidence.log_evidence["m52"] == pytest.approx(value, abs=3 * error)
    mean = sampler.results.importance_weights() @ sampler.results.samples
    assert [v.mean() for v in evidence.samples("m52").values()] == pytest.approx(mean, rel=0.03)


@pytest.mark.parametrize(("name", "count"), [("m32", 150), ("rq", 40)])
@pytest.mark.parametrize("scale", ["uniform", "log-uniform"])
def test_other_kernels_and_priors(cc, name, count, scale):
    evidence = hg.evidence(cc, name, prior=hg.Prior(scale=scale))
    assert evidence.log_evidence[name] == pytest.approx(
        midpoint_rule(cc, name, evidence.prior, count), abs=0.01
    )


@pytest.mark.parametrize("name", ["rbf", "m52"])
def test_a_posterior_that_fills_a_speck_of_the_prior(name):
    z = np.linspace(0, 2, 80)
    values = np.sin(25 * z) + np.cos(37 * z) + 0.01 * np.random.default_rng(0).standard_normal(80)
    data = hg.Dataset(z, values, 1e-4 * np.eye(80), kind="hubble")
    prior, window = (
        hg.Prior((0, 1000), (0, 100)),
        hg.Prior((0.3, 300), (0.03, 1.5), scale="log-uniform"),
    )
    expected = midpoint_rule(data, name, prior, 140, window)
    assert hg.evidence(data, name, prior=prior).log_evidence[name] == pytest.approx(
        expected, abs=0.01
    )


def test_a_prior_that_misses_the_peak(cc):
    prior = hg.Prior((0, 20), (0, 5))
    expected = midpoint_rule(cc, "m52", prior, 200, hg.Prior((12, 20), (0, 5)))
    assert hg.evidence(cc, "m52", prior=prior).log_evidence["m52"] == pytest.approx(
        expected, abs=0.01
    )


def test_a_prior_beyond_double_precision_is_refused(cc):
    with pytest.raises(hg.DataError, match="No jitter"):
        hg.evidence(cc, "rbf", prior=hg.Prior((1e11, 1e12), (10, 100)))


def test_slips_get_a_message(cc):
    with pytest.raises(hg.DataError, match="Prior"):
        hg.evidence(cc, prior=(0, 200))
    with pytest.raises(hg.DataError, match="load"):
        hg.evidence("cc31")
    with pytest.raises(hg.DataError, match="m52"):
        hg.evidence(cc, "m52").predict(0, kernel="rbf")
