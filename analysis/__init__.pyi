from .common.errors import DataError as DataError
from .cosmology.history import History as History
from .cosmology.models import ShapePrior as ShapePrior
from .cosmology.probes import Probe as Probe
from .cosmology.reconstruct import reconstruct as reconstruct
from .cosmology.universe import Universe as Universe
from .datasets import Dataset as Dataset
from .datasets import join as join
from .datasets import load as load
from .experiments.compare import compare as compare
from .experiments.coverage import coverage as coverage
from .experiments.lcdm_test import lcdm_test as lcdm_test
from .experiments.simulate import simulate as simulate
from .gp.likelihood import log_likelihood as log_likelihood
from .inference.fit import fit as fit
from .inference.priors import Prior as Prior
from .selection.abc_smc import abc_smc as abc_smc
from .selection.evidence import evidence as evidence
from .selection.genetic import evolve as evolve
from .selection.search.run import search as search
from .selection.structures import best_hybrid as best_hybrid

IMPORTED_AT: float
