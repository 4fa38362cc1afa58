"""The fittest hybrid kernel of each structure, by direct optimisation."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.fit import fit
from analysis.inference.optimise import climb, lattice
from analysis.inference.result import Copied
from analysis.plotting.html import html_table
from analysis.selection.hybrid import GENES, PARTS, GeneSpace, Hybrid, hybrid_kernel

_LOG_DEPTH = (
    8.0  # l, α and n are searched down to e⁻⁸ of their range, under the spacing of any data
)
_AMPLITUDE_DEPTH = 12.0  # C's coordinate runs over this, from where its part just pays to its top
_SURVEY = 600  # points in the first look at a sub-kernel: five to eight along each gene
_STARTS = 6  # for each way of adding a sub-kernel; they reach the best known on the paper's data


@dataclass(frozen=True, eq=False, repr=False)
class BestHybrid(Hybrid):
    """The fittest kernel of all. `structures` holds the fittest of each of the seven structures."""

    structures: Copied[dict[str, Hybrid]] = Copied()  # noqa: RUF009

    def __repr__(self) -> str:
        rows = [f"{name:11} F = {best.fitness:.3f}" for name, best in self.structures.items()]
        return "\n".join([super().__repr__(), *rows])

    def _repr_html_(self) -> str:
        rows = [(name, f"{best.fitness:.3f}") for name, best in self.structures.items()]
        table = html_table("The fittest kernel of each structure", ["structure", "F"], rows)
        return super()._repr_html_() + table


def best_hybrid(
    data: Dataset, *, max_amplitude: float | None = None, max_length: float | None = None
) -> BestHybrid:
    """The fittest kernel under the paper's fitness, each sub-kernel absent or paying its penalty.

    Each structure is climbed from the best of the smaller ones, with one sub-kernel added. The
    search is deterministic.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    max_amplitude, max_length : float, optional
        The upper ends of the genes C and l. By default they are the paper's on its data, and
        follow the default prior on any other.

    Returns
    -------
    BestHybrid

    Examples
    --------
    >>> import analysis as hg
    >>> structure = hg.best_hybrid(hg.load("cc31")[:10]).structure
    """
    space = GeneSpace.for_data(data, max_amplitude, max_length)
    peaks: dict[tuple[str, ...], Array] = {(): np.zeros(len(GENES))}
    structures = {}
    with one_thread():
        for size in range(1, len(PARTS) + 1):
            for parts in combinations(PARTS, size):
                peaks[parts] = _search(data, space, parts, peaks)
                chromosome = _decode(space, parts, peaks[parts][None])[0]
                structures["+".join(parts)] = Hybrid.from_genes(data, chromosome, space)
    best = max(structures.values(), key=lambda hybrid: hybrid.fitness)
    return BestHybrid.from_genes(data, best.chromosome, space, structures=structures)


def loophole(data: Dataset, space: GeneSpace) -> Hybrid:
    """The best RBF kernel, hidden from the penalty: kⁿ has length l/√n, so l can be tiny."""
    amplitude, length = fit(data, "rbf").parameters.values()
    tiny = space.eta / amplitude / 10
    return Hybrid.from_genes(data, [amplitude, tiny, (tiny / length) ** 2, *[0.0] * 7], space)


def _decode(space: GeneSpace, parts: tuple[str, ...], coordinates: Array) -> Array:
    """Chromosomes from coordinates in a box, at which exactly the named parts pay their penalty."""
    chromosomes = np.zeros_like(coordinates)
    for name in parts:
        c, *others = PARTS[name]
        chromosomes[:, others] = np.take(space.high, others) * np.exp(coordinates[:, others])
        least = 1.001 * space.eta / chromosomes[:, c + 1]  # just over η, whatever the rounding
        depth = -coordinates[:, c] / _AMPLITUDE_DEPTH
        chromosomes[:, c] = space.high[c] * (least / space.high[c]) ** depth
    return chromosomes


def _search(
    data: Dataset, space: GeneSpace, parts: tuple[str, ...], peaks: Mapping[tuple[str, ...], Array]
) -> Array:
    """The coordinates of one structure's best kernel."""
    likelihood = likelihood_of(data)
    sketch, free = likelihood.sketch(), [gene for name in parts for gene in PARTS[name]]
    low = np.full(len(GENES), -_LOG_DEPTH)
    low[[genes[0] for genes in PARTS.values()]] = -_AMPLITUDE_DEPTH
    # Below this length no C in range could pay the penalty.
    shortest = np.log(1.01 * space.eta / (space.high[0] * space.high[1]))
    low[[genes[1] for genes in PARTS.values()]] = max(-_LOG_DEPTH, min(shortest, 0.0))

    def embed(points: Array) -> Array:
        coordinates = np.zeros((len(points), len(GENES)))
        coordinates[:, free] = points
        return coordinates

    def rough(points: Array) -> Array:
        return sketch.log_likelihood(hybrid_kernel(_decode(space, parts, embed(points))))

    starts = []
    for added in parts:
        survey = np.tile(peaks[tuple(name for name in parts if name != added)], (_SURVEY, 1))
        survey[:, PARTS[added]] = low[PARTS[added]] * lattice(_SURVEY, len(PARTS[added]))
        values = np.fmax(rough(survey[:, free]), -np.inf)
        # The best point in each band of effective length l/√n, since the hills lie along it.
        length = survey[:, PARTS[added][1]] - survey[:, PARTS[added][-1]] / 2
        bands = np.array_split(np.argsort(length), _STARTS)
        starts += [survey[band[values[band].argmax()], free] for band in bands]
    bounds = np.array([low[free], np.zeros(len(free))])
    candidates = np.vstack([climb(rough, np.array(starts), bounds, 1e-4, 40)[0], starts])
    values = likelihood.scan(hybrid_kernel(_decode(space, parts, embed(candidates))), 0.1)
    if np.isnan(values).all():
        raise DataError(f"For every {'+'.join(parts)} kernel that was tried, {UNTRUSTWORTHY}")
    return embed(candidates)[np.nanargmax(values)]
