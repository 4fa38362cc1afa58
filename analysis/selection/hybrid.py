"""The ten-gene hybrid kernel of Eq. 4.1, and its fitness, Eq. 4.6."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from itertools import compress
from numbers import Real
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import Kernel
from analysis.gp.kinds import kind_of
from analysis.inference.priors import Prior, prior_for
from analysis.inference.process import Process
from analysis.plotting.html import html_table

GENES = ("C_rbf", "l_rbf", "n_rbf", "C_rq", "l_rq", "alpha_rq", "n_rq", "C_m52", "l_m52", "n_m52")
# Each sub-kernel's genes: its amplitude C, its length l, any others, and last its power n.
PARTS = {"rbf": range(0, 3), "rq": range(3, 7), "m52": range(7, 10)}
_AMPLITUDES = np.array([genes[0] for genes in PARTS.values()])
_SIZES = np.array([len(genes) for genes in PARTS.values()])

_ETA = 1e-3  # the paper's threshold on C·l, under which a sub-kernel pays no penalty


@dataclass(frozen=True)
class GeneSpace:
    """Genes lie in (0, `high`). A sub-kernel pays its penalty when C·l exceeds `eta`."""

    high: tuple[float, ...]
    eta: float

    @classmethod
    def for_data(cls, data: Dataset, amplitude: float | None, length: float | None) -> GeneSpace:
        """The paper's ranges on its data. For others they follow the default prior, and so does η,
        which has the units of C·l: left at 0.001, it would let data in small units off all penalty.
        """
        corner = prior_for(data, None).box("rq^n")[1]
        kind = kind_of(data)
        for name, top in (("max_amplitude", amplitude), ("max_length", length)):
            if top is not None and not (isinstance(top, Real) and 0 < top < np.inf):
                raise DataError(f"{name} must be a positive number, not {top!r}.")
        c, ell = corner[:2] * kind.gene_ranges
        eta = _ETA * corner[:2].prod() / np.prod(kind.paper_box)
        c, ell, n = amplitude or c, length or ell, corner[3]
        return cls(tuple(map(float, (c, ell, n, c, ell, corner[2], n, c, ell, n))), float(eta))

    def pays(self, chromosomes: Array) -> Array:
        """For each chromosome, which sub-kernels count."""
        return chromosomes[..., _AMPLITUDES] * chromosomes[..., _AMPLITUDES + 1] > self.eta

    def k_eff(self, chromosomes: Array) -> Array:
        """The effective number of hyperparameters."""
        return self.pays(chromosomes) @ _SIZES

    def __str__(self) -> str:
        return f"C in (0, {self.high[0]:.4g}), l in (0, {self.high[1]:.4g}), η = {self.eta:.3g}"


def hybrid_kernel(chromosomes: Array) -> Kernel:
    """The expression "rbf^n + rq^n + m52^n", for rows of ten genes. C = 0 leaves a part out."""
    parts = []
    for name, genes in PARTS.items():
        amplitude, *others = chromosomes[:, genes].T
        if amplitude.any():
            *form, power = (np.where(amplitude > 0, gene, 1.0) for gene in others)
            parts.append(Kernel.of(name, amplitude, *form, power=power))
    return reduce(add, parts) if parts else Kernel.of("constant", np.zeros(len(chromosomes)))


def penalty(data: Dataset, k_eff: Any) -> Any:
    """k_eff ln N / 2."""
    return k_eff * np.log(len(data)) / 2


@dataclass(frozen=True, eq=False, repr=False)
class Hybrid(Process):
    """The GP of one chromosome, whose ten genes are in the paper's order."""

    chromosome: Array
    space: GeneSpace

    @classmethod
    def from_genes(
        cls, data: Dataset, chromosome: ArrayLike, space: GeneSpace, **more: Any
    ) -> Self:
        genes = np.array(chromosome, dtype=float)
        if genes.shape != (len(GENES),) or not np.all(np.isfinite(genes) & (genes >= 0)):
            raise DataError(f"A chromosome is ten numbers, none negative: {', '.join(GENES)}.")
        return cls(data, data, hybrid_kernel(genes[None]), genes, space, **more)

    @property
    def structure(self) -> str:
        """The sub-kernels that pay their penalty, as in "rbf+m52"."""
        paying = self.space.pays(self.chromosome)
        return "+".join(name for name, pays in zip(PARTS, paying, strict=True) if pays) or "none"

    @property
    def hidden(self) -> tuple[str, ...]:
        """The sub-kernels that pay no penalty, and yet are in the kernel and shape the fit."""
        free = (self.chromosome[_AMPLITUDES] > 0) & ~self.space.pays(self.chromosome)
        return tuple(compress(PARTS, free))

    def without_hidden(self) -> Hybrid:
        """The kernel of the sub-kernels that pay, with their genes as they are.

        Returns
        -------
        Hybrid

        Examples
        --------
        >>> import analysis as hg
        >>> winner = hg.evolve(hg.load("cc31"), population=20, generations=2)
        >>> plain = winner.without_hidden()
        """
        genes = self.chromosome.copy()
        genes[_AMPLITUDES] *= self.space.pays(genes)
        return Hybrid.from_genes(self.data, genes, self.space)

    @property
    def k_eff(self) -> int:
        """The number of genes that count."""
        return int(self.space.k_eff(self.chromosome))

    @property
    def penalty(self) -> float:
        """k_eff ln N / 2."""
        return float(penalty(self.data, self.k_eff))

    @property
    def fitness(self) -> float:
        """F = ln L − k_eff ln N / 2."""
        return self.log_likelihood - self.penalty

    def _cautions(self) -> tuple[str, ...]:
        """Where the gene ranges cut a plain kernel's likelihood off, and any hidden part."""
        ranges = Prior((0, self.space.high[0]), (0, self.space.high[1]))
        notes = ranges.cuts(self.data, ["rbf", "m52"])
        if self.hidden:
            notes += (
                f"The kernel also holds {' and '.join(self.hidden)}, free of penalty. Without "
                f"that, χ² would be {self.without_hidden().chi2:.2f}, not {self.chi2:.2f}.",
            )
        return notes

    def __repr__(self) -> str:
        genes = ", ".join(f"{n} = {g:.4g}" for n, g in zip(GENES, self.chromosome, strict=True))
        return "\n".join([self._title(), genes, f"Gene ranges: {self.space}", *self.notes])

    def _repr_html_(self) -> str:
        rows = []
        for name, genes in PARTS.items():
            amplitude, length, *alpha, power = (f"{gene:.4g}" for gene in self.chromosome[genes])
            if self.chromosome[genes[0]] > 0:
                pays = "no" if name in self.hidden else "yes"
                rows.append([name, amplitude, length, *(alpha or ["–"]), power, pays])
        headings = ["sub-kernel", "C", "l", "α", "n", "pays its penalty"]
        return html_table(f"{self._title()}. Gene ranges: {self.space}", headings, rows, self.notes)

    def _title(self) -> str:
        title = f"{self.structure} on {self.data.name}: F = {self.fitness:.3f}, "
        return title + f"ln L = {self.log_likelihood:.3f}, k_eff = {self.k_eff}"


@dataclass(frozen=True, eq=False, repr=False)
class Evolution(Hybrid):
    """The winner of a run of the genetic algorithm.

    `history` is the best fitness of each generation, from the first.
    `failures` counts the individuals that died because their ln L could not be trusted.
    """

    history: Array
    failures: int
