"""Measurements that are fitted together, and the scales that they share: H₀ and BAO's H₀ r_d."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.common.errors import DataError
from analysis.common.units import HUBBLE_UNIT
from analysis.cosmology.models.friedmann import FIDUCIAL, W0waCdm
from analysis.cosmology.probes import Hubble, Measurement, Supernovae
from analysis.cosmology.probes.base import Scale
from analysis.cosmology.probes.priors import (
    AbsoluteMagnitude,
    HubbleConstant,
    MatterDensity,
    SoundHorizon,
)
from analysis.cosmology.universe import Universe
from analysis.inference.parameters import Parameter

_USUAL = {"H0": 70.0, "H0_rd": 10_000.0}  # km/s/Mpc and km/s, until the data say otherwise
H0_RANGE = (20.0, 250.0)  # outside it, H is not in km/s/Mpc
_SAME_UNIT = 4.0  # two values of a scale that differ by a larger factor are in different units
_SEEN = 3.0  # σ from zero, below which a set's own value of a scale is too rough to compare
SIGNAL = 5.0  # σ from zero, below which ln H₀ would have no lower limit but its prior's


class Survey:
    """The `probes` and the `priors` on scales, with the `parameters` that they bring to any model.

    `unit` is that of H: None if nothing sets the scale, and empty if it is unknown. `fiducial` is
    flat ΛCDM at the scales that the data roughly give. `signal` is how many σ from zero H₀ is.
    """

    def __init__(
        self,
        probes: Sequence[Measurement],
        h0_prior: Any = None,
        mb_prior: Any = None,
        rd_prior: Any = None,
        omega_m_prior: Any = None,
    ) -> None:
        self.probes, self.recombination = probes, any(probe.recombination for probe in probes)
        self.fiducial = self._universe(_USUAL, True)
        own = [parameter for probe in probes for parameter in probe.nuisances(self.fiducial)]
        rough = _USUAL | {one.name: one.value(one.start).item() for one in own}
        self.fiducial = self._universe(rough, True)
        if from_bao := {} if self.recombination else self._said_of("H0_rd", probes):
            rough["H0_rd"] = _agreed(from_bao, "H₀ r_d")
            self.fiducial = self._universe(rough, True)
        self.magnitudes = [
            p for p in probes if isinstance(p, Supernovae) and p.holds_magnitudes(self.fiducial)
        ]

        self.priors: list[Measurement] = [] if h0_prior is None else [HubbleConstant(h0_prior)]
        if self.priors and (ladder := [p for p in self.magnitudes if p.data.calibrators.any()]):
            raise DataError(
                f"The calibrators of {ladder[0].name} measure H₀, and `h0_prior` would count them "
                "twice. Leave it out; an independent value can be a `Probe` of `u.H0`."
            )
        if rd_prior is not None:
            self.priors.append(SoundHorizon(rd_prior))
            if self.recombination:
                raise DataError(
                    "With the CMB, r_d follows from ω_b and ω_bc. Leave `rd_prior` out."
                )
            if not from_bao:
                raise DataError("`rd_prior` needs BAO data, and none were given.")
        if mb_prior is not None:
            self.priors.append(AbsoluteMagnitude(mb_prior, self.magnitudes))
        if omega_m_prior is not None:
            self.priors.append(MatterDensity(omega_m_prior))

        rates = self._said_of("H0", self.measurements)
        self.scale_sources = list(rates)
        self.signal = float(np.linalg.norm([scale.sigmas for scale in rates.values()]))
        self.unit: str | None = None
        if self.signal >= SIGNAL:
            rough["H0"] = _agreed(rates, "H₀")
        if rates:
            self.unit = self._unit(rough["H0"], self.scale_sources)
        units = {"H0": self.unit, "H0_rd": "km/s" if from_bao else None}
        self.parameters = [
            Parameter.scale(name, rough[name], unit, self._power_of(name))
            for name, unit in units.items()
            if unit is not None
        ] + own
        self.fiducial = self._universe(
            {p.name: rough[p.name] for p in self.parameters}, self.in_mpc
        )

    @property
    def measurements(self) -> list[Measurement]:
        """The probes, and then the priors."""
        return [*self.probes, *self.priors]

    @property
    def in_mpc(self) -> bool:
        """Whether H₀ is known in km/s/Mpc, and so distances in Mpc."""
        return self.unit == HUBBLE_UNIT

    @property
    def rows(self) -> dict[str, int]:
        """The number of rows of each probe, by name."""
        return {probe.name: len(probe.values) for probe in self.probes}

    @property
    def z_range(self) -> tuple[float, float]:
        """The redshifts that the data span, but for the CMB."""
        z = np.concatenate([probe.redshifts for probe in self.probes])
        return (float(z.min()), float(z.max())) if z.size else (0.0, 0.0)

    def replacing(self, old: Measurement, new: Measurement) -> "Survey":
        """The same survey, with another version of one probe."""
        other = copy.copy(self)
        other.probes = [new if probe is old else probe for probe in self.probes]
        return other

    def kept(self) -> "Survey":
        """What a result keeps of the survey."""
        other = copy.copy(self)
        other.probes = [probe.kept() for probe in self.probes]
        return other

    def _said_of(self, name: str, measurements: Sequence[Measurement]) -> dict[str, Scale]:
        said = {one.name: one.scales(self.fiducial).get(name) for one in measurements}
        return {who: scale for who, scale in said.items() if scale}

    def _power_of(self, name: str) -> float:
        return sum(one.powers.get(name, 0) for one in self.measurements)

    def _unit(self, h0: float, sources: list[str]) -> str:
        """km/s/Mpc if H₀ is of that size; else any other unit that the H(z) data declare."""
        if H0_RANGE[0] < h0 < H0_RANGE[1]:
            return HUBBLE_UNIT
        any_unit = {m.name for m in self.measurements if isinstance(m, Hubble | HubbleConstant)}
        if set(sources) - any_unit:
            raise DataError(
                f"{sources[0]} gives H₀ ≈ {h0:.3g}. With the CMB, distances, or a prior on "
                "M_B or r_d, H must be in km/s/Mpc, and distances and r_d in Mpc."
            )
        declared = next((p.data.unit for p in self.probes if isinstance(p, Hubble)), "")
        return "" if "km" in declared and "Mpc" in declared else declared

    def _universe(self, values: dict[str, float], in_mpc: bool) -> Universe:
        columns = {name: np.array([[value]]) for name, value in values.items()}
        return Universe(W0waCdm(recombination=self.recombination), FIDUCIAL | columns, in_mpc)


def _agreed(said: dict[str, Scale], label: str) -> float:
    """The best-measured value of a scale, if the others could be in the same unit."""
    best = max(said, key=lambda name: abs(said[name].sigmas))
    seen = {
        name: scale for name, scale in said.items() if abs(scale.sigmas) >= _SEEN or name == best
    }
    low, high = (pick(seen, key=lambda name: seen[name].value) for pick in (min, max))
    if not (seen[low].value > 0 and seen[low].sigmas > 0):
        raise DataError(f"The values of {low} must be positive.")
    if seen[high].value > _SAME_UNIT * seen[low].value:
        raise DataError(
            f"{low} gives {label} ≈ {seen[low].value:.3g}, but {high} gives "
            f"{seen[high].value:.3g}. They seem to be in different units: put them in the same."
        )
    return seen[best].value
