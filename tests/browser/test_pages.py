"""What must hold on every page."""

import re
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup

pytestmark = pytest.mark.browser

PROSE = """() => {
    const article = document.querySelector("article, .bd-search-container").cloneNode(true);
    const code = "pre, code, .sig, .field-list p > strong, script, mjx-container";
    article.querySelectorAll(code).forEach((n) => n.remove());
    return article.textContent;
}"""
RAW_MARKUP = re.compile(r"\\[a-zA-Z(\[]+|\$[^$\n]+\$|\{(?:cite|doc|ref)\b[^}]*\}|\*\*\w")
BROKEN_IMAGES = """() => [...document.images]
    .filter((image) => !image.naturalWidth || !image.alt.trim())
    .map((image) => image.alt || image.src.slice(0, 80))"""
# MathJax shows an unknown command in red, and any other mistake in an error box.
BAD_MATHS = "mjx-container [data-mjx-error], mjx-container [data-mml-node=mtext][fill=red]"
TOO_WIDE = """() => {
    const boxes = [document.documentElement, ...document.querySelectorAll(
        ".bd-article-container, article, section, .cell, .cell_output, .output")];
    return boxes.filter((box) => box.scrollWidth > box.clientWidth + 1)
        .map((box) => `${box.tagName} ${box.className}: ${box.textContent.trim().slice(0, 60)}`);
}"""


@cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def test_a_page_renders_on_a_phone(visit, name):
    page = visit(name, "phone")
    page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
    assert RAW_MARKUP.findall(page.evaluate(PROSE)) == []
    assert page.locator(BAD_MATHS).count() == 0
    assert page.evaluate(BROKEN_IMAGES) == []
    page.evaluate("document.querySelectorAll('article details').forEach((d) => d.open = true)")
    assert page.evaluate(TOO_WIDE) == []


def test_a_page_shows_no_logs_or_reprs(site, name):
    stray = parsed(site / name).select(".cell_output :is(.stderr, .text_plain, .traceback)")
    assert [output.text[:80] for output in stray] == []


def test_links_lead_somewhere_in_the_site(site, name):
    broken = []
    for link in parsed(site / name).select("a[href]"):
        url = urlsplit(link["href"])
        if url.scheme:
            continue
        target = ((site / name).parent / unquote(url.path)).resolve() if url.path else site / name
        found = target.is_relative_to(site) and target.is_file()
        if not found or (url.fragment and not parsed(target).find(id=unquote(url.fragment))):
            broken.append(link["href"])
    assert broken == []


def test_every_chapter_offers_its_notebook_and_its_command(site):
    notebooks = sorted(site.glob("notebooks/*.ipynb"))
    assert notebooks
    for notebook in notebooks:
        (panel,) = parsed(site / f"{notebook.stem}.html").select(".hg-run")
        assert panel.a["href"] == f"notebooks/{notebook.name}"
        assert f"hubble-gp run {notebook.stem}" in panel.text


def test_maths_is_typeset_from_disk(visit):
    page = visit("explore.html", from_disk=True)
    page.locator("article mjx-container svg").first.wait_for()


def test_search_finds_a_chapter(visit):
    page = visit("index.html")
    page.locator(".search-button__button:visible").first.click()
    page.locator("input[type=search]:visible").fill("genetic algorithm")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href^='06-ga-trials']").first.wait_for()
