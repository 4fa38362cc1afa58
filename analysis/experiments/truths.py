"""The true universes of mocks: (Ωm, w0, wa), an astropy cosmology, or any function H(z)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.common.units import HUBBLE_UNIT
from analysis.cosmology.early import NEUTRINO_DENSITY
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Model, Values
from analysis.cosmology.models.friedmann import Friedmann, W0waCdm
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe
from analysis.inference.parameters import Parameter

if TYPE_CHECKING:
    from astropy.cosmology import FLRW

Cosmology: TypeAlias = "Sequence[float] | FLRW | Callable[[Array], ArrayLike]"

_NODES = 300  # which follow a step in w of width 0.05, to z = 2.5, with q right to 0.001


class Tabulated(Model):
    """One history, as a spline through its values at many nodes."""

    name = "true"

    def __init__(self, hubble: Callable[[Array], Any], z_max: float) -> None:
        super().__init__()
        self.grid = Grid.reaching(z_max, _NODES)
        z = np.minimum(np.expm1(self.grid.nodes), z_max)
        found = hubble(z)
        rates = np.asarray(found.to_value(HUBBLE_UNIT) if hasattr(found, "unit") else found, float)
        if rates.shape != z.shape or not np.all(np.isfinite(rates) & (rates > 0)):
            raise DataError(f"H(z) must give a positive number for each z from 0 to {z_max:g}.")
        self.h0, self._values = float(rates[0]), np.log(rates / rates[0])[None]

    def parameters(self) -> list[Parameter]:
        return []

    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        return self._values @ self.grid.matrix(x, order).T


class GivenW(Friedmann):
    """Matter, radiation if the CMB needs it, and dark energy with any one w(z)."""

    name = "true"

    def __init__(self, w: Callable[[Array], Any], recombination: bool) -> None:
        super().__init__(recombination=recombination)
        self._fine = Grid.reaching(np.expm1(self.grid.nodes[-1]), 2 * _NODES)
        self._values = np.asarray(w(np.expm1(self._fine.nodes)), dtype=float)[None]

    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        return self._values @ self._fine.matrix(x, order).T


@dataclass(frozen=True, eq=False)
class Truth:
    """One universe: a model and its parameters, under the `label` that tables give it."""

    label: str
    model: Model
    parameters: dict[str, float]

    def __str__(self) -> str:
        return self.label

    def seen_by(
        self, survey: Survey, h0: float | None = None, r_d: float | None = None
    ) -> Universe:
        """This universe. Scales that it leaves open are roughly those of the real data."""
        for name, given in (("h0", h0), ("r_d", r_d)):
            if given is not None and not 0 < given < np.inf:
                raise DataError(f"`{name}` must be positive, not {given!r}.")
        own = dict(self.parameters)
        its_h0 = own.pop("H0", None)
        rate = h0 or its_h0
        if survey.recombination and not rate:  # the CMB fixes Ωm h²
            rate = survey.fiducial.H0.item() * np.sqrt(
                survey.fiducial.omega_m.item() / own["omega_m"]
            )
        if r_d is not None:
            if survey.recombination:
                raise DataError("With the CMB, r_d follows from ω_b and ω_bc. Leave `r_d` out.")
            if not (rate or survey.in_mpc):
                raise DataError("These data have no scale, so `r_d` needs `h0` beside it.")
            own["H0_rd"] = r_d * (rate or survey.fiducial.H0.item())
        if rate and (survey.in_mpc or (h0 and survey.unit is not None)):
            own["H0"] = rate
        columns = {name: np.array([[value]], dtype=float) for name, value in own.items()}
        scales = {each.name: survey.fiducial.parameters[each.name] for each in survey.parameters}
        return Universe(self.model, scales | columns, survey.in_mpc)


def truth_of(
    given: Cosmology, survey: Survey, z_max: float = 0, omega_k: float = 0, duality: float = 0
) -> Truth:
    """The truth that a user means, as far as the survey and `z_max` reach, with that Ωk and ε."""
    z_max = max(survey.z_range[1], z_max) or 1
    if not np.isfinite([omega_k, duality]).all():
        raise DataError("`omega_k` and `duality` must be finite numbers.")
    own = {name: v for name, v in (("omega_k", omega_k), ("duality", duality)) if v}
    source: Any = given
    if hasattr(source, "efunc"):
        if omega_k:
            raise DataError("An astropy cosmology has its own curvature, so leave `omega_k` out.")
        label, h0 = source.name or type(source).__name__, source.H0.to_value(HUBBLE_UNIT)
        neutrino = (
            NEUTRINO_DENSITY * (100 / h0) ** 2 * source.has_massive_nu
        )  # astropy's Ωm lacks it
        own |= {"H0": h0, "omega_m": source.Om0 + neutrino, "omega_k": source.Ok0}
        if survey.recombination:  # with the radiation that the compressed CMB assumes
            return Truth(label, GivenW(source.w, recombination=True), own)
        return Truth(label, Tabulated(source.H, z_max), own)
    if callable(given):
        if survey.recombination:
            raise DataError(
                "H(z) alone does not say how much is matter, which the CMB measures. Give "
                "(Ωm, w0, wa) or an astropy cosmology."
            )
        model = Tabulated(given, z_max)
        own |= {} if np.isclose(model.h0, 1) else {"H0": model.h0}
        return Truth(getattr(given, "__name__", "H(z)").replace("_", " "), model, own)
    ((omega_m, w0, wa),) = triples([given])
    label = f"({omega_m:g}, {w0:g}, {wa:g})".replace("-", "−")
    return Truth(
        label,
        W0waCdm(recombination=survey.recombination),
        own | {"omega_m": omega_m, "w0": w0, "wa": wa},
    )


def triples(given: Any) -> list[tuple[float, float, float]]:
    """One (Ωm, w0, wa) or a list of them, checked."""
    try:
        rows = np.atleast_2d(np.array(list(given), dtype=float))
    except (TypeError, ValueError):
        rows = np.empty((0, 0))
    if rows.shape[1:] != (3,) or not np.all(np.isfinite(rows) & (abs(rows[:, :1] - 0.5) <= 0.5)):
        raise DataError(f"A cosmology is (Ωm, w0, wa), finite, with 0 ≤ Ωm ≤ 1; got {given!r}.")
    return list(map(tuple, rows.tolist()))
