"""The interactive figure, against the package. It is opened from disk, with no server."""

import numpy as np
import pytest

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
    assert number(page, "lnl") == pytest.approx(expected, abs=0.005)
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


def test_the_button_goes_near_the_optimum(page):
    page.locator("#explorer .shade").first.click()
    corner = number(page, "lnl")
    page.locator("#explorer-best").click()
    optimum = hg.fit(hg.load(shown(page, "name")), "m52").log_likelihood
    assert corner < optimum - 0.5 < number(page, "lnl") <= optimum + 0.005
