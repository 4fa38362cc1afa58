"""A data set as a measurement, at a cost that does not grow with its number of rows."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.probes.base import Measurement, Scale
from analysis.cosmology.universe import MAGNITUDES_PER_E_FOLD, Universe
from analysis.datasets.dataset import Dataset

_SPARE_NODES = 4  # past the last row, so that the spline's end does not reach the data
_TODAY = 1e-9  # stands for z = 0, where every distance vanishes
_SAME_AS = {"DH": "H", "DA": "DM"}  # these tell the same of a universe, whatever its geometry


class Table(Measurement):
    """Each row measures one of a few quantities at its own redshift. A kind of data says how."""

    only = ""
    """What every row measures, if the rows do not say."""
    logarithmic = False
    """Whether the values are magnitudes, so that they differ from a fiducial curve by a sum."""

    def __init__(self, data: Dataset, name: str) -> None:
        self.data, self.name, self.notes = data, name, data.notes
        self.z, self.values, self.cholesky = data.z, data.values, data.cholesky
        self.quantity = np.full(len(data), self.only) if data.quantity is None else data.quantity
        self.measures = frozenset(_SAME_AS.get(name, name) for name in set(self.quantity.tolist()))

    @property
    def relative_errors(self) -> Array:
        """Each row's error as a share of the rate or the distance that it measures."""
        return self.data.errors / (MAGNITUDES_PER_E_FOLD if self.logarithmic else abs(self.values))

    @abstractmethod
    def observe(self, u: Universe, quantity: str) -> Array:
        """That quantity at `u.z`."""

    def prediction(self, u: Universe) -> Array:
        rows = {str(name): self.quantity == name for name in np.unique(self.quantity)}
        parts = np.hstack([self.observe(u.at(self.z[rows[name]]), name) for name in rows])
        return parts[:, np.argsort(np.argsort(self.quantity, kind="stable"))]

    def with_values(self, values: Array) -> Dataset:
        return self.data.with_values(values)

    def ratio_to(self, fiducial: Universe, rows: Array | slice = slice(None)) -> Scale:
        """The typical ratio of some rows to a prediction. One wild row does not move it."""
        expected, signal = self.prediction(fiducial)[0, rows], np.zeros(len(self.values))
        ratio = np.median(self.values[rows] / expected)
        signal[rows] = ratio * expected
        return Scale(float(ratio), float(np.sign(ratio) * np.linalg.norm(self.whiten(signal))))

    def residuals(self, grid: Grid, fiducial: Universe) -> Callable[[Universe], Array]:
        """A universe differs smoothly from the fiducial one, so a few nodes stand for many rows.

        The rows are linear in that difference at the nodes. They are whitened and reduced by QR
        once, and from then on a universe costs one small product, with nothing linearised.
        """
        x, names = np.log1p(self.z), np.unique(self.quantity).tolist()
        nodes = grid.nodes[: np.searchsorted(grid.nodes, x.max()) + 1 + _SPARE_NODES]
        if len(x) <= len(nodes) * len(names):
            return super().residuals(grid, fiducial)
        z, spline = np.expm1(nodes).clip(_TODAY), Grid(nodes).matrix(x)

        def at_nodes(u: Universe) -> Array:
            there = u.at(z)
            return np.hstack([self.observe(there, name) for name in names])

        design = np.hstack([spline * (self.quantity == name)[:, None] for name in names])
        rows, reference = self.prediction(fiducial)[0], at_nodes(fiducial)[0]
        if not self.logarithmic:
            design *= rows[:, None] / reference
        system = self.whiten(np.column_stack([design, self.values - rows]))
        reduced = np.asarray(np.linalg.qr(system, mode="r"))
        return lambda u: (at_nodes(u) - reference) @ reduced[:, :-1].T - reduced[:, -1]
