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

# Where a row came from: a catalogue name, or the digest of a user's set; and the first row of
# that set with which it is correlated, so that rows of different groups are independent.
ORIGIN = np.dtype([("set", "U32"), ("group", int)])


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Measurements at redshifts, in the order given, with their total covariance.

    `data[rows]` is the set of the rows that a boolean mask, indices, a slice or one index picks.

    Parameters
    ----------
    z, values : array_like
        One or more redshifts, and what was measured at each.
    covariance : array_like
        The N×N total covariance of the values.
    kind : str
        "hubble" for H(z) or E(z); "supernova" for magnitudes or distance moduli; "bao" for
        distances over the sound horizon; "distance" for distances in Mpc; "cmb" for the compressed
        microwave background, whose `z` is only a label; "curve" for any y(z).
    z_helio : array_like, optional
        The heliocentric redshifts of supernovae.
    quantity : str or sequence of str, optional
        What all rows measure, or each. BAO need "DM", "DH", "DV" or "FAP" (D_M/D_H), and
        distances need "DL", "DA" or "DM". The CMB needs "theta_star", "omega_b" or "omega_bc".
    name, description : str, optional
        What results call the set, and what it is.
    unit : str, optional
        A unit that astropy can parse; empty if there is none, or it is unknown.
    citations : sequence of str, optional
        Keys of the bibliography.
    references : sequence of str, optional
        The source of each row.
    notes : sequence of str, optional
        Cautions, which every result from the set repeats.
    z_min : float, optional
        The lower cut that was asked for, which `load` and `cut` record. Without one,
        `reconstruct` leaves out supernovae below z = 0.01.
    origin : ndarray, optional
        Which set each row came from, as `load`, cuts and `join` record it, so that no object is
        counted twice.
    cepheid_modulus : array_like, optional
        For each supernova that is a calibrator, its host's distance modulus; NaN for the others.
        The covariance must hold its error. A cut in redshift keeps the calibrators.

    Attributes
    ----------
    cholesky : ndarray
        The lower factor of the covariance. Like every array here, it is a read-only copy.

    Examples
    --------
    >>> point = Dataset([0.75], [105.0], [[10.8**2]], kind="hubble")
    >>> len(point[point.z < 1])
    1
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
    z_min: float | None = None
    origin: Array | None = None
    cepheid_modulus: Array | None = None
    cholesky: Array = field(init=False)

    __iter__ = None  # or `*data` would quietly pass each row as an independent set

    def __post_init__(self) -> None:
        checks.check_kind(self.kind)
        z = self._redshifts("z")
        checks.check_size(len(z), self.name)
        if not len(z):
            raise DataError(f"{self.name} has no rows.")
        if self.z_helio is not None and self.kind != "supernova":
            raise DataError(f"{self.name}: only supernovae have `z_helio`.")
        if self.quantity is None and self.kind in checks.QUANTITIES:
            choices = ", ".join(checks.QUANTITIES[self.kind])
            raise DataError(f"{self.name}: {self.kind} data need each row's `quantity`: {choices}.")
        if self.quantity is not None and self.kind not in checks.QUANTITIES:
            raise DataError(f"{self.name}: only BAO, distances and the CMB have a `quantity`.")
        if self.kind == "distance":
            if self.unit not in ("", "Mpc"):
                raise DataError(f"{self.name}: distances must be in Mpc, not in {self.unit}.")
            self._set(unit="Mpc")
        self._set(z=z, values=checks.as_column(self.values, f"{self.name}: values", len(z)))
        self._set(citations=tuple(self.citations), notes=tuple(self.notes))
        if self.z_helio is not None:
            self._set(z_helio=self._redshifts("z_helio", len(z)))
        if self.quantity is not None:
            if isinstance(self.quantity, str):
                self._set(quantity=[self.quantity] * len(z))
            labels = self._labels("quantity")
            self._set(quantity=checks.as_quantities(labels, self._place("quantity"), self.kind))
        if self.cepheid_modulus is not None:
            self._set(cepheid_modulus=self._cepheids())
        if self.origin is not None and len(self.origin) != len(z):
            raise DataError(f"{self.name}: origin needs one entry for each of {len(z)} rows.")
        self._set(origin=self.origin)
        if self.references is not None:
            self._set(references=self._labels("references"))
        covariance = as_covariance(self.covariance, len(z), self.name)
        self._set(covariance=covariance, cholesky=factorise(covariance, self.name))

    def __len__(self) -> int:
        return len(self.z)

    def __getitem__(self, rows: Any) -> "Dataset":
        try:
            keep = np.atleast_1d(np.arange(len(self))[rows])
        except (IndexError, TypeError, ValueError) as error:
            raise DataError(
                f"{self.name}: pick from its {len(self)} rows by a boolean mask, indices or a "
                f"slice ({error})."
            ) from None
        if keep.ndim != 1 or len(np.unique(keep)) < len(keep):
            raise DataError(f"{self.name}: pick each row at most once, in one list or mask.")
        part = f" ({len(keep)} of {len(self)} rows)" if len(keep) < len(self) else ""
        return self._rows(keep, self.name + part)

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
    def calibrators(self) -> Array:
        """Which rows have a `cepheid_modulus`."""
        if self.cepheid_modulus is None:
            return np.zeros(len(self), dtype=bool)
        return ~np.isnan(self.cepheid_modulus)

    @property
    def checksum(self) -> str:
        """The SHA-256 of the kind and the numbers. Names and notes do not enter."""
        quantities = None if self.quantity is None else self.quantity.tolist()
        digest = hashlib.sha256(f"{self.kind} {len(self)} {quantities}".encode())
        for array in (self.z, self.values, self.covariance, self.z_helio, self.cepheid_modulus):
            if array is not None:
                digest.update(np.ascontiguousarray(array, dtype="<f8").data)
        return digest.hexdigest()

    @property
    def origins(self) -> Array:
        """The `origin` of each row. A set that records none is the origin of its own rows."""
        if self.origin is not None:
            return self.origin
        digest = hashlib.sha256(self.z.tobytes() + self.values.tobytes()).hexdigest()
        return origin_of(digest, self.covariance, np.arange(len(self)))

    def whiten(self, columns: Array) -> Array:
        """L⁻¹ times the columns, where L Lᵀ is the covariance: their errors become independent.

        Parameters
        ----------
        columns : ndarray
            A vector or a matrix, with a row for each row of the data.
        """
        from scipy.linalg import solve_triangular

        return solve_triangular(self.cholesky, columns, lower=True, check_finite=False)

    def with_values(self, values: Array) -> "Dataset":
        """A mock, named as one: other values with the same redshifts, covariance and factor.

        Parameters
        ----------
        values : array_like
            One for each row.
        """
        mock = copy.copy(self)
        name = f"{self.name} (mock)"
        mock._set(name=name, values=checks.as_column(values, f"{name}: values", len(self)))
        return mock

    def cut(self, z_min: float | None = None, z_max: float | None = None) -> "Dataset":
        """The rows with z_min ≤ z ≤ z_max, and their part of the covariance.

        Parameters
        ----------
        z_min, z_max : float, optional
            The limits. The result remembers `z_min`, even if no row lies below it.

        Returns
        -------
        Dataset
        """
        keep, name = redshift_cut(self.z, z_min, z_max, self.name)
        keep = np.union1d(keep, np.flatnonzero(self.calibrators))
        data = self if len(keep) == len(self) else self._rows(keep, name)
        if z_min is not None and (self.z_min is None or z_min > self.z_min):
            data = copy.copy(data)
            data._set(z_min=float(z_min))
        return data

    def _rows(self, keep: Array, name: str) -> "Dataset":
        return replace(
            self,
            name=name,
            z=self.z[keep],
            values=self.values[keep],
            covariance=self.covariance[np.ix_(keep, keep)],
            z_helio=None if self.z_helio is None else self.z_helio[keep],
            quantity=None if self.quantity is None else self.quantity[keep],
            references=self.references and tuple(self.references[i] for i in keep),
            origin=self.origins[keep],
            cepheid_modulus=None if self.cepheid_modulus is None else self.cepheid_modulus[keep],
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

    def _cepheids(self) -> Array | None:
        moduli = checks.as_numbers(self.cepheid_modulus, f"{self.name}: cepheid_modulus")
        if self.kind != "supernova" or moduli.shape != self.z.shape or np.isinf(moduli).any():
            raise DataError(
                f"{self.name}: `cepheid_modulus` is a number or NaN for each supernova."
            )
        return None if np.isnan(moduli).all() else moduli

    def _labels(self, column: str) -> tuple[str, ...]:
        labels = getattr(self, column)
        if np.shape(labels) != (len(self),):
            raise DataError(f"{self.name}: {column} needs one entry for each of {len(self)} rows.")
        return tuple(map(str, labels))


def origin_of(name: str, covariance: Array, rows: Array) -> Array:
    """The origins of the `rows` of a set, which have this covariance."""
    origin = np.empty(len(rows), ORIGIN)
    origin["set"], origin["group"] = name, rows[(covariance != 0).argmax(axis=1)]
    return origin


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
