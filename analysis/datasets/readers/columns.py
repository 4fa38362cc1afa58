"""Choosing the columns of a table, or saying why the choice is the user's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from analysis.common.errors import DataError, suggestion
from analysis.datasets.checks import KINDS
from analysis.datasets.options import Options, code, summands
from analysis.datasets.readers import names
from analysis.datasets.readers.table import Column, Table, listed
from analysis.datasets.readers.text import number
from analysis.datasets.readers.uncertainties import errors_of

# Releases whose columns would be ambiguous without their documentation: the keys that identify
# each, and the keys of its value and error. Pantheon+ has no errors that are fit for a fit.
_RELEASES = [
    ({"zhd", "mbcorr", "mbcorrerrdiag"}, "mbcorr", None),
    ({"cid", "zhd", "mu", "muerrfinal"}, "mu", "muerrfinal"),
    ({"cid", "zhd", "mu", "muerr"}, "mu", "muerr"),
]
_OTHER_CURVE = " For a quantity such as fσ8, set the option `kind` to curve."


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
    correlation: Column | None


def choose(table: Table, options: Options, need_errors: bool) -> Choice:
    """The columns that the user gives by role, and the rest by their names or order."""
    given, kind = given_columns(table, options), options.kind
    free = [c for c in table.columns if not any(c in columns for columns in given.values())]
    labels = given.get("quantity", label_columns(free, options))
    free = [column for column in free if column not in labels]
    found = _by_name(table, free, kind, given) if table.headed else _by_order(table, labels, given)
    found |= {"quantity": labels, **given}
    z, value = (one(table, role, found[role]) for role in ("z", "value"))
    kind = _kind(table, kind, value, labels, trusted="value" in given)
    if "error" in found:
        errors = found["error"]
    elif release := _release(table):
        errors = named(free, release[1]) if release[1] and named([value], release[0]) else []
    else:
        errors = errors_of(table, value, [c for c in free if c is not z], need_errors)
    optional = {
        "z_helio": kind == "supernova",
        "quantity": kind in ("bao", "distance", "curve"),
        "reference": True,
        "correlation": kind == "bao",
    }
    for role, columns in given.items():
        if columns and not optional.get(role, role in ("z", "value", "error")):
            raise DataError(f"{table.path}: {kind} data have no column `{role}`.")
    others = {
        role: one(table, role, found[role]) if applies and found.get(role) else None
        for role, applies in optional.items()
    }
    return Choice(kind, z, value, errors, **others)


def total_given(table: Table, options: Options) -> bool:
    """Whether a total covariance takes the place of the table's errors."""
    return options.covariance is not None or table.covariance is not None


def given_columns(table: Table, options: Options) -> dict[str, list[Column]]:
    """The columns that the option `columns` names, by role."""
    given = {role: _find(table, role, name) for role, name in options.columns.items()}
    taken = [column for columns in given.values() for column in columns]
    if len(set(taken)) < len(taken):
        raise DataError(f"{table.path}: the option `columns` takes one column twice.")
    return given


def named(columns: Sequence[Column], pattern: str) -> list[Column]:
    """The columns whose names fit; only those of numbers, if there are any."""
    fitting = [column for column in columns if names.matches(pattern, column.name)]
    return [column for column in fitting if column.numeric] or fitting


def usual_roles(free: Sequence[Column]) -> dict[str, list[Column]]:
    """The columns that say where a row stands and where it is from."""
    return {
        "z": named(free, "zhd") or named(free, names.REDSHIFT),  # zHD: zCMB less peculiar motion
        "z_helio": named(free, names.HELIOCENTRIC),
        "reference": [c for c in free if names.matches(names.REFERENCE, c.name)][:1],
    }


def _find(table: Table, role: str, name: str) -> list[Column]:
    """The columns that a user means by a name, a position, "none" or, for errors, "a+b"."""
    exact = [column for column in table.columns if column.name == name]
    alike = [c for c in table.columns if c.name and names.key(c.name) == names.key(name)]
    if name.isdecimal() and not exact:
        exact = [column for column in table.columns if column.position == int(name)]
    if exact or alike:
        return [one(table, role, exact or alike)]
    if name.lower() == "none" and role not in ("z", "value"):
        return []
    if role.endswith("error") and len(parts := summands(name)) > 1:
        return [column for part in parts for column in _find(table, role, part)]
    known = [column.name for column in table.columns if column.name]
    hint = suggestion(name, known) if known and not name.isdecimal() else ""
    raise DataError(
        f"{table.path} has no column {name!r}, which the option `columns` gives for `{role}`. "
        + (hint or f"Positions run from 1 to {len(table.columns)}.")
    )


