"""Chapter 11: the figures and tables on evolving dark energy."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from analysis.cosmology.history import History
from analysis.datasets.dataset import Dataset
from analysis.experiments.lcdm_test import LcdmTest
from analysis.plotting import style
from analysis.plotting.bands import LINES, literal, plot_band
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import signed
from analysis.studies.dark_energy import LEVEL, published
from analysis.studies.summary import why_not

_DATA = Column("data", "BAO with")
_MARKERS = "osD^"
_CURVES = {"equation_of_state": ("$w$", -1), "dark_energy_density": (r"$\rho/\rho_0$", 1)}


def w0wa_table(
    sets: Mapping[str, Sequence[Dataset]],
    fits: Mapping[str, History],
    tests: Mapping[str, LcdmTest],
) -> Table:
    """w0 and wa, and the gain over ΛCDM beside DESI's."""
    rows = [
        {
            "data": label,
            "w0": signed(fit.w0.text()),
            "wa": signed(fit.wa.text()),
            "delta_chi2": tests[label].delta_chi2,
            "published": published(sets[label]).get("delta_chi2", np.nan),
            "sigma": tests[label].w0wa_sigma,
            **{f"{name}_mean": getattr(fit, name).mean for name in ("w0", "wa")},
            **{f"{name}_std": getattr(fit, name).std for name in ("w0", "wa")},
        }
        for label, fit in fits.items()
    ]
    columns = [
        _DATA,
        Column("w0", "w₀"),
        Column("wa", "wₐ"),
        Column("delta_chi2", "Δχ²", format=".1f"),
        Column("published", "DESI's", format=".1f"),
        Column("sigma", "σ", format=".1f"),
    ]
    caption = (
        "The posteriors (68%), and the gain in the least χ² over ΛCDM, beside the gain that DESI "
        "publishes where it fits the same data."
    )
    return Table("w0wa", "w₀wₐ against ΛCDM", caption, pd.DataFrame(rows), columns)


