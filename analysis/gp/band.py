"""A reconstructed curve with its uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array, Frozen, frozen
from analysis.common.errors import DataError

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Band(Frozen):
    """A function's posterior at the redshifts `z`; `extrapolated` marks those past the data."""

    z: Array
    mean: Array
    std: Array
    extrapolated: Array
    make_covariance: Callable[[], Array] = field(kw_only=True)

    @cached_property
    def covariance(self) -> Array:
        """The covariance between the redshifts, computed on first use."""
        return frozen(self.make_covariance())

    def interval(self, sigmas: float = 1.0) -> tuple[Array, Array]:
        """The lower and upper edges of the band that many σ wide."""
        check_sigmas(sigmas, most=10)
        return self.mean - sigmas * self.std, self.mean + sigmas * self.std

    def to_frame(self) -> "pd.DataFrame":
        """The band as a table, a row a redshift."""
        import pandas as pd

        columns = ("z", "mean", "std", "extrapolated")
        return pd.DataFrame({name: getattr(self, name) for name in columns})

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False, max_rows=12)


def check_sigmas(sigmas: float, most: float) -> None:
    """Refuse a probability or a percentage, as SciPy's `interval` would take."""
    if not (isinstance(sigmas, Real) and 1 <= sigmas <= most):
        raise DataError(
            f"`interval` takes a number of σ from 1 to {most:g}, such as 1 for 68% or 2 for 95%; "
            f"got {sigmas!r}."
        )


def redshifts(z: ArrayLike) -> Array:
    """The redshifts that a user asks about, as a checked 1-D array."""
    array = np.atleast_1d(np.array(z, dtype=float))
    if array.ndim != 1 or not np.all(np.isfinite(array)):
        raise DataError("z must be a finite number or a one-dimensional list of them.")
    return array
