"""`reconstruct` on the catalogue, and on data as users bring them."""

import pickle
from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from astropy.cosmology import Flatw0waCDM

from analysis.common.errors import DataError
from analysis.cosmology.models.deceleration import Deceleration
from analysis.cosmology.reconstruct import reconstruct
from analysis.datasets import Dataset

Z = np.array([0, 0.5, 1, 1.9])


@pytest.fixture(scope="module")
def union3(catalogue_set):
    return catalogue_set("union3")


@pytest.fixture(scope="module")
def bao(catalogue_set):
    return catalogue_set("desi-dr2")


@pytest.fixture(scope="module")
def joint(cc, union3, bao):
    return reconstruct(cc, union3, bao)


def rescaled(data, factor):
    return replace(data, values=data.values * factor, covariance=data.covariance * factor**2)


def magnitudes(moduli, name="magnitudes"):
    return replace(moduli, values=moduli.values - 19.3, name=name)


def halves(data):
    """Two sets of a user's own, of which nothing says that they are correlated."""
    parts = data.cut(z_max=0.42), data.cut(z_min=0.42)
    return [Dataset(part.z, part.values, part.covariance, part.kind) for part in parts]


def assert_same(first, second, sigmas, factor=1):
    assert np.all(abs(first.mean * factor - second.mean) <= sigmas * second.std)
    assert first.std * factor == pytest.approx(second.std, rel=sigmas)


def test_the_bands_are_not_vague(cc, bao, catalogue_set):
    assert reconstruct(cc).h0.std <= 6.3
    history = reconstruct(cc, catalogue_set("pantheon-plus"), bao)
    assert history.h0.std <= 1.8
    assert history.q0.std <= reconstruct(catalogue_set("pantheon-plus"), bao).q0.std <= 0.14
    assert history.h0.mean == pytest.approx(67.9, abs=1)


def test_it_is_deterministic_and_frozen(joint, cc, union3, bao):
    assert np.array_equal(reconstruct(cc, union3, bao).hubble(Z).mean, joint.hubble(Z).mean)
    with pytest.raises(FrozenInstanceError):
        joint.chi2 = {}
    assert all(word in repr(joint) for word in ("H0 = ", "km/s/Mpc", "z_t", "22 rows of union3"))


def test_results_cannot_be_changed_in_place_and_survive_pickling(joint):
    w = joint.equation_of_state(Z, (0.3, 0.01))
    for result in (joint, pickle.loads(pickle.dumps(joint))):
        for array in (result.q0.draws, result.transition_redshift.draws, result.weights):
            with pytest.raises(ValueError, match="read-only"):
                array *= -1
    for band in (joint.hubble(Z), joint.om(Z), joint.luminosity_distance(Z), w):
        copy = pickle.loads(pickle.dumps(band))
        assert np.array_equal(copy.interval(1.5), band.interval(1.5))
        assert np.array_equal(copy.covariance, band.covariance)
        band.interval()[0][:] = 0
        assert np.array_equal(copy.interval(), band.interval())
        assert not any(a.flags.writeable for a in (copy.mean, copy.median, copy.covariance))


def test_order_and_splitting_do_not_matter(joint, cc, union3, bao):
    rows = np.random.default_rng(1).permutation(len(union3))
    matrix = union3.covariance[np.ix_(rows, rows)]
    shuffled = Dataset(union3.z[rows], union3.values[rows], matrix, "supernova")
    parts = [bao.cut(z_min=1), shuffled, cc.cut(z_min=0.5), bao.cut(z_max=1), cc.cut(z_max=0.5)]
    assert_same(reconstruct(*parts).hubble(Z), joint.hubble(Z), 0.01)


@pytest.mark.parametrize("factor", [1 / 70, 1e3, 3.24e-20])
def test_other_units_of_h(factor, joint, cc, union3, bao):
    history = reconstruct(rescaled(cc, factor), magnitudes(union3), bao)
    assert_same(joint.hubble(Z), history.hubble(Z), 1e-3, factor)
    assert history.h0.unit == history.comoving_distance(1).unit == ""
    assert "own units" in repr(history)
    for name in ("sound_horizon", "absolute_magnitudes"):
        with pytest.raises(DataError, match="km/s/Mpc"):
            getattr(history, name)


