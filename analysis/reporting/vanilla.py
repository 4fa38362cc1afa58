"""Chapters 2 and 3: Figure 1 and Tables 1 to 3."""

import numpy as np
import pandas as pd
from scipy.special import chdtr

from analysis.gp.families import FAMILIES
from analysis.gp.kernels import Kernel
from analysis.plotting import style
from analysis.reporting.curves import PROBES, kernel_curves, reconstruction
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import counted, listing, measured, number, plain, scientific, with_unit
from analysis.studies.vanilla import Comparison, discordant_pairs, gap

KERNEL = Column("kernel", "Kernel")


def named(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its kernels' names as the paper writes them."""
    return frame.assign(kernel=frame["kernel"].str.upper())


def shapes() -> Plot:
    """Every kernel at unit amplitude and length."""
    figure, (axes,) = style.panels(2.4)
    r = np.linspace(0, 3, 121)
    names = ("rbf", "rq", "chy", "m32", "m52", "m72")
    curves = {n: Kernel.of(n, *[1.0] * len(FAMILIES[n].parameters))(r) for n in names}
    for name, values in curves.items():
        axes.plot(r, values, label=name.upper(), **style.KERNEL_STYLES[name])
    axes.set(xlabel="$r / l$", ylabel="$K(r) / A^2$", ylim=(0, 1.03))
    axes.legend(ncols=2)
    return Plot(
        "kernels",
        "The kernels",
        "How the correlation between two points falls with their distance. RQ is drawn at α = 1.",
        pd.DataFrame({"r_over_l": r, **curves}),
        [],
        figure,
        "Six curves that fall from one towards zero at different rates.",
    )


def figure_1(found: Comparison) -> Plot:
    """Each kernel's reconstruction at its optimum."""
    panel = "a" if found.data.kind == "hubble" else "b"
    subject = f"{found.data.name} reconstructed by GPy, with each kernel at its maximum of ln L."
    curves = kernel_curves(found.bands)
    return reconstruction(f"figure-1{panel}", f"Figure 1{panel}", subject, found.data, curves)


def band_findings(found: Comparison) -> str:
    """How far the kernels' means lie from one another."""
    bounded = [
        f"For {name.upper()}, {listing(fit.on_bound)} ended on a limit of the search, so the data "
        "do not determine it."
        for name, fit in found.fits.items()
        if fit.on_bound
    ]
    if len(found.bands) == 1:
        return " ".join(["With one kernel there is nothing to compare.", *bounded])
    inside, outside = found.largest_gap(False), found.largest_gap(True)
    widths = np.array([band.std[band.extrapolated] for band in found.bands.values()])
    text = (
        f"Where there are data, no kernel's mean strays more than {inside:.1f}σ from another's. "
        f"Past them the largest gap is {outside:.1f}σ, and the kernel sets the size of σ itself: "
        f"one band is up to {np.max(widths.max(0) / widths.min(0)):.1f} times as wide as another."
    )
    return " ".join([text, *bounded])


def second_optimum(found: Comparison) -> str:
    """What RBF's other maximum would change, if it has one."""
    if (second := found.second_rbf) is None:
        return ""
    best, band = found.fits["rbf"], found.bands["rbf"]
    shift = np.abs(gap(band, second.predict(band.z))).max()
    return (
        f"RBF has a second maximum, at $l$ = {second.parameters['length']:.3g} instead of "
        f"{best.parameters['length']:.3g}, which is "
        f"{best.log_likelihood - second.log_likelihood:.2f} lower in $\\ln\\mathcal L$. A local "
        f"optimiser can stop there, and the two means differ by up to {shift:.1f} of that fit's σ."
    )


def _today(found: Comparison) -> pd.DataFrame:
    rows = [(name, band.mean[0], band.std[0]) for name, band in found.bands.items()]
    return named(pd.DataFrame(rows, columns=["kernel", "H0", "H0_error"]))


def table_1(found: Comparison) -> Table:
    """H₀ for each kernel."""
    frame, unit = _today(found), found.data.unit
    frame["text"] = list(map(measured, frame["H0"], frame["H0_error"]))
    return Table(
        "table-1",
        "Table 1",
        f"H₀ from {found.data.name}: GPy's mean and 1σ at z = 0.",
        frame,
        [
            KERNEL,
            Column("text", "H₀", unit),
            Column("H0", unit=unit),
            Column("H0_error", unit=unit),
        ],
    )


def h0_findings(found: Comparison) -> str:
    """How much H₀ depends on the kernel."""
    frame = _today(found).sort_values("H0")
    low, high = frame.iloc[0], frame.iloc[-1]
    if len(frame) == 1:
        return ""
    shift = high["H0"] - low["H0"]
    return (
        f"{high['kernel']} gives the highest $H_0$ and {low['kernel']} the lowest. They differ by "
        f"{with_unit(number(shift, '.2g'), found.data)}, which is {shift / low['H0_error']:.2f} of "
        f"{low['kernel']}'s error. The data are the same, so this shift comes from the kernel "
        "alone."
    )


def score_table(found: Comparison) -> Table:
    """Table 2 or 3: ln L and χ² at each kernel's optimum."""
    index, frame = 2 if found.data.kind == "hubble" else 3, named(found.scores)
    columns = [
        KERNEL,
        Column("log_likelihood", "ln L", format=".3f"),
        Column("chi2", "χ²", format=".2f"),
        Column("amplitude", "A", found.data.unit, "#.4g"),
        Column("length", "l", format="#.4g"),
        Column("alpha", "α" if frame["alpha"].notna().any() else "", format=".3g"),
    ]
    caption = f"ln L and χ² on {found.data.name} (N = {len(found.data)}), computed by GPy at the "
    caption += "optimum that our search finds."
    return Table(f"table-{index}", f"Table {index}", caption, frame, columns)


def score_findings(found: Comparison) -> str:
    """Which kernel leads, by how much, and what χ² says."""
    frame, size = named(found.scores).sort_values("log_likelihood"), len(found.data)
    best, under = frame.iloc[-1], frame["kernel"][frame["chi2"] < size]
    text = ""
    if len(frame) > 1:
        lead = best["log_likelihood"] - frame["log_likelihood"].iloc[-2]
        against, pairs = discordant_pairs(frame["log_likelihood"], frame["chi2"])
        text = (
            f"{best['kernel']} has the highest $\\ln\\mathcal L$, {lead:.2f} above "
            f"{frame['kernel'].iloc[-2]}'s. That is a likelihood ratio of "
            f"{np.exp(min(lead, 700)):.3g}, "
            f"{'which is not strong support' if lead < np.log(20) else 'which is strong support'}. "
            "The kernel with the higher $\\ln\\mathcal L$ has the lower $\\chi^2$ in "
            f"{pairs - against} of {counted(pairs, 'pair')}. "
        )
    who = (
        "every kernel"
        if len(under) == len(frame)
        else listing(under)
        if len(under)
        else "no kernel"
    )
    text += f"$\\chi^2$ is below $N = {size}$ for {who}. "
    text += f"Flat ΛCDM, with two parameters, gives $\\chi^2 = {found.lcdm_chi2:.1f}$."
    if chdtr(size - 2, found.lcdm_chi2) < 0.025:
        text += (
            " So rigid a model cannot overfit, and yet it too falls far short of $N$. The low "
            f"values point to generous errors on the {PROBES[found.data.kind].noun}, not to "
            "overfitting."
        )
    return text


def agreement(*comparisons: Comparison) -> str:
    """How closely our own likelihood and prediction match GPy's."""
    return " ".join(
        f"On {plain(found.data.name)}, the two differ by at most "
        f"${scientific(found.scores['log_likelihood_error'].max())}$ in $\\ln\\mathcal L$ and "
        f"${scientific(found.scores['mean_error'].max())}\\,\\sigma$ in the mean."
        for found in comparisons
    )
