"""The interactive figure, against the package. It is opened from disk, with no server."""

import numpy as np
import pytest
from astropy.table import Table

import analysis as hg
from analysis.inference.fit import Fit

pytestmark = pytest.mark.browser


def shown(page, name):
    return page.locator(f"#explorer-{name}").inner_text().replace("−", "-")


def number(page, name):
    return float(shown(page, name))


@pytest.fixture
def page(visit):
    return visit("explore.html", "phone", from_disk=True)


@pytest.mark.parametrize(("kernel", "length", "amplitude"), [("rbf", 3, 9), ("m32", 17, 4)])
def test_it_responds_and_agrees_with_the_package(page, kernel, length, amplitude):
    before = shown(page, "h0"), page.locator("#explorer .mean").get_attribute("points")
    page.get_by_label(kernel.upper()).check()
    page.locator("#explorer-length").fill(str(length))
    page.locator("#explorer-amplitude").fill(str(amplitude))
    points = page.locator("#explorer .mean").get_attribute("points")
    assert shown(page, "h0") != before[0]
    assert points != before[1]

    data = hg.load(shown(page, "name"))
    chosen = {name: number(page, f"{name}-value") for name in ("length", "amplitude")}
    fit = Fit.at(data, kernel, **chosen)
    expected = hg.log_likelihood(data, kernel, **chosen)
    assert number(page, "lnl") == pytest.approx(expected, abs=0.0005)
    h0, _, error, *_ = shown(page, "h0").split()
    today = fit.predict(0.0)
    rounding = 0.5 * 10.0 ** -len(error.partition(".")[2])
    assert [float(h0), float(error)] == pytest.approx([today.mean[0], today.std[0]], abs=rounding)

    # The drawn data points calibrate the axes, and the curve is read off against them.
    dots = page.locator("#explorer circle").evaluate_all(
        "(dots) => dots.map((dot) => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
    )
    to_z, to_h = (
        np.polyfit(p, v, 1) for p, v in zip(np.transpose(dots), (data.z, data.values), strict=True)
    )
    x, y = np.array([point.split(",") for point in points.split()], dtype=float).T
    expected = fit.predict(np.abs(np.polyval(to_z, x))).mean
    assert np.polyval(to_h, y) == pytest.approx(expected, abs=0.001 * np.polyval(to_h, 0))


def test_the_button_gives_tables_1_and_2(page, site):
    h0 = Table.read(site / "results/02-vanilla-gp/table-1.ecsv")
    scores = Table.read(site / "results/03-likelihood-tables/table-2.ecsv")
    assert len(h0) == len(scores) > 0
    for today, score in zip(h0, scores, strict=True):
        page.get_by_label(score["kernel"], exact=True).check()
        page.locator("#explorer .shade").first.click()
        assert number(page, "lnl") < score["log_likelihood"] - 0.5
        page.locator("#explorer-best").click()
        assert shown(page, "h0").startswith(today["text"])
        assert shown(page, "lnl") == f"{score['log_likelihood']:.3f}"
        assert ("α" in shown(page, "alpha")) == (score["kernel"] == "RQ")


def test_after_back_the_numbers_are_those_of_the_controls(page):
    page.get_by_label("RBF").check()
    page.locator("#explorer-length").fill("3")
    page.get_by_role("link", name="Table 1").click()
    page.go_back()
    page.evaluate("new Promise((done) => setTimeout(done, 200))")
    kernel = page.locator("#explorer :checked").get_attribute("value")
    chosen = {name: number(page, f"{name}-value") for name in ("length", "amplitude")}
    expected = hg.log_likelihood(hg.load(shown(page, "name")), kernel, **chosen)
    assert number(page, "lnl") == pytest.approx(expected, abs=0.01)  # the sliders show four digits
