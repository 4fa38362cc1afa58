"""The test of ΛCDM that assumes no shape."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import analysis as hg
from analysis.experiments.simulate import over_mocks
from analysis.studies.dark_energy import linearised, power


@pytest.fixture(scope="module")
def sets(catalogue_set):
    return [catalogue_set(name) for name in ("desi-dr2", "union3", "planck-early")]


def test_the_statistic_is_a_ratio_of_gaussians(sets):
    linear = linearised(sets)
    y, unit = linear.seen, np.eye(len(linear.seen))
    free = [stats.multivariate_normal(cov=unit + s @ s.T).logpdf(y) for s in linear.signals]
    exact = logsumexp(free, b=linear.shares) - stats.norm.logpdf(y).sum()
    assert linear.log_bayes_factor == pytest.approx(exact)


@pytest.mark.parametrize("sigmas", [0.5, 2, 3, 4, 4.4])
def test_the_tail_is_right_where_it_is_known(sigmas, sets):
    """With one number y, the p-value is that of |y| whatever the prior."""
    linear = linearised([sets[0][:3]])
    assert len(linear.seen) == 1
    linear.seen = np.array([sigmas])
    exact = 2 * stats.norm.sf(sigmas)
    assert linear.p_value(np.random.default_rng(1)) == pytest.approx(exact, rel=0.25)


def test_a_far_departure_gets_a_limit_and_none_gets_no_significance(sets):
    far = hg.lcdm_test(*hg.simulate(*sets, cosmology=(0.32, -0.4, -1.5), noise=False))
    assert (far.is_limit, far.sigma) == (True, pytest.approx(4.5))
    assert far.w0wa_sigma > 6
    assert "> 4.5σ with no shape" in repr(pickle.loads(pickle.dumps(far)))
    none = hg.lcdm_test(*hg.simulate(*sets, noise=False))
    assert (none.p_value, none.delta_chi2) == pytest.approx((1, 0), abs=1e-3)
    assert none.log_bayes_factor < 0


def test_the_seed_hardly_matters_and_w0wa_is_quoted_as_desi_does(sets):
    results = [hg.lcdm_test(*sets, seed=seed) for seed in (1, 1, 2, 3)]
    assert results[0] == results[1]
    assert 0 < np.ptp([result.sigma for result in results]) < 0.06
    chance = stats.chi2.sf(results[0].delta_chi2, 2)
    assert results[0].w0wa_sigma == pytest.approx(stats.norm.isf(chance / 2))


def test_the_power_against_lcdm_itself_is_the_level(sets):
    table = power.__wrapped__(tuple(sets), 1)
    assert table.loc["ΛCDM"].tolist() == pytest.approx([0.05, 0.05], abs=0.005)
    assert table.iloc[2]["w0wa"] > table.iloc[2]["free"] > 0.3


def test_a_slip_is_not_taken_for_dark_energy(sets):
    bao, sn, cmb = sets
    slipped = replace(bao, values=np.where(np.arange(13) == 5, 25.58, bao.values))
    with pytest.raises(hg.DataError, match=r"row of desi-dr2 at z = 0\.934"):
        hg.lcdm_test(slipped, sn, cmb)


def test_data_that_cannot_test_it_are_refused(sets):
    for datasets in ([sets[0][:1]], [sets[2]]):
        with pytest.raises(hg.DataError):
            hg.lcdm_test(*datasets)


@pytest.mark.validation
@pytest.mark.parametrize("count", [2, 3], ids=["late", "with the CMB"])
def test_p_values_are_uniform_on_full_mocks(count, sets):
    def chances(seed):
        result = hg.lcdm_test(*hg.simulate(*sets[:count], seed=seed), seed=seed)
        return result.p_value, np.exp(-result.delta_chi2 / 2)

    found, refused = over_mocks(chances, range(1000))
    assert refused == 0
    for p in np.transpose(found):
        print(
            "KS:", stats.kstest(p, "uniform").pvalue, [np.mean(p < a) for a in (0.32, 0.05, 0.01)]
        )
        assert stats.kstest(p, "uniform").pvalue > 0.01
        assert stats.binomtest(int(np.sum(p < 0.05)), len(p), 0.05).pvalue > 0.01
