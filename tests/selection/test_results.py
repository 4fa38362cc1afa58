"""What all the paper's methods have in common."""

import doctest
import pickle
from dataclasses import fields, is_dataclass, replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import Planck18
from matplotlib.figure import Figure

import analysis as hg

METHODS = {
    "fit": hg.fit,
    "evidence": hg.evidence,
    "abc_smc": lambda data: hg.abc_smc(data, generations=2, mean_cv=0.5),
    "evolve": lambda data: hg.evolve(data, population=100, generations=10),
    "best_hybrid": hg.best_hybrid,
    "search": lambda data: hg.search(data, ["rbf", "m52"], max_parts=2, particles=256),
}
DOCUMENTED = [
    "gp.likelihood",
    "inference.fit",
    "inference.priors",
    "inference.process",
    "selection.abc_smc.result",
    "selection.abc_smc.run",
    "selection.average",
    "selection.evidence",
    "selection.genetic",
    "selection.hybrid",
    "selection.search.result",
    "selection.search.run",
    "selection.structures",
]


def truth(z):
    return 0.4 * np.cos(2 * z) - 0.1


@pytest.fixture(scope="module")
def curve():
    z = np.linspace(0, 1.5, 14)
    values = truth(z) + 0.02 * np.random.default_rng(0).standard_normal(14)
    return hg.Dataset(z, values, 4e-4 * np.eye(14), "curve", name="<i>", notes=["Mind a < b."])


@pytest.fixture(scope="module", params=METHODS)
def result(request, curve):
    return METHODS[request.param](curve)


def test_a_curve_through_zero_is_recovered(result):
    z = np.linspace(0, 1.5, 7)
    band = (result.fit("m52") if hasattr(result, "particles") else result).predict(z)
    assert np.abs((band.mean - truth(z)) / band.std).max() < 3
    assert band.std.max() < 0.021
    assert band.symbol == "y"
    assert not any("cuts off" in note for note in result.notes)


def test_the_datas_cautions_are_shown_as_text(result):
    assert result.notes[-1] == "<i>: Mind a < b."
    assert result.notes[-1] in repr(result)
    html = result._repr_html_()
    assert "<table>" in html
    assert "&lt;i&gt;: Mind a &lt; b." in html
    assert "<i>" not in html


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        yield from arrays_in([getattr(value, field.name) for field in fields(value)])
    elif isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def test_a_result_cannot_be_changed_even_after_pickling(result):
    for each in (result, pickle.loads(pickle.dumps(result))):
        shown = repr(result)
        assert {array.flags.writeable for array in arrays_in(each)} == {False}
        for field in fields(each):
            if isinstance(value := getattr(each, field.name), dict):
                value.clear()
            elif isinstance(value, pd.DataFrame):
                value.loc[:, "weight"] = 0.0
        assert repr(each) == shown


@pytest.mark.parametrize("rows", [1, 2])
@pytest.mark.parametrize(
    "method",
    [*METHODS.values(), lambda data: hg.log_likelihood(data, "rbf", amplitude=1, length=1)],
)
def test_too_few_rows_are_refused(cc, method, rows):
    with pytest.raises(hg.DataError, match="at least 3 rows"):
        method(cc[:rows])


def test_one_distance_is_a_curve_and_two_are_not():
    z = np.linspace(0.05, 1, 20)
    exact = Planck18.luminosity_distance(z).value
    values = exact * (1 + 0.05 * np.random.default_rng(0).standard_normal(20))
    data = hg.Dataset(z, values, np.diag(0.05 * exact) ** 2, "distance", quantity="DL")
    evidence = hg.evidence(data)
    band = evidence.predict(z)
    assert np.abs((band.mean - exact) / band.std).max() < 3
    assert (band.symbol, band.unit, evidence.notes) == ("D_L", "Mpc", ())
    with pytest.raises(hg.DataError, match="mixes DA and DL"):
        hg.fit(replace(data, quantity=["DL", "DA"] * 10))


def test_bands_label_their_axes(cc, catalogue_set):
    for band, label in [
        (hg.fit(cc).predict([0, 1]), "$H$ [km/s/Mpc]"),
        (hg.evidence(cc, "m52").predict([0, 1], 2), "$d^2H/dz^2$ [km/s/Mpc]"),
        (hg.fit(catalogue_set("union3")).predict([0.1, 1], 1), "$dm/dz$ [mag]"),
    ]:
        assert band.plot(Figure().subplots()).get_ylabel() == label


def test_kernel_names_in_any_case(cc):
    best = hg.fit(cc, "M52")
    assert (best.kernel, best.at(cc, "Rbf", amplitude=1, length=1).kernel) == ("m52", "rbf")
    assert hg.log_likelihood(cc, "M52", **best.parameters) == pytest.approx(best.log_likelihood)
    evidence = hg.evidence(cc, ["RBF", "M52"])
    assert list(evidence.probabilities) == ["rbf", "m52"]
    assert evidence.predict(0, kernel="RBF").mean == evidence.predict(0, kernel="rbf").mean
    assert list(evidence.samples("M52")) == ["amplitude", "length"]
    run = hg.abc_smc(cc, "CHY", generations=1)
    assert (run.kernels, run.fit("Chy").kernel) == (("chy",), "chy")
    with pytest.raises(hg.DataError, match="once"):
        hg.evidence(cc, ["rbf", "RBF"])


@pytest.mark.parametrize("module", DOCUMENTED)
def test_the_docstrings_examples_run(module):
    outcome = doctest.testmod(import_module(f"analysis.{module}"))
    assert outcome.attempted > 0
    assert outcome.failed == 0
