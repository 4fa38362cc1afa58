"""From a table, and any matrix, to a Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets import checks
from analysis.datasets.catalogue import Entry, recognise
from analysis.datasets.dataset import Dataset, origin_of, redshift_cut
from analysis.datasets.options import MATRICES, Options, code, summands
from analysis.datasets.readers import bao, names, plausibility, releases
from analysis.datasets.readers.columns import Choice, choose, total_given
from analysis.datasets.readers.covariances import covariance_of, errors_in
from analysis.datasets.readers.formats import read_table
from analysis.datasets.readers.table import Table
from analysis.datasets.readers.uncertainties import as_one
from analysis.datasets.readers.units import STANDARD, scale_of
from analysis.datasets.readers.wide import unfold


@dataclass(frozen=True)
class Reading:
    """A data set, with how it was read: pairs of a topic and what was done about it."""

    data: Dataset
    steps: Sequence[tuple[str, str]] = ()


def read_measurements(
    path: Path, options: Options, label: str, entry: Entry | None = None
) -> Reading:
    """Read a user's table, or a catalogue `entry`'s. Rows outside the cut need only a redshift."""
    asked = [part for text in options.columns.values() for part in (text, *summands(text))]
    table = read_table(path, asked, options.sheet)
    known = entry or releases.identify(table)
    notes = [*(known.notes if known else ()), *releases.cautions(table, known, options)]
    table, choice = _columns(table, options)
    kind, labels = choice.kind, _labels(table, choice, options)

    every_z = table.numbers(choice.z, np.arange(len(table)))
    z_min = options.z_min
    if known and z_min is None and (z_min := known.z_min) and (near := np.sum(every_z < z_min)):
        notes.append(f"{near} rows below z = {z_min:g} are left out, since no `z_min` was given.")
    rows, name = redshift_cut(every_z, z_min, options.z_max, label)
    if kind == "bao":
        growth = np.array([names.matches(names.GROWTH, labels[row]) for row in rows])
        if growth.any() and not growth.all():
            notes.append(f"{growth.sum()} growth row(s), such as fσ8, are left out.")
            rows = rows[~growth]
    z, place = every_z[rows], table.place(choice.value, rows)
    checks.check_redshifts(z, kind, table.place(choice.z, rows))

    scale = scale_of(choice.value, kind, path)
    values = scale * table.numbers(choice.value, rows)
    errors = errors_in(table, choice, options, rows)
    if options.asymmetric:
        plausibility.check_sides(values, errors, place)
    covariance = covariance_of(table, choice, options, every_z, rows, values, errors, known)
    quantity = np.array(labels)[rows] if kind in checks.QUANTITIES else None
    if kind == "bao":
        given = bao.Rows(rows, z, np.array(labels)[rows], values, covariance)
        standard, more = bao.standardise(given, errors, table, choice, options)
        rows, z, quantity, values, covariance = standard
        notes, place = notes + more, table.place(choice.value, rows)
        known = known or recognise(len(z), lambda: (z.mean(), values.mean()))

    about = _about(table, choice, rows, values)
    about.update(name=name, notes=notes, quantity=quantity, z_min=options.z_min)
    if known:
        about |= {"citations": known.citations, "origin": origin_of(known.name, covariance, rows)}
    if entry:
        about |= {"name": entry.name, "description": entry.description, "notes": entry.notes}
    try:
        data = Dataset(z, values, covariance, kind, **about)
    except DataError as error:
        matrix = options.covariance or options.correlation or options.systematics
        raise DataError(f"{error} The matrix is {matrix}." if matrix else str(error)) from None
    # A file's own label DM, DH, DV or FAP is believed. What we or the user inferred is checked.
    stated = kind == "bao" and all(checks.quantity_of(labels[row]) for row in rows)
    # A column called just DM may also hold distance moduli.
    stated &= not any(names.matches("dm", column.name) for column in choice.value.sources[:1])
    inferred = options.quantity or options.fiducial_rd or options.columns.keys() & bao.CONVERSIONS
    if kind in checks.QUANTITIES and (inferred or not stated):
        plausibility.check_quantities(data, place)
    plausibility.check_values(data, table.place(choice.z, rows), place)
    if not known and not total_given(table, options):
        plausibility.check_repeats(data, [table.places[row] for row in rows], path)
    return Reading(data, _steps(table, choice, options, scale))


def _columns(table: Table, options: Options) -> tuple[Table, Choice]:
    """The table with one measurement a row, and its columns. Options must all have a use."""
    has_total = total_given(table, options)
    if has_total and (options.systematics or options.correlation):
        raise DataError(
            f"{table.path} has a total covariance already, so `systematics` or `correlation` "
            "would count errors twice. Give either a total, or those with the table's errors."
        )
    asked = options.quantity
    of_bao = (
        names.form_of(asked) and not names.distance_of(asked) if isinstance(asked, str) else asked
    )
    if not options.kind and (options.fiducial_rd or of_bao):
        options = replace(options, kind="bao")
    table, choice = unfold(table, options) or (table, choose(table, options, not has_total))
    if not choice.errors and not has_total:
        raise DataError(
            f"{table.path} has no column of errors that can be used. Give the total matrix with "
            "the option `covariance`, or name a column with the option `columns`: error=NAME."
        )
    for option, kinds in {"quantity": checks.QUANTITIES, "fiducial_rd": ["bao"]}.items():
        if getattr(options, option) and choice.kind not in kinds:
            raise DataError(f"{table.path}: {choice.kind} data have no use for `{option}`.")
    value = replace(choice.value, unit=options.unit) if options.unit else choice.value
    if (
        choice.value.unit
        and len({scale_of(c, choice.kind, table.path) for c in (value, choice.value)}) > 1
    ):
        raise DataError(
            f"{table.path}: column {value} is in {choice.value.unit}, not {value.unit}."
        )
    return table, replace(choice, value=value, errors=as_one(choice.errors, options.asymmetric))


def _labels(table: Table, choice: Choice, options: Options) -> Sequence[str]:
    """What each row holds, by its label or code, the column's name or the option `quantity`."""
    kind, asked = choice.kind, options.quantity
    labels = choice.quantity.cells if choice.quantity else [choice.value.name] * len(table)
    if kind == "curve" and len(set(labels)) > 1:
        raise DataError(
            f"{table.path}: a curve is one quantity, but column {choice.quantity} has several."
        )
    if kind not in checks.QUANTITIES:
        return labels
    meaning = names.form_of if kind == "bao" else names.distance_of
    if isinstance(asked, str):
        if other := next((x for x in labels if meaning(x) not in (None, meaning(asked))), None):
            raise DataError(
                f"{table.path} holds {other!r}, but the option `quantity` is {asked!r}."
            )
        labels = [x if names.matches(names.GROWTH, x) else asked for x in labels]
    elif asked and choice.quantity:
        labels = [asked.get(code(label), label) for label in labels]
    elif asked:
        raise DataError(f"{table.path}: no column holds the codes that the option `quantity` maps.")
    elif not choice.quantity and not meaning(choice.value.name):
        raise DataError(
            f"{table.path} does not say which {'BAO distance' if kind == 'bao' else kind} each row "
            f"holds. Set the option `quantity` to the one of {', '.join(checks.QUANTITIES[kind])} "
            "that they all hold, or to the meaning of each type code."
        )
    return labels if kind == "bao" else [meaning(label) or label for label in labels]


