"""H(z) and q(z) read off a Gaussian process that was fitted to H(z) itself, as the paper's are."""

from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.gp.band import Band

_STEP = 1e-3  # in z


def direct_bands(process: Any, z: Array) -> tuple[Band, Band]:
    """H and q = (1+z) H′/H − 1 from anything that has `predict`, as `fit` and `evidence` give.

    q's error is carried to first order. Predicting at z ± a small step keeps H correlated with H′.
    """
    pairs, rate = process.predict(np.append(z - _STEP, z + _STEP)), process.predict(z)
    before, after = pairs.mean.reshape(2, -1)
    factor, total = (1 + z) / _STEP, before + after
    slopes = np.hstack([np.diag(-after), np.diag(before)]) * (2 * factor / total**2)[:, None]
    covariance = slopes @ pairs.covariance @ slopes.T
    q, std = factor * (after - before) / total - 1, np.sqrt(covariance.diagonal())
    return rate, Band(z, q, std, rate.extrapolated, make_covariance=covariance.copy)
