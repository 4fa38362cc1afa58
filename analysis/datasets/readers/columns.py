"""Choosing the columns of a table, or saying why the choice is the user's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from analysis.common.errors import DataError, suggestion
from analysis.datasets.checks import KINDS, quantity_of
from analysis.datasets.readers import names
from analysis.datasets.readers.table import Column, Table, listed
from analysis.datasets.readers.text import number

# Releases whose columns would be ambiguous without their documentation: the keys that identify
# each, and the keys of its value and error. Pantheon+ has no errors that are fit for a fit.
_RELEASES = [
    ({"zhd", "mbcorr", "mbcorrerrdiag"}, "mbcorr", None),
    ({"cid", "zhd", "mu", "muerrfinal"}, "mu", "muerrfinal"),
    ({"cid", "zhd", "mu", "muerr"}, "mu", "muerr"),
]


@dataclass(frozen=True)
class Choice:
    """The kind of data and its columns. Several `errors` are added in quadrature."""

    kind: str
    z: Column
    value: Column
    errors: Sequence[Column]
    z_helio: Column | None
    quantity: Column | None
    reference: Column | None


def choose(table: Table, kind: str | None, asked: Mapping[str, str], need_errors: bool) -> Choice:
    """The columns that the user `asked` for by role, and the rest by their names or order."""
    given = {role: _find(table, role, name) for role, name in asked.items()}
    taken = [column for columns in given.values() for column in columns]
    if len(set(taken)) < len(taken):
        raise DataError(f"{table.path}: the option `columns` takes one column twice.")
    free = [column for column in table.columns if column not in taken]
    found = _by_name(table, free, kind, given) if table.headed else _by_order(table, free, given)
    found["quantity"] = [c for c in free if _holds_labels(c, kind)]
    found |= given
    z, value = (_one(table, role, found[role]) for role in ("z", "value"))
    kind = _kind(table, kind, value, found["quantity"], trusted="value" in given)
    errors = (
        found["error"]
        if "error" in given or not table.headed
        else _errors(table, free, value, need_errors)
    )
    if need_errors and not errors:
        raise DataError(
            f"{table.path} has no column of errors that can be used. Give the total matrix with "
            f"the option `covariance`. {_how('error')}"
        )
    optional = {"z_helio": kind == "supernova", "quantity": kind == "bao", "reference": True}
    for role, applies in optional.items():
        if given.get(role) and not applies:
            raise DataError(f"{table.path}: {kind} data have no column `{role}`.")
    z_helio, quantity, reference = (
        _one(table, role, found[role]) if applies and found.get(role) else None
        for role, applies in optional.items()
    )
    return Choice(kind, z, value, errors, z_helio, quantity, reference)


def _find(table: Table, role: str, name: str) -> list[Column]:
    """The columns that a user means by a name, a position, "none" or, for errors, "a+b"."""
    exact = [column for column in table.columns if column.name == name]
    alike = [c for c in table.columns if c.name and names.key(c.name) == names.key(name)]
    if name.isdecimal() and not exact:
        exact = [column for column in table.columns if column.position == int(name)]
    if exact or alike:
        return [_one(table, role, exact or alike)]
    if name.lower() == "none" and role not in ("z", "value"):
        return []
    if role == "error" and "+" in name:
        return [column for part in name.split("+") for column in _find(table, role, part.strip())]
    known = [column.name for column in table.columns if column.name]
    hint = suggestion(name, known) if known and not name.isdecimal() else ""
    raise DataError(
        f"{table.path} has no column {name!r}, which the option `columns` gives for `{role}`. "
        + (hint or f"Positions run from 1 to {len(table.columns)}.")
    )


def _by_order(
    table: Table, free: list[Column], given: Mapping[str, list[Column]]
) -> dict[str, list[Column]]:
    """Without a header: redshift, value and error, which must be the only numbers side by side."""
    if "z" in given and "value" in given:
        return {"error": []}
    runs = [list(run) for numeric, run in groupby(table.columns, lambda c: c.numeric) if numeric]
    runs = [run for run in runs if len(run) > 1]
    roles = [role for role in ("z", "value", "error") if role not in given]
    rest = [column for run in runs for column in run if column in free]
    if (
        len(runs) != 1
        or len(runs[0]) > 3
        or not len(set(roles) - {"error"}) <= len(rest) <= len(roles)
    ):
        numeric = [column for column in table.columns if column.numeric]
        raise DataError(
            f"{table.path} has no header, and numbers in columns {listed(numeric)}. Say which is "
            "which with the option `columns`, such as z=1, value=2, error=3."
        )
    return {"error": []} | {role: [column] for role, column in zip(roles, rest, strict=False)}


def _by_name(
    table: Table, free: list[Column], kind: str | None, given: Mapping[str, list[Column]]
) -> dict[str, list[Column]]:
    def named(pattern: str) -> list[Column]:
        columns = [column for column in free if names.matches(pattern, column.name)]
        return [column for column in columns if column.numeric] or columns

    values = [column for column in free if names.kind_of(column.name)]
    values = [column for column in values if column.numeric] or named(names.ANY_VALUE) or values
    values = [column for column in values if names.kind_of(column.name) == kind] or values
    if release := _release(table):
        values = named(release[0])
    if "value" not in given:
        _check_values(table, values, named(names.DISTANCE), named("x1|stretch"))
    return {
        "z": named("zhd") or named(names.REDSHIFT),  # zHD is zCMB with peculiar motion removed
        "value": values,
        "z_helio": named(names.HELIOCENTRIC),
        "reference": [c for c in free if names.matches(names.REFERENCE, c.name)][:1],
    }


def _check_values(
    table: Table, values: list[Column], distances: list[Column], stretches: list[Column]
) -> None:
    """Refuse columns that are easily taken for usable values."""
    if distances and not values:
        raise DataError(
            f"{table.path}: column {distances[0]} holds distances, not magnitudes. For "
            "supernovae, convert them to distance moduli, μ = 5 log10(d_L / 10 pc)."
        )
    if len(values) > 1 and all(names.kind_of(column.name) == "bao" for column in values):
        raise DataError(
            f"{table.path} has several BAO distances in a row: {listed(values)}. Write one a row "
            "(z, value, quantity), and give their correlations with the option `covariance`."
        )
    stretched = any(abs(number(cell)) > 0 for column in stretches for cell in column.cells)
    if stretched and [names.key(column.name) for column in values] == ["mb"]:
        raise DataError(
            f"{table.path}: column {values[0]} stands beside light-curve stretches, so it may not "
            f"be standardised. If it is, take it with the option `columns`: value={values[0].name}."
        )


def _release(table: Table) -> tuple[str, str | None] | None:
    keys = {names.key(column.name) for column in table.columns}
    return next(((value, error) for marks, value, error in _RELEASES if marks <= keys), None)


def _errors(table: Table, free: list[Column], value: Column, needed: bool) -> list[Column]:
    """The one column that plainly holds the value's errors, if no other might."""
    if release := _release(table):
        ours = release[1] if names.key(value.name) == release[0] else None
        return [column for column in free if names.key(column.name) == ours]
    others = [column for column in free if column is not value]
    plain = [column for column in others if names.is_error_of(column.name, value.name)]
    subjects = {
        names.key(c.name) for c in table.columns if c is not value and not names.is_error(c.name)
    }
    doubtful = [
        column
        for column in others
        if column not in plain
        and column.numeric
        and names.is_error(column.name)
        and names.subject_of(column.name) not in (subjects | {"z"}) - {""}
    ]
    if len(plain) == 1 and not doubtful:
        return plain
    if needed and (candidates := sorted(plain + doubtful, key=lambda column: column.position)):
        both = "+".join(_typed(candidates)[:2])
        raise DataError(
            f"{table.path}: it is ambiguous which column holds the whole 1σ error of {value}: "
            f"{listed(candidates)}. Variances, and relative or 2σ errors, must first be converted "
            f"to 1σ errors. {_how('error', candidates)}"
            + f" To add errors in quadrature, write error={both}."
            * (len(candidates) > 1)
        )
    return []


