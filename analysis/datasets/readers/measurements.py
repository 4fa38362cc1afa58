"""From a table, and any matrix, to a Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets import checks
from analysis.datasets.catalogue import recognise
from analysis.datasets.checks import USUAL_H
from analysis.datasets.covariance import check_finite
from analysis.datasets.dataset import Dataset, origin_of, redshift_cut
from analysis.datasets.options import Options
from analysis.datasets.readers import plausibility
from analysis.datasets.readers.columns import Choice, choose
from analysis.datasets.readers.formats import read_table
from analysis.datasets.readers.matrices import read_matrix
from analysis.datasets.readers.table import Table
from analysis.datasets.readers.text import number
from analysis.datasets.readers.units import STANDARD, scale_of


@dataclass(frozen=True)
class Reading:
    """A data set, with how it was read: pairs of a topic and what was done about it."""

    data: Dataset
    steps: Sequence[tuple[str, str]] = ()


def read_measurements(path: Path, options: Options, label: str, **about: Any) -> Reading:
    """Read a table. Rows outside the options' cut need only a redshift.

    The set is named by `label` and the cut, unless `about`, its descriptive fields, has a name.
    """
    asked = [part for text in options.columns.values() for part in (text, *text.split("+"))]
    table = read_table(path, asked)
    has_total = options.covariance is not None or table.covariance is not None
    if has_total and options.systematics:
        raise DataError(
            f"{path} has a total covariance already, so the option `systematics` would count "
            "errors twice. Give either a total, or systematics to add to the table's errors."
        )
    choice = choose(table, options.kind, options.columns, need_errors=not has_total)
    z = table.numbers(choice.z, np.arange(len(table)))
    columns = [choice.z, choice.value, *table.columns]
    known = recognise(len(table), lambda: (sum(map(number, c.cells)) / len(z) for c in columns))
    z_min, notes = options.z_min, list(known.notes if known else ())
    if known and z_min is None and (z_min := known.z_min):
        notes.append(
            f"{(z < z_min).sum()} rows below z = {z_min:g} are left out. Set z_min to choose."
        )
    rows, name = redshift_cut(z, z_min, options.z_max, label)
    checks.check_redshifts(z[rows], choice.kind, table.place(choice.z, rows))
    scale = scale_of(choice.value, choice.kind, path)
    values = scale * table.numbers(choice.value, rows)
    extras = _extras(table, choice, rows)
    errors = _errors(table, choice, rows, scale, strict=not has_total)
    covariance = _covariance(table, options, rows, errors, scale)
    unitless = choice.kind == "hubble" and not USUAL_H[0] < np.median(values) < USUAL_H[1]
    extras |= {"notes": notes, "z_min": options.z_min}
    if known:
        extras["origin"] = origin = origin_of(known.name, covariance)
        origin["group"] = rows[origin["group"]]
    about = {"name": name, "unit": "" if unitless else STANDARD[choice.kind], **extras, **about}
    try:
        data = Dataset(z[rows], values, covariance, choice.kind, **about)
    except DataError as error:
        matrix = options.covariance or options.systematics
        raise DataError(f"{error} The matrix is {matrix}." if matrix else str(error)) from None
    if options.covariance:
        plausibility.check_total(data.covariance.diagonal(), errors, options.covariance)
    plausibility.check_values(data, table.place(choice.z, rows), table.place(choice.value, rows))
    return Reading(data, _steps(table, choice, options, scale))


def _extras(table: Table, choice: Choice, rows: Array) -> dict[str, Any]:
    """The heliocentric redshifts, BAO quantities and references, where the table has them."""
    extras: dict[str, Any] = {}
    if column := choice.z_helio:
        z_helio = table.numbers(column, rows)
        if z_helio.any():  # some releases fill the column with zeros
            checks.check_redshifts(z_helio, choice.kind, table.place(column, rows))
            extras["z_helio"] = z_helio
    if column := choice.quantity:
        labels = [column.cells[row] for row in rows]
        extras["quantity"] = checks.as_quantities(labels, table.place(column, rows))
    elif choice.kind == "bao":
        if checks.quantity_of(choice.value.name) is None:
            raise DataError(
                f"{table.path} does not say which BAO distance each row holds. Add a column "
                "`quantity` of DM, DH or DV, or name the values DM/rd, DH/rd or DV/rd."
            )
        extras["quantity"] = [choice.value.name] * len(rows)
    if column := choice.reference:
        extras["references"] = [column.cells[row] for row in rows]
    return extras


def _errors(table: Table, choice: Choice, rows: Array, scale: float, strict: bool) -> Array:
    """The errors, in quadrature. Beside a total covariance they are only a cross-check."""
    errors = np.zeros(len(rows))
    for column in choice.errors:
        if strict:
            part = table.numbers(column, rows)
            good = part > 0 if len(choice.errors) == 1 else part >= 0
            checks.require(good, part, table.place(column, rows), "is not a positive error")
        else:
            part = np.array([number(column.cells[row]) for row in rows])
        factor = scale_of(column, choice.kind, table.path) if column.unit else scale
        errors = np.hypot(errors, factor * part)
    if strict:
        place = table.place(choice.errors[0], rows)
        checks.require((errors > 1e-150) & (errors < 1e150), errors, place, "is not a usable error")
    return errors


def _covariance(table: Table, options: Options, rows: Array, errors: Array, scale: float) -> Array:
    """The total covariance of the rows kept. A matrix is in the square of the values' unit."""
    path = options.covariance or options.systematics
    matrix = read_matrix(path, len(table)) if path else table.covariance
    if matrix is None:
        return np.diag(errors**2)
    if matrix.shape != (len(table), len(table)):
        raise DataError(f"{table.path}: the covariance column has shape {matrix.shape}, no square.")
    check_finite(matrix, str(path or table.path))
    if len(rows) < len(table):
        matrix = matrix[np.ix_(rows, rows)]
    if scale != 1:
        matrix *= scale**2
    if options.systematics:
        plausibility.check_systematics(matrix.diagonal(), errors, options.systematics)
        matrix[np.diag_indices(len(rows))] += errors**2
    return matrix


def _steps(table: Table, choice: Choice, options: Options, scale: float) -> list[tuple[str, str]]:
    """What was taken from where, for `describe`."""
    total = options.covariance or (table.covariance is not None and "the table's own column")
    roles = {
        "z": [choice.z],
        "value": [choice.value],
        "error": [] if total else choice.errors,
        "z_helio": [choice.z_helio],
        "quantity": [choice.quantity],
        "reference": [choice.reference],
    }
    header = "with a header" if table.headed else "without a header"
    steps = [("format", f"{table.form}, {header}, {len(table)} rows")]
    for role, columns in roles.items():
        if taken := [f"column {column}" for column in columns if column]:
            steps.append((role, " and ".join(taken) + ", in quadrature" * (len(taken) > 1)))
    used = [column for columns in roles.values() for column in columns]
    if unused := [str(c) for c in table.columns if c not in used and any(c.cells)]:
        steps.append(("not used", ", ".join(unused)))
    if scale != 1:
        steps.append(("converted", f"from {choice.value.unit!r}, by a factor of {scale:.6g}"))
    added = f", plus the systematics in {options.systematics}" if options.systematics else ""
    steps.append(
        ("covariance", f"the total, from {total}" if total else f"the errors squared{added}")
    )
    return steps