def w0wa_figure(fits: Mapping[str, History]) -> Plot:
    """The 68% and 95% regions of (w0, wa)."""
    figure, (axes,) = style.panels(3.2)
    frames = []
    for (label, fit), (colour, dash) in zip(fits.items(), cycle(LINES)):
        points = np.array([fit.w0.draws, fit.wa.draws])
        # Smoothed where the posterior is round, so that its narrow ridge is not widened.
        centre, root = (
            points @ fit.weights,
            np.linalg.cholesky(np.cov(points, aweights=fit.weights)),
        )
        edges, white = np.linspace(-5, 5, 101), np.linalg.solve(root, (points.T - centre).T)
        mass = gaussian_filter(np.histogramdd(white.T, [edges] * 2, weights=fit.weights)[0], 2)
        ordered = np.sort(mass, axis=None)[::-1]
        levels = np.interp([0.954, 0.683], ordered.cumsum(), ordered)
        grid = np.meshgrid(*[(edges[1:] + edges[:-1]) / 2] * 2, indexing="ij")
        w0, wa = np.tensordot(root, grid, 1) + centre[:, None, None]
        axes.contour(
            w0, wa, mass, levels, colors=[colour], linewidths=[0.7, 1.9], linestyles=[dash]
        )
        axes.plot([], [], color=colour, linestyle=dash, label=literal(label))
        thinned = {"w0": w0[::2, ::2], "wa": wa[::2, ::2], "mass": 4 * mass[::2, ::2]}
        frames.append(pd.DataFrame({k: v.ravel() for k, v in thinned.items()}).assign(data=label))
    axes.plot(-1, 0, "*", color=style.INK, ms=10, label="ΛCDM")
    ends = np.array([[one.interval(2.8) for one in (fit.w0, fit.wa)] for fit in fits.values()])
    low, high = (
        np.minimum(ends.min((0, 2)), [-1.05, -0.2]),
        np.maximum(ends.max((0, 2)), [-0.95, 0.2]),
    )
    axes.set(xlabel="$w_0$", ylabel="$w_a$", xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.legend(loc="upper right")
    caption = "The 68% (thick) and 95% (thin) contours, for BAO with the data named."
    alt = "Contours in the plane of w0 and wa for each combination of data, with ΛCDM marked."
    return Plot("w0wa-plane", "The plane of w₀ and wₐ", caption, pd.concat(frames), [], figure, alt)


def free_figure(name: str, title: str, fits: Mapping[str, History]) -> Plot:
    """w(z) and ρ(z)/ρ(0), with a row for each fit, since their bands would hide one another."""
    figure = style.blank(1.3 * len(fits))
    grid = figure.subplots(len(fits), 2, sharex=True, sharey="col", squeeze=False)
    z, frames = np.linspace(0, max(fit.z_range[1] for fit in fits.values()), 81), []
    for row, (label, fit), (colour, _) in zip(grid, fits.items(), cycle(LINES)):
        for axes, (curve, (symbol, constant)) in zip(row, _CURVES.items(), strict=True):
            plot_band(band := getattr(fit, curve)(z), axes, None, (1,), color=colour, lw=1.3)
            frames.append(band.to_frame().assign(data=label, curve=curve))
            axes.axhline(constant, color=style.INK, lw=0.8, ls="--")
            axes.set(xlim=(0, z[-1]), xlabel="", ylabel=symbol)
        row[0].set_title(literal(" + ".join(fit.rows)), fontsize=11, in_layout=False)
        row[1].set_title(" ", fontsize=11)  # keeps the room for a title that spans both panels
    figure.supxlabel("redshift $z$", fontsize="medium")
    caption = "Medians and 68% bands. The dashed line is ΛCDM, and dots mark extrapolation."
    alt = "Dark energy's equation of state and density against redshift, beside those of ΛCDM."
    return Plot(name, title, caption, pd.concat(frames), [], figure, alt)


def test_table(fits: Mapping[str, History], tests: Mapping[str, LcdmTest]) -> Table:
    """Both tests, and the crossing of −1."""
    rows = [
        {
            "data": label,
            "text": f"{'> ' * test.is_limit}{test.sigma:.1f}",
            **{name: getattr(test, name) for name in ("sigma", "p_value", "w0wa_sigma")},
            "log_bayes_factor": test.log_bayes_factor,
            "crossing": fits[label].crossing_probability,
            "at": "–"
            if why_not(fits[label], "crossing_redshift")
            else signed(fits[label].crossing_redshift.text()),
        }
        for label, test in tests.items()
    ]
    columns = [
        _DATA,
        Column("text", "σ, no shape"),
        Column("w0wa_sigma", "σ, w₀wₐ", format=".1f"),
        Column("log_bayes_factor", "ln B", format=".1f"),
        Column("crossing", "Crosses −1", format=".0%"),
        Column("at", "At z"),
    ]
    caption = (
        "Both tests in σ, and the Bayes factor for a free w(z). Beside them, "
        "how probable a crossing of −1 is in the reconstruction, and where it lies (68%)."
    )
    return Table("tests", "The distance from ΛCDM", caption, pd.DataFrame(rows), columns)


def _by_set(results: Mapping[str, pd.DataFrame], first: str, cell: Any) -> tuple[Any, list[Column]]:
    """A row for each case and a column of text for each supernova set, with the numbers behind."""
    shown = pd.DataFrame(
        {f"text_{i}": f.apply(cell, axis=1) for i, f in enumerate(results.values())}
    )
    numbers = [frame.add_suffix(f" ({name})") for name, frame in results.items()]
    columns = [
        Column("case", first),
        *(Column(f"text_{i}", name) for i, name in enumerate(results)),
    ]
    return pd.concat([shown, *numbers], axis=1).rename_axis("case").reset_index(), columns


def prior_table(results: Mapping[str, pd.DataFrame]) -> Table:
    """The test under other priors."""

    def cell(row: pd.Series) -> str:
        return signed(f"{row['sigma']:.1f}σ ({row['log_bayes_factor']:.1f})")

    caption = "The distance from ΛCDM (and ln B) for BAO, the CMB and each supernova set."
    return Table("priors", "Other priors", caption, *_by_set(results, "Prior", cell))


def power_table(results: Mapping[str, pd.DataFrame]) -> Table:
    """How often each test finds each truth."""

    def cell(row: pd.Series) -> str:
        return f"{row['free']:.0%}, {row['w0wa']:.0%}"

    caption = (
        f"How often mocks of BAO, the CMB and each supernova set reject ΛCDM at the {LEVEL:.0%} "
        "level: with no shape assumed, and with w₀wₐ."
    )
    return Table("power", "The power of the tests", caption, *_by_set(results, "Truth", cell))


def sources_figure(results: Mapping[str, pd.DataFrame]) -> Plot:
    """Both significances, with one part of the data left out at a time."""
    parts = list(dict.fromkeys(part for frame in results.values() for part in frame.index))
    figure = style.blank(0.25 * len(parts) + 0.4)
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, column, title in zip(
        panels, ("sigma", "w0wa_sigma"), ("no shape", "$w_0 w_a$"), strict=True
    ):
        for (name, frame), (colour, _), marker in zip(
            results.items(), cycle(LINES[1:]), cycle(_MARKERS)
        ):
            rows = [parts.index(part) for part in frame.index]
            axes.plot(frame[column], rows, marker, color=colour, ms=4.5, label=literal(name))
            axes.axvline(frame[column].iloc[0], color=colour, lw=0.7, alpha=0.6)
        axes.set(title=title, xlabel="distance from ΛCDM [σ]")
        axes.grid(axis="y", color="#EEEEEE")
    panels[0].set_yticks(range(len(parts)), parts, fontsize=9)
    panels[0].set(ylabel="left out", ylim=(len(parts) - 0.5, -0.5))
    most = max(frame[["sigma", "w0wa_sigma"]].max(axis=None) for frame in results.values())
    panels[0].set_xlim(-0.05 * most, 1.08 * most)
    style.legend_above(figure, panels[0], 3)
    frame = pd.concat(results, names=["supernovae", "left_out"]).reset_index()
    caption = "BAO, the CMB and each supernova set, less one part. Lines mark the value with all."
    alt = "The significance of both tests when each part of the data is left out in turn."
    return Plot("sources", "Where the signal comes from", caption, frame, [], figure, alt)
