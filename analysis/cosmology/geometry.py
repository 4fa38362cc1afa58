"""Curvature and distance duality, as parameters that any model may be given."""

from dataclasses import dataclass

from analysis.common.errors import DataError
from analysis.cosmology.survey import Survey
from analysis.inference.draws import Estimate
from analysis.inference.parameters import Parameter

_WIDTH = 1.0  # of the Gaussian priors about 0: several times any error worth quoting
_LEARNT = 0.5  # a posterior wider than this share of the prior is largely the prior's
_ADVICE = {
    "omega_k": "Curvature shows in how distances differ from the integral of 1/H, so it needs "
    "both: add H(z) data or radial BAO to supernovae or distances, or use BAO with D_M and D_H.",
    "duality": "Duality compares luminosity distances with the expansion itself, so it needs "
    "supernovae or D_L together with H(z) data, BAO or D_A.",
}


@dataclass(frozen=True)
class Geometry:
    """Whether Ωk is free, and ε in D_L = (1+z)^(1+ε) D_M. `Universe` holds their formulas."""

    curvature: bool = False
    duality: bool = False

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            if given not in (True, False):
                raise DataError(f"`{name}` is True or False, not {given!r}.")

    @property
    def free(self) -> list[str]:
        """The names of the free parameters."""
        return ["omega_k"] * int(self.curvature) + ["duality"] * int(self.duality)

    def parameters(self) -> list[Parameter]:
        return [Parameter.gaussian(name, 0.0, _WIDTH) for name in self.free]

    def check_measured(self, survey: Survey) -> None:
        """Refuse data that a free H(z) could fit whatever the geometry.

        One quantity fixes H(z), and each free parameter needs one more.
        """
        if not self.free or not all(probe.measures for probe in survey.probes):
            return  # what a user's own probe measures shows only in the posterior
        seen = {quantity for probe in survey.probes for quantity in probe.measures}
        if self.duality and ("DL" not in seen or len(seen) < 2):
            raise DataError(f"These data cannot tell ε. {_ADVICE['duality']}")
        others = seen - {"DL"} if self.duality else {name.replace("DL", "DM") for name in seen}
        if self.curvature and len(others) < 2:
            both = " With ε free too, supernovae do not count: use BAO." * self.duality
            raise DataError(f"These data cannot tell Ωk. {_ADVICE['omega_k']}{both}")

    def check_learnt(self, estimates: dict[str, Estimate]) -> None:
        """Refuse a value that comes from the prior and not from the data."""
        for name in self.free:
            if (error := estimates[name].std) > _LEARNT * _WIDTH:
                raise DataError(
                    f"These data cannot tell {name}: its error, {error:.2f}, is mostly that of "
                    f"its prior, {_WIDTH:g}. {_ADVICE[name]} More precise data also help."
                )
