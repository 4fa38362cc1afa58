"""Publishers' files: from the user's folder, the cache or the publisher, and always checked."""

import hashlib
import logging
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from analysis.common.errors import DataError
from analysis.common.paths import cache_folder
from analysis.common.progress import watched

HOST = "https://raw.githubusercontent.com"
TIMEOUT = (3.0, 10.0)  # seconds to connect, and of silence once connected


class UnavailableError(DataError):
    """A publisher's file is not on this machine and could not be downloaded."""


@dataclass(frozen=True)
class PublishedFile:
    """One file of a release. `release` is "owner/repository/commit" on GitHub."""

    release: str
    path: str
    sha256: str

    @property
    def name(self) -> str:
        """The file's name, without the publisher's folders."""
        return PurePosixPath(self.path).name

    @property
    def url(self) -> str:
        """Where the publisher keeps the file."""
        return f"{HOST}/{self.release}/{quote(self.path)}"

    @property
    def cached(self) -> Path:
        """Where a download is kept."""
        return cache_folder() / "downloads" / self.name

    def local(self) -> Path | None:
        """The copy on this machine, unchecked. HUBBLE_GP_DATA comes before the cache."""
        folder = os.environ.get("HUBBLE_GP_DATA")
        places = [Path(folder).expanduser() / self.name] if folder else []
        return next((path for path in [*places, self.cached] if path.is_file()), None)

    def fetch(self) -> Path:
        """The path of a copy that has the publisher's checksum, downloaded if need be."""
        if path := self.local():
            with path.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256:
                    return path
            raise DataError(
                f"{path} is not the publisher's file: its SHA-256 checksum is not {self.sha256}. "
                f"Delete it, or replace it with {self.url}"
            )
        if offline():
            raise UnavailableError(self._advice("is not here, and HUBBLE_GP_OFFLINE is set"))
        return self._download()

    def _download(self) -> Path:
        import pooch

        pooch.get_logger().setLevel(logging.WARNING)
        downloader = pooch.HTTPDownloader(progressbar=watched(), timeout=TIMEOUT, chunk_size=2**16)
        try:
            self.cached.parent.mkdir(parents=True, exist_ok=True)
            pooch.retrieve(
                self.url, self.sha256, self.name, self.cached.parent, downloader=downloader
            )
        except OSError as error:  # every failure of the network is one
            if (refusal := getattr(error, "response", None)) is not None:
                refusal.close()  # pooch leaves its connection open
            cause = f"could not be downloaded ({error})"
            raise UnavailableError(self._advice(cause)) from None
        except ValueError:
            raise DataError(self._advice("arrived with the wrong checksum")) from None
        return self.cached

    def _advice(self, cause: str) -> str:
        return (
            f"{self.name} {cause}. Get it from {self.url} and put it in {self.cached.parent}, "
            "or in the folder that HUBBLE_GP_DATA names."
        )


def offline() -> bool:
    """Whether HUBBLE_GP_OFFLINE forbids downloads."""
    return os.environ.get("HUBBLE_GP_OFFLINE", "").lower() not in ("", "0", "false", "no")
