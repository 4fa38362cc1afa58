"""Prior boxes on the hyperparameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import expression, kernel_name
from analysis.gp.families import HIGHEST_NU
from analysis.gp.kinds import KINDS, kind_of
from analysis.gp.likelihood import likelihood_of
from analysis.inference.fit import fit
from analysis.inference.maxima import data_scales, search_bounds, slope_unit
from analysis.inference.optimise import climb

Range = tuple[float, float]
Scale = Literal["uniform", "log-uniform"]

PAPER_KERNELS = ("rbf", "chy", "m52", "m72")  # the two-parameter kernels of the paper's Section 3
# The upper ends of the paper's boxes, for amplitude and length.
PAPER_BOXES = {kind.paper_set: kind.paper_box for kind in KINDS.values()}
_PAPER_CHECKSUMS = {
    "0906389760d16c4e452f2dd51ed8200ba9b7959cf7a7e8601fd2d4b1641c5e85": "cc31",
    "decc0fb1d879bf8a0fbde64db5950b710cd7430befd26eeef0c65c76da11ddbb": "pantheon-binned",
}
_PAPER_ROWS = 40  # in the larger of those sets; a set with more is spared its checksum
_ROOM = 1.5  # a default box reaches this far past an optimum, as the paper's does in A on cc31
_MOST_WIDENING = 3.0  # of a default box; see `default_box`
_ALPHA_HIGH = 2.0  # the top of the paper's range for the gene α
_POWER_HIGH = 5.0  # and of that for the power n
_RATIO_HIGH = 2.0  # so that either of two amplitudes is as likely to be the larger
_NU = (1.5, 10.0)  # from M32, the roughest of our kernels that has a slope, to nearly RBF
_SYMBOLS = {
    "amplitude": "A",
    "length": "l",
    "alpha": "α",
    "nu": "ν",
    "power": "n",
    "ratio": "ratio",
}
_LOG_DECADES = 2  # the depth of a default log-uniform range, which holds 99% of the uniform one


@dataclass(frozen=True)
class Prior:
    """Independent priors on the hyperparameters, for `evidence`, `search` and `abc_smc`.

    A range holds for every hyperparameter of its kind in an expression.

    Parameters
    ----------
    amplitude, length, alpha : (low, high) or float, optional
        A range. One number, or a range of no width, fixes the value. What is left out takes its
        default for the data. `alpha` concerns "rq" alone.
    scale : str
        "uniform" or "log-uniform", for all the ranges.
    nu, power, ratio : (low, high) or float, optional
        Likewise, for the ν of "matern", the n of "m52^n", and the relative amplitudes in the second
        bracket of a product.
    slope_unit : float
        The factor on an amplitude's range for each `linear` that it multiplies. With the default
        amplitude it follows the unit of z.

    Examples
    --------
    >>> import analysis as hg
    >>> wide = hg.Prior(length=(0.1, 20), scale="log-uniform")
    >>> fixed = hg.evidence(hg.load("cc31"), prior=hg.Prior(length=2))
    """

    amplitude: Range | float | None = None
    length: Range | float | None = None
    alpha: Range | float | None = None
    scale: Scale = "uniform"
    nu: Range | float | None = None
    power: Range | float | None = None
    ratio: Range | float | None = None
    slope_unit: float = field(default=1.0, repr=False)

    def __post_init__(self) -> None:
        if self.scale not in ("uniform", "log-uniform"):
            raise DataError(f"scale must be 'uniform' or 'log-uniform', not {self.scale!r}.")
        for name in _SYMBOLS:
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, self._checked(name, given))

    def _checked(self, name: str, given: Any) -> Range:
        try:
            low, high = map(float, (given, given) if np.ndim(given) == 0 else given)
        except (TypeError, ValueError):
            low = high = np.nan
        if isinstance(given, bool) or np.isnan(low):
            raise DataError(
                f"The {name} prior is a pair (low, high), or a number to fix it at; got {given!r}."
            )
        if not 0 <= low <= high < np.inf or high == 0:
            raise DataError(
                f"The {name} prior needs 0 ≤ low ≤ high and 0 < high < ∞; got ({low:g}, {high:g})."
            )
        if low == 0 and self.scale == "log-uniform":
            raise DataError(f"A log-uniform {name} prior must start above 0.")
        if name == "nu" and high > HIGHEST_NU:
            raise DataError(f"The nu prior may reach {HIGHEST_NU:g}. Beyond, the kernel is rbf.")
        return low, high

    def completed(self, data: Dataset) -> Prior:
        """This prior, with the defaults for `data` in place of missing ranges.

        Parameters
        ----------
        data : Dataset
            The measurements, whose size and span the defaults follow.
        """
        highs = {"alpha": _ALPHA_HIGH}
        if self.amplitude is None or self.length is None:
            highs["amplitude"], highs["length"] = default_box(data)
        missing: dict[str, Any] = {
            name: self._up_to(high) for name, high in highs.items() if not getattr(self, name)
        }
        if self.amplitude is None:
            missing["slope_unit"] = slope_unit(data)
        return replace(self, **missing)

    def _up_to(self, high: float) -> Range:
        return high * (0.0 if self.scale == "uniform" else 10.0**-_LOG_DECADES), high

    def range_of(self, kind: str) -> Range:
        """The range of a kind of hyperparameter, once the prior is `completed`."""
        defaults = {"nu": _NU, "power": self._up_to(_POWER_HIGH), "ratio": self._up_to(_RATIO_HIGH)}
        return getattr(self, kind) or defaults[kind]

    def box(self, kernel: str) -> Array:
        """The lower and the upper corner for a kernel's hyperparameters.

        Parameters
        ----------
        kernel : str
            A name or an expression. The prior must be `completed`.
        """
        formula = expression(kernel)
        ranges = np.transpose([self.range_of(kind) for kind in formula.kinds])
        return ranges * self.slope_unit**formula.slope_powers

    def free(self, kernel: str) -> Array:
        """Which of a kernel's hyperparameters are not fixed."""
        low, high = self.box(kernel)
        return low < high

    def filled(self, kernel: str, free_values: Array) -> Array:
        """Rows of all a kernel's hyperparameters, from rows of the free ones."""
        points = np.tile(self.box(kernel)[0], (len(free_values), 1))
        points[:, self.free(kernel)] = free_values
        return points

    def axis_limits(self, parameter: str) -> Range:
        """The ends of a hyperparameter's axis in a figure: its range, or one around its value."""
        low, high = self.range_of(parameter)
        return (low, high) if low < high else (0.5 * low, 1.5 * high)

    def from_unit_cube(self, kernel: str, unit: Array) -> Array:
        """Hyperparameters that follow the prior, from uniform numbers."""
        formula = expression(kernel)
        return self.quantiles(formula.kinds, unit) * self.slope_unit**formula.slope_powers

    def quantiles(self, kinds: Iterable[str], unit: Array) -> Array:
        """The same for kinds of hyperparameter that are no slopes, and run along the last axis."""
        low, high = np.transpose([self.range_of(kind) for kind in kinds])
        return low + (high - low) * unit if self.scale == "uniform" else low * (high / low) ** unit

    def log_density(self, kernel: str, points: Array) -> Array:
        """ln of the free hyperparameters' density, at rows of all of them inside the box."""
        low, high = self.box(kernel)
        free = low < high
        low, high, points = low[free], high[free], points[..., free]
        if self.scale == "uniform":
            return np.full(points.shape[:-1], -np.log(high - low).sum())
        return -np.log(points * np.log(high / low)).sum(axis=-1)

    def cuts(self, data: Dataset, kernels: Iterable[str]) -> tuple[str, ...]:
        """A sentence for each kernel whose likelihood peaks outside the box."""
        notes = []
        for kernel in map(kernel_name, kernels):
            # A part that the fit switches off has hyperparameters that mean nothing.
            idle = fit(data, kernel).on_bound if len(expression(kernel).parts) > 1 else ()
            peak = self._peak(data, kernel).items()
            for (name, value), low, high in zip(peak, *self.box(kernel), strict=True):
                if low < high and not low <= value <= high and name not in idle:
                    notes.append(
                        f"The prior cuts off the likelihood of {kernel}: it peaks at {name} = "
                        f"{value:.3g}, outside ({low:.3g}, {high:.3g})."
                    )
        return tuple(notes)

    def _peak(self, data: Dataset, kernel: str) -> dict[str, float]:
        """Where ln L is highest, given the values that are fixed."""
        best, free = fit(data, kernel).parameters, self.free(kernel)
        if free.all():
            return best
        bounds = search_bounds(data, kernel)
        bounds[:, ~free] = np.log(self.box(kernel)[0, ~free])
        start, likelihood = np.log([list(best.values())]).clip(*bounds), likelihood_of(data)
        peak = climb(lambda p: likelihood(expression(kernel).from_logs(p)), start, bounds)[0][0]
        return dict(zip(best, np.exp(peak).tolist(), strict=True))

    def describe(self, kernels: Iterable[str] = ()) -> str:
        """The scale, and the ranges of A, l and whatever else the kernels have.

        Parameters
        ----------
        kernels : sequence of str, optional
            Names or expressions.
        """
        kinds = {kind for kernel in kernels for kind in expression(kernel).kinds}
        ranges: dict[str, Any] = {
            symbol: getattr(self, kind)
            if symbol in ("A", "l")
            else kind in kinds and self.range_of(kind)
            for kind, symbol in _SYMBOLS.items()
        }
        parts = [
            f"{name} in ({r[0]:.4g}, {r[1]:.4g})" if r[0] < r[1] else f"{name} fixed at {r[0]:.4g}"
            for name, r in ranges.items()
            if r
        ]
        return f"{self.scale}, {' and '.join(parts)}"


