"""The report of the joint reconstruction reads true on any mix of probes."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.cosmology.reconstruct import reconstruct
from analysis.plotting import style
from analysis.reporting import expansion as report
from analysis.reporting import expansion_figures as figures
from analysis.reporting.page import Page
from analysis.studies.expansion import Expansion
from analysis.studies.settings import Settings
from analysis.studies.summary import distance_from_lcdm, summary


def view_of(*datasets, **priors):
    return Expansion(reconstruct(*datasets, **priors), datasets)


@pytest.fixture(scope="module")
def joint(catalogue_set):
    return view_of(*map(catalogue_set, ("cc33", "union3", "desi-dr2")))


def test_the_summary_and_table_hold_the_posterior(joint):
    history, table = joint.history, report.estimates_table(joint).frame
    assert f"H0 = {history.h0.mean:.1f} ± {history.h0.std:.1f} km/s/Mpc" in summary(
        history, distance_from_lcdm(joint.datasets, Settings())
    )
    assert table["median"][2] == history.transition_redshift.median
    assert "Planck" in table.published[0]


def test_the_priors_are_those_of_the_fit(catalogue_set):
    sets = map(catalogue_set, ("cc33", "desi-dr2"))
    history = reconstruct(*sets, model="w0wa", curvature=True, h0_prior=(73, 1))
    priors = report.priors_table(history).frame.set_index("quantity")["prior"]
    assert priors["w₀"] == "uniform from −3 to 1"
    assert priors["Ωk"].startswith("0 ± ")
    assert priors["h0_prior"] == "73 ± 1, as given"


def test_the_ratio_to_lcdm_is_free_of_the_scales_error(joint):
    frame = figures.hubble_figure(joint).frame.query("0.3 < z < 1")
    assert (frame["shape_std"] < 0.6 * frame["std"] / frame["mean"]).all()


def test_a_point_off_the_scale_is_marked():
    _, (axes,) = style.panels(2)
    axes.set_ylim(0, 1)
    assert style.mark_clipped(axes, np.arange(2), np.array([0.2, 0.8])) == ""
    assert "1 of 2" in style.mark_clipped(axes, np.arange(2), np.array([0.2, 3]))
    assert axes.lines[0].get_xydata().tolist() == [[1, 1]]


def test_the_points_scatter_about_the_curves(joint):
    z, hubble, errors = joint.hubble_points()["desi-dr2"]
    assert np.all(abs(hubble - joint.history.hubble(z).mean) < 2.5 * errors)
    band, points = joint.distance_residuals()
    for z, values, errors in points.values():
        assert np.mean(((values - np.interp(z, band.z, band.mean)) / errors) ** 2) < 2.5


def test_the_chain_is_read_by_getdist(joint, tmp_path, monkeypatch):
    from getdist import loadMCSamples

    monkeypatch.setenv("HUBBLE_GP_RESULTS", str(tmp_path))
    report.export_chain(Page.open("ten", {}), joint)
    samples = loadMCSamples(str(tmp_path / "ten/history"), no_cache=True)
    assert samples.mean("r_d") == pytest.approx(joint.history.sound_horizon.mean)


def test_getdist_takes_no_upper_limit_from_the_ceiling_of_the_transition(
    catalogue_set, tmp_path, monkeypatch
):
    from getdist import loadMCSamples

    monkeypatch.setenv("HUBBLE_GP_RESULTS", str(tmp_path))
    report.export_chain(Page.open("ten", {}), view := view_of(data := catalogue_set("union3")))
    assert view.history.transition_redshift.interval(2)[1] == np.inf
    samples = loadMCSamples(str(tmp_path / "ten/history"), no_cache=True)
    assert samples.ranges.getUpper("z_t") == data.z.max()
    at_95 = samples.getMargeStats().parWithName("z_t").limits[1]
    assert not (at_95.twotail or at_95.onetail_upper)


def test_no_scale_means_no_h0(catalogue_set):
    view = view_of(catalogue_set("union3").cut(z_max=0.3))
    text = summary(view.history, distance_from_lcdm(view.datasets, Settings()))
    assert "H0: not determined" in text
    assert "transition redshift: not determined" in text
    assert figures.hubble_figure(view).figure.axes[0].get_ylabel() == "$H/H_0$"


def test_other_units_are_not_compared_with_planck(cc):
    view = view_of(
        replace(cc, values=cc.values / 70, covariance=cc.covariance / 4900, name="$a_*$")
    )
    assert not view.published("H0")
    figures.hubble_figure(view).figure.draw_without_rendering()  # the name is not read as maths


def test_lcdm_is_drawn_under_the_same_priors(cc, catalogue_set):
    assert view_of(cc, h0_prior=(73, 0.01)).lcdm.H0.item() == pytest.approx(73, abs=0.01)
    view = view_of(catalogue_set("desi-dr2"), rd_prior=(147, 0.3))
    assert view.lcdm.H0.item() * 1.47 == pytest.approx(101.54, abs=0.02)  # DESI's h r_d


def test_a_report_with_the_cmb_labels_each_scale_and_redshift(catalogue_set):
    view = view_of(catalogue_set("desi-dr2"), catalogue_set("planck-early"))
    labels = [axes.get_xlabel() for axes in figures.scales_figure(view).figure.axes]
    assert labels == ["$H_0$ [km/s/Mpc]", "$r_d$ [Mpc]", r"$\Omega_m$"]
    assert list(report.fit_table(view).frame.redshifts) == ["0.295 to 2.33", "1090"]
