"""Chapters 4 and 5: Figures 2 and 3."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from analysis.common.units import bracketed
from analysis.plotting import style
from analysis.reporting.curves import kernel_curves, reconstruction
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import counted, listing, plain
from analysis.reporting.vanilla import KERNEL, named
from analysis.studies.abc_ensemble import AbcEnsemble, alone_after

_EXACT: dict[str, Any] = {"ms": 3.5, "mfc": "white", "mec": style.INK, "mew": 0.8}


def _panel(found: AbcEnsemble, letter: str) -> tuple[str, str]:
    index = 2 if found.data.kind == "hubble" else 3
    return f"figure-{index}{letter}", f"Figure {index}{letter}"


def setup(found: AbcEnsemble) -> str:
    """The data, prior and sizes of this page's runs."""
    run = found.runs[0]
    sizes = run.particles.groupby("generation").size()
    return (
        f"We made {counted(len(found.runs), 'run')} of {counted(len(sizes), 'generation')} on "
        f"{plain(found.data.name)}, among {listing(map(str.upper, found.kernels))}. The prior is "
        f"{run.prior.describe(found.kernels)}. In the first run the population starts at "
        f"{sizes.iloc[0]} particles, is {sizes.max()} at its largest and ends at {sizes.iloc[-1]}."
    )


def probabilities(found: AbcEnsemble) -> Plot:
    """Panel (a): each kernel's probability in each generation."""
    frame, width = found.probabilities(), 0.84 / len(found.kernels)
    figure, (axes,) = style.panels(3.0)
    for place, kernel in enumerate(found.kernels):
        own = frame[frame["kernel"] == kernel]
        x = own["generation"] - 0.42 + (place + 0.5) * width
        axes.bar(
            x, own["mean"], width, color=style.KERNEL_STYLES[kernel]["color"], label=kernel.upper()
        )
        axes.vlines(x, own["min"], own["max"], color=style.INK, lw=0.7)
        last = kernel == found.kernels[-1]
        axes.plot(x, own["exact"], "o", label="exact" if last else None, clip_on=False, **_EXACT)
    axes.set(xlabel="generation", ylabel="kernel probability", ylim=(0, 1.04))
    axes.set_xticks(frame["generation"].unique())
    axes.tick_params(axis="x", length=0, pad=6)
    axes.legend(loc="upper left")
    return Plot(
        *_panel(found, "a"),
        f"Kernel probabilities on {found.data.name}. Bars are means over "
        f"{counted(len(found.runs), 'run')}, lines span the runs, and circles are the exact limit.",
        frame,
        [],
        figure,
        f"Bars of each kernel's probability by generation; {found.winner.upper()} ends highest.",
    )


def survival(found: AbcEnsemble) -> Table:
    """How long each kernel lasts, beside its posterior probability."""
    frame = named(found.survival())
    pairs = zip(frame["shortest"], frame["longest"], strict=True)
    frame["range"] = [f"{low}" if low == high else f"{low} to {high}" for low, high in pairs]
    columns = [
        KERNEL,
        Column("range", "Lifetime"),
        Column("exact_lifetime", "Exact", format="d"),
        Column("last_share", "Last share", format=".2f"),
        Column("posterior", "Posterior", format=".2f"),
    ]
    caption = (
        "Generations survived, over the runs and in the exact limit; the mean share of the last "
        "generation; and the kernel's posterior probability under the same prior."
    )
    return Table("survival", "Survival", caption, frame, columns)


