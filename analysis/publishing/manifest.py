"""The record of an output folder: each file that we wrote, and the runs that wrote it."""

import os
import re
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

BOOK = "/book"  # the run of the whole book; no notebook can have this name


class Manifest(BaseModel):
    """`files` holds each file's checksums, and `runs` the files of each notebook or of the book.

    Runs share some files, such as style sheets. `book` says whether the folder holds the book.
    """

    book: bool = False
    files: dict[str, list[str]] = {}
    runs: dict[str, list[str]] = {}

    @classmethod
    def read(cls, path: Path, root: Path) -> "Manifest":
        """The manifest of the folder `root`. Version 1 names no runs, so they are worked out."""
        manifest = cls.model_validate_json(path.read_bytes())
        if "runs" not in manifest.model_fields_set:
            names = list(manifest.files)
            manifest.runs = {BOOK: names} if manifest.book else _runs_of_version_1(names, root)
        return manifest

    def write(self, path: Path) -> None:
        """Replace the file in one step, so that a power cut leaves the old one or the new."""
        with (draft := path.with_suffix(".draft")).open("wb") as stream:
            stream.write(self.model_dump_json(indent=1).encode())
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)


def notebooks_among(names: list[str]) -> list[str]:
    """The names of the executed notebooks among an output folder's files."""
    return [PurePosixPath(name).stem for name in names if name.startswith("notebooks/")]


def _runs_of_version_1(names: list[str], root: Path) -> dict[str, list[str]]:
    """Each notebook's page, its copies, and the folder of results that it links to."""
    runs = {}
    for run in notebooks_among(names):
        notebook = root / "notebooks" / f"{run}.ipynb"
        text = notebook.read_text(encoding="utf-8", errors="replace") if notebook.is_file() else ""
        folders = {run, *re.findall(r'href=\\"results/([^/"]+)/record\.json', text)}
        own = re.compile(
            rf"(html/)?results/({'|'.join(map(re.escape, folders))})/.+"
            rf"|html/{re.escape(run)}\.html|(html/)?(notebooks|_sources)/{re.escape(run)}\.ipynb"
        )
        runs[run] = list(filter(own.fullmatch, names))
    return runs
