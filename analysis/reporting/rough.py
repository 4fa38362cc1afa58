"""Chapter 9, on histories that are not smooth."""

import numpy as np
import pandas as pd

from analysis.experiments.coverage import Coverage
from analysis.plotting import style
from analysis.reporting.items import Column, Plot, Table
from analysis.studies.rough import ROUGH

_COLOUR = "#0072B2"


def rough_figure(report: Coverage) -> Plot:
    """Each true q(z), and the band that the average mock gives."""
    figure, q = style.blank(3.8), report.quantities.index("q")
    grid = figure.subplots(2, 2, sharex=True, sharey=True)
    for index, (axes, truth) in enumerate(zip(grid.flat, report.cosmologies, strict=True)):
        mean, std = (each[:, index, q].mean(axis=0) for each in (report.means, report.stds))
        axes.fill_between(report.z, mean - std, mean + std, color=_COLOUR, alpha=0.25, lw=0)
        axes.plot(report.z, mean, color=_COLOUR, label="the average band, 68%")
        axes.plot(report.z, report.truth[index, q], color=style.INK, lw=1.1, label="truth")
        axes.set(title=str(truth), xlim=report.z[[0, -1]], ylim=(-1.1, 1.1))
    figure.supxlabel("redshift $z$", fontsize="medium")
    figure.supylabel("deceleration $q$", fontsize="medium")
    style.legend_above(figure, grid[0, 0])
    caption = (
        f"The true q(z), and the band averaged over {report.mocks} mocks of each history. At the "
        "change of sign the truth dips far off the scale."
    )
    alt = "Four rough histories of the deceleration, and the smoother bands that are reconstructed."
    return Plot("rough", "Rough histories", caption, report.to_frame(), [], figure, alt)


def lowest(report: Coverage, sigmas: int) -> pd.DataFrame:
    """The lowest coverage over the redshifts: a row a truth, a column a quantity."""
    shares = np.nanmin(report.share(sigmas), axis=2)
    return pd.DataFrame(shares, list(map(str, report.cosmologies)), list(report.quantities))


def rough_table(report: Coverage) -> Table:
    """The lowest coverage of each quantity."""
    inner, outer = lowest(report, 1), lowest(report, 2)
    frame = inner.map("{:.0%}".format) + ", " + outer.map("{:.0%}".format)
    frame = frame.join([inner.add_suffix(" 68"), outer.add_suffix(" 95")])
    frame.insert(0, "truth", [f"{name}: {ROUGH[name].__doc__}" for name in inner.index])
    columns = [Column("truth", "Truth"), *(Column(name, name) for name in report.quantities)]
    caption = (
        f"The lowest coverage of the 68% and the 95% band over 0 ≤ z ≤ {report.z[-1]:g}, on "
        f"{report.mocks} mocks of each history. Chance moves one count by ±{report.error(1):.0%}, "
        "so the lowest of many reads several points low."
    )
    return Table("rough-coverage", "Coverage of rough histories", caption, frame, columns)
