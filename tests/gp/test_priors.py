from dataclasses import replace

import pytest

import analysis as hg


def test_the_papers_boxes_are_the_default_on_its_data(cc, sn):
    assert hg.Prior().completed(cc).box("m52").tolist() == [[0, 0], [200, 5]]
    assert hg.Prior().completed(sn).box("m52").tolist() == [[0, 0], [200, 100]]


@pytest.mark.parametrize("unit", [1 / 70, 1e3])
def test_other_units_give_the_same_answer(cc, unit):
    scaled = hg.Dataset(cc.z, cc.values * unit, cc.covariance * unit**2, kind="hubble")
    evidence = hg.evidence(scaled)
    assert evidence.probabilities == pytest.approx(hg.evidence(cc).probabilities, abs=0.002)
    assert evidence.notes == ()
    assert hg.best_hybrid(scaled).structure == hg.best_hybrid(cc).structure


def test_a_users_prior_is_obeyed_and_its_cut_is_told(cc):
    evidence = hg.evidence(cc, prior=hg.Prior(amplitude=(0, 2)))
    assert evidence.prior.amplitude == (0, 2)
    assert evidence.samples("rbf")["amplitude"].max() <= 2
    assert "cuts off the likelihood of rbf" in repr(evidence)


@pytest.mark.parametrize(
    "options",
    [
        {"length": (5, 1)},
        {"length": (-1, 1)},
        {"amplitude": 0},
        {"length": (0, 0)},
        {"length": True},
        {"length": (1, 2, 3)},
        {"length": "long"},
        {"amplitude": (0, float("inf"))},
        {"amplitude": (0, 1), "scale": "log-uniform"},
        {"scale": "log"},
    ],
)
def test_bad_priors_are_refused(options):
    with pytest.raises(hg.DataError):
        hg.Prior(**options)


def test_flat_data_do_not_pin_the_curve_far_past_them(cc):
    nearby = cc.cut(z_max=0.3)
    evidence = hg.evidence(nearby)
    assert evidence.prior.length[1] < 8 * 0.3
    assert evidence.predict(1.0).std[0] > 25
    assert evidence.notes


def test_the_papers_box_goes_with_its_numbers_and_not_its_name(cc):
    rescaled = replace(cc, values=cc.values / 70, covariance=cc.covariance / 70**2)
    assert hg.Prior().completed(rescaled).amplitude[1] == pytest.approx(200 / 70, rel=0.01)