def prior_for(data: Dataset, given: Prior | None) -> Prior:
    """The user's prior, or the default one, with every range filled in."""
    kind_of(data)  # refuses what is no curve
    if not isinstance(given, Prior | None):
        raise DataError(f"Give a prior as Prior(amplitude=(0, 200), length=(0, 5)), not {given!r}.")
    return (given or Prior()).completed(data)


def paper_name(data: Dataset) -> str | None:
    """Which of the paper's two data sets these are, by their numbers; None for any others."""
    return _PAPER_CHECKSUMS.get(data.checksum) if len(data) <= _PAPER_ROWS else None


def default_box(data: Dataset) -> Range:
    """The upper ends for amplitude and length: the paper's on its data, else scaled to the data.

    The box makes room for the kernels' optima, but only so far. Data that are nearly flat peak at
    an endless length, and a prior that followed them there would pin the curve far past them.
    """
    if name := paper_name(data):
        return PAPER_BOXES[name]
    scaled = np.multiply(data_scales(data), kind_of(data).relative_box)
    fits = [fit(data, kernel) for kernel in PAPER_KERNELS]
    optima = [list(best.parameters.values()) for best in fits if not best.on_bound]
    wanted = np.max([scaled, *(_ROOM * np.array(optima))], axis=0)
    amplitude, length = np.minimum(wanted, _MOST_WIDENING * scaled).tolist()
    return amplitude, length
