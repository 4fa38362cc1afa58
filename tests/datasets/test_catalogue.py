from functools import partial

import numpy as np
import pytest
from astropy.constants import c
from astropy.cosmology import FlatLambdaCDM
from astropy.table import Table
from astropy.units import Unit
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize_scalar

from analysis.common.errors import DataError
from analysis.common.paths import DATA
from analysis.datasets import citation, load
from analysis.datasets.catalogue import catalogue

# N, Ωm, its error, χ², and H0 or h r_d with its error: each good to one unit of its last digit.
# They are best fits, but for the sets whose reference is the posterior mean under flat priors.
# The χ² of cc33 is from a direct Nelder-Mead fit to its recipe; without systematics it is 14.55.
POSTERIOR_MEANS = {"cc31", "cc33", "pantheon-binned"}
FLAT_LCDM = {
    "cc31": (31, "0.33", "0.06", "14.52", "67.7", "3.1"),
    "cc33": (33, "0.32", None, "14.32", "68.9", "4.1"),
    "pantheon-binned": (40, "0.297", "0.022", "39.30"),
    "pantheon-stat": (1048, "0.285", "0.013", "1033.95"),
    "pantheon-plus": (1590, "0.332", "0.018", "1402.92"),
    "des-dovekie": (1820, "0.330", "0.015", "1631.42"),
    "union3": (22, "0.356", "0.027", "23.96"),
    "desi-dr2": (13, "0.2975", "0.0086", "10.27", "101.54"),
    "desi-dr1": (12, "0.294", None, "12.74", "101.94"),
    "sdss": (8, "0.319", None, "5.62", "99.62"),
}


def prediction(data, matter):
    """Astropy's flat ΛCDM for H0 = 100, as (fixed part, part to be scaled freely)."""
    universe = FlatLambdaCDM(H0=100, Om0=matter)
    if data.kind == "hubble":
        return 0, universe.efunc(data.z)
    dm = universe.comoving_transverse_distance(data.z).value
    if data.kind == "supernova":
        z_helio = data.z if data.z_helio is None else data.z_helio
        return 5 * np.log10((1 + z_helio) * dm), np.ones(len(data))
    dh = (c / universe.H(data.z)).to_value("Mpc")
    distances = {"DM": dm, "DH": dh, "DV": np.cbrt(data.z * dm**2 * dh)}
    return 0, np.array([distances[label][row] for row, label in enumerate(data.quantity)])


def flat_lcdm(data):
    """Ωm and its error, the least χ², and the scale and its error."""
    factor = cho_factor(data.covariance)

    @np.vectorize
    def profile(matter):
        fixed, free = prediction(data, matter)
        weights = cho_solve(factor, free, check_finite=False)
        scale = weights @ (data.values - fixed) / (weights @ free)
        residual = data.values - fixed - scale * free
        return residual @ cho_solve(factor, residual, check_finite=False), scale, weights @ free

    best = minimize_scalar(lambda matter: profile(matter)[0], bounds=(0.1, 0.6))
    if data.name not in POSTERIOR_MEANS:
        chi2, scale, _ = profile(best.x + np.array([-1e-3, 0, 1e-3]))
        error = 1e-3 * np.sqrt(2 / np.diff(chi2, 2)[0])
        return best.x, error, best.fun, 1 / scale[1]
    matter = np.linspace(0.02, 0.98, 65)
    chi2, scale, precision = profile(matter)
    mean = partial(np.average, weights=np.exp(-chi2 / 2) / np.sqrt(precision))
    error = np.sqrt(mean((matter - mean(matter)) ** 2))
    scale_error = np.sqrt(mean((scale - mean(scale)) ** 2 + 1 / precision))
    return mean(matter), error, best.fun, mean(scale), scale_error


# These two carry a calibration, and tests/cosmology/test_dark_energy.py holds their known fits.
@pytest.mark.parametrize(
    "name", sorted(catalogue().keys() - {"planck-early", "pantheon-plus-sh0es"})
)
def test_each_set_gives_its_known_flat_lcdm_fit(name, catalogue_set):
    data, entry = catalogue_set(name), catalogue()[name]
    rows, *figures = FLAT_LCDM[name]
    assert (data.name, len(data), entry.rows) == (name, rows, rows)
    for found, expected in zip(flat_lcdm(data), figures, strict=False):
        if expected:
            assert found == pytest.approx(float(expected), abs=0.1 ** len(expected.split(".")[1]))
    assert Unit(data.unit) == {"hubble": "km/(s Mpc)", "supernova": "mag", "bao": ""}[data.kind]


