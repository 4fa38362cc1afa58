from math import comb

import numpy as np
import pytest
from scipy.stats import binomtest

from analysis.studies.chance import difference_of_means, share_of_runs, share_of_sets


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_a_share_has_the_exact_binomial_interval(hits):
    share = share_of_runs(np.arange(10) < hits)
    assert (share.low, share.high) == pytest.approx(binomtest(hits, 10).proportion_ci())
    assert f"{share}" == f"{hits} of 10"


@pytest.mark.parametrize("runs", [12, 200])
def test_sets_are_drawn_without_repeats(runs):
    share = share_of_sets(runs, 4, lambda sets: (sets < 0.75 * runs).all(axis=1))
    exact = comb(3 * runs // 4, 4) / comb(runs, 4)
    assert float(share.text[:-1]) == pytest.approx(100 * exact, abs=1)
    assert share.low < exact < share.high


def test_the_interval_of_a_difference_holds_the_truth_19_times_in_20():
    random = np.random.default_rng(0)
    pairs = ((random.normal(1, 3, 20), random.normal(0, 1, 9)) for _ in range(400))
    held = [(gain := difference_of_means(*pair)).low < 1 < gain.high for pair in pairs]
    assert np.mean(held) == pytest.approx(0.95, abs=0.03)
