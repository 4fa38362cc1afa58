"""The output folder: changed only by a run that has succeeded, and only in files that we wrote.

A file that the manifest does not list, or one that has been edited since, is the user's.
"""

import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from pydantic import ValidationError

from analysis.common.checksums import sha256
from analysis.common.errors import DataError
from analysis.publishing.manifest import BOOK, Manifest, notebooks_among

FOLDERS = ("html", "notebooks", "results")
_STATE = ".hubble-gp"


class Output:
    """The folder that takes the whole book or, if `chapter` names one, single chapters."""

    def __init__(self, root: Path, chapter: str | None = None) -> None:
        self.root, self.chapter = root, chapter
        self._manifest = root / _STATE / "manifest.json"

    @contextmanager
    def staging(self, expected: Iterable[str]) -> Iterator[Path]:
        """An empty folder to build in. Its `FOLDERS` are published if the block succeeds.

        `expected` are files known in advance, so that a clash is refused before the work is done.
        """
        self._check(expected)
        state = self._manifest.parent
        state.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(state / "lock").acquire(blocking=False)
        except Timeout:
            raise DataError(f"Another run is writing to {self.root}. Wait for it.") from None
        with lock:
            for abandoned in state.glob("staging-*"):
                shutil.rmtree(abandoned)
            with TemporaryDirectory(prefix="staging-", dir=state.absolute()) as folder:
                yield Path(folder)
                self._publish(Path(folder))

    def _recorded(self) -> Manifest | None:
        """None if the manifest is damaged."""
        try:
            return Manifest.read(self._manifest, self.root)
        except (FileNotFoundError, NotADirectoryError):
            return Manifest()
        except ValidationError:
            return None

    def _check(self, names: Iterable[str]) -> Manifest:
        """Refuse if a file of the user's is in the way of `names`. Return what is still ours."""
        recorded = self._recorded()
        known = recorded or Manifest()
        ours = {
            name: digests
            for name in _files(self.root)
            if (digests := known.files.get(name)) and sha256(self.root / name) in digests
        }
        if self.chapter and known.book and ours:
            raise DataError(
                f"{self.root} holds the whole book, which one chapter would leave inconsistent. "
                "Choose another folder with --out."
            )
        for name in sorted(set(names) - set(ours)):
            target = self.root / name
            nearest = next(p for p in (target, *target.parents) if p.exists() or p.is_symlink())
            if nearest == target or not nearest.is_dir():
                why = "has been edited" if name in known.files else "is not hubble-gp's own"
                if recorded is None:
                    why = f"may be yours, since the record {self._manifest} is damaged"
                raise DataError(
                    f"{nearest} {why}, and is in the way. "
                    "Move it, or choose another folder with --out."
                )
        runs = {run: [name for name in own if name in ours] for run, own in known.runs.items()}
        return Manifest(book=known.book, files=ours, runs=runs)

    def _publish(self, staged: Path) -> None:
        new = {name: [sha256(staged / name)] for name in _files(staged)}
        old, run, book = self._check(new), self.chapter or BOOK, self.chapter is None
        # A run replaces the earlier runs of its own notebooks, and no others.
        replaced = {run, *notebooks_among(list(new))}
        others = {name: own for name, own in old.runs.items() if own and name not in replaced}
        earlier = {file for name in replaced for file in old.runs.get(name, ())}
        stale = earlier.difference(new, *others.values())
        with _uninterrupted():
            # Both versions count as ours until the end, so that a rerun mends even a power cut.
            both = {name: old.files.get(name, []) + new.get(name, []) for name in old.files | new}
            runs = others | {run: sorted(earlier.union(new))}
            Manifest(book=book, files=both, runs=runs).write(self._manifest)
            for name in new:
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(staged / name, self.root / name)
            for name in stale:
                (self.root / name).unlink()
                with suppress(OSError):  # a folder stays unless this has emptied it
                    (self.root / name).parent.rmdir()
            files = {name: old.files[name] for name in old.files.keys() - stale} | new
            Manifest(book=book, files=files, runs=others | {run: sorted(new)}).write(self._manifest)


def _files(root: Path) -> list[str]:
    paths = (path for folder in FOLDERS for path in (root / folder).rglob("*"))
    return [p.relative_to(root).as_posix() for p in paths if p.is_file() and not p.is_symlink()]


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handlers = {s: signal.signal(s, signal.SIG_IGN) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
