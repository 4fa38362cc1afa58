"""H(z) and q(z) read off a Gaussian process that was fitted to H(z) itself, as the paper's are."""

from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.gp.band import Band

_STEP = 1e-3  # in z


def direct_bands(process: Any, z: Array) -> tuple[Band, Band]:
    """H and q = (1+z) H′/H − 1 from anything that has `predict`, as `fit` and `evidence` give.

    Errors are carried to first order. Predicting at z ± a small step keeps H correlated with H′.
    """
    pairs = process.predict(np.append(z - _STEP, z + _STEP))
    before, after = pairs.mean.reshape(2, -1)
    factor, total = (1 + z) / _STEP, before + after
    outside = pairs.extrapolated.reshape(2, -1).all(axis=0)

    def band(mean: Array, by_before: Array, by_after: Array) -> Band:
        slopes = np.hstack([np.diag(by_before), np.diag(by_after)])
        covariance = slopes @ pairs.covariance @ slopes.T
        std = np.sqrt(covariance.diagonal())
        return Band(z, mean, std, outside, make_covariance=covariance.copy)

    half, gain = np.full(len(z), 0.5), 2 * factor / total**2
    q = band(factor * (after - before) / total - 1, -after * gain, before * gain)
    return band(total / 2, half, half), q
