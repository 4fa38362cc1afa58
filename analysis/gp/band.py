"""A reconstructed curve with its uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf

from analysis.common.arrays import Array, Frozen, frozen
from analysis.common.errors import DataError
from analysis.gp.gaussian import gaussian_draws

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

DRAWS = 8192  # which put a mean right to 0.02σ, and the edge of a 95% band to 0.04σ
MOST_SIGMAS = 3.3  # further out, too few draws are left to mark an edge


@dataclass(frozen=True, eq=False, repr=False)
class Band(Frozen):
    """A function's Gaussian posterior: its `mean` and `std` at the redshifts `z`.

    `extrapolated` marks the redshifts outside the data. `symbol` and `unit` label a plot.
    """

    z: Array
    mean: Array
    std: Array
    extrapolated: Array
    make_covariance: Callable[[], Array] = field(kw_only=True)
    symbol: str = field(default="", kw_only=True)
    unit: str = field(default="", kw_only=True)

    @cached_property
    def covariance(self) -> Array:
        """The covariance between the redshifts, computed on first use."""
        return frozen(self.make_covariance())

    @property
    def median(self) -> Array:
        """The posterior median at each redshift."""
        return self.mean

    @cached_property
    def draws(self) -> Array:
        """Whole curves from the posterior, the same on every run, a row a draw."""
        return frozen(gaussian_draws(self.mean, self.covariance, DRAWS, np.random.default_rng(0)))

    @property
    def weights(self) -> Array:
        """The weight of each draw. They add up to 1."""
        return np.full(DRAWS, 1 / DRAWS)

    def interval(self, sigmas: float = 1.0) -> tuple[Array, Array]:
        """The lower and upper edges that hold the truth at each redshift separately.

        Parameters
        ----------
        sigmas : float
            1 for 68.3%, 2 for 95.4%, and so on.
        """
        check_sigmas(sigmas, most=10)
        return self.mean - sigmas * self.std, self.mean + sigmas * self.std

    def envelope(self, sigmas: float = 2.0) -> tuple[Array, Array]:
        """The lower and upper edges that hold the whole curve, at all of `z` at once.

        It is `interval`, stretched about the median until it holds that share of the draws whole.

        Parameters
        ----------
        sigmas : float
            1 for 68.3%, 2 for 95.4%, and so on up to 3.3.
        """
        check_sigmas(sigmas, MOST_SIGMAS)
        low, high = np.array(self.interval(sigmas)) - self.median
        offsets = self.draws - self.median
        edges = np.where(offsets > 0, high, low)
        worst = np.divide(offsets, edges, out=np.zeros_like(offsets), where=edges != 0).max(axis=1)
        share = erf(sigmas / np.sqrt(2))
        stretch = max(np.quantile(worst, share, weights=self.weights, method="inverted_cdf"), 1)
        return self.median + stretch * low, self.median + stretch * high

    def plot(self, ax: "Axes | None" = None, label: str | None = None, **style: Any) -> "Axes":
        """Draw the median, and the 68% and 95% bands. Extrapolation is dotted.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default, pyplot's current axes.
        label : str, optional
            The curve's entry in a legend.
        **style
            Properties of the line, such as `color`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from analysis.plotting.bands import plot_band

        return plot_band(self, ax, label, **style)

    def to_frame(self) -> "pd.DataFrame":
        """The band as a table, a row a redshift."""
        import pandas as pd

        columns = ("z", "mean", "std", "extrapolated")
        return pd.DataFrame({name: getattr(self, name) for name in columns})

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False, max_rows=12)

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=12, float_format="{:.4g}".format)


def check_sigmas(sigmas: float, most: float) -> None:
    """Refuse a probability or a percentage, as SciPy's `interval` would take."""
    if not (isinstance(sigmas, Real) and 1 <= sigmas <= most):
        raise DataError(
            f"Give a number of σ from 1 to {most:g}, such as 1 for 68% or 2 for 95%; "
            f"got {sigmas!r}."
        )


def redshifts(z: ArrayLike) -> Array:
    """The redshifts that a user asks about, as a checked 1-D array."""
    array = np.array(z, dtype=float, ndmin=1)
    if array.ndim != 1 or not np.isfinite(array).all():
        raise DataError("z must be a finite number or a one-dimensional list of them.")
    return array
