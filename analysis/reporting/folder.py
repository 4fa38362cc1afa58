"""A chapter's folder of results, which a rerun leaves with no stale file in it."""

import json
from contextlib import suppress
from pathlib import Path

from analysis.common.checksums import sha256


class ResultsFolder:
    """Keeps the checksum of each file that a run writes, so that a later run can tell them."""

    def __init__(self, path: Path) -> None:
        self.path, self._ledger = path, path / ".written.json"
        self._earlier: dict[str, str] = {}
        self._now: dict[str, str] = {}
        path.mkdir(parents=True, exist_ok=True)
        with suppress(OSError, ValueError, TypeError):  # with no ledger, nothing is deleted
            self._earlier = dict(json.loads(self._ledger.read_bytes()))

    def record(self, *paths: Path) -> None:
        """Note that this run wrote these files."""
        self._now |= {path.name: sha256(path) for path in paths}
        self._ledger.write_bytes(json.dumps(self._earlier | self._now, indent=0).encode())

    def drop_stale(self) -> None:
        """Delete what only earlier runs wrote, unless the user has edited it since."""
        for path in self.path.iterdir():
            stale = path.name in self._earlier.keys() - self._now.keys()
            if stale and path.is_file() and sha256(path) == self._earlier[path.name]:
                path.unlink()
        self._earlier = {}
        self.record()
