"""Numbers and curves summarised from weighted draws, with credible intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from analysis.common.arrays import Array, Frozen, frozen
from analysis.common.units import unit_label
from analysis.gp.band import MOST_SIGMAS, Band, check_sigmas

if TYPE_CHECKING:
    import pandas as pd

_BATCH = 128  # redshifts at a time, so that a fine grid needs little memory
_SKEWED = 1.25  # errors that differ by this factor are quoted separately

Columns: TypeAlias = Callable[[slice], Array]
"""Gives a band's draws at some of its redshifts: a row a draw, a column a redshift."""


def quantiles(draws: Array, weights: Array, sigmas: ArrayLike) -> Array:
    """The quantiles of the draws that lie `sigmas` from the mean of a Gaussian."""
    columns = np.ascontiguousarray(draws.reshape(len(draws), -1).T)  # which sort faster
    order, levels = np.argsort(columns), ndtr(np.ravel(sigmas))
    ranks = np.array(
        [np.searchsorted(shares, levels) for shares in weights[order].cumsum(axis=1)], int
    )
    picked = np.take_along_axis(order, ranks.reshape(len(order), len(levels)), axis=1)
    return np.take_along_axis(columns, picked, axis=1).T.reshape(np.shape(sigmas) + draws.shape[1:])


def _centred(draws: Array, weights: Array) -> tuple[Array, Array]:
    """The mean, and deviations from it whose inner products are the covariance."""
    mean = draws[0] + weights @ (draws - draws[0])  # exact for a constant
    return mean, ((draws - mean).T * np.sqrt(weights)).T


@dataclass(frozen=True, eq=False, repr=False)
class Estimate(Frozen):
    """The posterior of one number, as `draws` with `weights`.

    The draws lie within `limits`. If it is `censored`, those at the upper limit stand for anything
    above it.
    """

    draws: Array
    weights: Array
    unit: str = ""
    limits: tuple[float, float] = (-np.inf, np.inf)
    censored: bool = False

    @property
    def mean(self) -> float:
        """The posterior mean."""
        return float(self.draws @ self.weights)

    @property
    def std(self) -> float:
        """The posterior standard deviation."""
        return float(np.linalg.norm(_centred(self.draws, self.weights)[1]))

    @property
    def median(self) -> float:
        """The posterior median."""
        return float(quantiles(self.draws, self.weights, 0))

    def interval(self, sigmas: float = 1.0) -> tuple[float, float]:
        """The equal-tailed credible interval.

        Parameters
        ----------
        sigmas : float
            1 for 68.3%, 2 for 95.4%, and so on up to 3.3.
        """
        check_sigmas(sigmas, MOST_SIGMAS)
        low, high = quantiles(self.draws, self.weights, [-sigmas, sigmas])
        return float(low), float(np.inf if self.censored and high >= self.limits[1] else high)

    def rounded(self) -> tuple[str, str, str]:
        """The centre, and the errors below and above it, to two digits of the error.

        They are the mean and σ or, for a skewed posterior, the median and the 68% interval.
        """
        low, centre, high = quantiles(self.draws, self.weights, [-1, 0, 1])
        below, above = centre - low, high - centre
        if max(below, above, self.std) < _SKEWED * min(below, above):
            centre, below, above = self.mean, self.std, self.std
        digits = max(0, 1 - int(np.floor(np.log10(max(below, above) or 1e-3))))
        return f"{centre:.{digits}f}", f"{below:.{digits}f}", f"{above:.{digits}f}"

    def latex(self) -> str:
        """The value and its errors, for LaTeX's mathematics."""
        centre, below, above = self.rounded()
        return rf"{centre} \pm {above}" if below == above else f"{centre}^{{+{above}}}_{{-{below}}}"

    def text(self) -> str:
        """The value and its errors, without the unit."""
        centre, below, above = self.rounded()
        return f"{centre} ± {above}" if below == above else f"{centre} +{above} -{below}"

    def __repr__(self) -> str:
        return f"{self.text()} {unit_label(self.unit)}".strip()


