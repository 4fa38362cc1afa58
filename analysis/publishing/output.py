"""The output folder: changed only by a run that has succeeded, and only in files that we wrote.

A manifest holds the checksum of each file that we wrote. Any other file, or one of ours that has
been edited since, is the user's.
"""

import hashlib
import json
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from analysis.common.errors import DataError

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

    def _recorded(self) -> dict:
        if not self._manifest.exists():
            return {"book": False, "files": {}}
        return json.loads(self._manifest.read_bytes())

    def _record(self, files: dict[str, list[str]]) -> None:
        draft = self._manifest.with_suffix(".draft")
        draft.write_text(json.dumps({"book": self.chapter is None, "files": files}, indent=0))
        draft.replace(self._manifest)

    def _check(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Refuse if a file of the user's is in the way of `names`. Return the files still ours."""
        recorded = self._recorded()
        ours = {
            name: digests
            for name in _files(self.root)
            if (digests := recorded["files"].get(name)) and _digest(self.root / name) in digests
        }
        if self.chapter and recorded["book"] and ours:
            raise DataError(
                f"{self.root} holds the whole book, which one chapter would leave inconsistent. "
                "Choose another folder with --out."
            )
        for name in sorted(set(names) - set(ours)):
            target = self.root / name
            nearest = next(p for p in (target, *target.parents) if p.exists() or p.is_symlink())
            if nearest == target or not nearest.is_dir():
                why = "has been edited" if name in recorded["files"] else "is not hubble-gp's own"
                raise DataError(
                    f"{nearest} {why}, and is in the way. "
                    "Move it, or choose another folder with --out."
                )
        return ours

    def _publish(self, staged: Path) -> None:
        new = {name: [_digest(staged / name)] for name in _files(staged)}
        old = self._check(new)
        stale = {name for name in old.keys() - new.keys() if (self.chapter or "") in name}
        with _uninterrupted():
            # Both versions count as ours until the end, so that a rerun mends even a power cut.
            self._record({name: old.get(name, []) + new.get(name, []) for name in old | new})
            for name in new:
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(staged / name, self.root / name)
            for name in stale:
                (self.root / name).unlink()
                with suppress(OSError):  # a folder stays unless this has emptied it
                    (self.root / name).parent.rmdir()
            self._record({name: old[name] for name in old.keys() - stale} | new)


def _files(root: Path) -> list[str]:
    paths = (path for folder in FOLDERS for path in (root / folder).rglob("*"))
    return [p.relative_to(root).as_posix() for p in paths if p.is_file() and not p.is_symlink()]


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handlers = {s: signal.signal(s, signal.SIG_IGN) for s in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
