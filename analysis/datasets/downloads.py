"""Publishers' files: from the user's folder, the cache or the publisher, and always checked."""

import atexit
import hashlib
import logging
import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from analysis.common.errors import DataError
from analysis.common.paths import cache_folder
from analysis.common.progress import watched

HOST = "https://raw.githubusercontent.com"
TIMEOUT = (3.0, 10.0)  # seconds to connect, and of silence once connected
RETRIES = 2  # pooch waits 1 s before the first and 2 s before the second
_BUSY = (408, 429, *range(500, 600))  # the HTTP statuses that may be gone at the next try


class UnavailableError(DataError):
    """A publisher's file is not on this machine and could not be downloaded."""


class _HopelessError(Exception):
    """A failure that trying again would not mend. pooch retries only those of other types."""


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
        """The user's copy in HUBBLE_GP_DATA, unchecked, or else a sound download."""
        return self._supplied() or self._downloaded()

    def fetch(self) -> Path:
        """The path of a copy that has the publisher's checksum, downloaded if need be."""
        if path := self._supplied():
            if fault := self._fault(path):
                raise DataError(f"{path} {fault}. Delete it, or replace it with {self.url}")
            return path
        if path := self._downloaded():
            return path
        if offline():
            state = "is damaged in the cache" if _is_file(self.cached) else "is not here"
            raise self._unavailable(f"{state}, and HUBBLE_GP_OFFLINE is set")
        with suppress(OSError):  # the cache cannot take it
            return self._download(self.cached.parent)
        try:
            return self._download(_spare_folder())
        except OSError as error:
            raise self._unavailable(f"could not be saved ({error})") from None

    def _supplied(self) -> Path | None:
        folder = os.environ.get("HUBBLE_GP_DATA")
        return path if folder and _is_file(path := Path(folder).expanduser() / self.name) else None

    def _downloaded(self) -> Path | None:
        return None if self._fault(self.cached) else self.cached

    def _fault(self, path: Path) -> str | None:
        """Why `path` will not serve, if it will not."""
        try:
            with path.open("rb") as stream:
                if hashlib.file_digest(stream, "sha256").hexdigest() == self.sha256:
                    return None
        except OSError as error:
            return f"cannot be read ({error.strerror})"
        return f"is not the publisher's file: its SHA-256 checksum is not {self.sha256}"

    def _download(self, folder: Path) -> Path:
        """Bring the file into `folder`, unless it is there. An OSError is the folder's fault."""
        import pooch
        from requests import RequestException

        pooch.get_logger().setLevel(logging.WARNING)
        source = pooch.Pooch(
            folder, "", {self.name: self.sha256}, {self.name: self.url}, retry_if_failed=RETRIES
        )
        try:
            return Path(source.fetch(self.name, downloader=_transfer))
        except (RequestException, _HopelessError) as error:
            raise self._unavailable(f"could not be downloaded ({error})") from None
        except ValueError:  # a proxy's or a portal's page, say
            raise self._unavailable("arrived with the wrong checksum") from None

    def _unavailable(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"{self.name} {cause}. Get it from {self.url} and put it in {self.cached.parent}, "
            "or in the folder that HUBBLE_GP_DATA names."
        )


def _transfer(url: str, output_file: str, pooch: object) -> None:
    """One try at a download. Only a publisher that has answered is worth another."""
    import requests
    from pooch import HTTPDownloader
    from urllib3.exceptions import MaxRetryError

    download = HTTPDownloader(progressbar=watched(), timeout=TIMEOUT, chunk_size=2**16)
    try:
        download(url, output_file, pooch)
    except requests.RequestException as error:
        if error.response is not None:
            error.response.close()  # pooch leaves its connection open
            hopeless = error.response.status_code not in _BUSY
        else:
            unreachable = any(isinstance(cause, MaxRetryError) for cause in error.args)
            hopeless = unreachable or isinstance(error, requests.Timeout)
        if hopeless:
            raise _HopelessError(error) from None
        raise


@cache
def _spare_folder() -> Path:
    """Where downloads stay until this process ends, if the cache cannot take them."""
    folder = Path(tempfile.mkdtemp(prefix="hubble-gp-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises in a forbidden folder)


def offline() -> bool:
    """Whether HUBBLE_GP_OFFLINE forbids downloads."""
    return os.environ.get("HUBBLE_GP_OFFLINE", "").lower() not in ("", "0", "false", "no")
