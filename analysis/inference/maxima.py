"""The maxima of ln L for one family: a grid finds the hills, and Newton's method climbs them."""

from functools import lru_cache
from math import log
from typing import Literal

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import expression
from analysis.gp.families import FAMILIES, HIGHEST_NU
from analysis.gp.kinds import kind_of
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.optimise import climb

Grid = Literal["coarse", "short", "fine"]

# Amplitudes and lengths are in units of the data's own size and span.
_LIMITS = {
    "amplitude": (1e-5, 1e3),
    "length": (1e-5, 1e3),
    "alpha": (1e-3, 1e3),
    "nu": (0.1, HIGHEST_NU),
    "power": (1e-3, 1e3),
    "ratio": (1e-5, 1e5),
}
# The searches start from grids in ln A and ln l.
_AMPLITUDES = np.log([0.05, 0.6, 1.2, 2.5, 6.0, 30.0])  # closest where a clear signal peaks
_FINE_AMPLITUDES = np.arange(-5.0, 4.0, 0.3)  # down to a signal well under the noise
_SHORT_AMPLITUDES = np.log([0.3, 0.6, 1.2, 2.5])  # of a wiggly curve that also carries a trend
_NOISE = 0.3  # of the rows' mean spacing: at that length, a curve is as good as white noise
LENGTH_STEP, _FINE_LENGTH_STEP = 0.5, 0.15  # under the width of a hill: a clear one, a faint one
_LONGEST = 15.0  # spans; beyond, the curve is nearly a polynomial and ln L has one slope to climb
_SHAPES = {
    "alpha": np.log([0.1, 0.7, 5.0, 200.0]),  # from very heavy tails, past Cauchy's, to nearly RBF
    "nu": np.log([0.5, 2.0, 10.0]),  # from a random walk to nearly RBF
}
DEPTH = 6.0  # in ln L: a length whose best amplitude is this close to the top may start a climb
_NEIGHBOURS = np.array([[-1], [0], [1]])
_MOST_STARTS = 6  # for each α or ν, which bounds the cost where noise makes many equal hills
_WIGGLY = 4.0  # lengths to the data's span; with more, the coarse grid may step over a hill
_CLEAR_SIGNAL = 25.0  # in ln L above the shortest length: 7σ, which no hill made by noise rivals


def data_scales(data: Dataset) -> tuple[float, float]:
    """The size of the values, and the span of the GP's coordinate."""
    size, span = likelihood_of(data).scales
    if span == 0:
        raise DataError(f"{data.name}: all rows are at one redshift, so there is no curve to fit.")
    return size, span


def slope_unit(data: Dataset) -> float:
    """The factor from a range of amplitudes to one of slopes. It is 1 on the paper's data."""
    return kind_of(data).paper_reach / float(np.abs(likelihood_of(data).full.x).max())


def search_bounds(data: Dataset, kernel: str) -> Array:
    """The lower and upper limits of the hyperparameters' logarithms, which follow the data's units.

    Past them the kernel has reached a limit: no signal, white noise, a constant or RBF.
    """
    formula, (size, span) = expression(kernel), data_scales(data)
    units = [{"amplitude": size, "length": span}.get(kind, 1) for kind in formula.kinds]
    bounds = np.log(np.array([_LIMITS[kind] for kind in formula.kinds]).T * units)
    if formula.slope_powers.any():
        bounds += formula.slope_powers * np.log(slope_unit(data))
    return bounds


def has_grid(kernel: str) -> bool:
    """Whether a kernel is one family with a length, which this module can search."""
    return kernel in FAMILIES and "length" in FAMILIES[kernel].parameters


def highest_hill(data: Dataset, kernel: str) -> Array:
    """The hyperparameters' logarithms at the highest maximum."""
    peaks, heights, as_noise = hills(data, kernel, "coarse")
    best, height = peaks[0], heights[0]

    def look_again(which: Grid) -> tuple[Array, float]:
        peaks, heights, _ = hills(data, kernel, which)
        return (peaks[0], heights[0]) if heights[0] > height else (best, height)

    # A wiggle on a strong trend shows only in the misfit that the trend leaves.
    if height < likelihood_of(data).good_fit(_WIGGLY + 1):
        best, height = look_again("short")
    # Faint or wiggly signals give ln L many low hills, which only a finer grid tells apart.
    if height < as_noise + _CLEAR_SIGNAL or best[1] < log(data_scales(data)[1] / _WIGGLY):
        best, height = look_again("fine")
    return best


