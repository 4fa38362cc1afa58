import pytest

import analysis as hg


def test_the_papers_boxes_are_the_default_on_its_data(cc, sn):
    assert hg.Prior().completed(cc).box("m52").tolist() == [[0, 0], [200, 5]]
    assert hg.Prior().completed(sn).box("m52").tolist() == [[0, 0], [200, 100]]


@pytest.mark.parametrize("unit", [1 / 70, 1e3])
def test_other_units_give_the_same_answer(cc, unit):
    scaled = hg.Dataset(cc.z, cc.values * unit, cc.covariance * unit**2, kind="hubble")
    found = hg.evidence(scaled)
    assert found.probabilities == pytest.approx(hg.evidence(cc).probabilities, abs=0.002)
    assert found.notes == ()
    assert hg.best_hybrid(scaled).structure == hg.best_hybrid(cc).structure


def test_a_users_prior_is_obeyed_and_its_cut_is_told(cc):
    found = hg.evidence(cc, prior=hg.Prior(amplitude=(0, 2)))
    assert found.prior.amplitude == (0, 2)
    assert found.samples("rbf")["amplitude"].max() <= 2
    assert "cuts off the likelihood of rbf" in repr(found)


@pytest.mark.parametrize(
    "options",
    [
        {"length": (5, 1)},
        {"length": (-1, 1)},
        {"amplitude": 200},
        {"amplitude": (0, float("inf"))},
        {"amplitude": (0, 1), "scale": "log-uniform"},
        {"scale": "log"},
    ],
)
def test_bad_priors_are_refused(options):
    with pytest.raises(hg.DataError):
        hg.Prior(**options)
