"""The marginal likelihood of Eq. 2.3, for a batch of kernels at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import log, pi

import numpy as np
from scipy.linalg.lapack import dpotrf

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel
from analysis.gp.pairs import BLOCK, Pairs

ACCURACY = 1e-3  # of every ln L that is returned; the paper's kernels differ by 0.026 or more
_BATCH = 360  # kernels at a time, which bounds the memory
_STACKED_UP_TO = 170  # points; a larger matrix fills a block by itself
_CORNER = 1e300  # larger than any yᵀM⁻¹y, so the border never makes the factorisation fail


@dataclass(frozen=True, eq=False)
class Observations:
    """Values y of a function at x, with Gaussian errors. `constant` is added to ln L."""

    x: Array
    y: Array
    covariance: Array
    constant: float = 0.0

    def log_likelihood(self, kernels: Kernel) -> Array:
        """ln L = −½ yᵀM⁻¹y − ½ ln det M − (N/2) ln 2π, with M = K + C.

        It is NaN where M is not positive definite, or so nearly singular that rounding could
        move ln L by more than `ACCURACY`. Callers refuse or count those; none adds jitter.
        """
        if (count := len(kernels)) > _BATCH:
            parts = (kernels[start : start + _BATCH] for start in range(0, count, _BATCH))
            return np.concatenate([self.log_likelihood(part) for part in parts])
        n = len(self.x)
        diagonal, whitened = np.empty((2, count, n))
        for rows, factors in self.factorise(kernels):
            diagonal[rows] = factors.diagonal(axis1=1, axis2=2)[:, :n]
            whitened[rows] = factors[:, :n, n]
        precision = 1 / (diagonal * diagonal)
        value = 0.5 * (np.log(precision).sum(axis=1) - np.vecdot(whitened, whitened))
        # An error δ in each entry of K moves ln L by about δ ‖M⁻¹‖.
        rounding = kernels.rounding(self.farthest) * np.sqrt(np.vecdot(precision, precision))
        value += self.constant - 0.5 * n * log(2 * pi)
        return np.where(rounding < ACCURACY / 4, value, np.nan)

    def factorise(self, kernels: Kernel) -> Iterator[tuple[Array, Array]]:
        """Stacks of upper triangles [[U, U⁻ᵀy], [0, ·]] with M = UᵀU, and their kernels' positions.

        Bordering M with y makes one LAPACK call do both the factorisation and the solve.
        A factorisation that fails is filled with NaN.
        """
        if len(self.x) <= _STACKED_UP_TO:
            stacks = self._pairs.matrices(kernels)
        else:
            stacks = ((np.array([i]), self._by_rows(kernels[i])) for i in range(len(kernels)))
        for rows, matrices in stacks:
            matrices[:, :-1, -1] = self.y
            matrices[:, -1, -1] = _CORNER
            for matrix in matrices.transpose(0, 2, 1):
                if dpotrf(matrix, 1, 0, 1)[1]:  # lower, uncleaned, in place
                    matrix.fill(np.nan)
            yield rows, matrices

    @cached_property
    def farthest(self) -> float:
        """The x farthest from 0, where a kernel that is not stationary is largest."""
        return float(self.x[np.abs(self.x).argmax()])

    @cached_property
    def _pairs(self) -> Pairs:
        return Pairs(self.x, self.covariance)

    def _by_rows(self, kernel: Kernel) -> Array:
        n = len(self.x)
        matrix = np.zeros((n + 1, n + 1))
        step = max(1, BLOCK // n)
        for start in range(0, n, step):
            block = slice(start, min(start + step, n)), slice(start, n)
            signal = kernel.between(self.x[block[0], None], self.x[start:])
            np.add(signal, self.covariance[block], out=matrix[block])
        return matrix[None]
