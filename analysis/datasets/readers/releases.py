"""Publishers' files that are given by path, and what is known to go wrong with them."""

from math import isclose

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.catalogue import Entry, catalogue, recognise
from analysis.datasets.options import Options
from analysis.datasets.readers import names
from analysis.datasets.readers.table import Table
from analysis.datasets.readers.text import number

_PANTHEON_PLUS = {"zhd", "mbcorr", "mbcorrerrdiag"}  # these mark any selection of its rows
_DES = {"zhd", "mu", "muerr", "muerrsys", "probiabeams"}  # other surveys may use them too


def identify(table: Table) -> Entry | None:
    """The catalogue set that this table is a copy of."""
    if {names.key(column.name) for column in table.columns} >= _PANTHEON_PLUS:
        return catalogue()["pantheon-plus"]
    columns = [c for c in table.columns if not c.name or names.is_measure(c.name)]
    return recognise(len(table), lambda: (sum(map(number, c.cells)) / len(table) for c in columns))


def cautions(table: Table, known: Entry | None, options: Options) -> list[str]:
    """Refuse a release without the matrix that it needs. One used so on purpose gets a caution."""
    if known is None and {names.key(column.name) for column in table.columns} >= _DES:
        # Another of SNANA's tables, whose matrix may well be of systematics alone.
        needed, release = not options.systematics, "has the layout of des-dovekie"
    else:
        needed, release = (
            bool(known and known.covariance),
            f"is the table of {known and known.name}",
        )
    if options.covariance or table.covariance is not None:
        return []
    if needed and (options.systematics or "error" not in options.columns):
        cause = "would count errors twice as `systematics`" if options.systematics else "is needed"
        raise DataError(
            f"{table.path} {release}, whose total matrix {cause}. Load the catalogue's "
            f"{known.name if known else 'des-dovekie'!r}, or give the total matrix with the option "
            "`covariance`."
        )
    if needed or (known and known.systematics and not options.systematics):
        return ["The release's covariance matrix is not used, so the errors are incomplete."]
    return []


def check_order(known: Entry, z: Array, matrix: Array, table: Table) -> None:
    """Refuse the release's own matrix beside its table in another order."""
    errors = np.sqrt(np.abs(matrix.diagonal()))
    if (
        known.pairing
        and isclose(errors.mean(), known.pairing[0], rel_tol=1e-4)
        and not isclose(np.mean(z * errors), known.pairing[1], rel_tol=2e-3)  # zCMB for zHD passes
    ):
        raise DataError(
            f"{table.path} has the rows of {known.name} in another order than its matrix. Load the "
            f"catalogue's {known.name!r}, or use the table as it was published."
        )
