"""Ends a kernel, worker or renderer whose owner was killed, and so could not stop it."""

import os
import threading
import time
from contextlib import suppress

import psutil

_INTERVAL = 0.5  # seconds between looks at the owner: prompt to a person, and next to no work


def end_with(owner: int) -> None:
    """Make this process exit once the one whose id is `owner` has, or now if it is gone."""
    threading.Thread(target=_watch, args=(owner,), daemon=True).start()


def end_with_us() -> str:
    """A line of Python which makes the process that runs it exit once this one has."""
    return f"from {__name__} import end_with; end_with({os.getpid()}); del end_with"


def _watch(owner: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(owner)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_INTERVAL)
    os._exit(1)
