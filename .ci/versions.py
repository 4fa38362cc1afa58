"""What pyproject.toml says of versions, for the Makefile and `.ci/run`.

    versions.py ends      print the oldest and the newest supported Python
    versions.py check     fail unless the Python that runs this is supported
    versions.py lowest    copy pinned requirements, with our dependencies at their lower bounds

It runs before anything is installed, and on a Python that may be too old to have tomllib.
"""

import re
import sys
from pathlib import Path

PROJECT = (Path(__file__).resolve().parents[1] / "pyproject.toml").read_text(encoding="utf-8")
LIMITS = re.search(r'requires-python = ">=3\.(\d+)\.(\d+),<3\.(\d+)"', PROJECT)
OLDEST, PATCH, BEYOND = map(int, LIMITS.groups())
PAIRED = {"dask", "pydantic-core"}  # distributed and pydantic each need one exact version


def ends() -> None:
    print(f"3.{OLDEST} 3.{BEYOND - 1}")


def check() -> None:
    if not (3, OLDEST, PATCH) <= sys.version_info < (3, BEYOND):
        sys.exit(
            f"Python 3.{OLDEST}.{PATCH} to 3.{BEYOND - 1} is needed, not {sys.version.split()[0]}. "
            "Name one, as in: make PYTHON=python3.13"
        )


def lowest() -> None:
    import tomllib

    bounds = {}
    for dependency in tomllib.loads(PROJECT)["project"]["dependencies"]:
        name, bound = dependency.partition(",")[0].split(">=")
        bounds[name.lower()] = bound
    freed = {*bounds, *PAIRED}
    sys.stdout.writelines(line for line in sys.stdin if line.partition("==")[0] not in freed)
    sys.stdout.writelines(f"{name}=={bound}\n" for name, bound in bounds.items())


{"ends": ends, "check": check, "lowest": lowest}[sys.argv[1]]()
