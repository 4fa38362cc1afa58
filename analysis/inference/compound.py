"""The highest maximum of ln L for an expression, whose hyperparameters are too many for a grid.

The first climbs start from each part at its own best, and from a survey of all hyperparameters
together. Then one part at a time is surveyed afresh, with the others held, until none gains.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import Expression, expression
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.maxima import DEPTH, data_scales, search_bounds, slope_unit
from analysis.inference.optimise import climb, lattice

_SURVEY = 300  # points for each hyperparameter that a survey varies
_STARTS = 8  # from each survey, one in each band of length, since the hills lie along it
_ROUNDS = 4  # of surveys part by part; the second rarely gains
_GAIN = 0.01  # in ln L: a round that gains less ends the search
_POLISHED = 3  # the peaks that are climbed again on the exact likelihood


def highest_of_compound(data: Dataset, kernel: str, alone: Mapping[str, Array]) -> Array:
    """The best hyperparameters' logarithms. `alone` has those of each family by itself."""
    formula, likelihood = expression(kernel), likelihood_of(data)
    bounds, sketch = search_bounds(data, kernel), likelihood.sketch()
    low, high = _plausible(data, formula)
    owners, lengths = np.array(formula.owners), np.array(formula.kinds) == "length"

    def rough(points: Array) -> Array:
        return np.fmax(sketch.log_likelihood(formula.from_logs(points)), -np.inf)

    def surveyed(around: Array, varied: Array) -> Array:
        unit = lattice(_SURVEY * varied.sum(), varied.sum())
        points = np.tile(around, (len(unit), 1))
        points[:, varied] = low[varied] + (high - low)[varied] * unit
        values, along = rough(points), points[:, varied & lengths].min(axis=1, initial=np.inf)
        bands = np.array_split(np.argsort(along, kind="stable"), _STARTS)
        return points[[band[values[band].argmax()] for band in bands]]

    with one_thread():
        singles = list(_single_parts(formula, alone, bounds))
        peaks, heights = climb(rough, np.vstack([*singles, surveyed(low, owners >= 0)]), bounds)
        for _ in range(_ROUNDS * (len(formula.parts) > 1)):
            starts = [surveyed(peaks[0], owners == part) for part in np.unique(owners)]
            before = heights[0]
            peaks, heights = climb(rough, np.vstack([peaks[:_POLISHED], *starts]), bounds)
            if not heights[0] > before + _GAIN:
                break
        candidates = np.vstack([peaks, *singles])
        values = np.fmax(likelihood.scan(formula.from_logs(candidates), DEPTH), -np.inf)
        if (floor := values.max() - 3 * DEPTH) == -np.inf:
            raise DataError(f"{data.name}: at every amplitude that could fit, {UNTRUSTWORTHY}")
        best = candidates[np.argsort(-values, kind="stable")[:_POLISHED]]
        return climb(lambda p: likelihood(formula.from_logs(p), floor), best, bounds)[0][0]


def _plausible(data: Dataset, formula: Expression) -> Array:
    """The surveys' corners: from a part under the noise and the rows' spacing, to a large one."""
    size, span = data_scales(data)
    limits = {
        "amplitude": (min(0.1 * data.errors.min(), 0.01 * size), 10 * size),
        "length": (0.3 * span / len(data), 15 * span),
        "alpha": (0.1, 20),
        "nu": (0.5, 10),
        "power": (0.1, 10),
        "ratio": (0.01, 100),
    }
    corners = np.log([limits[kind] for kind in formula.kinds]).T
    corners += formula.slope_powers * np.log(slope_unit(data))
    return corners.clip(*search_bounds(data, str(formula)))


def _single_parts(
    formula: Expression, alone: Mapping[str, Array], bounds: Array
) -> Iterator[Array]:
    """Points at which one part is at its own best, and the others do as little as they can."""
    kinds, owners = np.array(formula.kinds), np.array(formula.owners)
    scales = np.isin(kinds, ["amplitude", "ratio"])
    idle = np.select([scales, kinds == "length"], bounds, 0.0)
    for index, part in enumerate(formula.parts):
        if part.name in alone:
            amplitude, *form = alone[part.name]
            point = idle.copy()
            point[(owners == index) & ~scales & (kinds != "power")] = form
            for axis in np.flatnonzero(kinds == "amplitude"):
                yield np.where(np.arange(len(kinds)) == axis, amplitude, point)
