"""Several reconstructions in one table and one figure."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.errors import DataError, suggestion
from analysis.common.units import bracketed
from analysis.cosmology.history import History
from analysis.cosmology.numbers import symbol_of
from analysis.gp.band import Band
from analysis.inference.draws import Estimate
from analysis.plotting.html import html_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_CURVES = (
    *("hubble", "expansion", "deceleration", "om"),
    *("equation_of_state", "dark_energy", "dark_energy_density"),
    *("comoving_distance", "luminosity_distance", "angular_diameter_distance"),
)
_SIDE_BY_SIDE = 3  # results in the width of a journal's column


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Reconstructions, by the labels that they were given."""

    histories: Mapping[str, History]

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each label; for each number, its mean, `_std`, and 68% interval."""
        import pandas as pd

        columns = {}
        for name, by_label in self._numbers().items():
            rows = {label: (one.mean, one.std, *one.interval()) for label, one in by_label.items()}
            for index, part in enumerate(("", "_std", "_low68", "_high68")):
                columns[name + part] = {label: row[index] for label, row in rows.items()}
        return pd.DataFrame(columns, index=list(self.histories))

    def to_latex(self, caption: str = "") -> str:
        """The numbers as a table for one column of a journal. It needs the booktabs package.

        Parameters
        ----------
        caption : str, optional
            Plain text, to stand before the sentence that says what the errors are.
        """
        from analysis.plotting.latex import COLUMN, Maths, latex_table

        def block(labels: list[str]) -> list[list[str]]:
            rows = [["", *labels]]
            for name, by_label in self._numbers().items():
                first = next(iter(by_label.values()))
                own = by_label.keys() & labels
                cells = [Maths.of(by_label[each]) if each in own else "–" for each in labels]
                rows += [[Maths.symbol(symbol_of(name), name, first.unit), *cells]] * bool(own)
            return rows

        labels = list(self.histories)
        blocks = [
            block(labels[i : i + _SIDE_BY_SIDE]) for i in range(0, len(labels), _SIDE_BY_SIDE)
        ]
        caption = f"{caption} Errors are 1σ or, where unequal, 68% credible intervals.".strip()
        return latex_table(blocks, [False, *[True] * (len(blocks[0][0]) - 1)], caption, COLUMN)

    def plot(
        self,
        curve: str | Callable[[History, Any], Band] = "hubble",
        ax: "Axes | None" = None,
        z: ArrayLike | None = None,
        **options: Any,
    ) -> "Axes":
        """Draw one curve of each reconstruction, with its 68% band.

        Parameters
        ----------
        curve : str or callable
            The name of a curve of `History`, or a function from a history and z to a band.
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure, as wide as a journal's column.
        z : array_like, optional
            The redshifts; by default from 0 to the end of the data.
        **options
            Passed to the curve, as `omega_m_prior` may be.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from analysis.plotting.bands import plot_bands

        if not callable(curve) and curve not in _CURVES:
            raise DataError(f"There is no curve {curve!r}. {suggestion(str(curve), _CURVES)}")
        last = max(history.z_range[1] for history in self.histories.values())
        z = np.linspace(0, last, 101) if z is None else z
        make = curve if callable(curve) else getattr(History, curve)
        bands = {label: make(history, z, **options) for label, history in self.histories.items()}
        if len({(band.symbol, band.unit) for band in bands.values()}) > 1:
            raise DataError(
                "These curves are in different units, since only some of the data set the scale. "
                'Plot "expansion", or give each reconstruction a scale.'
            )
        return plot_bands(bands, ax)

    def _numbers(self) -> dict[str, dict[str, Estimate]]:
        """Each number's estimates, by label. One M_B to a reconstruction shares one row."""
        found: dict[str, dict[str, Estimate]] = {}
        for label, history in self.histories.items():
            alone = len(history.survey.magnitudes) == 1
            for name, one in history.estimates.items():
                name = "M_B" if alone and name.startswith("M_B") else name
                name = "H0 (own unit)" if name == "H0" and not history.survey.in_mpc else name
                found.setdefault(name, {})[label] = one
        return found

    def _rows(self) -> list[list[str]]:
        return [
            [name + bracketed(next(iter(each.values())).unit)]
            + [each[label].text() if label in each else "–" for label in self.histories]
            for name, each in self._numbers().items()
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        """The reconstructions' cautions. One that is not true of all says of which it is."""
        whose = defaultdict(list)
        for label, history in self.histories.items():
            for note in history.notes:
                whose[note].append(label)
        return tuple(
            note if len(labels) == len(self.histories) else f"{', '.join(labels)}: {note}"
            for note, labels in whose.items()
        )

    def __repr__(self) -> str:
        import pandas as pd

        table = pd.DataFrame(self._rows(), columns=["", *self.histories]).to_string(index=False)
        return "\n".join([table, *self.notes])

    def _repr_html_(self) -> str:
        return html_table(
            "Means and 1σ, or 68% intervals", ["", *self.histories], self._rows(), self.notes
        )


def compare(histories: Mapping[str, History]) -> Comparison:
    """Set reconstructions side by side, in one table and one figure.

    Parameters
    ----------
    histories : mapping of str to History
        Results of `reconstruct`, each under the label that it is to have.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import analysis as hg
    >>> sn, bao = hg.load("union3"), hg.load("desi-dr2")
    >>> both = hg.compare({"Union3": hg.reconstruct(sn), "with DESI": hg.reconstruct(sn, bao)})
    >>> latex = both.to_latex()
    """
    given = histories.values() if isinstance(histories, Mapping) else ()
    if not given or not all(isinstance(one, History) for one in given):
        raise DataError('Give results of `reconstruct` by label: compare({"Union3": a, "DES": b}).')
    return Comparison({str(label): history for label, history in histories.items()})
