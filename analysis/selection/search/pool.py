"""A gene pool: a smooth density through some chromosomes, from which new ones can be drawn.

Where the data are precise, each structure's posterior is a speck of its prior, and a mutation
rarely lands in another's. The pool knows where those specks are.
"""

import numpy as np

from analysis.common.arrays import Array

_DONORS = 64  # Gaussians in the density; its cost for each chromosome grows with their number
_NEIGHBOURS = 24  # that give a donor's Gaussian its shape: a few for each gene of a usual kernel
_CANDIDATES = 256  # among which they are sought, so that the Gaussians are wide enough to overlap


class Pool:
    """A sum of Gaussians, each around a donor and within the donor's structure.

    A chromosome is its `structure`, and a row of the `genes` that it uses, padded with NaN.
    `width` is that of a Gaussian whose donor has no neighbours.
    """

    def __init__(
        self, structure: Array, genes: Array, width: float, random: np.random.Generator
    ) -> None:
        odds = np.bincount(structure)[structure] ** -0.5  # so that rare structures are offered too
        donors = random.choice(len(genes), _DONORS, p=odds / odds.sum())
        others = random.choice(len(genes), min(_CANDIDATES, len(genes)), replace=False)
        self.structure, self.centres = structure[donors], genes[donors]
        steps = np.nan_to_num(genes[others] - self.centres[:, None])
        kin = structure[others] == self.structure[:, None]
        nearest = np.argsort(np.where(kin, np.vecdot(steps, steps), np.inf))[:, :_NEIGHBOURS]
        rows = np.arange(_DONORS)[:, None]
        kin = kin[rows, nearest, None]
        steps = steps[rows, nearest] * kin
        unit, used = np.eye(genes.shape[1]), ~np.isnan(self.centres)
        count = kin.sum(axis=1, keepdims=True) + 1
        covariance = (steps.mT @ steps + (width / count) ** 2 * unit) / count
        self.roots = np.linalg.cholesky(np.where(used[:, None] & used[..., None], covariance, unit))

    def draw(self, count: int, random: np.random.Generator) -> tuple[Array, Array]:
        """The structures and genes of new chromosomes."""
        donor = random.integers(_DONORS, size=count)
        normals = random.standard_normal((count, self.centres.shape[1]))
        return self.structure[donor], self.centres[donor] + np.matvec(self.roots[donor], normals)

    def log_density(self, structure: Array, genes: Array) -> Array:
        """ln of the density over that of standard normal genes; −∞ where there is no donor."""
        genes = np.nan_to_num(genes)
        whitening = np.linalg.solve(self.roots, np.eye(genes.shape[1]))
        white = whitening @ genes.T - whitening @ np.nan_to_num(self.centres)[..., None]
        log_volume = np.log(self.roots.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        terms = (
            np.vecdot(genes, genes) / 2 - np.einsum("dgn,dgn->dn", white, white) / 2 - log_volume
        )
        terms = np.where(self.structure[:, None] == structure, terms, -np.inf)
        with np.errstate(divide="ignore"):
            return np.log(np.exp(terms).mean(axis=0))