def _about(table: Table, choice: Choice, rows: Array, values: Array) -> dict[str, Any]:
    """The unit, and the heliocentric redshifts and references where the table has them."""
    low, high = checks.USUAL_H
    unitless = choice.kind == "hubble" and not low < np.median(values) < high
    unit = choice.value.unit if choice.kind == "curve" else STANDARD[choice.kind]
    about: dict[str, Any] = {"unit": "" if unitless else unit}
    if column := choice.z_helio:
        z_helio = table.numbers(column, rows)
        if z_helio.any():  # some releases fill the column with zeros
            checks.check_redshifts(z_helio, choice.kind, table.place(column, rows))
            about["z_helio"] = z_helio
    if column := choice.reference:
        about["references"] = [column.cells[row] for row in rows]
    return about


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
        "correlation": [] if total or options.correlation else [choice.correlation],
    }
    header = "with a header" if table.headed else "without a header"
    steps = [("format", f"{table.form}, {header}, {len(set(table.places))} rows")]
    for role, columns in roles.items():
        if taken := [f"column {column}" for column in columns if column]:
            steps.append((role, " and ".join(taken) + ", in quadrature" * (len(taken) > 1)))
    taken_from = [s for columns in roles.values() for c in columns if c for s in c.sources or [c]]
    used = {position for column in taken_from for position in (column.position, column.partner)}
    if unused := [str(c) for c in table.columns if c.position not in used and any(c.cells)]:
        steps.append(("not used", ", ".join(unused)))
    if scale != 1:
        steps.append(("converted", f"from {choice.value.unit!r}, by a factor of {scale:.6g}"))
    if options.asymmetric and not total:
        steps.append(("asymmetric", f"the {options.asymmetric} of an error's two sides"))
    added = [f", with the {m} in {path}" for m in MATRICES[1:] if (path := getattr(options, m))]
    steps.append(
        (
            "covariance",
            f"the total, from {total}" if total else "the errors squared" + "".join(added),
        )
    )
    return steps
