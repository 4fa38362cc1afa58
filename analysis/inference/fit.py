"""The paper's method: a zero-mean GP at the hyperparameters of highest likelihood."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import Kernel, checked_kernel, family, kernel_name
from analysis.gp.kinds import kind_of
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.optimise import climb
from analysis.inference.process import Process
from analysis.inference.result import Copied
from analysis.plotting.html import html_table

# The searches start from grids in ln A and ln l, in units of the data's own size and span.
_AMPLITUDES = np.log([0.05, 0.6, 1.2, 2.5, 6.0, 30.0])  # closest where a clear signal peaks
_FINE_AMPLITUDES = np.arange(-5.0, 4.0, 0.3)  # down to a signal well under the noise
_LENGTH_STEP, _FINE_LENGTH_STEP = 0.5, 0.15  # under the width of a hill: a clear one, a faint one
_LONGEST = 15.0  # spans; beyond, the curve is nearly a polynomial and ln L has one slope to climb
_ALPHAS = np.log([0.1, 0.7, 5.0, 200.0])  # from very heavy tails, past Cauchy's, to nearly RBF
_DEPTH = 6.0  # in ln L: a length whose best amplitude is this close to the top may start a climb
_MOST_STARTS = 6  # for each α, which bounds the cost where noise makes many equal hills
_WIGGLY = 4.0  # lengths to the data's span; with more, the coarse grid may step over a hill
_CLEAR_SIGNAL = 25.0  # in ln L above the shortest length: 7σ, which no hill made by noise rivals
_AS_GOOD = 1e-5  # in ln L: the tolerance of the climb


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Process):
    """One kernel's GP.

    Attributes
    ----------
    kernel : str
        The kernel's name, in lower case.
    parameters : dict
        The hyperparameters, by name.
    optimised : bool
        Whether they are those of highest ln L, or were given.
    notes : tuple of str
        Cautions about the fit and the data.
    """

    kernel: str
    parameters: Copied[dict[str, float]] = Copied()  # noqa: RUF009
    optimised: bool = False

    @classmethod
    def at(cls, data: Dataset, kernel: str, **parameters: float) -> Fit:
        """The GP at hyperparameters of your choice.

        Parameters
        ----------
        data : Dataset
            The measurements.
        kernel : str
            The kernel's name.
        **parameters : float
            `amplitude`, `length` and, for "rq", `alpha`.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import analysis as hg
        >>> best = hg.fit(cc := hg.load("cc31"), "m52")
        >>> shorter = best.at(cc, "m52", amplitude=130, length=1)
        """
        kind_of(data)  # refuses what is no curve
        function, shape = checked_kernel(kernel, parameters)
        if shape:
            raise DataError("A fit takes one number for each hyperparameter.")
        values = {name: float(parameters[name]) for name in family(kernel).parameters}
        return cls(data, function, kernel_name(kernel), values)

    @cached_property
    def on_bound(self) -> tuple[str, ...]:
        """The hyperparameters that do as well on a limit of the search, or that rounding stops."""
        if not self.optimised:
            return ()
        peak, index = np.log(list(self.parameters.values())), np.arange(len(self.parameters))
        probes = np.tile(peak, (3, len(peak), 1))
        probes[:, index, index] = [*search_bounds(self.data)[:, index], peak + 0.1]
        values = likelihood_of(self.data)(
            Kernel.from_logs(self.kernel, probes), self.log_likelihood - _DEPTH
        )
        changes = values.reshape(3, -1) - self.log_likelihood
        limited = (changes[:2] > -_AS_GOOD).any(axis=0) | np.isnan(changes[2])
        return tuple(name for name, flag in zip(self.parameters, limited, strict=True) if flag)

    def _cautions(self) -> tuple[str, ...]:
        note = f"On a bound of the search, so not set by the data: {', '.join(self.on_bound)}."
        return (note,) if self.on_bound else ()

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value:.5g}" for name, value in self.parameters.items())
        text = f"{self.kernel} on {self.data.name}: {values}; "
        text += f"ln L = {self.log_likelihood:.3f}, χ² = {self.chi2:.2f}"
        return "\n".join([text, *self.notes])

    def _repr_html_(self) -> str:
        rows = [(name, f"{value:.5g}") for name, value in self.parameters.items()]
        rows += [("ln L", f"{self.log_likelihood:.3f}"), ("χ²", f"{self.chi2:.2f}")]
        caption = f"{self.kernel} on {self.data.name}"
        return html_table(caption, ["quantity", "value"], rows, self.notes)


def data_scales(data: Dataset) -> tuple[float, float]:
    """The size of the values, and the span of the GP's coordinate."""
    size, span = likelihood_of(data).scales
    if span == 0:
        raise DataError(f"{data.name}: all rows are at one redshift, so there is no curve to fit.")
    return size, span


def search_bounds(data: Dataset) -> Array:
    """The lower and upper limits of (ln A, ln l, ln α), which follow the data's units.

    Past them the kernel has reached a limit: no signal, white noise, a constant or RBF.
    """
    size, span = data_scales(data)
    return np.log([[1e-5 * size, 1e-5 * span, 1e-3], [1e3 * size, 1e3 * span, 1e3]])


