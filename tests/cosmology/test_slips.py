"""A slip in the data is named or refused, and never just becomes a result."""

from dataclasses import replace

import numpy as np
import pytest

import analysis as hg
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import Deceleration
from analysis.cosmology.outliers import LinearFit
from analysis.cosmology.probes import probes_of
from analysis.cosmology.survey import Survey
from analysis.datasets.catalogue import catalogue
from analysis.studies.summary import summary

NEARBY = """zHD,mu,mu_err
0.002,29.367,0.12\n0.003,30.249,0.12\n0.004,30.876,0.12\n0.006,31.759,0.12\n0.02,34.697,0.04
0.04,36.234,0.04\n0.07,37.496,0.04\n0.1,38.315,0.04\n0.15,39.266,0.04\n0.2,39.956,0.04
0.3,40.955,0.04\n0.45,41.988,0.04\n0.6,42.739,0.04\n0.8,43.503,0.04\n1.1,44.356,0.04
"""


def with_row(data, row, value):
    return replace(data, values=np.where(np.arange(len(data)) == row, value, data.values))


def test_a_mistyped_row_is_named_with_what_it_does(cc):
    row = np.flatnonzero(cc.z == 0.179)[0]
    history = hg.reconstruct(with_row(cc, row, 105))
    (note,) = [note for note in history.notes if "from the fit to the others" in note]
    assert "z = 0.179 (105 ± 4)" in note
    without = hg.reconstruct(cc[cc.z != 0.179])
    band = without.hubble(0.179)
    sigmas = float(note.split(" lies ")[1].split("σ")[0])
    assert sigmas == pytest.approx((105 - band.mean[0]) / np.hypot(4, band.std[0]), abs=0.2)
    assert float(note.split("H0 from ")[1].split()[0]) == pytest.approx(without.h0.mean, abs=0.6)
    assert f"to {history.h0}" in note


