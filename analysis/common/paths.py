"""Where the project's own files and its caches are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = PACKAGE if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent
BOOK = _ROOT / "book"
DATA = _ROOT / "data"
NOTEBOOKS = _ROOT / "notebooks"


def cache_folder() -> Path:
    """The folder for downloads and stored results. It is safe to delete."""
    return Path(os.environ.get("HUBBLE_GP_CACHE") or user_cache_path("hubble-gp"))
