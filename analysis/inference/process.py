"""A Gaussian process with its hyperparameters set, conditioned on a data set."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.kernels import Kernel
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.prediction import predict
from analysis.inference.curves import Function, derive
from analysis.inference.draws import Estimate, SampledBand
from analysis.inference.result import Result

if TYPE_CHECKING:
    import GPy


@dataclass(frozen=True, eq=False, repr=False)
class Process(Result):
    """What every fit and hybrid is: a GP with one kernel, on the data less its mean."""

    residuals: Dataset
    covariance_function: Kernel

    def __setstate__(self, state: dict[str, Any]) -> None:
        kernel = state["covariance_function"].read_only()
        super().__setstate__(state | {"covariance_function": kernel})

    @cached_property
    def log_likelihood(self) -> float:
        """ln L, Eq. 2.3."""
        value = float(likelihood_of(self.residuals)(self.covariance_function)[0])
        if np.isnan(value):
            raise DataError(UNTRUSTWORTHY)
        return value

    @cached_property
    def chi2(self) -> float:
        """χ² of the reconstructed mean at the data, with the full covariance."""
        return chi_squared(self.data, self.predict(self.data.z).mean)

    def predict(self, z: ArrayLike, derivative: int = 0) -> Band:
        """The function, or its first, second or third derivative by z.

        Parameters
        ----------
        z : array_like
            The redshifts.
        derivative : int
            0 for the function, or the order of a derivative by z, up to 3.

        Returns
        -------
        Band

        Examples
        --------
        >>> import analysis as hg
        >>> slope = hg.fit(hg.load("cc31"), "m52").predict([0, 1], derivative=1)
        """
        return predict(self.residuals, self.covariance_function, z, derivative)

    @overload
    def derive(self, function: Function, z: None = None) -> Estimate: ...

    @overload
    def derive(self, function: Function, z: ArrayLike) -> SampledBand: ...

    def derive(self, function: Function, z: ArrayLike | None = None) -> SampledBand | Estimate:
        """The posterior of any function of the curve and its derivatives, with all correlations.

        Parameters
        ----------
        function : callable
            Takes `u` and gives a row for each draw. `u.f`, `u.df`, `u.d2f` and `u.d3f` are the
            curve and its derivatives by z, a row a draw and a column for each redshift of `u.z`.
            `u.at(z)` is the same curves elsewhere. A derivative that a kernel lacks is refused.
        z : array_like, optional
            Up to 2,000 redshifts of a band. Without them the function gives one number a draw.

        Returns
        -------
        SampledBand or Estimate

        Examples
        --------
        >>> import analysis as hg
        >>> fit = hg.fit(hg.load("cc31"), "m52")
        >>> q = fit.derive(lambda u: (1 + u.z) * u.df / u.f - 1, [0, 0.5, 1])
        >>> growth = fit.derive(lambda u: u.at(1).f / u.at(0).f)
        """
        return derive(self.residuals, [self.covariance_function], np.ones(1), function, z)

    def to_gpy(self) -> "GPy.core.GP":
        """The same process as a GPy model. Its input is z, or ln z for supernovae.

        Brackets are multiplied out, so GPy's `optimize` would free what their terms share.

        Returns
        -------
        GPy.core.GP

        Examples
        --------
        >>> import analysis as hg
        >>> model = hg.fit(hg.load("cc31"), "m52").to_gpy()
        """
        from analysis.gp.gpy_bridge import to_gpy

        return to_gpy(self.residuals, self.covariance_function[0])


def chi_squared(data: Dataset, curve: ArrayLike) -> float:
    """(curve − y)ᵀ C⁻¹ (curve − y)."""
    whitened = data.whiten(curve - data.values)
    return float(whitened @ whitened)
