"""BAO as papers print them, with a column for each quantity, unfolded to one measurement a row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from analysis.common.errors import DataError
from analysis.datasets.checks import QUANTITIES
from analysis.datasets.options import Options
from analysis.datasets.readers import names
from analysis.datasets.readers.bao import CONVERSIONS, PAIRS
from analysis.datasets.readers.columns import Choice, given_columns, label_columns, one, usual_roles
from analysis.datasets.readers.table import Column, Table
from analysis.datasets.readers.text import BLANK, number
from analysis.datasets.readers.uncertainties import as_one, errors_of
from analysis.datasets.readers.units import scale_of

# What may follow r, rho or corr in the name of each pair's correlation.
_SUBSCRIPTS = {
    (
        "DM",
        "DH",
    ): r"(?:of|between)?(?:d?m(?:overrd|rd)?(?:and)?d?h|d?hd?m|d?ad?h|off)(?:overrd|rd)?",
    ("DV", "FAP"): r"d?v(?:d?md?h|f?ap)",
}


def unfold(table: Table, options: Options) -> tuple[Table, Choice] | None:
    """The table and its columns, if their names say which BAO quantities they hold."""
    if options.kind not in (None, "bao") or "quantity" in options.columns:
        return None
    table = _parted(table)
    given = given_columns(table, options)
    free = [c for c in table.columns if not any(c in columns for columns in given.values())]
    every = _bao_columns(table.columns, options)
    every = [column for column in every if column in (*free, *given.get("value", ()))]
    labels = {given[role][0]: role for role in QUANTITIES["bao"] if given.get(role)}
    if not labels:
        labels = {c: c.name for c in every if c in given.get("value", every)}
        labels = {c: label for c, label in labels.items() if _quantity(label) not in given}
    if not labels or label_columns(free, replace(options, kind=None)):
        return None
    labels = dict(sorted(labels.items(), key=lambda item: item[0].position))
    found = usual_roles(free) | given
    errors = {c: _errors(table, c, labels, every, free, given, options) for c in labels}
    skips = len(every) > 1 and len(labels) < len(every)  # rows of the quantities not asked for
    entries = []
    for row in range(len(table)):
        held = [
            c for c in labels if not all(BLANK.fullmatch(p.cells[row]) for p in (c, *errors[c]))
        ]
        entries += [(row, column) for column in held or list(labels)[: not skips]]
    if not entries:
        raise DataError(f"{table.path}: the columns that were asked for are empty.")
    rows = [row for row, _ in entries]
    blank = Column(0, "", [""] * len(table))

    def gathered(sources: Sequence[Column]) -> Column:
        cells = [source.cells[row] for row, source in zip(rows, sources, strict=True)]
        filled = next((source for source in sources if source is not blank), blank)
        return Column(0, "", cells, filled.unit, [filled if s is blank else s for s in sources])

    zero = replace(blank, cells=["0"] * len(table))
    parts = [
        gathered([errors[c][n] if n < len(errors[c]) else zero for _, c in entries])
        for n in range(max(map(len, errors.values())))
    ]
    used = [*every, *labels, *(column for columns in errors.values() for column in columns)]
    pairs = _correlations(table, [c for c in free if c not in used], given, labels)
    correlations = [pairs.get(_quantity(labels[column]), blank) for _, column in entries]
    whole = {c: replace(c, cells=[c.cells[row] for row in rows]) for c in table.columns}
    choice = Choice(
        kind="bao",
        z=whole[one(table, "z", found["z"])],
        value=gathered([column for _, column in entries]),
        errors=parts,
        z_helio=None,
        quantity=Column(0, "", [labels[c] for _, c in entries], sources=[c for _, c in entries]),
        reference=whole[found["reference"][0]] if found["reference"] else None,
        correlation=gathered(correlations) if pairs else None,
    )
    places = [table.places[row] for row in rows]
    return replace(table, columns=list(whole.values()), places=places), choice


def _quantity(label: str) -> str:
    return CONVERSIONS[names.form_of(label) or ""].quantity


def _parted(table: Table) -> Table:
    """The table, with DESI's one column for "r or DV/rd" made two: a DV has an error."""
    columns = list(table.columns)
    for index, (both, error) in enumerate(pairwise(table.columns)):
        if names.matches(f"(?:r|rho)or{names.FORMS['DV']}", both.name):
            cells = list(zip(both.cells, map(BLANK.fullmatch, error.cells), strict=True))
            columns[index] = replace(both, name="DV/rd", cells=["" if r else c for c, r in cells])
            columns.append(replace(both, name="r", cells=[c if r else "" for c, r in cells]))
    return replace(table, columns=columns)