def test_without_a_scale_it_gives_the_shape(union3, bao):
    history = reconstruct(union3, bao)
    band = history.hubble(Z)
    assert (band.mean[0], band.std[0], band.unit) == (1, 0, "")
    assert set(history.estimates) == {"q0", "z_t", "H0 r_d"}
    with pytest.raises(DataError, match="Nothing sets the scale"):
        _ = history.h0
    assert_same(reconstruct(union3, bao, h0_prior=(70, 1)).expansion(Z), band, 0.05)


def test_a_lone_prior_is_returned_as_given(union3, bao):
    ladder = reconstruct(magnitudes(union3), mb_prior=(-19.25, 0.03))
    for found, mean, sigma in [
        (reconstruct(union3, h0_prior=(70, 10)).h0, 70, 10),
        (reconstruct(bao, rd_prior=(147, 15)).sound_horizon, 147, 15),
        (ladder.absolute_magnitudes["magnitudes"], -19.25, 0.03),
    ]:
        assert (found.mean, found.std) == pytest.approx((mean, sigma), abs=0.04 * sigma)


def test_each_supernova_set_has_its_own_offset(cc, union3):
    near, far = halves(union3)
    moduli = reconstruct(cc, near, far)
    mixed = reconstruct(cc, near, magnitudes(far))
    assert_same(mixed.hubble(Z), moduli.hubble(Z), 1e-3)
    assert (list(moduli.absolute_magnitudes), list(mixed.absolute_magnitudes)) == (
        [],
        ["magnitudes"],
    )
    assert "taken to be independent" in repr(mixed)


def test_chi2_is_that_of_the_full_covariance(joint, union3):
    residual = union3.values - joint.weights @ (5 * np.log10(joint.universes.at(union3.z).DL))
    precision = np.linalg.inv(union3.covariance)
    residual -= precision.sum(axis=0) @ residual / precision.sum()
    assert joint.chi2["union3"] == pytest.approx(residual @ precision @ residual, abs=0.05)


def test_one_bao_point_leaves_the_prior_as_it_was():
    """r_d absorbs it, along a ridge so curved that weighting the draws is not enough."""
    band = reconstruct(Dataset([1.5], [25.0], [[0.06]], "bao", quantity=["DV"])).deceleration(
        np.expm1(Deceleration.grid.nodes[:24:6])
    )
    (prior,) = Deceleration().parameters()
    std = np.sqrt(prior.shares @ (prior.roots**2).sum(axis=2))[:24:6]
    assert np.all(abs(band.mean) < 0.1 * std)
    assert band.std == pytest.approx(std, rel=0.1)


@pytest.mark.parametrize("last", [0.05, 2, 10, 20])
@pytest.mark.parametrize("kind", ["hubble", "supernova"])
def test_precise_data_of_any_depth_give_the_truth(kind, last):
    z, truth = (
        np.geomspace(1.005, 1 + last, 80).clip(max=21) - 1,
        Flatw0waCDM(70, 0.35, w0=-0.8, wa=-0.7),
    )
    values = (truth.H(z) if kind == "hubble" else truth.distmod(z)).value
    errors = 2e-3 * (values if kind == "hubble" else np.ones(80))
    history = reconstruct(Dataset(z, values, np.diag(errors**2), kind))
    band = history.expansion(z[10:70:10])
    assert np.all(abs(band.mean - truth.efunc(band.z)) < band.std)
    assert np.all(band.std < 0.04 * band.mean)
    assert np.isfinite(history.luminosity_distance([0, 1, 20]).interval(2)).all()


