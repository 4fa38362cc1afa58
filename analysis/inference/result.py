"""What the results of the paper's methods share: their cautions, and state that stays as it is."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from analysis.common.arrays import Frozen
from analysis.datasets.dataset import Dataset

T = TypeVar("T")


class Copied(Generic[T]):
    """A dataclass field that gives each reader a copy: a dict or a table cannot be read-only."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> T:
        if instance is None:
            raise AttributeError(self.name)  # which tells `dataclass` that there is no default
        return copy(vars(instance)[self.name])

    def __set__(self, instance: object, value: T) -> None:
        vars(instance)[self.name] = value


@dataclass(frozen=True, eq=False, repr=False)
class Result(Frozen):
    """What a method made of a data set."""

    data: Dataset

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Cautions about the result, and then the data set's own."""
        return (*self._cautions(), *(f"{self.data.name}: {note}" for note in self.data.notes))

    def _cautions(self) -> tuple[str, ...]:
        return ()