def race_findings(found: AbcEnsemble) -> str:
    """Who wins, how reliably, and how that compares with the posterior."""
    winner, frame = found.winner, found.probabilities()
    name, share = winner.upper(), found.limit.probabilities.iloc[-1][winner]
    after = alone_after(found.limit.probabilities, winner)
    if len(found.kernels) == 1:
        return f"{name} has no rival here, so its share is always 1."
    if np.isnan(after):
        text = (
            f"In the exact limit **{name} leads** at the end with {share:.0%}, but is not alone. "
        )
        count = sum(run.probabilities.iloc[-1].idxmax() == winner for run in found.runs)
        text += f"It leads in {count} of {counted(len(found.runs), 'run')}. "
    else:
        text = f"In the exact limit **{name} is alone** after {counted(int(after), 'generation')}. "
        times = np.array([alone_after(run.probabilities, winner) for run in found.runs])
        text += f"It is alone by then in {np.sum(times <= after)} of {counted(len(times), 'run')}, "
        text += f"and by the end in {np.isfinite(times).sum()}. "
    text += (
        f"The bars lie within {(frame['mean'] - frame['exact']).abs().max():.3f} of the circles."
    )
    posterior = found.evidence.probabilities[winner]
    text += (
        f"\n\nThe posterior probability of {name}, on the same data and prior, is {posterior:.0%}."
    )
    if share - posterior > 0.1:
        text += f" So its {share:.0%} in the limit is not the probability that it is right."
    return text


def last_populations(found: AbcEnsemble) -> Plot:
    """Panel (b): the reconstruction from each kernel's last population."""
    subject = (
        f"{found.data.name} at the weighted mean hyperparameters of each kernel's last surviving "
        "population, in the first run."
    )
    return reconstruction(*_panel(found, "b"), subject, found.data, kernel_curves(found.bands[0]))


def band_findings(found: AbcEnsemble) -> str:
    """The bands' widths against those at the optimum."""
    medians = found.band_ratios().median().to_dict()
    ratios = [f"{ratio:.2f} for {name.upper()}" for name, ratio in medians.items()]
    return (
        "Past the data, the width of these bands over the width at the optimum is "
        f"{listing(ratios)} (medians over the runs). A ratio below one is no gain in knowledge. "
        "Each band is drawn at a single point of hyperparameter space, and a different point "
        "gives a different width."
    )


def distributions(found: AbcEnsemble, parameter: str) -> Plot:
    """Panels (c) and (d): one hyperparameter's distribution, by kernel and generation."""
    letter, symbol, unit = ("c", "l", "") if parameter == "length" else ("d", "A", found.data.unit)
    frame, rows = found.histograms(parameter), -(-len(found.kernels) // 2)
    limits = frame["low"].min(), frame["high"].max()
    figure = Figure(figsize=(style.WIDTH, 1.9 * rows + 0.5))
    grid = figure.subplots(
        rows, min(2, len(found.kernels)), sharex=True, sharey=True, squeeze=False
    )
    for axes, kernel in zip(grid.flat, found.kernels, strict=False):
        for generation, bins in frame[frame["kernel"] == kernel].groupby("generation"):
            half = np.repeat(0.45 * bins["density"] / bins["density"].max(), 2)
            edges, colour = (
                bins[["low", "high"]].to_numpy().ravel(),
                style.KERNEL_STYLES[kernel]["color"],
            )
            axes.fill_betweenx(edges, generation - half, generation + half, color=colour, lw=0)
        axes.set(title=kernel.upper(), xticks=frame["generation"].unique(), ylim=limits)
    for axes in grid.flat[len(found.kernels) :]:
        axes.set_visible(False)
    figure.supxlabel("generation", fontsize="medium")
    figure.supylabel(f"{parameter} ${symbol}$" + bracketed(unit), fontsize="medium")
    low, high = getattr(found.evidence.prior, parameter)
    return Plot(
        *_panel(found, letter),
        f"The weighted distribution of the {parameter} {symbol} in each generation of the first "
        "run. Each shape is a histogram, scaled to the same greatest width."
        + (f" The prior fixes {symbol} at {low:.4g}." if low == high else ""),
        frame,
        [Column("low", unit=unit), Column("high", unit=unit)],
        figure,
        f"For each kernel, histograms of the {parameter} for the generations that it survives.",
    )


def width_findings(found: AbcEnsemble) -> str:
    """The last population's spread against the posterior's."""
    if not found.evidence.prior.free(found.winner)[1]:
        return "The prior fixes $l$, so there is no spread in it to compare."
    return (
        f"In its last population, the spread of {found.winner.upper()} in $l$ is "
        f"{found.width_ratios().median():.2f} times that of its true posterior (the median over "
        "the runs). The population is a contour around the peak, which shrinks with every "
        "generation, so its width tells how long the sampler ran and not how well the data fix $l$."
    )
