"""The paper's methods against `reconstruct`, on the same mock chronometers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from analysis.cosmology.probes import probes_of
from analysis.cosmology.reconstruct import reconstruct
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe
from analysis.datasets import Dataset, load
from analysis.experiments.coverage import COSMOLOGIES, Coverage, coverage
from analysis.experiments.direct import direct_bands
from analysis.experiments.simulate import Mocks
from analysis.experiments.store import stored
from analysis.experiments.truths import truth_of
from analysis.gp.band import Band
from analysis.inference.fit import Fit, fit
from analysis.inference.priors import PAPER_KERNELS
from analysis.selection.evidence import evidence
from analysis.studies.rough import ROUGH, mean_deceleration
from analysis.studies.settings import Settings

OURS, BEST, MARGINALISED = "reconstruct", "best kernel", "m52, marginalised"
KERNELS = ("rbf", "m52")


def best_kernel(data: Dataset) -> Fit:
    """Of the paper's four kernels, the fit of highest ln L: what its ABC-SMC converges on."""
    return max((fit(data, name) for name in PAPER_KERNELS), key=lambda one: one.log_likelihood)


def _method(name: str) -> Callable[..., Any]:
    named: dict[str, Callable[..., Any]] = {
        OURS: reconstruct,
        BEST: best_kernel,
        MARGINALISED: partial(evidence, kernels=["m52"]),
    }
    return named.get(name, partial(fit, kernel=name))


@stored
def _coverage(data: Dataset, method: str, cosmologies: tuple, mocks: int, seed: int) -> Coverage:
    return coverage(data, method=_method(method), cosmologies=cosmologies, mocks=mocks, seed=seed)


def compare_methods(data: Dataset, settings: Settings) -> dict[str, Coverage]:
    """The coverage of each optimised kernel, of two refinements of them, and of `reconstruct`."""
    methods = (*(settings.kernels or KERNELS), BEST, MARGINALISED, OURS)
    design = settings.cosmologies or COSMOLOGIES[:1], settings.mocks, settings.seed
    return {name: _coverage(data, name, *design) for name in methods}


@stored
def rough_coverage(mocks: int, seed: int) -> Coverage:
    """The coverage of `reconstruct` on the rough histories, with data of today's precision."""
    sets = map(load, ("cc33", "union3", "desi-dr2"))
    quantities = {"H": None, "q": None, "mean q": mean_deceleration}
    options: dict[str, Any] = {"z": np.linspace(0, 1.9, 39), "mocks": mocks, "seed": seed}
    return coverage(*sets, cosmologies=ROUGH.values(), quantities=quantities, **options)


@dataclass(frozen=True, eq=False)
class Example:
    """One mock, with the truth at some redshifts and two methods' bands for them."""

    mock: Dataset
    cosmology: str
    truth: Universe
    unit: str
    bands: dict[str, tuple[Band, Band]]


def one_mock(data: Dataset, settings: Settings) -> Example:
    """A mock of the first cosmology, fitted with the first kernel and by `reconstruct`."""
    survey = Survey(probes_of([data]))
    cosmology = truth_of((settings.cosmologies or COSMOLOGIES)[0], survey)
    truth = cosmology.seen_by(survey)
    (mock,), _ = Mocks(survey, truth).draw(settings.seed)
    kernel, z = (settings.kernels or KERNELS)[0], np.linspace(0, data.z.max(), 81)
    history = reconstruct(mock)
    bands = {
        kernel: direct_bands(fit(mock, kernel), z),
        OURS: (history.hubble(z), history.deceleration(z)),
    }
    return Example(mock, str(cosmology), truth.at(z), survey.unit or "", bands)
