"""The scales that stand between a history's shape and the data: H₀, r_d and supernova offsets.

A parameter vector holds q at the nodes, then ln H₀, ln(c / H₀ r_d) and one offset for each
supernova set. In these terms a data set depends on one scale alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.units import HUBBLE_UNIT
from analysis.cosmology.grid import LIGHT_SPEED, NODES
from analysis.cosmology.lcdm import best_scales
from analysis.cosmology.models import Cosmology
from analysis.cosmology.observables import MAGNITUDES_PER_E_FOLD
from analysis.cosmology.prior import SCALE_WIDTH
from analysis.datasets.dataset import Dataset

Gaussian: TypeAlias = tuple[float, float]

LOG_H0, LOG_RULER = len(NODES), len(NODES) + 1
_H0_RANGE = (20.0, 250.0)  # outside it, H is not in km/s/Mpc
_MB_RANGE = (-22.0, -16.5)  # outside it, supernova data are not apparent magnitudes
PRIOR_LIMITS = {  # of each Gaussian prior's mean
    "h0_prior": (0.0, np.inf),
    "rd_prior": (0.0, np.inf),
    "mb_prior": _MB_RANGE,
    "omega_m_prior": (0.0, 1.0),
}
_SAME_UNIT = 4.0  # two values of H₀ that differ by a larger factor are in different units


def hubble_constant(parameters: Array) -> Array:
    return np.exp(parameters[..., LOG_H0])


def sound_horizon(parameters: Array) -> Array:
    """r_d in Mpc."""
    return LIGHT_SPEED * np.exp(-parameters[..., LOG_H0] - parameters[..., LOG_RULER])


def absolute_magnitude(parameters: Array, column: int) -> Array:
    """M_B = offset − 25 − 5 log₁₀(c/H₀ in Mpc)."""
    return _zero_point(parameters[..., column], parameters[..., LOG_H0])


def _zero_point(offset: Any, log_h0: Any) -> Any:
    return offset - 25 - MAGNITUDES_PER_E_FOLD * (np.log(LIGHT_SPEED) - log_h0)


def holds_magnitudes(data: Dataset) -> bool:
    """Whether these are apparent magnitudes of type Ia supernovae, and so not distance moduli."""
    if data.kind != "supernova":
        return False
    offset = np.median(data.values - Cosmology().unscaled(data))
    return bool(_MB_RANGE[0] < _zero_point(offset, np.log(70)) < _MB_RANGE[1])


def gaussian(given: Any, name: str) -> Gaussian:
    """A prior given as (mean, sigma), checked."""
    limits = PRIOR_LIMITS[name]
    try:
        mean, sigma = map(float, given if np.ndim(given) == 1 else ())
    except (TypeError, ValueError):
        raise DataError(f"`{name}` must be a pair (mean, sigma), not {given!r}.") from None
    if not (limits[0] < mean < limits[1] and 0 < sigma < np.inf):
        raise DataError(
            f"`{name}` = (mean, sigma) needs {limits[0]:g} < mean < {limits[1]:g} and a finite "
            f"sigma above 0; got ({mean:g}, {sigma:g})."
        )
    return mean, sigma


@dataclass(frozen=True, eq=False)
class Scales:
    """Which scales a fit has, the priors on them, and rough values to start from.

    `columns` gives each data set's place in the parameter vector, and `magnitudes` the indices of
    the sets that have an M_B. `unit` is that of H: None without a scale, empty if it is unknown.
    """

    start: Array
    columns: tuple[int, ...]
    magnitudes: tuple[int, ...]
    unit: str | None
    h0_prior: Gaussian | None
    mb_prior: Gaussian | None
    rd_prior: Gaussian | None

    @property
    def centre(self) -> Array:
        """The prior's mean: q = 0, and the rough scales.

        A Gaussian prior on H₀ or r_d replaces the one flat in its logarithm. The Jacobian for that
        is the exponential of a sum of parameters, which only moves their wide Gaussians.
        """
        centre = self.start.copy()
        centre[: len(NODES)] = 0
        if self.h0_prior:
            centre[LOG_H0] += SCALE_WIDTH**2
        if self.rd_prior:
            centre[[LOG_H0, LOG_RULER]] -= SCALE_WIDTH**2
        return centre

    def priors(self) -> dict[str, tuple[Callable[[Array], Array], Gaussian]]:
        """For each prior given, by argument name: its quantity as a function, and the Gaussian."""
        found: dict[str, tuple[Callable[[Array], Array], Gaussian]] = {}
        if self.h0_prior:
            found["h0_prior"] = hubble_constant, self.h0_prior
        if self.rd_prior:
            found["rd_prior"] = sound_horizon, self.rd_prior
        if self.mb_prior:
            column = self.columns[self.magnitudes[0]]
            found["mb_prior"] = partial(absolute_magnitude, column=column), self.mb_prior
        return found


def find_scales(datasets: Sequence[Dataset], h0_prior: Any, mb_prior: Any, rd_prior: Any) -> Scales:
    """Work out what sets the scale, and refuse data and priors that cannot share one."""
    start = [*Cosmology().deceleration(np.expm1(NODES)), 0.0, 0.0]
    columns, anchors = [], []
    for data in datasets:
        (rough,), _ = best_scales(Cosmology(), [data])
        if data.kind == "supernova":
            columns.append(len(start))
            start.append(rough)
        elif rough <= 0:
            raise DataError(f"{data.name} holds {data.kind} data, whose values must be positive.")
        else:
            columns.append(LOG_H0 if data.kind == "hubble" else LOG_RULER)
            start[columns[-1]] = np.log(rough)
            anchors.append((data.kind, data.name, rough))
    if h0_prior is None:
        _require_signal([data for data in datasets if data.kind == "hubble"])
    _agree([(name, 1 / rough) for kind, name, rough in anchors if kind == "bao"], "H₀ r_d / c")
    h0 = [(name, rough) for kind, name, rough in anchors if kind == "hubble"]
    magnitudes = tuple(i for i, data in enumerate(datasets) if holds_magnitudes(data))

    if h0_prior is not None:
        h0_prior = gaussian(h0_prior, "h0_prior")
        h0.append(("`h0_prior`", h0_prior[0]))
    if rd_prior is not None:
        rd_prior = gaussian(rd_prior, "rd_prior")
        if LOG_RULER not in columns:
            raise DataError("`rd_prior` needs BAO data, and none were given.")
        h0.append(("`rd_prior` (Mpc)", LIGHT_SPEED * np.exp(-start[LOG_RULER]) / rd_prior[0]))
    if mb_prior is not None:
        mb_prior = gaussian(mb_prior, "mb_prior")
        if len(magnitudes) != 1:
            raise DataError(
                "`mb_prior` needs exactly one supernova set of apparent magnitudes, and there are "
                f"{len(magnitudes)}. Distance moduli have no M_B, and each compilation has its own."
            )
        excess = mb_prior[0] - _zero_point(start[columns[magnitudes[0]]], 0.0)
        h0.append(("`mb_prior`", np.exp(excess / MAGNITUDES_PER_E_FOLD)))
    _agree(h0, "H₀")

    unit = None
    if h0:
        start[LOG_H0] = np.log(h0[0][1])
        unit = HUBBLE_UNIT if _H0_RANGE[0] < h0[0][1] < _H0_RANGE[1] else _own_unit(datasets)
        if unit != HUBBLE_UNIT and (rd_prior or mb_prior):
            raise DataError(
                f"{h0[0][0]} gives H₀ ≈ {h0[0][1]:.3g}. With a prior on M_B or r_d, H must be in "
                "km/s/Mpc and r_d in Mpc."
            )
    return Scales(np.array(start), tuple(columns), magnitudes, unit, h0_prior, mb_prior, rd_prior)


def _require_signal(datasets: Sequence[Dataset]) -> None:
    """Refuse H(z) data that allow H = 0: ln H₀ would then have no lower limit but the prior's."""
    if datasets:
        zero = sum(np.sum(data.whiten(data.values) ** 2) for data in datasets)
        if zero - best_scales(Cosmology(), datasets)[1].sum() < 25:
            raise DataError(
                "The H(z) data are within 5σ of zero, so they cannot set the scale. Check that "
                "their errors are in the units of their values, and are not variances."
            )


def _agree(values: list[tuple[str, float]], label: str) -> None:
    ordered = sorted(values, key=lambda pair: pair[1])
    if ordered and ordered[-1][1] > _SAME_UNIT * ordered[0][1]:
        (first, low), (second, high) = ordered[0], ordered[-1]
        raise DataError(
            f"{first} gives {label} ≈ {low:.3g}, but {second} gives {high:.3g}. "
            "They seem to be in different units: put them in the same."
        )


def _own_unit(datasets: Sequence[Dataset]) -> str:
    """The unit that the H(z) data declare, unless it is km/s/Mpc, which their size rules out."""
    declared = next((data.unit for data in datasets if data.kind == "hubble"), "")
    return "" if "km" in declared and "Mpc" in declared else declared
