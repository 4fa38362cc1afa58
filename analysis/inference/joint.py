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
        self.outdated = False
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
        self._node_sets = iter(node_sets(self._x))
        self._at_z: dict[int, Array] = {}
        self._use(next(self._node_sets, None))
        self._fine = self._nodes is not None

    def values(self, z: Array, order: int) -> Array:
        """A derivative's draws. Redshifts that are `missing` are noted, and get a stand-in.

        If this derivative needs new draws, the draws that were given before it are `outdated`.
        """
        check_order(self.roughest, order)
        if not np.isin(z, self.z).all():
            self.missing.append(z)
        if self.missing or not len(z):
            return np.ones((len(self.weights), len(z)))
        if order not in self._at_z:
            with one_thread():
                draws = self._everywhere(order)
            self._at_z[order] = draws
        chosen = self._at_z[order].take(np.searchsorted(self.z, z), axis=1)
        return np.add(chosen, smooth_mean_at(self.data, z, order), out=chosen)

    def _use(self, nodes: Array | None) -> None:
        """Draw at these nodes from now on or, without any, at `z` itself."""
        self.outdated = self.outdated or bool(self._at_z)
        self._nodes, self._at_z = nodes, {}
        self._draws: Array | None = None

    def _everywhere(self, order: int) -> Array:
        if self._nodes is not None and order == self.roughest.smoothness:
            self._use(None)  # the highest derivative is rough on every scale
        if self._nodes is not None:
            mixture = Mixture(self.data, self.kernels, self.shares, order)
            mean, std = mixture.marginals(self.z)
            scatter = mixture.scatter(self.z, std)
        while self._nodes is not None:
            nodes = redshift(self.data.kind, self._nodes)
            spline = spline_of_draws(self._nodes, mixture.covariance(nodes), self._x, scatter)
            if spline is not None:
                draws = self._drawn(nodes)[:, order]
                return mean + (draws - self.weights @ draws) @ spline.T
            self._use(next(self._node_sets, None))
        if self._fine and (self._draws is None or order >= self._draws.shape[1]):
            self._use(None)
            return self._drawn(self.z, order)[:, order]  # each further derivative would cost much
        return self._drawn(self.z)[:, order]

    def _drawn(self, z: Array, highest: int = HIGHEST_DERIVATIVE) -> Array:
        """Indexed by draw, derivative and redshift."""
        if self._draws is None:
            highest = int(min(self.roughest.smoothness, highest))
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
