"""Models of the expansion history: each takes parameters to E(z) and its derivatives."""

from analysis.common.errors import DataError, suggestion
from analysis.cosmology.models.base import Model
from analysis.cosmology.models.deceleration import Deceleration
from analysis.cosmology.models.friedmann import LambdaCdm, W0waCdm
from analysis.cosmology.models.shape_prior import ShapePrior

MODELS: dict[str, type[Model]] = {each.name: each for each in (Deceleration, LambdaCdm, W0waCdm)}


def model_named(name: str | None, prior: ShapePrior | None) -> Model:
    """The model that a user asks for."""
    if (key := str(name or Deceleration.name).lower()) not in MODELS:
        raise DataError(f"There is no model {name!r}. {suggestion(key, MODELS)}")
    if not isinstance(prior, ShapePrior | None):
        raise DataError(f"Give `prior` as ShapePrior(kernel=..., length=...), not {prior!r}.")
    if prior and not MODELS[key].free_form:
        raise DataError(f"The {key} model has no Gaussian process, and so takes no `prior`.")
    return MODELS[key](prior or ShapePrior())
