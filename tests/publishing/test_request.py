import shlex

import pytest

from analysis.common.errors import DataError
from analysis.publishing.request import Request
from analysis.publishing.sources import by_kind, load_as

CELL = 'seed = 1\nkernels = ["rbf"]\ncc_data = "cc31"'
JOINT = 'cc_data = "cc33"\nsn_data = "union3"\nbao_data = "desi-dr2"\nmore_data = []'
JOINT += "\ndistance_data = None\ncmb_data = None"


def sort_by_kind(sources, kind):
    return by_kind(sources, [load_as(source, kind) for source in sources])


def test_values_mean_what_was_typed_and_reach_only_their_chapters(project):
    first, second = project.chapter("01-a"), project.chapter("02-b", parameters=CELL)
    request = Request.checked([first, second], {"seed": "7", "kernels": "[rbf, m52]"})
    assert request.values_of(first) == {"seed": 7}
    assert request.values_of(second) == {"seed": 7, "kernels": ["rbf", "m52"]}
    assert request.command(first) == "hubble-gp run 01-a -p seed 7"
    assert shlex.split(request.command(second))[-3:] == ["-p", "kernels", "[rbf, m52]"]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"sead": "7"}, "Did you mean 'seed'"),
        ({"mocks": "10"}, "02-b has no parameter 'mocks'"),
        ({"seed": "seven"}, "seed"),
        ({"kernels": "[rbf, m53]"}, "m53"),
        ({"cc_data": "cc32"}, "Did you mean"),
        ({"cc_data": "union3"}, "supernova"),
        ({"cc_data": "none"}, "cannot be None"),
        ({"cc_data": "absent.csv"}, r"absent\.csv"),
    ],
)
def test_bad_requests_are_refused(project, typed, message):
    with pytest.raises(DataError, match=message):
        Request.checked([project.chapter("02-b", parameters=CELL)], typed)


def test_data_are_sorted_by_kind(project):
    name = 'my, "odd" [H].csv'
    (project.home / name).write_text("z,H,sigma\n0.1,70,5\n0.5,90,6\n1.0,120,9\n1.5,160,15\n")
    typed = sort_by_kind(["desi-dr2", "cc33", name], None)
    request = Request.checked([project.chapter("10-joint", parameters=JOINT)], typed)
    expected = {"cc_data": "cc33", "sn_data": None, "bao_data": "desi-dr2", "more_data": [name]}
    assert request.values == expected | {"distance_data": None, "cmb_data": None}


def test_a_kind_settles_only_the_tables_that_need_one(project):
    (project.home / "bare.txt").write_text("0.1 70 5\n0.5 90 6\n1.0 120 9\n1.5 160 15\n")
    with pytest.raises(DataError, match="kind"):
        sort_by_kind(["bare.txt"], None)
    typed = sort_by_kind(["union3", "bare.txt"], "hubble")
    assert {name: text for name, text in typed.items() if text != "None"} == {
        "cc_data": "bare.txt",
        "sn_data": "union3",
    }
