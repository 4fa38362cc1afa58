"""A band on a user's own axes."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.common.units import bracketed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from analysis.gp.band import Band

_SHADES = {2: 0.14, 1: 0.24}  # the opacity of each band, by its σ
_COLUMN = (3.4, 2.7)  # inches: one column of a journal
# Okabe and Ito's colours, which stay apart under colour blindness, each with a dash for print.
LINES = (
    ("#0072B2", "-"),
    ("#D55E00", "--"),
    ("#009E73", "-."),
    ("#CC79A7", (0, (6, 1.5))),
    ("#E69F00", (0, (2, 1))),
    ("#222222", (0, (5, 1.2, 1, 1.2, 1, 1.2))),
)


def literal(text: str) -> str:
    """A user's text as a label: no dollar sign starts mathematics, and no underscore hides it."""
    return " " * text.startswith("_") + text.replace("$", r"\$")


def plot_band(
    band: "Band",
    ax: "Axes | None",
    label: str | None,
    sigmas: tuple[int, ...] = (2, 1),
    **style: Any,
) -> "Axes":
    """The median, dotted where it is extrapolated, over the shaded bands."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.gca()
    order = np.argsort(band.z)
    z, median, outside = band.z[order], band.median[order], band.extrapolated[order]
    (line,) = ax.plot(z, np.where(outside, np.nan, median), label=label, **style)
    joined = outside | np.r_[outside[1:], False] | np.r_[False, outside[:-1]]
    ax.plot(z, np.where(joined, median, np.nan), ":", c=line.get_color(), lw=line.get_linewidth())
    for each in sigmas:
        low, high = np.array(band.interval(each))[:, order]
        ax.fill_between(z, low, high, color=line.get_color(), alpha=_SHADES[each], lw=0)
    ax.set_xlabel(ax.get_xlabel() or "redshift $z$")
    ax.set_ylabel(ax.get_ylabel() or (band.symbol and f"${band.symbol}${bracketed(band.unit)}"))
    return ax


def plot_bands(bands: Mapping[str, "Band"], ax: "Axes | None") -> "Axes":
    """Several curves with their 68% bands, and a legend."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=_COLUMN, layout="constrained")[1]
        ax.tick_params(labelsize=8, direction="in", top=True, right=True)
        for axis in (ax.xaxis, ax.yaxis):
            axis.label.set_fontsize(9)
    for (label, band), (colour, dash) in zip(bands.items(), cycle(LINES)):
        plot_band(band, ax, literal(label), (1,), color=colour, linestyle=dash, lw=1.3)
        # Overlapping fills add up to grey, so these are faint, and each band has an edge.
        ax.collections[-1].set(alpha=None, facecolor=(colour, 0.08), edgecolor=colour, lw=0.5)
    ax.margins(x=0)
    ax.legend(frameon=False, fontsize=8)
    return ax
