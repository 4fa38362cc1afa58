"""How a chromosome spells a kernel, and the prior on what it spells.

A chromosome has one slot for each part that a kernel may have. A slot's allele says "nothing",
"+ k" or "* k", for one of the building blocks k, and the slots are read in turn as one expression.
A slot also has continuous genes, which are standard normals that stand for the block's
hyperparameters. Genes that the expression does not use just follow their prior.

Many chromosomes spell the same structure, and they share its prior probability equally. Those that
spell it with a part to spare, as rbf*rbf spells rbf, have none. So every structure counts once.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache, reduce
from itertools import count, product
from operator import add

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.gp.expressions import MOST_PARTS, Expression, expression

_MOST_SPELLINGS = 200_000  # ten kernels in four parts; listing them takes some seconds


@dataclass(frozen=True, eq=False)
class Genome:
    """Tables that are indexed by a chromosome's alleles, through `spelling`.

    Attributes
    ----------
    structures : tuple of Expression
        Every distinct kernel.
    sizes, probabilities : ndarray
        For each structure, the number of its building blocks, and its prior probability. Each size
        is equally probable, and so is each structure of one size.
    kinds : tuple of str
        The kind of hyperparameter that each gene of a slot stands for.
    structure, prior : ndarray
        For each spelling, the index of its structure, and its own prior probability.
    loci : ndarray
        For each spelling, the genes that hold its hyperparameters, in order; −1 pads the row.
    """

    slots: int
    alleles: int
    structures: tuple[Expression, ...]
    sizes: Array
    probabilities: Array
    kinds: tuple[str, ...]
    structure: Array
    prior: Array
    loci: Array

    @property
    def strides(self) -> Array:
        """What each slot's allele is worth in the number of a spelling."""
        return self.alleles ** np.arange(self.slots)[::-1]

    def spelling(self, alleles: Array) -> Array:
        """The row of the tables for chromosomes whose last axis holds the alleles."""
        return alleles @ self.strides

    def alleles_of(self, spellings: Array) -> Array:
        """The reverse of `spelling`."""
        return spellings[:, None] // self.strides % self.alleles

    def spelt(self, structures: Array, random: np.random.Generator) -> Array:
        """For each structure, one of its spellings at random."""
        valid = np.flatnonzero(self.prior)
        valid = valid[np.argsort(self.structure[valid], kind="stable")]
        counts = np.bincount(self.structure[valid])
        return valid[(counts.cumsum() - counts)[structures] + random.integers(counts[structures])]


@lru_cache(maxsize=8)
def genome_of(kernels: tuple[str, ...], slots: int) -> Genome:
    """The structures of up to `slots` of these building blocks."""
    blocks, alleles = list(map(expression, kernels)), 2 * len(kernels) + 1
    leaves = max(len(block.parts) for block in blocks)
    if slots * leaves > MOST_PARTS or alleles**slots > _MOST_SPELLINGS:
        raise DataError(
            f"{len(kernels)} kernels in up to {slots} parts make too many expressions to search. "
            "Name fewer kernels, or lower max_parts."
        )
    found = {kind for block in blocks for kind in block.kinds}
    kinds = sorted(found | ({"ratio"} if any(len(b.terms) > 1 for b in blocks) else set()))
    width = leaves * len(kinds)

    @cache
    def read(word: tuple[int, ...]) -> tuple[Expression, list[tuple[int, int]]] | None:
        """The structure of some alleles, and the slot and gene of each of its hyperparameters."""
        terms: list[Expression] = []
        tags: list[int] = []
        for place, allele in enumerate(word):
            index, multiplies = divmod(allele - 1, 2)
            block = blocks[index].tagged(count(place * leaves))
            tags += [part.tag for part in block.parts]
            terms.append(terms.pop() * block if multiplies and terms else block)
        if not terms or sorted(part.tag for part in reduce(add, terms).parts) != tags:
            return None
        whole = reduce(add, terms)
        genes = zip(whole.owners, whole.kinds, strict=True)
        return whole, [
            divmod(whole.parts[owner].tag * len(kinds) + kinds.index(kind), width)
            for owner, kind in genes
        ]

    indices: dict[Expression, int] = {}
    sizes: dict[int, int] = {}
    structure, loci = np.zeros(alleles**slots, int), np.full((alleles**slots, slots * width), -1)
    for row, chromosome in enumerate(product(range(alleles), repeat=slots)):
        filled = [slot for slot, allele in enumerate(chromosome) if allele]
        if spelt := read(tuple(chromosome[slot] for slot in filled)):
            structure[row] = index = indices.setdefault(spelt[0], len(indices))
            sizes[index] = min(sizes.get(index, slots), len(filled))
            loci[row, : len(spelt[1])] = [filled[place] * width + gene for place, gene in spelt[1]]
    per_size, valid = Counter(sizes.values()), loci[:, 0] >= 0
    probabilities = np.array([1 / (len(per_size) * per_size[size]) for size in sizes.values()])
    prior = valid * (probabilities / np.bincount(structure[valid]))[structure]
    tables = np.array(list(sizes.values())), probabilities, tuple(kinds * leaves)
    return Genome(slots, alleles, tuple(indices), *tables, structure, prior, loci)
