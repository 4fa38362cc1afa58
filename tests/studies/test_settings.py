import pytest

from analysis import DataError
from analysis.studies.settings import Settings


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("kernels", "[rbf, m52]", ("rbf", "m52")),
        ("kernels", "rbf,m52", ("rbf", "m52")),
        ("kernels", "['rq']", ("rq",)),
        ("kernels", "m72", ("m72",)),
        ("cc_length", "[1e-3, 5]", (0.001, 5)),
        ("cc_length", "(0, 5)", (0, 5)),
        ("cc_length", "None", None),
        ("cc_length", "2", (2, 2)),
        ("sn_amplitude", 50, (50, 50)),
        ("ga_mutation", "1e-3", 0.001),
        ("mocks", "1e3", 1000),
        ("cc_data", 2024, "2024"),
        ("sn_data", "None", None),
        ("bao_data", "none", None),
        ("cosmologies", "[0.3, -1, 0]", ((0.3, -1, 0),)),
    ],
)
def test_values_mean_what_was_typed(name, typed, meant):
    assert getattr(Settings.checked({name: typed}), name) == meant


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"sead": 1}, "Did you mean 'seed'"),
        ({"kernels": "[m25]"}, "Did you mean"),
        ({"seed": "1.5"}, "seed"),
        ({"seed": True}, "seed"),
        ({"omega_m_prior": "[31, 1]"}, "omega_m_prior"),
        ({"cosmologies": "[[3, -1, 0]]"}, "Ωm"),
        ({"ga_mutation": "nan"}, "ga_mutation"),
        ({"sn_length": "[5, 1]"}, "sn_length"),
        ({"h0_prior": "[70]"}, "too short"),
        ({"cc_length": "[0, 5]", "prior_scale": "log-uniform"}, "above 0"),
    ],
)
def test_bad_values_are_named(values, message):
    with pytest.raises(DataError, match=message):
        Settings.checked(values)
