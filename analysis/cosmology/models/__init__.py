"""Models of the expansion history: each takes parameters to E(z) and its derivatives."""

from analysis.common.errors import DataError, suggestion
from analysis.cosmology.models.base import Model
from analysis.cosmology.models.dark_energy import DarkEnergy
from analysis.cosmology.models.deceleration import Deceleration
from analysis.cosmology.models.friedmann import LambdaCdm, W0waCdm
from analysis.cosmology.models.shape_prior import ShapePrior

MODELS: dict[str, type[Model]] = {
    each.name: each for each in (Deceleration, DarkEnergy, LambdaCdm, W0waCdm)
}


def model_name(given: object) -> str:
    """A model's name, checked."""
    if (name := str(given).lower()) not in MODELS:
        raise DataError(f"There is no model {given!r}. {suggestion(name, MODELS)}")
    return name


def model_named(name: str | None, prior: ShapePrior | None, recombination: bool) -> Model:
    """The model that a user asks for, or else the Gaussian process that suits the data."""
    default = DarkEnergy if recombination else Deceleration
    key = model_name(default.name if name is None else name)
    if prior and not MODELS[key].free_form:
        raise DataError(f"The {key} model has no Gaussian process, and so takes no `prior`.")
    if recombination and not MODELS[key].fits_matter:
        raise DataError(
            f"The {key} model has no matter or radiation, and so cannot reach the CMB. Leave the "
            f"CMB out, or choose the model {default.name!r}."
        )
    return MODELS[key](checked_prior(prior), recombination)


def checked_prior(prior: object) -> ShapePrior:
    """A user's `prior`."""
    if not isinstance(prior, ShapePrior | None):
        raise DataError(f"Give `prior` as ShapePrior(kernel=..., length=...), not {prior!r}.")
    return prior or ShapePrior()