def fit(data: Dataset, kernel: str = "rbf") -> Fit:
    """The paper's method: the zero-mean GP at the global maximum of ln L.

    A grid over the data's own scales finds the hills, and Newton's method climbs each. The result
    is deterministic, and no prior box confines it. Its bands miss the truth too often
    (see the calibration chapter); `reconstruct` is what we recommend for cosmology.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernel : str
        "rbf", "rq", "chy", "m32", "m52" or "m72", in any letter case.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import analysis as hg
    >>> fit = hg.fit(hg.load("cc31"), "m52")
    >>> length, today = fit.parameters["length"], fit.predict(0)
    """
    kernel = kernel_name(kernel)
    peaks, heights, as_noise = _search(data, kernel, fine=False)
    best, height = peaks[0], heights[0]
    # Faint or wiggly signals give ln L many low hills, which only a finer grid tells apart.
    if height < as_noise + _CLEAR_SIGNAL or best[1] < np.log(data_scales(data)[1] / _WIGGLY):
        peaks, heights, _ = _search(data, kernel, fine=True)
        best = peaks[0] if heights[0] > height else best
    return _fit_at(data, kernel, best)


def runner_up(data: Dataset, best: Fit) -> Fit | None:
    """The highest maximum of ln L at a clearly different length, if one comes near the best."""
    for peak in _search(data, best.kernel, fine=False)[0]:
        if abs(peak[1] - np.log(best.parameters["length"])) > _LENGTH_STEP:
            return _fit_at(data, best.kernel, peak)
    return None


def _search(data: Dataset, kernel: str, fine: bool) -> tuple[Array, Array, float]:
    """The peaks climbed from a grid and their ln L, best first; and the shortest length's ln L."""
    dimension, likelihood = len(family(kernel).parameters), likelihood_of(data)
    bounds, (size, span) = search_bounds(data)[:, :dimension], np.log(data_scales(data))
    if fine:
        amplitudes = _FINE_AMPLITUDES
        lengths = np.arange(bounds[1, 1], bounds[0, 1], -_FINE_LENGTH_STEP)
    else:
        amplitudes = _AMPLITUDES
        short = -np.log(_WIGGLY) + np.log(0.3 * _WIGGLY / len(data)) * np.arange(4) / 3
        # An infinitely smooth kernel's ln L ripples along the length, so it gets half the step.
        step = _LENGTH_STEP / (2 if family(kernel).smoothness == np.inf else 1)
        lengths = span + np.append(np.arange(np.log(_LONGEST), short[0], -step), short[1:])
    grid = _grid(size + amplitudes, lengths, dimension)
    values = likelihood.scan(Kernel.from_logs(kernel, grid), _DEPTH).reshape(grid.shape[:-1])
    values = np.fmax(values, -np.inf)
    if (floor := values.max() - 3 * _DEPTH) == -np.inf:
        raise DataError(f"{data.name}: at every amplitude that could fit, {UNTRUSTWORTHY}")
    peaks, heights = climb(
        lambda p: likelihood(Kernel.from_logs(kernel, p), floor), _starts(grid, values), bounds
    )
    return peaks, heights, values[:, -1].max()


def _grid(amplitudes: Array, lengths: Array, dimension: int) -> Array:
    """Points (ln A, ln l[, ln α]), indexed by α, length and amplitude."""
    alphas = _ALPHAS if dimension == 3 else _ALPHAS[:1]
    grid = np.empty((len(alphas), len(lengths), len(amplitudes), 3))
    grid[..., 0], grid[..., 1], grid[..., 2] = amplitudes, lengths[:, None], alphas[:, None, None]
    return grid[..., :dimension]


def _starts(grid: Array, values: Array) -> Array:
    """For each α, the best few hilltops of ln L along the length, each at its best amplitude."""
    starts = []
    for points, heights in zip(grid, values, strict=True):
        amplitudes, profile = _best_amplitudes(points[0, :, 0], heights)
        padded = np.concatenate([[-np.inf], profile, [-np.inf]])
        hilltop = (profile >= padded[:-2]) & (profile > padded[2:])
        lengths = np.flatnonzero(hilltop & (profile > values.max() - _DEPTH))
        lengths = lengths[np.argsort(-profile[lengths])[:_MOST_STARTS]]
        starts.append(np.column_stack([amplitudes[lengths], points[lengths, 0, 1:]]))
    return np.vstack(starts)


def _best_amplitudes(axis: Array, heights: Array) -> tuple[Array, Array]:
    """Each row's best ln A and its ln L, from the form c − k ln A − q/A² through three points."""
    best = heights.argmax(axis=1)
    around = best.clip(1, len(axis) - 2)[:, None] + [-1, 0, 1]
    a, v = axis[around].T, heights[np.arange(len(best))[:, None], around].T
    with np.errstate(all="ignore"):  # rows with no such peak keep their best point
        da, dv = a[::2] - a[1], v[::2] - v[1]
        du = np.expm1(-2 * da)
        q = (dv[0] * da[1] - dv[1] * da[0]) / (du[1] * da[0] - du[0] * da[1])
        k = -(dv[0] + q * du[0]) / da[0]
        shift = 0.5 * np.log(2 * q / k)
        peak = v[1] - k * shift - k / 2 + q
    good = (da[0] < shift) & (shift < da[1]) & (k > 0)
    return np.where(good, a[1] + shift, axis[best]), np.where(good, peak, heights.max(axis=1))


def _fit_at(data: Dataset, kernel: str, peak: Array) -> Fit:
    parameters = dict(zip(family(kernel).parameters, np.exp(peak).tolist(), strict=True))
    return Fit(data, Kernel.from_logs(kernel, peak), kernel, parameters, optimised=True)
