"""A Gaussian process with its hyperparameters set, conditioned on a data set."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.kernels import Kernel
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.gp.prediction import predict

if TYPE_CHECKING:
    import GPy


@dataclass(frozen=True, eq=False, repr=False)
class Process:
    """The paper's zero-mean GP. `covariance_function` is a batch of one kernel."""

    data: Dataset
    covariance_function: Kernel

    @cached_property
    def log_likelihood(self) -> float:
        """ln L, Eq. 2.3."""
        value = float(likelihood_of(self.data)(self.covariance_function)[0])
        if np.isnan(value):
            raise DataError(UNTRUSTWORTHY)
        return value

    @cached_property
    def chi2(self) -> float:
        """χ² of the reconstructed mean at the data, with the full covariance."""
        return chi_squared(self.data, self.predict(self.data.z).mean)

    def predict(self, z: ArrayLike, derivative: int = 0) -> Band:
        """The function, or its first, second or third derivative by z, at the redshifts z."""
        return predict(self.data, self.covariance_function, np.ones(1), z, derivative)

    def to_gpy(self) -> "GPy.core.GP":
        """The same process as a GPy model. Its input is z, or ln z for supernovae."""
        from analysis.gp.gpy_bridge import to_gpy

        return to_gpy(likelihood_of(self.data).full, self.covariance_function[0])


def chi_squared(data: Dataset, curve: ArrayLike) -> float:
    """(curve − y)ᵀ C⁻¹ (curve − y)."""
    whitened = data.whiten(curve - data.values)
    return float(whitened @ whitened)
