"""The array type of the package's annotations, and arrays that cannot be changed."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def frozen(array: Array) -> Array:
    """A read-only view, so that arithmetic in place cannot change a result for good."""
    view = array.view()
    view.flags.writeable = False
    return view


class Frozen:
    """A frozen dataclass whose arrays are read-only too, also once it has been unpickled."""

    def __post_init__(self) -> None:
        self.__setstate__(vars(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(
            {k: frozen(v) if isinstance(v, np.ndarray) else v for k, v in state.items()}
        )
