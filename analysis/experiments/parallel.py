"""Independent tasks, on local processes or on a Dask cluster.

These are the executors under joblib's back ends. joblib itself would not do: it keeps the tasks on
this machine if the cluster has only one worker so far, as a batch queue's often has.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import loky
import numpy as np

from analysis.common.errors import DataError
from analysis.common.orphans import end_with
from analysis.common.progress import progress_bar
from analysis.common.threads import one_thread

T = TypeVar("T")
R = TypeVar("R")


def spawn_seeds(seed: int, count: int, stream: str) -> list[int]:
    """Independent seeds for a named study. Asking for more leaves the first ones as they were."""
    sequence = np.random.SeedSequence(seed, spawn_key=tuple(stream.encode()))
    return [int(state) for state in sequence.generate_state(count)]


@contextmanager
def _executor(tasks: int) -> Iterator[Executor]:
    if address := os.environ.get("HUBBLE_GP_SCHEDULER"):
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            yield client.get_executor(pure=False)
        return
    workers = os.environ.get("HUBBLE_GP_WORKERS") or str(loky.cpu_count())
    if not workers.isdecimal() or int(workers) < 1:
        raise DataError(f"HUBBLE_GP_WORKERS must be a whole number from 1, not {workers!r}.")
    if min(int(workers), tasks) <= 1:
        with ThreadPoolExecutor(1) as executor:
            yield executor
    else:
        yield loky.get_reusable_executor(
            int(workers), timeout=30, initializer=end_with, initargs=(os.getpid(),)
        )


def _run(task: Callable[[T], R], item: T) -> R:
    with one_thread():
        return task(item)


def parallel_map(task: Callable[[T], R], items: Iterable[T], label: str) -> list[R]:
    """`task` of each item, in order. Each item carries its own seed, so workers do not matter."""
    queue, results = list(items), []
    with _executor(len(queue)) as executor, progress_bar(len(queue), label) as bar:
        for result in executor.map(partial(_run, task), queue):
            results.append(result)
            bar.update()
    return results
