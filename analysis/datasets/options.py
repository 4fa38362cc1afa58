"""The options of `load`, as given in Python, on the command line or in a TOML file."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from glob import glob
from numbers import Real
from pathlib import Path
from typing import Any

from analysis.common.errors import DataError, suggestion
from analysis.datasets.checks import QUANTITIES, check_kind
from analysis.datasets.readers.text import as_text, is_number, number, read_bytes

WIDE_ROLES = tuple(name + end for name in QUANTITIES["bao"] for end in ("", "_error"))
ROLES = ("z", "value", "error", "z_helio", "quantity", "reference", "correlation", *WIDE_ROLES)
MATRICES = ("covariance", "systematics", "correlation")
_RULERS = (120, 180)  # Mpc. Fiducial sound horizons are near 150; one near 100 is in Mpc/h


@dataclass(frozen=True)
class Options:
    """How to read a table. `columns` maps a role to a column's name or position."""

    kind: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    covariance: Path | None = None
    systematics: Path | None = None
    correlation: Path | None = None
    quantity: str | Mapping[str, str] | None = None
    fiducial_rd: float | None = None
    asymmetric: str | None = None
    unit: str | None = None
    sheet: str | None = None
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
        for name in options.keys() & {"z_min", "z_max", "fiducial_rd"}:
            if isinstance(options[name], str) and is_number(options[name]):
                options[name] = number(options[name])
        if "columns" in options:
            options["columns"] = _roles(options["columns"])
        for name in options.keys() & {"asymmetric", "unit", "sheet"}:
            options[name] = str(options[name]).strip()
        if "asymmetric" in options:
            options["asymmetric"] = options["asymmetric"].lower()
        if options.get("asymmetric", "mean") not in ("mean", "larger"):
            raise DataError("The option `asymmetric` must be 'mean' or 'larger'.")
        ruler = options.get("fiducial_rd", _RULERS[0])
        if not (isinstance(ruler, Real) and _RULERS[0] <= float(ruler) <= _RULERS[1]):
            raise DataError(
                f"The option `fiducial_rd` must be a sound horizon in Mpc, near 150, not {ruler!r}."
            )
        if "quantity" in options:
            options["quantity"] = _quantity(options["quantity"])
        for name in options.keys() & MATRICES:
            options[name] = existing_file(options[name], f"The option `{name}`", folder)
        return cls(**options)

    def over(self, stored: "Options", origin: Path) -> "Options":
        """These options, with those of a file for the rest. The kinds must not conflict."""
        if self.kind and stored.kind and self.kind != stored.kind:
            raise DataError(f"{origin} describes {stored.kind} data, not {self.kind} data.")
        if self.covariance:
            stored = replace(stored, systematics=None, correlation=None)
        if self.systematics or self.correlation:
            stored = replace(stored, covariance=None)
        given = {name: value for name, value in vars(self).items() if value is not None}
        given["columns"] = {**stored.columns, **self.columns}
        return replace(stored, **given)


def read_options(path: Path) -> tuple[str, Options]:
    """The `source` that a TOML file names, and its other options."""
    text = as_text(read_bytes(path), path)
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
        alike = get_close_matches(path.name, glob("*", root_dir=path.parent), 1, cutoff=0.8)  # noqa: PTH207
        hint = f" Did you mean {alike[0]!r}?" if alike and alike[0] != path.name else ""
        raise DataError(f"{label} names no file: {str(path)!r}.{hint}")
    return path


def code(text: object) -> str:
    """A type code in one spelling, so that 3, "3" and 3.0 are the same."""
    text = str(text).strip()
    return f"{number(text):g}" if is_number(text) else text.lower()


def summands(names: str) -> list[str]:
    """The names in "a+b". A sign that belongs to a name, as in "err++err-", stays with it."""
    return [part.strip() for part in re.split(r"(?<=.)\+(?=[^+])", names)]


def _quantity(given: Any) -> str | dict[str, str]:
    """One label, or labels by code, from a mapping or "code=label" pairs."""
    if isinstance(given, str) and "=" not in given:
        return given.strip()
    if isinstance(given, str):
        given = re.split(r"[,\s]+(?=\w+\s*=)", given.strip())
    if isinstance(given, list | tuple) and all("=" in str(item) for item in given):
        given = dict(item.split("=", 1) for item in given)
    if not isinstance(given, Mapping) or not given:
        raise DataError(
            "The option `quantity` is one label for every row, such as DH, or the label of each "
            f"type code, such as 3=DV/rd, 7=rd/DV, not {given!r}."
        )
    return {code(key): str(label).strip() for key, label in given.items()}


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
        parts = name if role.endswith("error") and isinstance(name, list | tuple) else [name]
        roles[role] = "+".join(str(part).strip() for part in parts)
    return roles
