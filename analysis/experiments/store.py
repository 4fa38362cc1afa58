"""The results store: a cache, keyed on the code, the data and the parameters.

It only saves time. An entry that cannot be locked, read or written is done without.
"""

import gzip
import hashlib
import pickle
import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, wraps
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import ParamSpec, TypeVar

from filelock import FileLock

import analysis
from analysis.common.paths import DATA, PACKAGE, cache_folder
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset

P = ParamSpec("P")
R = TypeVar("R")

_COMPUTING_LAYERS = (
    "common",
    "datasets",
    "gp",
    "inference",
    "selection",
    "cosmology",
    "experiments",
    "studies",
)
LIBRARIES = ("numpy", "scipy", "pandas", "pyabc", "pygad", "GPy", "astropy")


def _sources() -> list[Path]:
    code = [path for layer in _COMPUTING_LAYERS for path in (PACKAGE / layer).rglob("*.py")]
    return sorted([*code, *DATA.glob("*.*")])


@cache
def code_version() -> str:
    """A digest of everything but the arguments that can change a result."""
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for path in _sources():
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _identity(argument: object) -> object:
    """What an argument means, without the caches and shared references that pickling would see."""
    if isinstance(argument, Dataset):
        about = argument.name, argument.unit, argument.z_min, argument.notes, argument.citations
        return *about, argument.checksum, hashlib.sha256(argument.origins.tobytes()).hexdigest()
    if isinstance(argument, tuple | list):
        return [_identity(item) for item in argument]
    text = repr(argument)
    if " at 0x" in text or "..." in text:
        raise TypeError(f"The store cannot key a result on a {type(argument).__name__}.")
    return text


def _prune(current: Path) -> None:
    """Delete the results of other versions of the code, once they are a week old."""
    for folder in current.parent.glob("[0-9a-f]" * len(current.name)):
        with suppress(OSError):  # another process is pruning too
            if folder != current and time.time() - folder.stat().st_mtime > 7 * 86_400:
                shutil.rmtree(folder, ignore_errors=True)


def _keep(result: object, path: Path) -> None:
    """Write an entry, in gzip's format for its checksum: a damaged or half entry will not read."""
    entry = gzip.compress(pickle.dumps(result, pickle.HIGHEST_PROTOCOL), compresslevel=0)
    try:
        _prune(path.parent)
        path.write_bytes(entry)
    except OSError:
        with suppress(OSError):
            path.unlink()  # on a full disk, give the space back


def stored(study: Callable[P, R]) -> Callable[P, R]:
    """Keep a study's result. A second process that wants it waits for the first, then reads it.

    The arguments are data sets, values whose `repr` says all about them, and tuples of those.
    """

    @wraps(study)
    def recall(*args: P.args, **kwargs: P.kwargs) -> R:
        if any(path.stat().st_mtime > analysis.IMPORTED_AT for path in _sources()):
            with one_thread():  # the files are not the code that is running, so no key is true
                return study(*args, **kwargs)
        call = signature(study).bind(*args, **kwargs)
        call.apply_defaults()
        name = f"{study.__module__}.{study.__qualname__}"
        key = hashlib.sha256(repr(_identity([name, *call.arguments.values()])).encode()).hexdigest()
        path = cache_folder() / "results" / code_version() / f"{key[:32]}.pickle.gz"
        with ExitStack() as held:
            with suppress(OSError, NotImplementedError):  # the second: a file system with no locks
                held.enter_context(FileLock(path.with_suffix(".lock")))
            with suppress(Exception):  # unpickling can raise anything
                return pickle.loads(gzip.decompress(path.read_bytes()))
            with one_thread():
                result = study(*args, **kwargs)
            _keep(result, path)
            return result

    return recall
