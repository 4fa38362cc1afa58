"""A pyabc history that keeps its particles in memory.

Writing each particle to SQLite, and walking a table's rows for each weight, would take two thirds
of a run. This relies on which methods pyabc 0.13 calls, which is why its version is pinned.
"""

from functools import cached_property
from typing import Any

import pandas as pd
from pyabc import History, Parameter
from pyabc.population import Particle, Population

from analysis.common.arrays import Array


class _Shares(pd.DataFrame):
    """The kernels' probabilities, with rows that are built once."""

    @cached_property
    def _rows(self) -> list[Any]:
        return [(row.Index, row) for row in self.itertuples()]

    def iterrows(self) -> Any:
        return iter(self._rows)


class LightHistory:
    """Passes all to pyabc's own history, but gives it a single particle for each kernel."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.populations: list[Population] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._history, name)

    def close(self) -> None:
        """Close the in-memory database, which pyabc leaves to a collector in any thread."""
        self._history._session.close()
        self._history._engine.dispose()

    def append_population(
        self, t: int, epsilon: float, population: Population, *args: Any, **kwargs: Any
    ) -> None:
        self.populations.append(population)
        shares = population.get_model_probabilities()["p"].items()
        summary = [Particle(m, Parameter(), share, {}, epsilon) for m, share in shares]
        self._history.append_population(t, epsilon, Population(summary), *args, **kwargs)

    def get_distribution(self, m: int, t: int) -> tuple[pd.DataFrame, Array]:
        return self.populations[t].get_distribution(m)

    def get_model_probabilities(self, t: int) -> pd.DataFrame:
        return _Shares(self._history.get_model_probabilities(t))
