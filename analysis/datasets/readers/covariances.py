"""The total covariance of a table's rows, from its errors and any matrices."""

from pathlib import Path

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.catalogue import Entry
from analysis.datasets.checks import require
from analysis.datasets.covariance import check_finite
from analysis.datasets.options import Options
from analysis.datasets.readers import agreement, releases
from analysis.datasets.readers.columns import Choice, total_given
from analysis.datasets.readers.matrices import read_matrix
from analysis.datasets.readers.table import Table
from analysis.datasets.readers.uncertainties import read_errors
from analysis.datasets.readers.units import scale_of


def errors_in(table: Table, choice: Choice, options: Options, rows: Array) -> Array:
    """The errors, in quadrature. Beside a total covariance they are only a cross-check."""
    errors, strict = np.zeros(len(rows)), not total_given(table, options)
    for column in choice.errors:
        if choice.kind == "curve" and column.unit not in ("", choice.value.unit):
            raise DataError(f"{table.path}: column {column} must be in the unit of the values.")
        scale = scale_of(column if column.unit else choice.value, choice.kind, table.path)
        part = read_errors(table, column, rows, options.asymmetric, strict)
        errors = np.hypot(errors, scale * part)
    if strict:
        place = table.place(choice.errors[0], rows)
        require(errors > 0, errors, place, "is not a positive error")
        require((errors > 1e-150) & (errors < 1e150), errors, place, "is not a usable error")
    return errors


def covariance_of(
    table: Table,
    choice: Choice,
    options: Options,
    z: Array,
    rows: Array,
    values: Array,
    errors: Array,
    known: Entry | None,
) -> Array:
    """The total covariance of the `rows` kept, of all at `z`. Matrices are in unit²."""
    square = scale_of(choice.value, choice.kind, table.path) ** 2

    def kept(path: Path | None, factor: float) -> Array:
        matrix = read_matrix(path, len(table)) if path else np.asarray(table.covariance)
        if matrix.shape != (len(table), len(table)):
            raise DataError(f"{table.path}: the covariance column has shape {matrix.shape}.")
        check_finite(matrix, str(path or table.path))
        if known:
            releases.check_order(known, z, matrix, table)
        matrix = matrix[np.ix_(rows, rows)] if len(rows) < len(table) else matrix
        return matrix if factor == 1 else factor * matrix

    if total_given(table, options):
        total = kept(path := options.covariance, square)
        if path:
            place = table.place(choice.value, rows)
            agreement.check_total(total, z[rows], values, errors, choice.kind, path, place)
        return total
    unchosen = choice.kind == "supernova" and "error" not in options.columns
    if options.systematics:
        total = kept(options.systematics, square)
        agreement.check_systematics(
            total, z[rows], values, errors, choice.kind, options.systematics
        )
    elif unchosen and agreement.are_placeholders(errors, values):
        raise DataError(
            f"{table.path}: every error is {errors[0]:g} mag, so they are placeholders. Give the "
            "total matrix with the option `covariance`."
        )
    else:
        total = np.zeros((len(rows), len(rows)))
    if options.correlation:
        correlation = kept(options.correlation, 1)
        agreement.check_correlation(correlation, options.correlation)
        correlation *= errors
        correlation *= errors[:, None]
        total += correlation
    else:
        total[np.diag_indices(len(rows))] += errors**2
    return total
