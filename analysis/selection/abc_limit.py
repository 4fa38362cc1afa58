"""What ABC-SMC on ln L gives with infinitely many particles.

The distance is deterministic, so generation t is the prior cut to ln L above a threshold. The
median rule halves the prior volume each generation, and a kernel's probability is its share.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import expression, kernel_names
from analysis.gp.likelihood import likelihood_of
from analysis.inference.fit import fit
from analysis.inference.optimise import climb
from analysis.inference.priors import Prior

_FIRST_SPLITS = 4  # the prior starts as 2⁴ cells along each axis, so that no broad hill is missed


@dataclass(frozen=True, eq=False)
class Limit:
    """`probabilities` has a row a generation and a column a kernel; `thresholds` are in ln L."""

    probabilities: pd.DataFrame
    thresholds: Array


@dataclass(frozen=True)
class _Cells:
    """Equal cells of one kernel's unit cube, by integer position, with ln L at their centres."""

    index: Array
    splits: int
    values: Array

    @property
    def volume(self) -> float:
        return 2.0 ** -(self.splits * self.index.shape[1])


def abc_limit(
    data: Dataset, kernels: Iterable[str], prior: Prior, generations: int, cells: int = 3000
) -> Limit:
    """The shares of prior volume, each generation resolved by at least `cells` surviving cells.

    The cells divide the free hyperparameters. A kernel with none is a single point.
    """
    names, prior, likelihood = kernel_names(kernels), prior.completed(data), likelihood_of(data)

    def evaluate(name: str, index: Array, splits: int, floor: float) -> _Cells:
        unit = np.zeros((len(index), len(free := prior.free(name))))
        unit[:, free] = (index + 0.5) / 2**splits
        points = prior.from_unit_cube(name, unit)
        values = likelihood(expression(name).kernel(points.T), floor)
        return _Cells(index, splits, np.fmax(values, -np.inf))

    grids = {}
    for name in names:
        first = _block(2**_FIRST_SPLITS, prior.free(name).sum())
        grids[name] = evaluate(name, first, _FIRST_SPLITS, -np.inf)
    shares, thresholds = [], []
    volume = float(len(names))
    for _ in range(generations):
        volume /= 2
        while True:
            threshold = _threshold(list(grids.values()), volume)
            coarse = [n for n, g in grids.items() if g.index.size and g.volume * cells > volume]
            if not coarse:
                break
            # Looking a generation back leaves room for the threshold to move as cells split.
            floor = _threshold(list(grids.values()), 1.5 * volume)
            for name in coarse:
                grids[name] = evaluate(
                    name, _split(grids[name], floor), grids[name].splits + 1, floor
                )
        kept = np.array([g.volume * np.sum(g.values >= threshold) for g in grids.values()])
        shares.append(kept / kept.sum())
        thresholds.append(threshold)
        if any(not g.index.size and g.values[0] == threshold for g in grids.values()):
            volume = kept.sum()  # a point on the threshold cannot be halved, and survives whole
    frame = pd.DataFrame(shares, columns=list(names)).rename_axis("generation")
    return Limit(frame, np.array(thresholds))


def highest_inside(data: Dataset, kernel: str, prior: Prior) -> float:
    """A kernel's highest ln L inside the prior: the threshold at which it dies."""
    best, (low, high) = fit(data, kernel), prior.box(kernel)
    peak = np.array(list(best.parameters.values()))
    if np.all((low <= peak) & (peak <= high)):
        return best.log_likelihood
    starts = np.log([peak.clip(low, high), (low + high) / 2])
    bounds = np.log([np.maximum(low, 1e-9 * high), high])
    likelihood = likelihood_of(data)
    return float(climb(lambda p: likelihood(expression(kernel).from_logs(p)), starts, bounds)[1][0])


def _block(size: int, dimension: int) -> Array:
    return np.indices((size,) * dimension).reshape(dimension, size**dimension).T


def _threshold(grids: list[_Cells], volume: float) -> float:
    """The ln L above which the kernels together hold `volume`."""
    values = np.concatenate([grid.values for grid in grids])
    volumes = np.concatenate([np.full(len(grid.values), grid.volume) for grid in grids])
    order = np.argsort(-values)
    last = min(int(np.searchsorted(np.cumsum(volumes[order]), volume)), len(order) - 1)
    return max(float(values[order[last]]), np.finfo(float).min)


def _split(cells: _Cells, floor: float) -> Array:
    """The halves of the cells above `floor`, of the best cell, and of all their neighbours."""
    dimension, size = cells.index.shape[1], 2**cells.splits
    kept = cells.index[cells.values >= min(floor, cells.values.max())]
    around = (kept[:, None] + _block(3, dimension) - 1).reshape(-1, dimension).clip(0, size - 1)
    around = around[np.lexsort(around.T)]
    around = around[np.r_[True, np.diff(around, axis=0).any(axis=1)]]
    return (2 * around[:, None] + _block(2, dimension)).reshape(-1, dimension)