def _bao_columns(columns: Sequence[Column], options: Options) -> list[Column]:
    """The columns of BAO values. A bare H or DM means other things too, so it needs company."""
    if not options.kind and any(names.kind_of(c.name) in names.VALUES for c in columns):
        return []
    found = [c for c in columns if names.form_of(c.name) and c.numeric]
    found = [c for c in found if options.fiducial_rd or not names.matches("hz?", c.name)]
    found = [
        c for c in found if not any(names.is_error_of(c.name, v.name) for v in found if v is not c)
    ]
    if any(names.kind_of(column.name) for column in found):  # then others need errors to count
        owners = _owners(columns).values()
        found = [
            column
            for column in found
            if names.kind_of(column.name)
            or column in owners
            or any(_speaks_of(c.name, column.name) for c in columns if c not in found)
        ]
    if len(found) == 1 and not options.kind and names.matches("d.z?", found[0].name):
        return []
    return found


def _errors(
    table: Table,
    value: Column,
    labels: Mapping[Column, str],
    every: Sequence[Column],
    free: Sequence[Column],
    given: Mapping[str, list[Column]],
    options: Options,
) -> Sequence[Column]:
    """One quantity's errors: those named after it, or the nameless ones that follow it."""
    role = f"{_quantity(labels[value])}_error" if len(labels) > 1 else "error"
    if len(labels) > 1 and given.get("error"):
        raise DataError(
            f"{table.path} has several BAO quantities in a row, and each has its own error. In "
            "the option `columns`, their roles are DM_error, DH_error, DV_error and FAP_error."
        )
    columns = given.get(f"{_quantity(labels[value])}_error", given.get("error"))
    if columns is None:
        rivals = [c for c in (*every, *labels) if c is not value]
        owners = _owners(table.columns)
        by_place = all(column in owners.values() for column in (*every, *labels))
        ours = [
            c
            for c in free
            if c not in rivals
            and (not by_place or owners.get(c, value) is value)
            and not any(_speaks_of(c.name, rival.name) for rival in rivals)
        ]
        if rivals and not by_place:
            ours = [column for column in ours if not _nameless(column.name)]
        columns = errors_of(table, value, ours, not options.covariance, role)
    if not columns and len(labels) > 1:
        raise DataError(
            f"{table.path}: column {value} has no errors. Name them with the option `columns`: "
            f"{role}=NAME. If there is only a matrix, list one measurement a row, in its order."
        )
    if len(labels) > 1 and any(scale_of(c, "bao", table.path) != 1 for c in (value, *columns)):
        raise DataError(f"{table.path}: beside other quantities, {value} must be in degrees.")
    return as_one(columns, options.asymmetric)


def _nameless(name: str) -> bool:
    return names.is_error_of(names.unsided(name), "value")


def _speaks_of(name: str, value: str) -> bool:
    """Whether this is any error, whole or part, of that value and no other."""
    bare = re.sub(r"(?i)stat(?:istical)?|sys(?:t|tematic)?", " ", names.unsided(name))
    named = names.is_error_of(bare, value) or names.is_error_of(f"{bare} error", value)
    return named and bool(names.subject_of(bare) or not names.is_error(bare)) and bool(bare.strip())


def _owners(columns: Sequence[Column]) -> dict[Column, Column]:
    """For each error that does not say whose it is, the column of numbers that it follows."""
    owners, owner = {}, None
    for column in columns:
        if _nameless(column.name) and owner:
            owners[column] = owner
        elif not names.is_error(column.name):
            owner = column if column.numeric else None
    return owners


def _correlations(
    table: Table,
    free: list[Column],
    given: Mapping[str, list[Column]],
    labels: Mapping[Column, str],
) -> dict[str, Column]:
    """By quantity, the column of its correlation with the other quantity of its pair."""
    held = {_quantity(label) for label in labels.values()}
    pairs = [pair for pair in PAIRS if held >= set(pair)]
    found: dict[str, Column] = {}
    for pair in pairs:
        unsaid = "?" if pair == pairs[0] else ""
        word, subscript = names.CORRELATION, f"(?:{_SUBSCRIPTS[pair]})"
        pattern = f"{word}{subscript}{unsaid}|{subscript}{word}"
        columns = [column for column in free if names.matches(pattern, column.name)]
        if unsaid and "correlation" in given:
            columns = given["correlation"]
        elif unsaid and not columns:
            _refuse_likely(table, free)
        found |= dict.fromkeys(pair, one(table, "correlation", columns)) if columns else {}
    return found


def _refuse_likely(table: Table, free: Sequence[Column]) -> None:
    """Refuse to pass over a column that looks like correlations, whatever its name."""
    for column in free:
        cells = [number(cell) for cell in column.cells if not BLANK.fullmatch(cell)]
        if cells and all(abs(cell) < 1 for cell in cells) and min(cells) < 0:
            raise DataError(
                f"{table.path}: column {column} may hold the correlation of the two quantities in "
                "a row. Say so with the option `columns`: correlation=NAME, or else set it to none."
            )