def test_cc33_is_cc31_with_two_corrections_and_two_additions(cc):
    table = Table.read(DATA / "cc33.ecsv")
    old, new = (
        set(zip(cc.z, cc.values, cc.errors, strict=True)),
        set(table.iterrows("z", "H", "sigma")),
    )
    assert old - new == {(0.44497, 92.8, 12.9), (0.47, 89, 23)}
    assert new - old == {
        (0.4497, 92.8, 12.9),
        (0.47, 89, 49.6),
        (0.75, 98.8, 33.6),
        (1.26, 135, 65),
    }


def test_cc33_covariance_follows_its_stated_recipe(catalogue_set):
    table, data = Table.read(DATA / "cc33.ecsv"), catalogue_set("cc33")
    imf, sps = (data.values * table[name].value / 100 for name in ("imf", "sps"))
    recipe = np.diag(table["sigma"].value ** 2) + np.outer(imf, imf) + np.outer(sps, sps)
    np.testing.assert_allclose(data.covariance, recipe, rtol=0, atol=1e-8)
    moresco = [reference.startswith("Moresco") for reference in data.references]
    assert sum(moresco) == 15
    np.testing.assert_array_equal(sps > 0, moresco)


@pytest.mark.parametrize(("name", "others"), [("cc31", []), ("cc33", ["moresco2020"])])
def test_each_chronometer_is_cited_as_the_bibliography_has_it(name, others, catalogue_set):
    data = catalogue_set(name)
    assert set(data.references) == {citation(key) for key in data.citations if key not in others}


def test_citations_are_short_labels():
    assert citation("scolnic2018") == "Scolnic et al. 2018 (arXiv:1710.00845)"
    assert citation("bernardo2021") == "Bernardo & Levi Said 2021 (arXiv:2106.08688)"
    assert citation("desi2025") == "DESI Collaboration 2025 (arXiv:2503.14738)"
    assert citation("schwarz1978") == "Schwarz 1978"
    with pytest.raises(DataError, match="Did you mean 'scolnic2018'"):
        citation("scolnick2018")


@pytest.mark.parametrize("name", ["pantheon-binned", "pantheon-plus", "des-dovekie", "cc33"])
def test_files_given_by_path_read_as_the_catalogue_does(name, catalogue_set):
    expected, entry = catalogue_set(name), catalogue()[name]
    paths = entry.fetch()
    assert load(paths.pop("table"), **paths).checksum == expected.checksum


def test_the_known_traps_of_the_releases_are_refused(catalogue_set):
    catalogue_set("pantheon-binned"), catalogue_set("pantheon-plus")
    paths = catalogue()["pantheon-binned"].fetch()
    with pytest.raises(DataError, match="`systematics`"):
        load(paths["table"], covariance=paths["systematics"])
    with pytest.raises(DataError, match="option `covariance`"):
        load(catalogue()["pantheon-plus"].fetch()["table"])


def test_dess_table_needs_its_matrix_as_the_total(catalogue_set, write, tmp_path):
    data, paths = catalogue_set("des-dovekie"), catalogue()["des-dovekie"].fetch()
    part = write("".join(paths["table"].read_text().splitlines(keepends=True)[:200]))
    resaved = tmp_path / "resaved.txt"
    np.savetxt(resaved, np.c_[data.z, data.values, data.errors][::-1], "%.4f", header="z mu err")
    for table in (paths["table"], part, resaved):
        with pytest.raises(DataError, match=r"is needed.*catalogue's 'des-dovekie'"):
            load(table)
    with pytest.raises(DataError, match=r"twice.*catalogue's 'des-dovekie'"):
        load(paths["table"], systematics=paths["covariance"])
    assert "incomplete" in load(paths["table"], columns={"error": "MUERR"}).notes[0]


@pytest.mark.parametrize("name", ["pantheon-binned", "pantheon-plus", "des-dovekie"])
def test_a_releases_table_must_keep_the_order_of_its_matrix(name, catalogue_set, write):
    catalogue_set(name)
    entry, paths = catalogue()[name], catalogue()[name].fetch()
    lines, rows = paths.pop("table").read_text().strip().split("\n"), entry.signature[0]
    by_name = sorted(lines[-rows:])
    with pytest.raises(DataError, match="order"):
        load(write("\n".join(lines[:-rows] + by_name)), **paths)
