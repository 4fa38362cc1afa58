"""The marginal likelihood of Eq. 2.3, for a batch of kernels at once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel

ACCURACY = 1e-3  # of every ln L that is returned
_BLOCK = 15_000  # numbers in a temporary array: under 128 kB, it stays in cache and off mmap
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
        n, count = len(self.x), len(kernels)
        diagonal, whitened = np.empty((2, count, n))
        step = max(1, _BLOCK // (n * (n + 1) // 2))
        for start in range(0, count, step):
            rows = slice(start, start + step)
            factors = self.factorise(kernels[rows, None])
            diagonal[rows] = factors.diagonal(axis1=1, axis2=2)[:, :n]
            whitened[rows] = factors[:, :n, n]
        precision = 1 / (diagonal * diagonal)
        value = 0.5 * (np.log(precision).sum(axis=1) - np.vecdot(whitened, whitened))
        # Each entry of K is rounded by ε K(0), which moves ln L by about ε K(0) ‖M⁻¹‖.
        rounding = np.finfo(float).eps * kernels.variance * np.sqrt(np.vecdot(precision, precision))
        value[~(4 * rounding < ACCURACY)] = np.nan
        return value + (self.constant - 0.5 * n * np.log(2 * np.pi))

    def factorise(self, kernels: Kernel) -> Array:
        """For a column of kernels, the upper triangles [[U, U⁻ᵀy], [0, ·]] with M = UᵀU.

        Bordering M with y makes one LAPACK call do both the factorisation and the solve.
        A factorisation that fails is filled with NaN.
        """
        fill = self._stacked if len(self.x) <= _STACKED_UP_TO else self._by_rows
        matrices = fill(kernels)
        matrices[:, :-1, -1] = self.y
        matrices[:, -1, -1] = _CORNER
        for matrix in matrices.transpose(0, 2, 1):
            if dpotrf(matrix, 1, 0, 1)[1]:  # lower, uncleaned, in place
                matrix.fill(np.nan)
        return matrices

    @cached_property
    def _pairs(self) -> tuple[Array, Array, Array]:
        """Each pair's distance and covariance, and which pair each matrix entry takes."""
        n = len(self.x)
        i, j = np.triu_indices(n)
        layout = np.zeros((n + 1, n + 1), dtype=np.intp)
        layout[i, j] = np.arange(len(i))
        return np.abs(self.x[i] - self.x[j]), self.covariance[i, j], layout

    def _stacked(self, kernels: Kernel) -> Array:
        distance, covariance, layout = self._pairs
        entries = kernels(distance)
        entries += covariance
        return entries.take(layout, axis=1, mode="clip")

    def _by_rows(self, kernel: Kernel) -> Array:
        n = len(self.x)
        matrix = np.zeros((n + 1, n + 1))
        step = max(1, _BLOCK // n)
        for start in range(0, n, step):
            block = slice(start, min(start + step, n)), slice(start, n)
            distance = np.abs(self.x[block[0], None] - self.x[start:])
            np.add(kernel(distance), self.covariance[block], out=matrix[block])
        return matrix[None]