@pytest.mark.parametrize("name", ["cc31", "cc33", "union3", "desi-dr2", "pantheon-binned"])
@pytest.mark.parametrize("value", [999, -999, 1e30])
def test_a_sentinel_in_any_row_is_refused_by_its_redshift(name, value, catalogue_set):
    data = catalogue_set(name)
    for row in (0, len(data) // 2, int(data.z.argmax())):
        with pytest.raises(hg.DataError, match=f"row of {name} at z = {data.z[row]:g} "):
            hg.reconstruct(with_row(data, row, value))


@pytest.mark.parametrize("factor", [0, 0.1, 1.2, 3, 100])
def test_a_gross_supernova_among_many_is_refused(factor, catalogue_set):
    data = catalogue_set("pantheon-plus")
    for row in (700, int(data.z.argmax())):
        with pytest.raises(hg.DataError, match=f"at z = {data.z[row]:g} .* beyond any chance"):
            hg.reconstruct(
                data.with_values(data.values * np.where(data.z == data.z[row], factor, 1))
            )


def test_two_wild_rows_are_refused_too(cc):
    with pytest.raises(hg.DataError, match=r"No smooth history.*The worst is the row of cc31"):
        hg.reconstruct(with_row(with_row(cc, 4, 999), 20, 999))


def test_a_lone_new_point_is_checked_against_the_other_sets(cc):
    with pytest.raises(hg.DataError, match=r"row of new at z = 0\.5 "):
        hg.reconstruct(cc, hg.Dataset([0.5], [200], [[25]], "hubble", name="new"))
    helped = hg.reconstruct(cc, hg.Dataset([0.5], [90], [[1]], "hubble", name="new"))
    assert helped.hubble(0.5).std < 1


def test_the_linear_test_agrees_with_leaving_a_correlated_row_out(catalogue_set):
    data = catalogue_set("union3")
    data = with_row(data, 9, data.values[9] + 0.15)
    row = LinearFit(Likelihood(Deceleration(), Survey(probes_of([data])))).worst_row()
    others = np.arange(len(data)) != 9
    u = (fit := hg.reconstruct(data[others])).universes.at(data.z)
    rest = data.values - 5 * np.log10(u.DL) - u.parameters[f"offset ({data[others].name})"]
    gain = np.linalg.solve(data.covariance[others][:, others], data.covariance[others, 9])
    surprise = rest[:, 9] - rest[:, others] @ gain
    variance = data.covariance[9, 9] - data.covariance[9, others] @ gain
    exact = fit.weights @ surprise / np.sqrt(variance + np.cov(surprise, aweights=fit.weights))
    assert (row.index, row.sigmas) == (9, pytest.approx(exact, abs=0.3))


@pytest.mark.parametrize("name", catalogue())
def test_no_catalogue_set_is_refused_or_doubted(name, catalogue_set):
    data = catalogue_set(name)
    notes = hg.reconstruct(data, *[catalogue_set("desi-dr2")] * (data.kind == "cmb")).notes
    assert not [note for note in notes if "too low" in note or "Check it" in note]
    assert all(f"{name}: {note}" in notes for note in data.notes)


def test_a_chi2_far_too_low_is_named_or_refused(catalogue_set, cc):
    union3 = catalogue_set("union3")
    with pytest.raises(hg.DataError, match="far too low for the 22 rows of union3"):
        hg.reconstruct(replace(union3, covariance=np.linalg.inv(union3.covariance)))
    inflated = hg.reconstruct(replace(union3, covariance=30 * union3.covariance))
    assert "far too low" in repr(inflated)
    (forecast,) = hg.simulate(cc, noise=False)
    assert "unless they are free of noise" in repr(hg.reconstruct(forecast))


def test_the_nearest_supernovae_are_left_out_unless_asked_for(tmp_path):
    (path := tmp_path / "nearby.csv").write_text(NEARBY)
    history = hg.reconstruct(hg.load(path))
    assert history.rows == {"nearby.csv": 11}
    assert "4 row(s) below z = 0.01" in repr(history)
    assert history.q0.mean == pytest.approx(-0.55, abs=0.1)
    assert hg.reconstruct(hg.load(path, z_min=0)).rows == {"nearby.csv": 15}
    with pytest.raises(hg.DataError, match="Every row"):
        hg.reconstruct(hg.load(path, z_max=0.007))


@pytest.mark.parametrize("pair", ["pantheon-binned pantheon-stat", "pantheon-plus union3"])
def test_sets_of_the_same_supernovae_are_refused_together(pair, catalogue_set):
    first, second = map(catalogue_set, pair.split())
    with pytest.raises(hg.DataError, match="counted twice"):
        hg.reconstruct(first, second)
    assert len(hg.reconstruct(first.cut(z_max=0.42), second.cut(z_min=0.43)).rows) == 2


def test_a_sets_caution_reaches_the_summary(catalogue_set):
    data = catalogue_set("pantheon-stat")
    assert "statistical only" in summary(hg.reconstruct(data), "")


def test_scales_that_disagree_are_named(cc, catalogue_set):
    bao, cmb = hg.load("desi-dr2"), hg.load("planck-early")
    alone = hg.reconstruct(bao, cmb, model="lcdm").h0
    for value in (70, 74):
        ladder = hg.Probe("ladder", [0], [value], [[1]], lambda u: u.H0)
        notes = [n for n in hg.reconstruct(bao, cmb, ladder, model="lcdm").notes if "disagree" in n]
        sigmas = (value - alone.mean) / np.hypot(1, alone.std)
        found = [float(note.split(" lies ")[1].split("σ")[0]) for note in notes]
        assert found == pytest.approx([sigmas] * int(sigmas > 3), abs=0.15)
    sh0es = catalogue_set("pantheon-plus-sh0es")
    assert "disagree on H0" in str(hg.lcdm_test(bao, cmb, sh0es))
    with pytest.raises(hg.DataError, match="count them twice"):
        hg.reconstruct(sh0es, h0_prior=(73.04, 1.04))
    assert hg.reconstruct(sh0es.cut(z_min=0.1)).hubble([0.05, 0.2]).extrapolated.tolist() == [1, 0]


def test_a_probe_in_other_units_is_refused():
    in_gpc = hg.Probe("mine", [1], [3.4], [[0.01]], lambda u: u.DC)
    with pytest.raises(hg.DataError, match="distances in Mpc"):
        hg.reconstruct(in_gpc, hg.load("union3"))


@pytest.mark.parametrize("name", ["r_d", "omega_m", "omega_k", "duality", "DM"])
def test_a_nuisance_cannot_take_a_cosmological_name(name):
    with pytest.raises(hg.DataError, match="another name"):
        hg.Probe("mine", [1], [1], [[1]], lambda u: u.E, parameters={name: (1, 1)})
