"""The look that all figures share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.common.arrays import Array

if TYPE_CHECKING:
    from analysis.gp.band import Band

WIDTH = 5.4  # inches
INK, GREY = "#222222", "#777777"
# Okabe and Ito's colours, which stay apart under colour blindness. Their two oranges and two blues
# merge in the dark theme, so RQ is violet and M32 olive.
_FAMILY_STYLES: dict[str, dict[str, Any]] = {
    "rbf": {"color": "#0072B2", "linestyle": "-"},
    "rq": {"color": "#5D3A9B", "linestyle": (0, (6, 1.5))},
    "chy": {"color": "#CC79A7", "linestyle": (0, (5, 1.2, 1, 1.2, 1, 1.2))},
    "m32": {"color": "#999933", "linestyle": (0, (2, 1))},
    "m52": {"color": "#D55E00", "linestyle": "--"},
    "m72": {"color": "#009E73", "linestyle": "-."},
    "m92": {"color": "#56B4E9", "linestyle": (0, (8, 1.5, 1, 1.5))},
    # Past Okabe and Ito's, these are Paul Tol's.
    "matern": {"color": "#AA4499", "linestyle": (0, (3, 1, 3, 1, 1, 1))},
    "constant": {"color": GREY, "linestyle": (0, (1, 2))},
    "linear": {"color": "#44AA99", "linestyle": (0, (10, 3))},
}


class _KernelStyles(dict[str, dict[str, Any]]):
    """Each family's line. An expression has its last part's colour, and a dash for each part."""

    def __missing__(self, expression: str) -> dict[str, Any]:
        names = re.findall(r"\w+", expression.replace("^n", ""))
        dashes = [4, 1] * len(names) + [1, 1] * expression.count("*") + [1, 3]
        return {"color": _FAMILY_STYLES[names[-1]]["color"], "linestyle": (0, tuple(dashes))}


KERNEL_STYLES = _KernelStyles(_FAMILY_STYLES)


def use_style() -> None:
    """Apply the book's matplotlib style."""
    matplotlib.style.use(Path(__file__).with_name("book.mplstyle"))


def blank(height: float) -> Figure:
    """An empty figure with room for panels of that total height, in inches."""
    return Figure(figsize=(WIDTH, height + 0.6))


def panels(*heights: float, sharex: bool = True) -> tuple[Figure, list[Axes]]:
    """A figure of stacked panels, each of a height in inches."""
    figure = blank(sum(heights))
    axes = figure.subplots(len(heights), sharex=sharex, height_ratios=heights, squeeze=False)
    return figure, list(axes[:, 0])


def legend_above(figure: Figure, axes: Axes, columns: int = 5) -> None:
    """One panel's legend, set above the figure where it hides nothing."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=columns)


def draw_points(axes: Axes, x: Array, y: Array, errors: Array, label: str = "data") -> None:
    """Measurements with 1σ bars; faint and without bars when they are many."""
    if len(x) > 200:
        axes.plot(x, y, ".", ms=2, color=GREY, alpha=0.4, label=label, rasterized=True, zorder=1)
    else:
        axes.errorbar(x, y, errors, fmt="o", ms=3, lw=0.7, color=INK, label=label, zorder=3)


def draw_band(
    axes: Axes,
    x: Array,
    band: "Band",
    sigmas: float,
    label: str,
    minus: Any = 0.0,
    shaded: bool = True,
    **style: Any,
) -> None:
    """A mean curve and its band, less a reference curve."""
    edges = np.array(band.interval(sigmas)) - minus
    if shaded:
        axes.fill_between(x, edges[0], edges[1], color=style["color"], alpha=0.12, lw=0)
    axes.plot(x, edges.T, lw=0.7, **style)
    axes.plot(x, band.mean - minus, label=label, **style)


def mark_clipped(axes: Axes, x: Array, y: Array) -> str:
    """Put a triangle at the edge for each point beyond it. Returns a sentence for the caption."""
    low, high = axes.get_ylim()
    for edge, beyond, marker in ((low, y < low, "v"), (high, y > high, "^")):
        if beyond.any():
            axes.plot(x[beyond], np.full(beyond.sum(), edge), marker, color=GREY, clip_on=False)
    axes.set_ylim(low, high)
    count = np.sum((y < low) | (y > high))
    return f" Triangles mark points off the scale ({count} of {len(y)})." if count else ""


def mark_extrapolation(axes: Axes, low: float, high: float) -> None:
    """Hatch what lies outside the data's range, from `low` to `high`."""
    left, right = axes.get_xlim()
    for start, end in ((left, low), (high, right)):
        if start < end:
            axes.axvspan(start, end, fill=False, hatch="///", ec="#E6E6E6", lw=0, zorder=0)
    axes.set_xlim(left, right)
