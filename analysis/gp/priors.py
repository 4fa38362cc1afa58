"""Prior boxes on the hyperparameters."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.fit import data_scales, fit
from analysis.gp.kernels import family

Range = tuple[float, float]
Scale = Literal["uniform", "log-uniform"]

PAPER_KERNELS = ("rbf", "chy", "m52", "m72")  # the two-parameter kernels of the paper's Section 3
# The upper ends of the paper's boxes, for amplitude and length.
PAPER_BOXES = {"cc31": (200.0, 5.0), "pantheon-binned": (200.0, 100.0)}
# The same in units of the data's size and span, for other data of each kind.
_RELATIVE_BOXES = {"hubble": (1.75, 2.64), "supernova": (9.5, 21.0)}
_ROOM = 1.5  # a default box reaches at least this far past each kernel's optimum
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

    def __str__(self) -> str:
        ranges = {"A": self.amplitude, "l": self.length}
        parts = [f"{name} in ({r[0]:.4g}, {r[1]:.4g})" for name, r in ranges.items() if r]
        return f"{self.scale}, {' and '.join(parts)}"


def default_box(data: Dataset) -> Range:
    """The upper ends for amplitude and length: the paper's on its data, else scaled to the data."""
    if data.name in PAPER_BOXES:
        return PAPER_BOXES[data.name]
    scaled = np.multiply(data_scales(data), _RELATIVE_BOXES[data.kind])
    optima = [list(fit(data, kernel).parameters.values()) for kernel in PAPER_KERNELS]
    amplitude, length = np.maximum(scaled, _ROOM * np.max(optima, axis=0)).tolist()
    return amplitude, length