def _by_order(
    table: Table, labels: list[Column], given: Mapping[str, list[Column]]
) -> dict[str, list[Column]]:
    """Without a header: redshift, value and error, which must be the only numbers side by side."""
    if "z" in given and "value" in given:
        return {"error": []}
    columns = [column for column in table.columns if column not in labels]
    runs = [list(run) for numeric, run in groupby(columns, lambda c: c.numeric) if numeric]
    runs = [run for run in runs if len(run) > 1]
    roles = [role for role in ("z", "value", "error") if role not in given]
    rest = [c for run in runs for c in run if not any(c in taken for taken in given.values())]
    if (
        len(runs) != 1
        or len(runs[0]) > 3
        or not len(set(roles) - {"error"}) <= len(rest) <= len(roles)
    ):
        numeric = [column for column in columns if column.numeric]
        codes = "If a column holds BAO type codes, say what each means with the option `quantity`."
        coded = any(all(cell.isdecimal() for cell in column.cells) for column in numeric[2:])
        sides = "For the two sides of an error, write error=a+b and set the option `asymmetric`."
        signed = any(column.cells[0][:1] in ("+", "-") for column in numeric[2:])
        hints = "".join(
            f" {hint}" for hint in (table.misfit, codes * coded, sides * signed) if hint
        )
        raise DataError(
            f"{table.path} has no header, and numbers in columns {listed(numeric)}. Give the "
            f"positions of z, value and error with the option `columns`.{hints}"
        )
    return {"error": []} | {role: [column] for role, column in zip(roles, rest, strict=False)}


def _by_name(
    table: Table, free: list[Column], kind: str | None, given: Mapping[str, list[Column]]
) -> dict[str, list[Column]]:
    found = usual_roles(free)
    values = [column for column in free if names.kind_of(column.name)]
    values = [c for c in values if c.numeric] or named(free, names.ANY_VALUE) or values
    values = [column for column in values if names.kind_of(column.name) == kind] or values
    if release := _release(table):
        values = named(free, release[0])
    if kind == "distance":
        values = _less_errors(named(free, names.DISTANCE)) or values
    elif kind == "curve":
        rest = [c for c in free if c.numeric and c.name and c not in found["z"]]
        values = named(free, names.ANY_VALUE) or _less_errors(rest)
    elif "value" not in given:
        distances = named(free, f"(?!dm$)(?:{names.DISTANCE})")  # DM may be a distance modulus
        _check_values(table, values, distances, named(free, "x1|stretch"))
    correlations = named(free, rf"{names.CORRELATION}(?:d?md?h|d?hd?m|off)?")
    return found | {"value": values, "correlation": correlations}


def _less_errors(columns: list[Column]) -> list[Column]:
    def is_error(column: Column) -> bool:
        of_another = (names.is_error_of(column.name, c.name) for c in columns if c is not column)
        return names.is_error(column.name) or any(of_another)

    return [column for column in columns if not is_error(column)]


def _check_values(
    table: Table, values: list[Column], distances: list[Column], stretches: list[Column]
) -> None:
    """Refuse columns that are easily taken for usable values."""
    if distances and not values:
        raise DataError(
            f"{table.path}: column {distances[0]} holds distances, not magnitudes. Set the option "
            "`kind` to distance if they are absolute, as those of sirens are, or to bao if they "
            "are over the sound horizon. If they assume an H0, as those of supernovae often do, "
            "convert them to distance moduli, μ = 5 log10(d_L / 10 pc)."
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


def label_columns(columns: Sequence[Column], options: Options) -> list[Column]:
    """The columns that say which quantity each row holds, by a label or by the user's codes."""
    if isinstance(codes := options.quantity, Mapping):
        shares = [sum(code(cell) in codes for cell in c.cells) / len(c.cells) for c in columns]
        return [c for c, share in zip(columns, shares, strict=True) if share == max(shares) > 0]
    stated = options.kind in ("bao", "distance")
    meaning = names.distance_of if options.kind == "distance" else names.form_of

    def holds_labels(column: Column, other_senses: str) -> bool:
        words = [cell for cell in column.cells[:50] if any(map(str.isalpha, cell[:2]))]
        labels = sum(bool(meaning(x)) and not names.matches(other_senses, x) for x in words)
        titled = names.matches("quantity|observable", column.name)
        return 2 * labels >= len(column.cells[:50]) or (stated and (titled or labels > 0))

    # DA also marks the method of differential ages, and H a photometric band.
    sure = [column for column in columns if holds_labels(column, "da|hz?")]
    return sure or [column for column in columns if stated and holds_labels(column, "")]


def _kind(
    table: Table, kind: str | None, value: Column, labels: list[Column], trusted: bool
) -> str:
    """The kind that the user states or the table shows. A column chosen by hand is `trusted`."""
    evident = names.kind_of(value.name) or ("bao" if labels else None)
    if kind == "curve" or (kind == "distance" and not names.kind_of(value.name)):
        return kind
    if kind and evident and kind != evident and not trusted:
        sign = f"its column {value}" if names.kind_of(value.name) else "the labels of its rows"
        raise DataError(f"{table.path} holds {evident} data, by {sign}, not {kind} data.")
    if chosen := kind or evident:
        return chosen
    raise DataError(
        f"{table.path} does not say which kind of data column {value} holds. "
        f"Set the option `kind` to {', '.join(KINDS[:-1])} or {KINDS[-1]}."
    )


def one(table: Table, role: str, columns: Sequence[Column]) -> Column:
    """The only candidate for a role."""
    if len(columns) == 1:
        return columns[0]
    if columns:
        cause = f"it is ambiguous which column holds `{role}`: {listed(columns)}"
    else:
        cause = f"no column has a usual name for `{role}`, among {listed(table.columns)}"
    raise DataError(
        f"{table.path}: {cause}. Choose one by name or position with the option `columns`: "
        f"{role}=NAME." + _OTHER_CURVE * (role == "value" and not columns)
    )
