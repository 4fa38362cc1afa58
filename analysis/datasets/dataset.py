"""Measurements with their covariance: validated once, and never changed."""

import copy
import hashlib
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets import checks
from analysis.datasets.covariance import as_covariance, factorise


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Measurements at redshifts `z`, in the order given, with their N×N total `covariance`.

    `kind` says what the `values` are: "hubble" for H(z) or E(z), "supernova" for magnitudes or
    distance moduli, "bao" for distances over the sound horizon. Supernovae may have heliocentric
    redshifts, `z_helio`. Each BAO row needs its `quantity`: "DM", "DH" or "DV".

    `unit` is a string that astropy can parse, empty if there is none or it is unknown.
    `citations` are keys of the bibliography, and `references` name the source of each row.
    The arrays are read-only copies. `cholesky` is the lower factor of the covariance.
    """

    z: Array
    values: Array
    covariance: Array
    kind: str
    z_helio: Array | None = None
    quantity: Array | None = None
    name: str = "data"
    unit: str = ""
    description: str = ""
    citations: tuple[str, ...] = ()
    references: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    cholesky: Array = field(init=False)

    def __post_init__(self) -> None:
        checks.check_kind(self.kind)
        z = self._redshifts("z")
        checks.check_size(len(z), self.name)
        if len(z) < (least := checks.MIN_ROWS[self.kind]):
            raise DataError(
                f"{self.name} has too few rows: {len(z)}, where {self.kind} data need {least}."
            )
        if self.z_helio is not None and self.kind != "supernova":
            raise DataError(f"{self.name}: only supernovae have `z_helio`.")
        if (self.quantity is None) == (self.kind == "bao"):
            raise DataError(
                f"{self.name}: BAO data, and no others, need each row's `quantity`: DM, DH or DV."
            )
        self._set(z=z, values=checks.as_column(self.values, f"{self.name}: values", len(z)))
        self._set(citations=tuple(self.citations), notes=tuple(self.notes))
        if self.z_helio is not None:
            self._set(z_helio=self._redshifts("z_helio", len(z)))
        if self.quantity is not None:
            labels = self._labels("quantity")
            self._set(quantity=checks.as_quantities(labels, self._place("quantity")))
        if self.references is not None:
            self._set(references=self._labels("references"))
        covariance = as_covariance(self.covariance, len(z), self.name)
        self._set(covariance=covariance, cholesky=factorise(covariance, self.name))

    def __len__(self) -> int:
        return len(self.z)

    def __repr__(self) -> str:
        span = f"{self.z.min():g} ≤ z ≤ {self.z.max():g}"
        return f"<Dataset {self.name!r}: {len(self)} {self.kind} rows, {span}>"

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)  # unpickled arrays would otherwise be writeable

    @property
    def errors(self) -> Array:
        """The root of the covariance's diagonal."""
        return np.sqrt(self.covariance.diagonal())

    @property
    def checksum(self) -> str:
        """The SHA-256 of the kind and the numbers. Names and notes do not enter."""
        quantities = None if self.quantity is None else self.quantity.tolist()
        digest = hashlib.sha256(f"{self.kind} {len(self)} {quantities}".encode())
        for array in (self.z, self.values, self.covariance, self.z_helio):
            if array is not None:
                digest.update(np.ascontiguousarray(array, dtype="<f8").data)
        return digest.hexdigest()

    def whiten(self, columns: Array) -> Array:
        """L⁻¹ times the columns, where L Lᵀ is the covariance: their errors become independent."""
        from scipy.linalg import solve_triangular

        return solve_triangular(self.cholesky, columns, lower=True, check_finite=False)

    def with_values(self, values: Array) -> "Dataset":
        """A mock, named as one: other values with the same redshifts, covariance and factor."""
        mock = copy.copy(self)
        name = f"{self.name} (mock)"
        mock._set(name=name, values=checks.as_column(values, f"{name}: values", len(self)))
        return mock

    def cut(self, z_min: float | None = None, z_max: float | None = None) -> "Dataset":
        """The rows with z_min ≤ z ≤ z_max, and their part of the covariance."""
        keep, name = redshift_cut(self.z, z_min, z_max, self.name)
        if len(keep) == len(self):
            return self
        return replace(
            self,
            name=name,
            z=self.z[keep],
            values=self.values[keep],
            covariance=self.covariance[np.ix_(keep, keep)],
            z_helio=None if self.z_helio is None else self.z_helio[keep],
            quantity=None if self.quantity is None else self.quantity[keep],
            references=self.references and tuple(self.references[i] for i in keep),
        )

    def _set(self, **fields: Any) -> None:
        for name, value in fields.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, name, value)

    def _place(self, column: str) -> checks.Place:
        return lambda index: f"{self.name}: {column}, row {index + 1}"

    def _redshifts(self, column: str, rows: int | None = None) -> Array:
        z = checks.as_column(getattr(self, column), f"{self.name}: {column}", rows)
        checks.check_redshifts(z, self.kind, self._place(column))
        return z

    def _labels(self, column: str) -> tuple[str, ...]:
        labels = getattr(self, column)
        if np.shape(labels) != (len(self),):
            raise DataError(f"{self.name}: {column} needs one entry for each of {len(self)} rows.")
        return tuple(map(str, labels))


def redshift_cut(
    z: Array, z_min: float | None, z_max: float | None, name: str
) -> tuple[Array, str]:
    """The indices of the rows with z_min ≤ z ≤ z_max, and a name that tells of any cut."""
    keep, span = np.ones(len(z), dtype=bool), "z"
    for option, limit in (("z_min", z_min), ("z_max", z_max)):
        real = isinstance(limit, Real) and not isinstance(limit, bool) and not np.isnan(limit)
        if limit is not None and not real:
            raise DataError(f"The option `{option}` must be a number, not {limit!r}.")
    if z_min is not None:
        keep, span = keep & (z >= z_min), f"{z_min:g} ≤ {span}"
    if z_max is not None:
        keep, span = keep & (z <= z_max), f"{span} ≤ {z_max:g}"
    if not keep.any():
        raise DataError(f"{name} has no rows with {span}: it spans {z.min():g} to {z.max():g}.")
    return np.flatnonzero(keep), name if keep.all() else f"{name} (cut to {span})"
