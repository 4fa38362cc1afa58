"""The paper's method: a zero-mean GP at the hyperparameters of highest likelihood."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import Kernel, checked_kernel, family
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.optimise import climb
from analysis.gp.process import Process

# The first look is a grid, in units of the data's own size and span.
_AMPLITUDES = np.log([0.03, 0.4, 1.0, 2.5, 8.0, 40.0])
_ALPHAS = np.log([0.1, 0.7, 5.0, 200.0])
_LENGTH_STEP = 0.45  # in ln l
_DEPTH = 6.0  # in ln L: a length whose best amplitude is this close to the top starts a climb
_MOST_STARTS = 6  # for each α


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
    names = family(kernel).parameters
    likelihood, bounds = likelihood_of(data), search_bounds(data)[:, : len(names)]

    def batch(points: Array) -> Kernel:
        return Kernel.of(kernel, *np.exp(points.T))

    grid = _first_grid(data, with_alpha="alpha" in names)
    values = likelihood.scan(batch(grid.reshape(-1, len(names))), _DEPTH).reshape(grid.shape[:-1])
    values[np.isnan(values)] = -np.inf
    if (top := values.max()) == -np.inf:
        raise DataError(
            f"{data.name}: at every amplitude that could fit the values, {UNTRUSTWORTHY}"
        )
    starts = []
    for points, heights in zip(grid, values, strict=True):
        profile = heights.max(axis=1)
        lengths = np.argsort(-profile)[:_MOST_STARTS]
        lengths = lengths[profile[lengths] > top - _DEPTH]
        starts.append(points[lengths, heights[lengths].argmax(axis=1)])
    peaks, _ = climb(lambda p: likelihood(batch(p), top - 3 * _DEPTH), np.vstack(starts), bounds)

    best = peaks[0]
    limited = _limited(best, bounds, lambda p: likelihood(batch(p), top - _DEPTH))
    parameters = dict(zip(names, np.exp(best).tolist(), strict=True))
    on_bound = tuple(name for name, flag in zip(names, limited, strict=True) if flag)
    return Fit(data, batch(best[None]), kernel, parameters, on_bound)


def _first_grid(data: Dataset, with_alpha: bool) -> Array:
    """Points (ln A, ln l[, ln α]), indexed by α, length and amplitude."""
    size, span = data_scales(data)
    lengths = np.log(span) + np.arange(np.log(40), np.log(0.3 / len(data)), -_LENGTH_STEP)
    alphas = _ALPHAS if with_alpha else _ALPHAS[:1]
    grid = np.empty((len(alphas), len(lengths), len(_AMPLITUDES), 3))
    grid[..., 0], grid[..., 1] = np.log(size) + _AMPLITUDES, lengths[:, None]
    grid[..., 2] = alphas[:, None, None]
    return grid[..., : 2 + with_alpha]


def _limited(best: Array, bounds: Array, function: Callable[[Array], Array]) -> Array:
    """Which coordinates would do as well on a bound, or are stopped by double precision."""
    probes = np.tile(best, (3, len(best), 1))
    index = np.arange(len(best))
    probes[:, index, index] = [*bounds, best + 0.1]
    values = function(np.vstack([best, *probes]))
    changes = values[1:].reshape(3, -1) - values[0]
    return (changes[:2] > -1e-5).any(axis=0) | np.isnan(changes[2])
