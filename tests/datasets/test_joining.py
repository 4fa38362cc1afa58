"""Picking rows, joining sets, and what may be counted as independent."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from analysis import DataError, Dataset, join, load
from analysis.datasets.catalogue import catalogue
from analysis.datasets.independence import check_independent

POINT = Dataset([0.8], [113.1], [[625.0]], "hubble", name="new", notes=["Preliminary."])


def supernovae(z, offset=43.0, **more):
    z = np.array(z)
    values = offset + 5 * np.log10(z * (1 + z / 2))
    return Dataset(z, values, 0.01 * np.eye(len(z)), "supernova", **more)


@pytest.mark.parametrize("rows", [np.arange(33) % 3 == 0, [7, 2, -1], slice(4, 20, 5), 5, -1])
def test_rows_are_picked_as_numpy_picks_them(rows, catalogue_set):
    data = catalogue_set("cc33")
    part, index = data[rows], np.atleast_1d(np.arange(33)[rows])
    np.testing.assert_array_equal([part.z, part.values], [data.z[index], data.values[index]])
    np.testing.assert_array_equal(part.covariance, data.covariance[index][:, index])
    assert part.references == tuple(data.references[i] for i in index)
    assert part.name == f"cc33 ({len(index)} of 33 rows)"


@pytest.mark.parametrize("rows", [[True, False], 31, [1, 1], 0.5, "z", slice(0, 0), None, (1, 2)])
def test_bad_picks_are_refused(rows, cc):
    with pytest.raises(DataError, match="cc31"):
        cc[rows]


def test_a_set_is_not_unpacked_into_rows(cc):
    with pytest.raises(TypeError, match="iterable"):
        join(*cc)


def test_only_a_cut_that_was_asked_for_is_remembered(write):
    assert load("union3").z_min is None
    assert load("union3", z_max=1).z_min is None
    assert load(write("z mu err\n0.005 31.7 0.2\n0.1 38.3 0.1"), z_min=0).z_min == 0
    data = load(write('source = "union3"\nz_min = 0.001', "cut.toml"))
    later = [data.cut(z_max=1), data.cut(0), data[2:], data.with_values(data.values + 1)]
    later += [pickle.loads(pickle.dumps(data)), join(data)]
    assert {each.z_min for each in later} == {0.001}
    assert data.cut(0.2).z_min == 0.2


def test_one_sets_cut_does_not_keep_anothers_nearby_rows():
    asked = supernovae([0.004, 0.2]).cut(0)
    assert join(asked, supernovae([0.3]), same_zero_point=True).z_min == 0
    assert join(asked, supernovae([0.003]), same_zero_point=True).z_min is None


def test_a_join_keeps_everything(catalogue_set):
    cc = catalogue_set("cc33")
    both = join(cc, POINT)
    np.testing.assert_array_equal(both.covariance[:33, :33], cc.covariance)
    assert both.covariance[33].tolist() == [0] * 33 + [625]
    assert (both.name, both.unit, both.citations) == ("cc33 + new", cc.unit, cc.citations)
    assert (both.references, both.notes) == ((*cc.references, "new"), ("Preliminary.",))


@pytest.mark.parametrize("name", ["cc31", "desi-dr2"])
def test_uncorrelated_parts_join_to_the_whole(name, catalogue_set):
    data = catalogue_set(name)
    picked = np.isin(data.z, np.unique(data.z)[::2])
    both = join(data[picked], data[~picked])
    assert both.checksum == data[np.argsort(~picked, kind="stable")].checksum
    assert not both.notes


def test_correlated_parts_are_refused(catalogue_set):
    bao, union3 = catalogue_set("desi-dr2"), catalogue_set("union3")
    mine = Dataset(union3.z, union3.values, union3.covariance, "supernova")
    for parts in (
        [bao[bao.quantity == q] for q in ("DM", "DH")],
        [mine[::2], mine[1::2]],
        [union3[:5], union3[5:]],
    ):
        with pytest.raises(DataError, match="correlated rows of one set"):
            check_independent(parts)


def test_what_cannot_be_one_set_is_refused(cc):
    ratio = Dataset([0.5], [1.3], [[0.01]], "hubble")
    for sets, message in [
        ((), "at least one"),
        (([cc, POINT],), "separate arguments"),
        ((cc, load("union3")), "hubble data and union3 holds supernova data"),
        ((cc, ratio), "units of km/s/Mpc and data in units of H0"),
        ((cc, replace(POINT, unit="1/Gyr")), "units of 1/Gyr"),
        ((cc, cc[3]), "1 measurement"),
    ]:
        with pytest.raises(DataError, match=message):
            join(*sets)
    assert join(cc, replace(POINT, unit="km / s / Mpc")).unit == cc.unit


def test_supernovae_are_joined_only_on_one_zero_point():
    near, far = supernovae([0.02, 0.05], z_helio=[0.021, 0.051]), supernovae([0.5], 43.1)
    with pytest.raises(DataError, match=r"may differ.*separate sets"):
        join(near, far)
    assert join(near, far, same_zero_point=True).z_helio.tolist() == [0.021, 0.051, 0.5]
    with pytest.raises(DataError, match=r"differ by 19\.3 mag"):
        join(near, supernovae([0.5], 23.7), same_zero_point=True)


@pytest.mark.parametrize(
    "names",
    [
        ("sdss", "desi-dr1"),
        ("pantheon-binned", "pantheon-stat"),
        ("pantheon-plus", "union3"),
        ("cc31", "cc33"),
    ],
)
def test_sets_with_the_same_objects_pass_only_at_separate_redshifts(names, catalogue_set):
    first, second = map(catalogue_set, names)
    mock = first.with_values(first.values + 0.01)
    for form in (mock, mock[::2], mock.cut(0.3), join(mock[abs(mock.z - 0.55) > 0.05])):
        with pytest.raises(DataError, match=r"in common.*separate redshifts"):
            check_independent([pickle.loads(pickle.dumps(form)), second])
    check_independent([first.cut(z_max=0.51), second.cut(z_min=0.52)])


def test_one_bao_bin_is_not_two_redshifts():
    with pytest.raises(DataError, match="galaxies in common"):
        check_independent([load("desi-dr1", z_max=0.93), load("desi-dr2", z_min=0.931)])


def test_pantheon_plus_is_known_by_path(catalogue_set):
    catalogue_set("pantheon-plus")
    paths = catalogue()["pantheon-plus"].fetch()
    data = load(paths["table"], covariance=paths["covariance"])
    assert (len(data), data.z_min) == (1590, None)
    assert "111 rows below z = 0.01" in data.notes[0]
    with pytest.raises(DataError, match="supernovae in common"):
        check_independent([data, load("union3")])
    whole = load(paths["table"], covariance=paths["covariance"], z_min=0)
    assert (len(whole), whole.z_min, whole.notes) == (1701, 0, ())
