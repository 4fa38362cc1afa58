"""Joint draws of a mixture of Gaussian processes and of their derivatives."""

from collections.abc import Sequence

import numpy as np

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.band import DRAWS
from analysis.gp.coordinate import HIGHEST_DERIVATIVE, coordinate, redshift
from analysis.gp.gaussian import gaussian_draws
from analysis.gp.kernels import Kernel
from analysis.gp.mean import smooth_mean_at
from analysis.gp.prediction import Mixture, check_order, joint_posteriors
from analysis.gp.refinement import node_sets, spline_of_draws

MOST_REDSHIFTS = 2000  # at which the joint covariance of four derivatives takes half a gigabyte


class JointDraws:
    """Weighted draws of every derivative that all the kernels have, jointly at the redshifts `z`.

    Draws go to the kernels as the root of their shares. So a rare short length, which can hold much
    of a derivative's variance, still has many. For a fine grid they are made at fewer nodes, and
    joined by splines.
    """

    def __init__(self, data: Dataset, kernels: Sequence[Kernel], shares: Array, z: Array) -> None:
        self.data, self.kernels, self.shares = data, kernels, shares
        self.roughest = min(kernels, key=lambda kernel: kernel.smoothness)
        self.counts = 2 * np.ceil(DRAWS / 2 * shares**0.5 / np.sum(shares**0.5)).astype(int)
        self.weights = frozen(np.repeat(shares / self.counts.clip(1), self.counts))
        self.cover(z)

    def cover(self, z: Array) -> None:
        """Start afresh, for these redshifts."""
        self.z = np.unique(z)
        if len(self.z) > MOST_REDSHIFTS:
            raise DataError(
                f"`derive` draws all redshifts jointly, and takes up to {MOST_REDSHIFTS:,}; "
                f"got {len(self.z):,}. Use a coarser grid."
            )
        self.missing: list[Array] = []
        self._x = coordinate(self.data.kind, self.z)
        self._node_sets = node_sets(self._x)
        self._marginals: dict[int, tuple[Array, Array]] = {}
        self.refine()

    def refine(self) -> None:
        """Go on to the next set of nodes. After the last, draws are made at `z` itself."""
        self._nodes = next(self._node_sets, None)
        self.too_coarse = False
        self._draws: Array | None = None
        self._at_z: dict[int, Array | None] = {}

    def values(self, z: Array, order: int) -> Array:
        """A derivative's draws, or a stand-in if `z` is `missing` or the nodes are `too_coarse`."""
        check_order(self.roughest, order)
        if not np.isin(z, self.z).all():
            self.missing.append(z)
        if len(z) and not self.missing and not self.too_coarse:
            if order not in self._at_z:
                with one_thread():
                    self._at_z[order] = self._everywhere(order)
            if (draws := self._at_z[order]) is not None:
                chosen = draws.take(np.searchsorted(self.z, z), axis=1)
                return np.add(chosen, smooth_mean_at(self.data, z, order), out=chosen)
            self.too_coarse = True
        return np.ones((len(self.weights), len(z)))

    def _everywhere(self, order: int) -> Array | None:
        if self._nodes is None:
            return self._drawn(self.z)[:, order]
        mixture = Mixture(self.data, self.kernels, self.shares, order)
        if order not in self._marginals:
            self._marginals[order] = mixture.marginals(self.z)
        (mean, std), nodes = self._marginals[order], redshift(self.data.kind, self._nodes)
        spline = spline_of_draws(self._nodes, mixture.exact_covariance(nodes), self._x, std)
        if spline is None:
            return None
        draws = self._drawn(nodes)[:, order]
        return mean + (draws - self.weights @ draws) @ spline.T

    def _drawn(self, z: Array) -> Array:
        """Indexed by draw, derivative and redshift."""
        if self._draws is None:
            highest = int(min(self.roughest.smoothness, HIGHEST_DERIVATIVE))
            draws = np.empty((len(self.weights), highest + 1, len(z)))
            random = np.random.default_rng(0)
            parts = np.split(draws, self.counts.cumsum()[:-1])
            posteriors = joint_posteriors(self.data, self.kernels, z, highest)
            for part, (mean, covariance, rounding) in zip(parts, posteriors, strict=True):
                if count := len(part):
                    rows = gaussian_draws(mean, covariance, count, random, rounding)
                    part[:] = rows.reshape(part.shape)
            self._draws = draws
        return self._draws