def _holds_labels(column: Column, kind: str | None) -> bool:
    labels = sum(quantity_of(cell) is not None for cell in column.cells[:50])
    named = kind == "bao" and names.matches("quantity|observable", column.name)
    return named or 2 * labels >= len(column.cells[:50]) or (kind == "bao" and labels > 0)


def _kind(
    table: Table, kind: str | None, value: Column, labels: list[Column], trusted: bool
) -> str:
    """The kind that the user states or the table shows. A column chosen by hand is `trusted`."""
    evident = names.kind_of(value.name) or ("bao" if labels else None)
    if kind and evident and kind != evident and not trusted:
        sign = f"its column {value}" if names.kind_of(value.name) else "the labels of its rows"
        raise DataError(f"{table.path} holds {evident} data, by {sign}, not {kind} data.")
    if chosen := kind or evident:
        return chosen
    raise DataError(
        f"{table.path} does not say which kind of data column {value} holds. "
        f"Set the option `kind` to {', '.join(KINDS[:-1])} or {KINDS[-1]}."
    )


def _one(table: Table, role: str, columns: Sequence[Column]) -> Column:
    if len(columns) == 1:
        return columns[0]
    if columns:
        cause = f"it is ambiguous which column holds `{role}`: {listed(columns)}"
    else:
        cause = f"no column has a usual name for `{role}`, among {listed(table.columns)}"
    raise DataError(f"{table.path}: {cause}. {_how(role, columns)}")


def _how(role: str, columns: Sequence[Column] = ()) -> str:
    """The advice to choose a column, with the first of any candidates as its example."""
    example = _typed(columns)[0] if columns else "NAME"
    return f"Choose a column by name or position with the option `columns`: {role}={example}."


def _typed(columns: Sequence[Column]) -> list[str]:
    """How a user would type each column: by name where that is simple and unique."""
    unique = len({column.name for column in columns}) == len(columns)
    simple = unique and all(re.fullmatch(r"\w+", column.name) for column in columns)
    return [column.name if simple else str(column.position) for column in columns]
