"""Each row against the fit to all the others, so that one slip does not become a result."""

import copy
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import ndtri

from analysis.common.arrays import Array
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.probes import Measurement
from analysis.cosmology.universe import Universe
from analysis.inference.proposal import slopes, systematic

_MANY = 200  # rows; of a larger set, only the likeliest outliers get the exact test
_LIKELIEST, _AT_EACH_END = 8, 2  # the first and last rows pull the fit, and so hide their residuals
_SWAMPING = 1e9  # σ; a value so far out swamps the linear fit's digits, and needs no such test
_FEW_DRAWS = 512  # which place a row to 0.05σ


def limit(chance: float, rows: int) -> float:
    """The σ that the worst of so many honest rows exceeds with that chance."""
    return float(-ndtri(chance / (2 * rows)))


@dataclass(frozen=True, eq=False)
class Row:
    """One row of a probe, and roughly how many σ it lies from the fit to all the others."""

    probe: Measurement
    index: int
    sigmas: float

    def __str__(self) -> str:
        value, error = (
            self.probe.values[self.index],
            np.linalg.norm(self.probe.cholesky[self.index]),
        )
        has_z = len(self.probe.z) == len(self.probe.values)
        where = f"at z = {self.probe.z[self.index]:g}" if has_z else f"number {self.index + 1}"
        return f"row of {self.probe.name} {where} ({value:g} ± {error:.3g})"

    def left_out(self, fiducial: Universe) -> Measurement:
        """The probe, with this row's value set free, which is the same as removing the row."""
        probe = copy.copy(self.probe)
        probe.values = probe.values.copy()
        probe.values[self.index] = probe.prediction(fiducial)[0, self.index]
        probe.ignored = self._direction()
        return probe

    def distance_from(self, universes: Universe, weights: Array) -> float:
        """How many σ it lies from what draws that did not see it, and its neighbours, predict."""
        predicted = self.probe.prediction(universes[systematic(weights, _FEW_DRAWS)])
        pulls = (self.probe.values - predicted) @ _unwhiten(self.probe, self._direction())
        return float(abs(pulls.mean()) / np.sqrt(1 + pulls.var()))

    def _direction(self) -> Array:
        """The unit vector along which the whitened residuals move with this row's value."""
        direction = self.probe.whiten(np.eye(1, len(self.probe.values), self.index)[0])
        return direction / np.linalg.norm(direction)


class LinearFit:
    """The fit, linearised about a point: by default its start, which no wild value moves."""

    def __init__(self, likelihood: Likelihood, point: Array | None = None) -> None:
        self._likelihood, prior = likelihood, likelihood.parameters
        self._start, root = prior.start if point is None else point, prior.overall_root
        residuals = likelihood.by_measurement(self._start[None])
        jacobian = slopes(likelihood, self._start)
        target = jacobian @ (self._start - prior.mean) - np.hstack(list(residuals.values()))[0]
        basis, triangle = np.linalg.qr(np.vstack([jacobian @ root, np.eye(len(root))]))
        self._spread = solve_triangular(triangle, root.T, trans="T").T
        self._shift = prior.mean - self._start + self._spread @ (target @ basis[: len(target)])
        ends = np.cumsum([part.size for part in residuals.values()])
        self._basis, self._jacobian, self._target = basis[: len(target)], jacobian, target
        self._names = np.repeat(list(residuals), np.diff(ends, prepend=0))
        leverages = np.split(np.sum(basis**2, axis=1), ends)
        self.fitted = {name: part.sum() for name, part in zip(residuals, leverages, strict=False)}
        """How many parameters, in effect, each measurement determines."""

    def worst_row(self) -> Row:
        """The row that lies furthest from the fit to the others."""
        return max(map(self._worst_of, self._likelihood.survey.probes), key=lambda row: row.sigmas)

    def tension(self, name: str) -> float:
        """By how many σ one measurement would differ from the others, if it had its own H₀."""
        (by_h0,) = self._jacobian.T[self._likelihood.parameters.marks("H0")]
        own = by_h0 * (self._names == name)
        apart = own - self._basis @ (own @ self._basis)  # what the shared parameters cannot mimic
        return float(abs(apart @ self._target) / np.sqrt(apart @ own or np.inf))

    def _worst_of(self, probe: Measurement) -> Row:
        """With W = C⁻¹ less the fit's share, row i lies (W r)ᵢ / √Wᵢᵢ from the others."""

        def predict(vectors: Array) -> Array:
            return probe.prediction(self._likelihood.universes(vectors))

        jacobian, count = slopes(predict, self._start), len(probe.values)
        rest = probe.values - predict(self._start[None])[0]
        if (apart := np.abs(rest) / probe.cholesky.diagonal()).max() > _SWAMPING:
            return Row(probe, int(apart.argmax()), np.inf)
        pulls = np.abs(_unwhiten(probe, probe.whiten(rest - jacobian @ self._shift)))
        rows = np.arange(count)
        if count > _MANY:
            ends = np.roll(np.argsort(probe.z[:count]), _AT_EACH_END)[: 2 * _AT_EACH_END]
            rows = np.union1d(np.argsort(pulls * probe.cholesky.diagonal())[-_LIKELIEST:], ends)
        precision = _unwhiten(probe, probe.whiten(1.0 * (np.arange(count)[:, None] == rows)))
        own = precision[rows, np.arange(len(rows))]
        left = own - np.sum((precision.T @ jacobian @ self._spread) ** 2, axis=1)
        sigmas = pulls[rows] / np.sqrt(np.maximum(left, 1e-9 * own))  # less than that is rounding
        return Row(probe, int(rows[sigmas.argmax()]), float(sigmas.max()))


def _unwhiten(probe: Measurement, columns: Array) -> Array:
    """L⁻ᵀ times the columns, which after `whiten` makes C⁻¹."""
    return solve_triangular(probe.cholesky, columns, lower=True, trans="T", check_finite=False)
