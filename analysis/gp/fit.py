"""The paper's method: a zero-mean GP at the hyperparameters of highest likelihood."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import Kernel, checked_kernel, family
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.optimise import climb
from analysis.gp.process import Process

# The searches start from grids in ln A and ln l, in units of the data's own size and span.
_AMPLITUDES = np.log([0.03, 0.4, 1.0, 2.5, 8.0, 40.0])
_FINE_AMPLITUDES = np.arange(-5.0, 4.0, 0.3)
_LENGTH_STEP, _FINE_LENGTH_STEP = 0.5, 0.15
_ALPHAS = np.log([0.1, 0.7, 5.0, 200.0])
_DEPTH = 6.0  # in ln L: a length whose best amplitude is this close to the top may start a climb
_CLEAR_SIGNAL = 25.0  # in ln L, above the shortest length


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Process):
    """One kernel's GP. `on_bound` names the hyperparameters that ended on a limit of the search."""

    kernel: str
    parameters: Mapping[str, float]
    on_bound: tuple[str, ...] = ()

    @classmethod
    def at(cls, data: Dataset, kernel: str, **parameters: float) -> Fit:
        """The GP at hyperparameters of your choice."""
        function, shape = checked_kernel(kernel, parameters)
        if shape:
            raise DataError("A fit takes one number for each hyperparameter.")
        return cls(data, function, kernel, {k: float(v) for k, v in parameters.items()})

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.5g}" for name, value in self.parameters.items())
        text = f"{self.kernel} on {self.data.name}: {values}; "
        text += f"ln L = {self.log_likelihood:.3f}, χ² = {self.chi2:.2f}"
        if self.on_bound:
            text += (
                f"\nOn a bound of the search, so not set by the data: {', '.join(self.on_bound)}."
            )
        return text


def data_scales(data: Dataset) -> tuple[float, float]:
    """The size of the values, and the span of the GP's coordinate."""
    span = float(np.ptp(likelihood_of(data).full.x))
    if span == 0:
        raise DataError(f"{data.name}: all rows are at one redshift, so there is no curve to fit.")
    return float(np.sqrt(np.mean(data.values**2 + data.covariance.diagonal()))), span


def search_bounds(data: Dataset) -> Array:
    """The lower and upper limits of (ln A, ln l, ln α), which follow the data's units."""
    size, span = data_scales(data)
    return np.log([[1e-5 * size, 1e-5 * span, 1e-3], [1e3 * size, 1e3 * span, 1e3]])


def fit(data: Dataset, kernel: str = "rbf") -> Fit:
    """The paper's method: the zero-mean GP at the global maximum of ln L.

    A grid over the data's own scales finds the hills, and Newton's method climbs each. The result
    is deterministic, and no prior box confines it. Its bands are narrower than they should be
    (see the calibration chapter); `reconstruct` is what we recommend for cosmology.
    """
    peaks, heights, as_noise = _search(data, kernel, fine=False)
    best, height = peaks[0], heights[0]
    # Faint or wiggly signals give ln L many low hills, which only a finer grid tells apart.
    if height < as_noise + _CLEAR_SIGNAL or best[1] < np.log(data_scales(data)[1] / 4):
        peaks, heights, _ = _search(data, kernel, fine=True)
        best, height = (peaks[0], heights[0]) if heights[0] > height else (best, height)
    return _fit_at(data, kernel, best, height)


def runner_up(data: Dataset, best: Fit) -> Fit | None:
    """The highest maximum of ln L at a clearly different length, if one comes near the best."""
    for peak, height in zip(*_search(data, best.kernel, fine=False)[:2], strict=True):
        if abs(peak[1] - np.log(best.parameters["length"])) > _LENGTH_STEP:
            return _fit_at(data, best.kernel, peak, height)
    return None


def _kernels(name: str, points: Array) -> Kernel:
    return Kernel.of(name, *np.exp(points.reshape(-1, points.shape[-1]).T))


def _search(data: Dataset, kernel: str, fine: bool) -> tuple[Array, Array, float]:
    """The peaks climbed from a grid and their ln L, best first; and the shortest length's ln L."""
    dimension, likelihood = len(family(kernel).parameters), likelihood_of(data)
    bounds, (size, span) = search_bounds(data)[:, :dimension], np.log(data_scales(data))
    if fine:
        amplitudes = _FINE_AMPLITUDES
        lengths = np.arange(bounds[1, 1], bounds[0, 1], -_FINE_LENGTH_STEP)
    else:
        amplitudes = _AMPLITUDES
        lengths = span + np.arange(np.log(40), np.log(0.3 / len(data)), -_LENGTH_STEP)
    grid = _grid(size + amplitudes, lengths, dimension)
    values = likelihood.scan(_kernels(kernel, grid), _DEPTH).reshape(grid.shape[:-1])
    values = np.fmax(values, -np.inf)
    if (floor := values.max() - 3 * _DEPTH) == -np.inf:
        raise DataError(f"{data.name}: at every amplitude that could fit, {UNTRUSTWORTHY}")
    found = climb(lambda p: likelihood(_kernels(kernel, p), floor), _starts(grid, values), bounds)
    return *found, values[:, -1].max()


def _grid(amplitudes: Array, lengths: Array, dimension: int) -> Array:
    """Points (ln A, ln l[, ln α]), indexed by α, length and amplitude."""
    alphas = _ALPHAS if dimension == 3 else _ALPHAS[:1]
    grid = np.empty((len(alphas), len(lengths), len(amplitudes), 3))
    grid[..., 0], grid[..., 1], grid[..., 2] = amplitudes, lengths[:, None], alphas[:, None, None]
    return grid[..., :dimension]


def _starts(grid: Array, values: Array) -> Array:
    """For each α, the best amplitude at the best few lengths and at the best few hilltops."""
    starts = []
    for points, heights in zip(grid, values, strict=True):
        profile = heights.max(axis=1)
        ranked = np.argsort(-profile)
        ranked = ranked[profile[ranked] > values.max() - _DEPTH]
        padded = np.concatenate([[-np.inf], profile, [-np.inf]])
        hilltop = (profile >= padded[:-2]) & (profile > padded[2:])
        lengths = np.union1d(ranked[:3], ranked[hilltop[ranked]][:5])
        starts.append(points[lengths, heights[lengths].argmax(axis=1)])
    return np.vstack(starts)


def _fit_at(data: Dataset, kernel: str, peak: Array, height: float) -> Fit:
    """A hyperparameter is on a bound if the bound does as well, or double precision stops it."""
    names, index = family(kernel).parameters, np.arange(len(peak))
    probes = np.tile(peak, (3, len(peak), 1))
    probes[:, index, index] = [*search_bounds(data)[:, index], peak + 0.1]
    changes = likelihood_of(data)(_kernels(kernel, probes), height - _DEPTH).reshape(3, -1) - height
    limited = (changes[:2] > -1e-5).any(axis=0) | np.isnan(changes[2])
    on_bound = tuple(name for name, flag in zip(names, limited, strict=True) if flag)
    parameters = dict(zip(names, np.exp(peak).tolist(), strict=True))
    return Fit(data, _kernels(kernel, peak), kernel, parameters, on_bound)
