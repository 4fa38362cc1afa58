"""Chapter 7, on the kernels' posterior and what ABC makes of it."""

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator

from analysis.common.units import bracketed
from analysis.gp.families import FAMILIES
from analysis.plotting import style
from analysis.reporting.curves import PROBES, kernel_curves, reconstruction
from analysis.reporting.items import Column, Plot, Sampled, Table
from analysis.reporting.page import Page
from analysis.reporting.text import measured
from analysis.reporting.vanilla import KERNEL, named
from analysis.studies.abc_ensemble import AbcEnsemble
from analysis.studies.posterior import Marginalised


def collapse(found: AbcEnsemble) -> Plot:
    """The winner's posterior, with ABC's last particles over it."""
    winner, run = found.winner, found.runs[0]
    if not run.probabilities[winner].any():
        winner = str(run.probabilities.iloc[-1].idxmax())
    amplitude, length, density, levels = found.evidence.posteriors[winner].joint((0.95, 0.68))
    figure, (axes,) = style.panels(3.0)
    colour = style.KERNEL_STYLES[winner]["color"]
    shades = [(colour, 0.2), (colour, 0.5)]
    grid = np.meshgrid(amplitude, length, indexing="ij")
    if min(density.shape) > 1:
        axes.contourf(length, amplitude, density, [*levels, np.inf], colors=shades)
    else:  # with a value fixed, the regions are stretches of a line
        for level, shade in zip(levels, shades, strict=True):
            y, x = (np.where(density >= level, axis, np.nan).ravel() for axis in grid)
            axes.plot(x, y, color=shade, lw=8, solid_capstyle="butt")
    for shade, label in zip(shades, ("95%", "68%"), strict=True):
        axes.fill([], [], color=shade, lw=0, label=f"posterior, {label}")
    last = run.last_population(winner)
    axes.plot(last["length"], last["amplitude"], ".", ms=2, color=style.INK, label="ABC particles")
    unit = bracketed(found.data.unit)
    axes.set(
        xlabel="length $l$",
        ylabel=f"amplitude $A${unit}",
        xlim=run.prior.axis_limits("length"),
        ylim=run.prior.axis_limits("amplitude"),
    )
    style.legend_above(figure, axes)
    return Plot(
        "collapse",
        "ABC against the posterior",
        f"The posterior of {winner.upper()} on {found.data.name}, over the whole prior, and its "
        "last population in one ABC run.",
        pd.DataFrame(
            {"amplitude": grid[0].ravel(), "length": grid[1].ravel(), "density": density.ravel()}
        ),
        [Column("amplitude", unit=found.data.unit)],
        figure,
        "The 68% and 95% regions of the posterior in amplitude and length, with ABC's particles.",
    )


def evidence_table(found: Marginalised) -> Table:
    """Each kernel's evidence and probability."""
    result = found.evidence
    numbers = {
        "log_evidence": result.log_evidence,
        "error": result.error,
        "probability": result.probabilities,
    }
    columns = [
        KERNEL,
        Column("log_evidence", "ln Z", format=".3f"),
        Column("error", "Error", format=".4f"),
        Column("probability", "Probability", format=".3f"),
    ]
    return Table(
        f"{PROBES[result.data.kind].key}-evidence",
        f"Evidence on {result.data.name}",
        "By quadrature, with its estimated error. The prior is "
        f"{result.prior.describe(result.posteriors)}.",
        named(pd.DataFrame(numbers).rename_axis("kernel").reset_index()),
        columns,
    )


def marginals(*results: Marginalised) -> Plot:
    """The posterior densities of each kernel's amplitude and length."""
    figure = style.blank(1.9 * len(results))
    frames = []
    for row, found in zip(figure.subplots(len(results), 2, squeeze=False), results, strict=True):
        data = found.evidence.data
        for axis, (axes, name) in enumerate(zip(row, ("amplitude", "length"), strict=True)):
            for kernel, posterior in found.evidence.posteriors.items():
                values, density = posterior.marginal(axis)
                if len(values) > 1:
                    fine = np.geomspace(values[0], values[-1], 200)
                    curve = PchipInterpolator(values, density)(fine)
                else:  # a fixed value is a spike
                    fine, curve = values.repeat(2), np.array([0, 1])
                axes.plot(fine, curve, label=kernel.upper(), **style.KERNEL_STYLES[kernel])
                columns = {"kernel": kernel, "parameter": name, "value": values, "density": density}
                columns["unit"] = data.unit if name == "amplitude" else ""
                frames.append(pd.DataFrame({"kind": data.kind, **columns}))
            unit = bracketed(data.unit) if axis == 0 else ""
            axes.set(xlabel=f"${'Al'[axis]}${unit}", yticks=[], ylim=(0, None))
            axes.set_xlim(found.evidence.prior.axis_limits(name))
        row[0].set(title=PROBES[data.kind].noun.capitalize(), ylabel="density")
    style.legend_above(figure, figure.axes[0], 4)
    return Plot(
        "hyperparameters",
        "The hyperparameters' posteriors",
        "Each axis spans the prior. A curve that is still high at an edge is cut off by it.",
        pd.concat(frames, ignore_index=True),
        [],
        figure,
        "Posterior densities of the amplitude and the length, for each kernel and data set.",
    )


def write_chains(page: Page, *results: Marginalised) -> None:
    """Each kernel's hyperparameter samples, for GetDist."""
    labels = dict(zip(FAMILIES["rq"].parameters, ("A", "l", r"\alpha"), strict=True))
    for found in results:
        for kernel in found.evidence.posteriors:
            samples = found.evidence.samples(kernel, seed=page.settings.seed)
            columns = {
                name: Sampled(draws, labels[name], getattr(found.evidence.prior, name))
                for name, draws in samples.items()
            }
            page.chain(f"{PROBES[found.evidence.data.kind].key}-{kernel}", columns)


def mixture(found: Marginalised) -> Plot:
    """The reconstruction marginalised over hyperparameters and kernels."""
    curves = {"all kernels": (found.mixture, {"color": style.INK})} | kernel_curves(found.bands)
    subject = "Each kernel marginalised over its hyperparameters, and their average by probability."
    return reconstruction(
        "marginalised", "The marginalised reconstruction", subject, found.evidence.data, curves
    )


def prior_table(frame: pd.DataFrame, found: Marginalised) -> Table:
    """The probabilities and H₀ under several priors."""
    unit = found.evidence.data.unit
    columns = [
        Column("prior", "Prior"),
        Column("text", "H₀", unit),
        *(Column(kernel, kernel.upper(), format=".2f") for kernel in found.bands),
        Column("H0", unit=unit),
        Column("H0_error", unit=unit),
    ]
    frame = frame.assign(text=list(map(measured, frame["H0"], frame["H0_error"])))
    caption = (
        f"The marginalised H₀ (1σ) and the kernels' probabilities on {found.evidence.data.name}."
    )
    return Table("priors", "Other priors", caption, frame, columns)
