"""Finding one's way: search, the lists, the drawer on a phone, and print."""

import re

import pytest
from bs4 import BeautifulSoup

pytestmark = pytest.mark.browser


def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def search(visit, words):
    page = visit(f"search.html?q={words}")
    page.get_by_text("Search finished").wait_for()
    return page


def test_search_leads_straight_to_a_numbered_table(visit):
    first = search(visit, "Table+5").locator("#search-results li a").first
    assert first.get_attribute("href") == "06-ga-trials.html#table-5"


@pytest.mark.parametrize(("word", "chapter"), [("Matern", "02-vanilla"), ("q0", "10-expansion")])
def test_search_finds_words_as_they_are_typed(visit, word, chapter):
    assert search(visit, word).locator(f"#search-results a[href^='{chapter}']").count()


def test_search_quotes_the_prose(visit):
    found = search(visit, "supernovae").locator("li:has(a[href^='05-abc']) .context").first
    assert "sn_data" not in found.inner_text()
    assert "Would other data" in found.inner_text()


def test_chapters_have_their_numbers(site):
    for path in site.glob("[0-9][0-9]-*.html"):
        assert parsed(path).select_one("article h1").text.startswith(path.name[:2])


def test_the_papers_figures_and_tables_are_all_listed(site):
    drawn = {
        f"{path.name}#{figure['id']}"
        for path in site.glob("0*.html")
        for figure in parsed(path).find_all("figure", id=re.compile(r"^(figure|table)-\d"))
    }
    assert {link["href"] for link in parsed(site / "paper.html").select("article td a")} == drawn


def test_the_bibliography_is_in_order_and_marks_the_entry_jumped_to(visit):
    page = visit("index.html")
    page.locator("article a[href*='bibliography']").first.click()
    colour = "(entry) => getComputedStyle(entry).backgroundColor"
    target, other = (page.locator(f".citation{s}").first for s in (":target", ":not(:target)"))
    assert "Bernardo" in target.inner_text()
    assert target.evaluate(colour) != other.evaluate(colour)
    entries = page.locator(".citation > p").all_inner_texts()
    names = [re.sub(r"^(\w\.[\s-]*)+", "", entry)[:2].lower() for entry in entries]
    assert names == sorted(names)


def test_the_api_has_each_result_once_and_no_sentence_read_as_a_type(site):
    article = parsed(site / "guide/api.html").article
    names = [name.text for name in article.select("dl.py > dt .sig-name")]
    assert {"SampledBand", "Estimate", "History", "Fit", "Search"} <= set(names)
    assert names.count("to_gpy") == names.count("kernel_share") == 1
    assert "Type:" not in [field.text for field in article.select(".field-list > dt")]


def test_the_drawer_closes_once_a_section_is_chosen(visit):
    page = visit("guide/rerun.html", "phone")
    page.locator(".secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_text("Cores and clusters").click()
    assert page.locator("dialog[open]").count() == 0


def test_no_table_of_the_guide_scrolls_on_a_phone(visit, site):
    spill = "(all) => all.filter((t) => t.scrollWidth > t.parentElement.clientWidth + 1).length"
    for path in site.glob("guide/*.html"):
        page = visit(f"guide/{path.name}", "phone")
        assert page.locator("article table.table").evaluate_all(spill) == 0, path.name
        page.close()


def test_the_dark_theme_prints_in_black(visit):
    page = visit("03-likelihood-tables.html")
    page.evaluate("""() => {
        document.documentElement.dataset.theme = "dark";
        window.ink = () => getComputedStyle(document.querySelector("article h1")).color;
        addEventListener("beforeprint", () => (window.printed = ink()));
    }""")
    page.pdf()
    printed, shown = (int(re.search(r"\d+", page.evaluate(s))[0]) for s in ("printed", "ink()"))
    assert printed < 100 < shown
