"""Control of the linear-algebra threads."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401 (loads both BLAS libraries before the controller looks for them)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[object]:
    """Run BLAS on one thread: faster for small matrices, and the same digits on any core count."""
    return _controller().limit(limits=1, user_api="blas")
