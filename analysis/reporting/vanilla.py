"""Chapters 2 and 3: Figure 1 and Tables 1 to 3."""

import numpy as np
import pandas as pd

from analysis.gp.families import FAMILIES
from analysis.gp.kernels import Kernel
from analysis.plotting import style
from analysis.reporting.curves import kernel_curves, reconstruction
from analysis.reporting.items import Column, Plot, Table
from analysis.reporting.text import measured
from analysis.studies.vanilla import Comparison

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


def table_1(found: Comparison) -> Table:
    """H₀ for each kernel."""
    rows = [(name, band.mean[0], band.std[0]) for name, band in found.bands.items()]
    frame, unit = named(pd.DataFrame(rows, columns=["kernel", "H0", "H0_error"])), found.data.unit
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
