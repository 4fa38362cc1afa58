"""Gaussian-process reconstructions of the expansion history, and the choice of their kernel."""

import time
from importlib import import_module
from typing import Any

IMPORTED_AT = time.time()  # the results store distrusts source files that changed after this

# Each public name's module. They load on first use, which keeps `import analysis` quick.
_MODULES = {
    "load": "datasets",
    "join": "datasets.joining",
    "Dataset": "datasets.dataset",
    "DataError": "common.errors",
    "Probe": "cosmology.probes",
    "ShapePrior": "cosmology.models",
    "reconstruct": "cosmology.reconstruct",
    "simulate": "experiments.simulate",
    "compare": "experiments.compare",
    "coverage": "experiments.coverage",
    "log_likelihood": "gp.likelihood",
    "fit": "inference.fit",
    "abc_smc": "selection.abc_smc",
    "evolve": "selection.genetic",
    "Prior": "inference.priors",
    "evidence": "selection.evidence",
    "best_hybrid": "selection.structures",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
