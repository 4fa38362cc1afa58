"""Prior boxes on the hyperparameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import family
from analysis.gp.likelihood import likelihood_of
from analysis.inference.fit import data_scales, fit

Range = tuple[float, float]
Scale = Literal["uniform", "log-uniform"]

PAPER_KERNELS = ("rbf", "chy", "m52", "m72")  # the two-parameter kernels of the paper's Section 3
# The upper ends of the paper's boxes, for amplitude and length.
PAPER_BOXES = {"cc31": (200.0, 5.0), "pantheon-binned": (200.0, 100.0)}
_PAPER_CHECKSUMS = {
    "0906389760d16c4e452f2dd51ed8200ba9b7959cf7a7e8601fd2d4b1641c5e85": "cc31",
    "decc0fb1d879bf8a0fbde64db5950b710cd7430befd26eeef0c65c76da11ddbb": "pantheon-binned",
}
# The same boxes in units of the data's size and span, for other data of each kind.
_RELATIVE_BOXES = {"hubble": (1.75, 2.64), "supernova": (9.5, 21.0)}
_ROOM, _MOST_WIDENING = 1.5, 3.0
_ALPHA_HIGH = 2.0
_LOG_DECADES = 2  # the depth of a default log-uniform range


@dataclass(frozen=True)
class Prior:
    """Independent ranges (low, high) for the hyperparameters, `uniform` or `log-uniform`.

    A range that is left out takes its default for the data. `alpha` concerns `rq` alone.
    """

    amplitude: Range | None = None
    length: Range | None = None
    alpha: Range | None = None
    scale: Scale = "uniform"

    def __post_init__(self) -> None:
        if self.scale not in ("uniform", "log-uniform"):
            raise DataError(f"scale must be 'uniform' or 'log-uniform', not {self.scale!r}.")
        for name in family("rq").parameters:
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, self._checked(name, given))

    def _checked(self, name: str, given: Any) -> Range:
        try:
            low, high = map(float, given)
        except (TypeError, ValueError):
            raise DataError(f"The {name} prior is a pair (low, high), not {given!r}.") from None
        if not 0 <= low < high < np.inf:
            raise DataError(f"The {name} prior needs 0 ≤ low < high < ∞; got ({low:g}, {high:g}).")
        if low == 0 and self.scale == "log-uniform":
            raise DataError(f"A log-uniform {name} prior must start above 0.")
        return low, high

    def completed(self, data: Dataset) -> Prior:
        """This prior, with the defaults for `data` in place of missing ranges."""
        highs = {"alpha": _ALPHA_HIGH}
        if self.amplitude is None or self.length is None:
            highs["amplitude"], highs["length"] = default_box(data)
        depth = 0.0 if self.scale == "uniform" else 10.0**-_LOG_DECADES
        missing: dict[str, Any] = {
            name: (high * depth, high) for name, high in highs.items() if not getattr(self, name)
        }
        return replace(self, **missing)

    def box(self, kernel: str) -> Array:
        """The lower and the upper corner for a kernel's hyperparameters."""
        return np.transpose([getattr(self, name) for name in family(kernel).parameters])

    def from_unit_cube(self, kernel: str, unit: Array) -> Array:
        """Hyperparameters that follow the prior, from uniform numbers."""
        low, high = self.box(kernel)
        return low + (high - low) * unit if self.scale == "uniform" else low * (high / low) ** unit

    def log_density(self, kernel: str, points: Array) -> Array:
        """ln of the density at rows of hyperparameters inside the box."""
        low, high = self.box(kernel)
        if self.scale == "uniform":
            return np.full(points.shape[:-1], -np.log(high - low).sum())
        return -np.log(points * np.log(high / low)).sum(axis=-1)

    def cuts(self, data: Dataset, kernels: Iterable[str]) -> tuple[str, ...]:
        """A sentence for each kernel whose likelihood peaks outside the box."""
        notes = []
        for kernel in kernels:
            for name, value in fit(data, kernel).parameters.items():
                low, high = getattr(self, name)
                if not low <= value <= high:
                    notes.append(
                        f"The prior cuts off the likelihood of {kernel}: it peaks at {name} = "
                        f"{value:.3g}, outside ({low:.3g}, {high:.3g})."
                    )
        return tuple(notes)

    def describe(self, kernels: Iterable[str] = ()) -> str:
        """The scale and the ranges, with that of α if one of the kernels has it."""
        ranges = {"A": self.amplitude, "l": self.length, "α": "rq" in kernels and self.alpha}
        parts = [f"{name} in ({r[0]:.4g}, {r[1]:.4g})" for name, r in ranges.items() if r]
        return f"{self.scale}, {' and '.join(parts)}"


def prior_for(data: Dataset, given: Prior | None) -> Prior:
    """The user's prior, or the default one, with every range filled in."""
    likelihood_of(data)  # refuses what is no curve
    if not isinstance(given, Prior | None):
        raise DataError(f"Give a prior as Prior(amplitude=(0, 200), length=(0, 5)), not {given!r}.")
    return (given or Prior()).completed(data)


def paper_name(data: Dataset) -> str | None:
    """Which of the paper's two data sets these are, by their numbers; None for any others."""
    return _PAPER_CHECKSUMS.get(data.checksum) if len(data) <= 40 else None


def default_box(data: Dataset) -> Range:
    """The upper ends for amplitude and length: the paper's on its data, else scaled to the data.

    The box makes room for the kernels' optima, but only so far. Data that are nearly flat peak at
    an endless length, and a prior that followed them there would pin the curve far past them.
    """
    if name := paper_name(data):
        return PAPER_BOXES[name]
    scaled = np.multiply(data_scales(data), _RELATIVE_BOXES[data.kind])
    fits = [fit(data, kernel) for kernel in PAPER_KERNELS]
    optima = [list(best.parameters.values()) for best in fits if not best.on_bound]
    wanted = np.max([scaled, *(_ROOM * np.array(optima))], axis=0)
    amplitude, length = np.minimum(wanted, _MOST_WIDENING * scaled).tolist()
    return amplitude, length
