"""Every notebook parameter, with the checks that run before anything is computed."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from analysis.common.errors import DataError, suggestion
from analysis.cosmology.models import model_name
from analysis.cosmology.probes.priors import PRIOR_LIMITS, gaussian
from analysis.experiments.truths import triples
from analysis.gp.expressions import kernel_names
from analysis.inference.priors import Prior, Scale
from analysis.selection.search.run import BUILDING_BLOCKS

Probe = Literal["cc", "sn", "bao", "distance", "cmb"]
KINDS: dict[Probe, str] = {
    "cc": "hubble",
    "sn": "supernova",
    "bao": "bao",
    "distance": "distance",
    "cmb": "cmb",
}
SN_LISTS = ("sn_sets", "ladder_sets")  # parameters whose sets are fitted one by one


def _optional(value: Any) -> Any:
    return None if isinstance(value, str) and value.strip().lower() in ("none", "null") else value


def _listed(value: Any) -> Any:
    """papermill passes a list as the text that was typed: "[0, 5]", "(0, 5)" or "rbf, m52"."""
    if not isinstance(value := _optional(value), str):
        return value
    text = value.strip()
    if text.startswith(("(", "[(")):
        text = text.replace("(", "[").replace(")", "]")
    try:
        return yaml.load(text if text.startswith("[") else f"[{text}]", yaml.BaseLoader)
    except yaml.YAMLError:
        raise ValueError("write a list as [first, second]") from None


def _numeric(value: Any) -> Any:
    """A count may be typed as 1e3. True is no number."""
    if isinstance(value, bool):
        raise ValueError("a number is needed")
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _range(value: Any) -> Any:
    """One number is a range of no width."""
    ends = _listed(value)
    ends = [ends] if isinstance(ends, int | float) else ends
    return [*ends, *ends] if isinstance(ends, list | tuple) and len(ends) == 1 else ends


def _distinct(sources: tuple[str, ...]) -> tuple[str, ...]:
    if len({PurePath(source).name for source in sources}) < len(sources):
        raise ValueError("two sets have the same name, which labels them on the page")
    return sources


def _cosmologies(value: Any) -> Any:
    return None if value is None else triples(value)


Cosmologies = BeforeValidator(_cosmologies)
Count = Annotated[int, BeforeValidator(_numeric)]
Positive = Annotated[float, Field(gt=0)]
Optional = BeforeValidator(_optional)
Listed = BeforeValidator(_listed)
Source = Annotated[str | None, Optional]
Sources = Annotated[tuple[str, ...], AfterValidator(_distinct), Listed]
Pair = Annotated[tuple[float, float] | None, Listed]
Range = Annotated[tuple[float, float] | None, BeforeValidator(_range)]
Tops = Annotated[tuple[Positive, Positive] | None, Listed]
Population = Annotated[Count, Field(ge=10, le=100_000)]
Repeats = Annotated[Count, Field(ge=1, le=10_000)]


class Settings(BaseModel):
    """The notebooks' parameters. Each notebook's first cell documents those that it takes."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True
    )

    cc_data: Source = "cc31"
    sn_data: Source = None
    bao_data: Source = "desi-dr2"
    distance_data: Source = None
    cmb_data: Source = None
    sn_sets: Annotated[Sources, Field(min_length=1)] = ("pantheon-plus", "union3", "des-dovekie")
    ladder_sets: Sources = ("pantheon-plus-sh0es",)
    more_data: Annotated[tuple[str, ...], Listed] = ()
    kernels: Annotated[Annotated[tuple[str, ...], AfterValidator(kernel_names)] | None, Listed] = (
        None
    )
    seed: Annotated[Count, Field(ge=0, lt=2**32)] = 1
    mocks: Annotated[Count, Field(ge=10, le=100_000)] = 200
    rough_mocks: Annotated[Count, Field(ge=10, le=100_000)] = 50

    cc_amplitude: Range = None
    cc_length: Range = None
    sn_amplitude: Range = None
    sn_length: Range = None
    prior_scale: Scale = "uniform"

    abc_population: Annotated[Population | None, Optional] = None
    abc_min_population: Annotated[Population | None, Optional] = None
    abc_generations: Annotated[Annotated[Count, Field(ge=1, le=20)] | None, Optional] = None
    abc_runs: Repeats = 10

    ga_population: Population = 1000
    ga_generations: Repeats = 100
    ga_mutation: Annotated[float, Field(gt=0, le=1)] = 0.5
    ga_runs: Repeats = 20
    ga_other_runs: Repeats = 3
    cc_genes: Tops = None
    sn_genes: Tops = None

    search_kernels: Annotated[tuple[str, ...], AfterValidator(kernel_names), Listed] = (
        BUILDING_BLOCKS
    )
    max_parts: Annotated[Count, Field(ge=1)] = 3

    model: Annotated[Annotated[str, AfterValidator(model_name)] | None, Optional] = None
    curvature: bool = False
    duality: bool = False
    check_coverage: bool = True
    h0_prior: Pair = None
    mb_prior: Pair = None
    rd_prior: Pair = None
    omega_m_prior: Pair = None
    cosmologies: Annotated[tuple[tuple[float, ...], ...] | None, Cosmologies, Listed] = None

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Settings from names and values as typed, or a `DataError` that names what is wrong."""
        for name in values:
            if name not in cls.model_fields:
                hint = suggestion(name, cls.model_fields)
                raise DataError(f"There is no parameter {name!r}. {hint}")
        try:
            return cls(**values)
        except ValidationError as error:
            first = error.errors()[0]
            reason = first["msg"].removeprefix("Value error, ").rstrip(".")
            if first["type"] == "missing":
                reason = "the list is too short"
            name = str(first["loc"][0]) if first["loc"] else ""
            raise DataError(f"{name} = {values[name]!r}: {reason}." if name else reason) from None

    def prior(self, kind: str) -> Prior:
        """The prior on the hyperparameters, for a kind of data."""
        if kind == "supernova":
            return Prior(self.sn_amplitude, self.sn_length, scale=self.prior_scale)
        return Prior(self.cc_amplitude, self.cc_length, scale=self.prior_scale)

    @model_validator(mode="after")
    def _priors_are_valid(self) -> Self:
        for name in PRIOR_LIMITS:
            if (given := getattr(self, name)) is not None:
                gaussian(given, name)
        for probe in ("cc", "sn"):
            try:
                self.prior(KINDS[probe])
            except DataError as error:
                raise ValueError(f"{probe}_amplitude, {probe}_length: {error}") from None
        return self