def hills(data: Dataset, kernel: str, which: Grid) -> tuple[Array, Array, float]:
    """The peaks climbed from a grid and their ln L, best first; and the shortest length's ln L."""
    formula, likelihood = expression(kernel), likelihood_of(data)
    grid, tried = _grid(kernel, len(data), which)
    grid = grid + np.log([*data_scales(data), 1])[: grid.shape[-1]]
    values = np.full(tried.shape, -np.inf)
    values[tried] = np.fmax(likelihood.scan(formula.from_logs(grid[tried]), DEPTH), -np.inf)
    if (floor := values.max() - 3 * DEPTH) == -np.inf:
        raise DataError(f"{data.name}: at every amplitude that could fit, {UNTRUSTWORTHY}")
    peaks, heights = climb(
        lambda p: likelihood(formula.from_logs(p), floor),
        _starts(grid, values),
        search_bounds(data, kernel),
    )
    return peaks, heights, values[:, -1].max()


@lru_cache(maxsize=256)
def _grid(kernel: str, rows: int, which: Grid) -> tuple[Array, Array]:
    """Points (ln A, ln l[, ln α or ln ν]) in the data's own units, and which are worth trying.

    They are indexed by that shape, length and amplitude.
    """
    family = FAMILIES[kernel]
    if which == "fine":
        amplitudes = _FINE_AMPLITUDES
        shortest, longest = map(log, _LIMITS["length"])
        lengths = np.arange(longest, shortest, -_FINE_LENGTH_STEP)
    elif which == "short":
        amplitudes = _SHORT_AMPLITUDES
        lengths = np.arange(log(2 / _WIGGLY), log(_NOISE / rows), -_FINE_LENGTH_STEP)
    else:
        amplitudes = _AMPLITUDES
        short = -np.log(_WIGGLY) + np.log(_NOISE * _WIGGLY / rows) * np.arange(4) / 3
        # An infinitely smooth kernel's ln L ripples along the length, so it gets half the step.
        step = LENGTH_STEP / (2 if family.smoothness == np.inf else 1)
        lengths = np.append(np.arange(np.log(_LONGEST), short[0], -step), short[1:])
    shapes = _SHAPES.get(family.parameters[-1], np.zeros(1))
    shape, length, amplitude = np.meshgrid(shapes, lengths, amplitudes, indexing="ij")
    # For a clear signal: the more independent values a curve takes, the nearer its amplitude is to
    # their size, and a stiff curve cannot reach the data from far below it. With a free shape, the
    # length alone does not say how stiff a curve is.
    wiggly = length < -log(_WIGGLY)
    highest = np.select([wiggly, length < 0], [log(3), log(10)], np.inf)
    plausible = (amplitude < highest) & (wiggly | (amplitude > log(0.1)))
    points = np.stack([amplitude, length, shape][: len(family.parameters)], axis=-1)
    return points, plausible | (which != "coarse") | (len(shapes) > 1)


def _starts(grid: Array, values: Array) -> Array:
    """For each shape, the best few hilltops along the length, each at its best amplitude."""
    starts, lowest = [], values.max() - DEPTH
    for points, heights in zip(grid, values, strict=True):
        amplitudes, profile = _best_amplitudes(points[0, :, 0], heights)
        ridge = np.column_stack([amplitudes, points[:, 0, 1:]])
        padded = np.concatenate([[-np.inf], profile, [-np.inf]])
        hilltop = (profile >= padded[:-2]) & (profile > padded[2:]) & (profile > lowest)
        for index in sorted(hilltop.nonzero()[0], key=lambda i: -profile[i])[:_MOST_STARTS]:
            before, here, after = padded[index : index + 3].tolist()
            start = ridge[index]
            # The top of a parabola saves a step of the climb, unless a third hyperparameter is off.
            if len(grid) == 1 and (bend := 2 * here - before - after) < np.inf:
                towards = ridge[index + 1 if after > before else index - 1]
                start = start + (towards - start) * abs(after - before) / (2 * bend)
            starts.append(start)
    return np.array(starts)


def _best_amplitudes(axis: Array, heights: Array) -> tuple[Array, Array]:
    """Each row's best ln A and its ln L, from the form c − k ln A − q/A² through three points."""
    best = heights.argmax(axis=1)
    around = np.minimum(np.maximum(best, 1), len(axis) - 2) + _NEIGHBOURS
    a, v = axis[around], heights[np.arange(len(best)), around]
    with np.errstate(all="ignore"):  # rows with no such peak keep their best point
        da, dv = a[::2] - a[1], v[::2] - v[1]
        du = np.expm1(-2 * da)
        q = (dv[0] * da[1] - dv[1] * da[0]) / (du[1] * da[0] - du[0] * da[1])
        k = -(dv[0] + q * du[0]) / da[0]
        shift = 0.5 * np.log(2 * q / k)
        peak = v[1] - k * shift - k / 2 + q
    good = (da[0] < shift) & (shift < da[1]) & (k > 0)
    return np.where(good, a[1] + shift, axis[best]), np.where(good, peak, heights.max(axis=1))
