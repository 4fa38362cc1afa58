"""The options of `load`, as given in Python, on the command line or in a TOML file."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from analysis.common.errors import DataError, suggestion
from analysis.datasets.checks import check_kind
from analysis.datasets.readers.text import is_number, number, read_text

ROLES = ("z", "value", "error", "z_helio", "quantity", "reference")


@dataclass(frozen=True)
class Options:
    """How to read a table. `columns` maps a role to a column's name or position."""

    kind: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    covariance: Path | None = None
    systematics: Path | None = None
    z_min: float | None = None
    z_max: float | None = None

    @classmethod
    def checked(cls, given: Mapping[str, Any], folder: Path = Path()) -> "Options":
        """The options that are not None in `given`, with paths taken relative to `folder`."""
        options = {name: value for name, value in given.items() if value is not None}
        known = [option.name for option in fields(cls)]
        for name in options.keys() - known:
            raise DataError(f"There is no option {name!r}. {suggestion(name, ['source', *known])}")
        if "kind" in options:
            options["kind"] = str(options["kind"]).strip().lower()
            check_kind(options["kind"])
        for name in options.keys() & {"z_min", "z_max"}:
            if isinstance(options[name], str) and is_number(options[name]):
                options[name] = number(options[name])
        if "columns" in options:
            options["columns"] = _roles(options["columns"])
        for name in options.keys() & {"covariance", "systematics"}:
            options[name] = existing_file(options[name], f"The option `{name}`", folder)
        return cls(**options)

    def over(self, stored: "Options", origin: Path) -> "Options":
        """These options, with those of a file for the rest. The kinds must not conflict."""
        if self.kind and stored.kind and self.kind != stored.kind:
            raise DataError(f"{origin} describes {stored.kind} data, not {self.kind} data.")
        if self.covariance or self.systematics:
            stored = replace(stored, covariance=None, systematics=None)
        given = {name: value for name, value in vars(self).items() if value is not None}
        given["columns"] = {**stored.columns, **self.columns}
        return replace(stored, **given)


def read_options(path: Path) -> tuple[str, Options]:
    """The `source` that a TOML file names, and its other options."""
    text = read_text(path)
    try:
        given = tomllib.loads(text)
        source = given.pop("source", None)
        options = Options.checked(given, path.parent)
    except tomllib.TOMLDecodeError as error:
        raise DataError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, paths forward "
            "slashes and numbers a decimal point."
        ) from None
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    if not isinstance(source, str):
        raise DataError(f'{path} must name a table or a catalogue set: source = "table.csv".')
    return source, options


def existing_file(given: object, label: str, folder: Path = Path()) -> Path:
    """The path of a file that exists, relative to `folder` unless it is absolute."""
    if not isinstance(given, str | os.PathLike):
        raise DataError(
            f"{label} must be the path of a file, not {type(given).__name__}. "
            "For arrays, make a Dataset."
        )
    path = folder / os.path.expanduser(given)  # noqa: PTH111 (Path's raises for an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises for an overlong name)
        raise DataError(f"{label} names no file: {str(path)!r}.")
    return path


def _roles(columns: Any) -> dict[str, str]:
    """Columns by role, from a mapping, "role=name" pairs, or names in the order of the roles."""
    if isinstance(columns, str):
        columns = re.split(r"[,\s]+(?=\w+\s*=)" if "=" in columns else ",", columns.strip())
    if isinstance(columns, list | tuple):
        if all("=" in str(item) for item in columns):
            columns = dict(item.split("=", 1) for item in columns)
        elif len(columns) in (2, 3):
            columns = dict(zip(ROLES, columns, strict=False))
    if not isinstance(columns, Mapping):
        raise DataError(
            "The option `columns` gives a column's name or position for each role, such as "
            f"z=redshift, value=2, error=sigma, not {columns!r}."
        )
    roles = {}
    for given, name in columns.items():
        if (role := str(given).strip()) not in ROLES:
            raise DataError(f"The option `columns` has no role {role!r}. {suggestion(role, ROLES)}")
        parts = name if role == "error" and isinstance(name, list | tuple) else [name]
        roles[role] = "+".join(str(part).strip() for part in parts)
    return roles
