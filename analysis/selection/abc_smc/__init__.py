"""Kernel selection by ABC-SMC (the paper's Section 3), run on pyabc."""

from analysis.selection.abc_smc.result import AbcRun
from analysis.selection.abc_smc.run import abc_smc, paper_settings

__all__ = ["AbcRun", "abc_smc", "paper_settings"]