def test_bands(joint):
    band = joint.hubble([0, 1, 1.01, 3])
    assert band.extrapolated.tolist() == [True, False, False, True]
    assert np.sqrt(band.covariance.diagonal()) == pytest.approx(band.std)
    assert band.covariance[1, 2] > 0.999 * band.std[1] * band.std[2]
    assert (band.mean[0], band.std[0]) == pytest.approx((joint.h0.mean, joint.h0.std))
    assert np.array(band.interval(1.5))[:, 0] == pytest.approx(joint.h0.interval(1.5))
    assert joint.hubble(np.linspace(0, 1, 300)).mean[-1] == pytest.approx(band.mean[1])
    far = joint.hubble(10)
    assert far.interval(2)[1] - far.median > 2 * (far.median - far.interval(2)[0])  # skewed


def test_w_is_summarised_by_its_quantiles(joint):
    band = joint.equation_of_state([0, 1, 3], (0.315, 0.01))
    low, high = band.interval()
    assert band.mean == pytest.approx(band.median, abs=0.01)
    assert band.std == pytest.approx((high - low) / 2, rel=0.01)
    assert joint.equation_of_state(1, (0.315, 0.04)).std > 1.5 * band.std[1]


def test_tension_is_reported(union3, bao):
    history = reconstruct(union3, bao, h0_prior=(73, 1), rd_prior=(147, 0.3))
    assert "from h0_prior: the inputs disagree" in repr(history)


def test_what_cannot_be_right_is_refused(cc, union3, bao, catalogue_set):
    swapped = replace(bao, quantity=np.where(bao.quantity == "DM", "DH", "DM"))
    tight = replace(cc, covariance=cc.covariance / 100)
    two = list(map(magnitudes, halves(union3)))
    for datasets, priors, message in [
        ([], {}, "at least one"),
        ([[cc, bao]], {}, "separate arguments"),
        ([bao, bao], {}, "13 measurement"),
        ([cc, catalogue_set("cc33")], {}, "in common"),
        ([cc[:15], rescaled(cc[15:], 1 / 70)], {}, "different units"),
        ([rescaled(cc, 1 / 70)], {"h0_prior": (73, 1)}, "different units"),
        ([rescaled(cc, 1 / 70), bao], {"rd_prior": (147, 1)}, "different units"),
        ([bao], {"rd_prior": (0.147, 0.001)}, "r_d in Mpc"),
        ([rescaled(cc, -1)], {}, "must be positive"),
        ([replace(cc, z=cc.z * 100)], {}, "ends at z = 20"),
        ([cc], {"rd_prior": (147, 1)}, "needs BAO"),
        ([union3], {"mb_prior": (-19.3, 0.1)}, "moduli have no M_B"),
        (two, {"mb_prior": (-19.3, 0.1)}, "there are 2"),
        ([magnitudes(union3)], {"mb_prior": (19.3, 0.1)}, "needs -22"),
        ([cc], {"h0_prior": 73}, "pair"),
        ([cc], {"h0_prior": "73"}, "pair"),
        ([cc], {"h0_prior": (73, 0)}, "sigma above 0"),
        ([cc], {"h0_prior": (np.nan, 1)}, "mean"),
        ([tight], {}, "No smooth history"),
        ([replace(union3, values=union3.values[::-1])], {}, "No smooth history"),
        ([replace(cc, values=np.where(cc.z == 0.179, 7500, cc.values))], {}, "at z = 0.179"),
        ([replace(cc, covariance=cc.covariance * 400)], {}, "within 5σ of zero"),
        ([replace(cc, z=0 * cc.z)], {}, "no history"),
        ([swapped], {}, "No smooth history"),
    ]:
        with pytest.raises(DataError, match=message):
            reconstruct(*datasets, **priors)


@pytest.mark.parametrize("z", [-0.1, 21, np.nan])
def test_redshifts_outside_the_model_are_refused(z, joint):
    with pytest.raises(DataError):
        joint.hubble(z)


@pytest.mark.parametrize("level", [0.95, 68, -1, "2"])
def test_an_interval_refuses_what_is_no_number_of_sigma(joint, level):
    for result in (joint.h0, joint.hubble(1)):
        with pytest.raises(DataError, match="2 for 95%"):
            result.interval(level)


def test_a_transition_that_may_lie_past_the_data_has_an_open_interval(union3):
    transition = reconstruct(union3).transition_redshift
    assert transition.interval(1)[1] < union3.z.max() < transition.interval(2)[1] == np.inf
