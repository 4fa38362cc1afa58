"""Numbers and curves summarised from weighted draws, with credible intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from analysis.common.arrays import Array
from analysis.common.units import unit_label
from analysis.gp.band import Band, check_sigmas

if TYPE_CHECKING:
    import pandas as pd

_MOST_SIGMAS = 3.3  # further out, too few draws are left to mark an edge

Curve = Callable[[Array], Array]
"""Takes redshifts, and gives a row of draws for each."""


def quantiles(draws: Array, weights: Array, sigmas: ArrayLike) -> Array:
    """The quantiles along the last axis that lie `sigmas` from the mean of a Gaussian."""
    return np.quantile(draws, ndtr(sigmas), axis=-1, weights=weights, method="inverted_cdf")


def _centred(draws: Array, weights: Array) -> tuple[Array, Array]:
    """The mean, and deviations from it whose inner products are the covariance."""
    mean = draws[..., 0] + (draws - draws[..., :1]) @ weights  # exact for a constant
    return mean, (draws - mean[..., None]) * np.sqrt(weights)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """The posterior of one number. Draws at `ceiling` stand for anything above it."""

    draws: Array
    weights: Array
    unit: str = ""
    ceiling: float = np.inf

    @property
    def mean(self) -> float:
        return float(self.draws @ self.weights)

    @property
    def std(self) -> float:
        return float(np.linalg.norm(_centred(self.draws, self.weights)[1]))

    @property
    def median(self) -> float:
        return float(quantiles(self.draws, self.weights, 0))

    def interval(self, sigmas: float = 1.0) -> tuple[float, float]:
        """The equal-tailed credible interval: 68.3% for 1, 95.4% for 2."""
        check_sigmas(sigmas, _MOST_SIGMAS)
        low, high = quantiles(self.draws, self.weights, [-sigmas, sigmas])
        return float(low), float(high if high < self.ceiling else np.inf)

    def rounded(self) -> tuple[str, str, str]:
        """The centre, and the errors below and above it, to two digits of the error.

        They are the mean and σ or, for a skewed posterior, the median and the 68% interval.
        """
        (low, high), centre = self.interval(), self.median
        below, above = centre - low, high - centre
        if max(below, above, self.std) < 1.25 * min(below, above):
            centre, below, above = self.mean, self.std, self.std
        digits = max(0, 1 - int(np.floor(np.log10(max(below, above)))))
        return f"{centre:.{digits}f}", f"{below:.{digits}f}", f"{above:.{digits}f}"

    def __repr__(self) -> str:
        centre, below, above = self.rounded()
        errors = f"± {above}" if below == above else f"+{above} -{below}"
        return f"{centre} {errors} {unit_label(self.unit)}".strip()


def _batches(curve: Curve, z: Array) -> Iterator[Array]:
    """The draws, a few redshifts at a time, so that a fine grid needs little memory."""
    return map(curve, np.array_split(z, 1 + len(z) // 128))


@dataclass(frozen=True, eq=False, repr=False)
class SampledBand(Band):
    """A band whose intervals are credible intervals, and so need not be symmetric."""

    unit: str = field(kw_only=True)
    curve: Curve = field(kw_only=True)
    weights: Array = field(kw_only=True)

    @classmethod
    def of(
        cls, curve: Curve, weights: Array, z: Array, extrapolated: Array, unit: str
    ) -> "SampledBand":
        means, stds = [], []
        for draws in _batches(curve, z):
            mean, deviations = _centred(draws, weights)
            means.append(mean)
            stds.append(np.linalg.norm(deviations, axis=-1))

        def covariance() -> Array:
            deviations = _centred(curve(z), weights)[1]
            return deviations @ deviations.T

        moments = np.concatenate(means), np.concatenate(stds)
        extras = {"unit": unit, "curve": curve, "weights": weights}
        return cls(z, *moments, extrapolated, make_covariance=covariance, **extras)  # type: ignore[arg-type]

    def _quantiles(self, sigmas: ArrayLike) -> Array:
        batches = _batches(self.curve, self.z)
        return np.concatenate([quantiles(part, self.weights, sigmas) for part in batches], axis=-1)

    @cached_property
    def _levels(self) -> dict[str, Array]:
        names = ("low95", "low68", "median", "high68", "high95")
        return dict(zip(names, self._quantiles(range(-2, 3)), strict=True))

    @property
    def median(self) -> Array:
        return self._levels["median"]

    def interval(self, sigmas: float = 1.0) -> tuple[Array, Array]:
        """The equal-tailed credible interval: 68.3% for 1, 95.4% for 2."""
        check_sigmas(sigmas, _MOST_SIGMAS)
        if level := {1.0: 68, 2.0: 95}.get(sigmas):
            return self._levels[f"low{level}"], self._levels[f"high{level}"]
        low, high = self._quantiles([-sigmas, sigmas])
        return low, high

    def to_frame(self) -> "pd.DataFrame":
        return super().to_frame().assign(**self._levels)


def gaussianised(curve: Curve, weights: Array) -> Curve:
    """Draws in the same order of rank, made Gaussian with the same median and 68% width.

    Their moments stand in for those of a ratio whose denominator may vanish, which has none.
    """

    def scores(z: Array) -> Array:
        draws = curve(z)
        order = np.argsort(draws, axis=-1)
        ranks = np.empty_like(draws)
        np.put_along_axis(ranks, order, weights[order].cumsum(axis=-1) - weights[order] / 2, -1)
        low, median, high = quantiles(draws, weights, [-1, 0, 1])[..., None]
        return median + (high - low) / 2 * ndtri(ranks.clip(1e-9, 1 - 1e-9))

    return scores
