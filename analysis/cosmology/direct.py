"""H(z) and q(z) read off a Gaussian process that was fitted to H(z) itself, as the paper's are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.gp.band import Band, redshifts

_STEP = 1e-3  # in z


@dataclass(frozen=True)
class Direct:
    """Wraps anything that has `predict(z)`, such as the result of `fit` or `evidence`."""

    process: Any

    def hubble(self, z: ArrayLike) -> Band:
        return self.process.predict(z)

    def deceleration(self, z: ArrayLike) -> Band:
        """q = (1+z) H′/H − 1, with errors carried to first order and H correlated with H′."""
        z = redshifts(z)
        pairs = self.process.predict(np.append(z - _STEP, z + _STEP))
        before, after = pairs.mean.reshape(2, -1)
        factor, total = (1 + z) / _STEP, before + after
        slopes = np.hstack([np.diag(-after), np.diag(before)]) * (2 * factor / total**2)[:, None]
        covariance = slopes @ pairs.covariance @ slopes.T
        mean, std = factor * (after - before) / total - 1, np.sqrt(covariance.diagonal())
        outside = pairs.extrapolated.reshape(2, -1).all(axis=0)
        return Band(z, mean, std, outside, make_covariance=covariance.copy)
