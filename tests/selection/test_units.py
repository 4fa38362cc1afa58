"""Results with `linear` do not depend on the unit of x, and names and means are checked."""

import numpy as np
import pytest

import analysis as hg
from analysis.gp.expressions import expression


def test_the_unit_of_x_changes_nothing(cc):
    def results(factor):
        data = hg.Dataset(factor * cc.z, cc.values, cc.covariance, "curve")
        line = hg.evidence(data, "constant + linear").log_evidence["constant + linear"]
        found = hg.search(data, ["constant", "linear"], max_parts=2, particles=128)
        return (
            line,
            hg.fit(data, "constant + linear*rbf").log_likelihood,
            *found.log_evidence.values(),
        )

    assert results(1e-4) == pytest.approx(results(1), abs=0.01)


@pytest.mark.parametrize(
    "text", ["linear*linear + m52", "(constant + linear)*m52", "(linear + rbf)*(linear*chy + m52)"]
)
def test_the_powers_of_x_in_the_units(text):
    formula, x = expression(text), np.array([0.3, 1.1, 2.0])
    values = np.random.default_rng(0).uniform(0.5, 2, len(formula.kinds))
    rescaled = values * 10.0 ** ((np.array(formula.kinds) == "length") - formula.slope_powers)

    def log_l(factor, values):
        data = hg.Dataset(factor * x, [1, 2, 4], np.eye(3), "curve")
        return hg.log_likelihood(data, text, **dict(zip(formula.parameters, values, strict=True)))

    assert log_l(10, rescaled) == pytest.approx(log_l(1, values))


def test_any_spelling_finds_a_result(cc):
    shares = hg.evidence(cc, ["constant + linear", "m52"]).probabilities
    assert shares.get("Linear+constant") == shares["constant + linear"]
    assert ("M52" in shares, "rbf" in shares, "no such" in shares) == (True, False, False)


def test_a_mean_that_ignores_its_argument_is_refused(cc):
    with pytest.raises(hg.DataError, match=r"gave the shape \(31,\)"):
        hg.fit(cc, mean=lambda z: 70 * (1 + cc.z))