@dataclass(frozen=True, eq=False, repr=False)
class SampledBand(Band):
    """A band made of weighted draws. Its intervals are credible, and need not be symmetric."""

    _columns: Columns = field(kw_only=True)
    _weights: Array = field(kw_only=True)

    @classmethod
    def from_draws(
        cls,
        columns: Columns,
        weights: Array,
        z: Array,
        extrapolated: Array,
        unit: str = "",
        symbol: str = "",
        has_moments: bool = True,
    ) -> "SampledBand":
        """A ratio whose denominator may vanish has no moments; its quantiles then stand in."""
        summarised = columns if has_moments else partial(_gaussianised, columns, weights)
        parts = (_centred(part, weights) for part in _batches(summarised, len(z)))
        mean, std = np.hstack([(mean, np.linalg.norm(rest, axis=0)) for mean, rest in parts])
        covariance = partial(_covariance, columns, weights, has_moments)
        extras = {"unit": unit, "symbol": symbol, "_columns": columns, "_weights": weights}
        return cls(z, mean, std, extrapolated, make_covariance=covariance, **extras)  # type: ignore[arg-type]

    @property
    def draws(self) -> Array:
        """Whole curves from the posterior, a row a draw and a column a redshift."""
        return self._columns(slice(None))

    @property
    def weights(self) -> Array:
        """The weight of each draw. They add up to 1."""
        return self._weights

    def _quantiles(self, sigmas: ArrayLike) -> Array:
        parts = _batches(self._columns, len(self.z))
        return np.hstack([quantiles(part, self.weights, sigmas) for part in parts])

    @cached_property
    def _levels(self) -> Array:
        return self._quantiles(range(-2, 3))

    @property
    def median(self) -> Array:
        """The posterior median at each redshift."""
        return frozen(self._levels[2])

    def interval(self, sigmas: float = 1.0) -> tuple[Array, Array]:
        """The lower and upper edges of the equal-tailed credible interval at each redshift.

        Parameters
        ----------
        sigmas : float
            1 for 68.3%, 2 for 95.4%, and so on up to 3.3.
        """
        check_sigmas(sigmas, MOST_SIGMAS)
        if sigmas in (1, 2):
            low, high = self._levels[[2 - int(sigmas), 2 + int(sigmas)]]
        else:
            low, high = self._quantiles([-sigmas, sigmas])
        return low, high

    def to_frame(self) -> "pd.DataFrame":
        """The band as a table, a row a redshift."""
        names = ("low95", "low68", "median", "high68", "high95")
        return super().to_frame().assign(**dict(zip(names, self._levels, strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class FineBand(SampledBand):
    """A band on a grid much finer than its curves' features.

    Its mean, error and edges are splines through those of a coarser band. Its draws are exact.
    """

    _coarse: SampledBand = field(kw_only=True)

    @classmethod
    def refining(
        cls,
        coarse: SampledBand,
        columns: Columns,
        z: Array,
        extrapolated: Array,
        has_moments: bool,
    ) -> "FineBand":
        """The `coarse` band at the redshifts `z`, at which `columns` gives the draws."""
        mean, std = _splined(coarse.z, np.array([coarse.mean, coarse.std]), z)
        return cls(
            z,
            mean,
            np.abs(std),
            extrapolated,
            make_covariance=partial(_covariance, columns, coarse.weights, has_moments),
            symbol=coarse.symbol,
            unit=coarse.unit,
            _columns=columns,
            _weights=coarse.weights,
            _coarse=coarse,
        )

    def _quantiles(self, sigmas: ArrayLike) -> Array:
        return _splined(self._coarse.z, self._coarse._quantiles(sigmas), self.z)


def _splined(nodes: Array, rows: Array, z: Array) -> Array:
    from scipy.interpolate import CubicSpline  # slow to import, and `fit` has no other use for it

    return CubicSpline(nodes, rows, axis=1)(z)


def _batches(columns: Columns, count: int) -> Iterator[Array]:
    return (columns(slice(start, start + _BATCH)) for start in range(0, max(count, 1), _BATCH))


def _covariance(columns: Columns, weights: Array, has_moments: bool) -> Array:
    draws = columns(slice(None)) if has_moments else _gaussianised(columns, weights, slice(None))
    deviations = _centred(draws, weights)[1]
    return deviations.T @ deviations


def _gaussianised(columns: Columns, weights: Array, part: slice) -> Array:
    """Draws in the same order of rank, made Gaussian with the same median and 68% width."""
    draws = columns(part)
    order = np.argsort(draws, axis=0)
    ranks = np.empty_like(draws)
    np.put_along_axis(ranks, order, weights[order].cumsum(axis=0) - weights[order] / 2, 0)
    low, median, high = quantiles(draws, weights, [-1, 0, 1])
    return median + (high - low) / 2 * ndtri(ranks.clip(1e-9, 1 - 1e-9))
