"""The built book, served on loopback and opened in Chromium. In CI, neither may be missing."""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

SITE = Path(os.environ.get("HUBBLE_GP_BOOK") or Path(__file__).parents[2] / "_build").resolve()
SITE /= "html"
SIZES = {"desktop": {"width": 1366, "height": 900}, "phone": {"width": 360, "height": 740}}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        pages = [*SITE.glob("*.html"), *SITE.glob("guide/*.html")]
        names = sorted(page.relative_to(SITE).as_posix() for page in pages)
        metafunc.parametrize("name", names or ["index.html"])


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def site():
    require((SITE / "index.html").exists(), f"There is no book in {SITE}: run `make book`.")
    return SITE


@pytest.fixture(scope="session")
def address(site):
    """The book below a path of its own, as on GitHub Pages."""
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    require(program, "Chromium is not on the path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, site, address):
    """Open a page. A script error, a failed request or one to another host fails the test."""
    context, problems = browser.new_context(), []

    def route(call):
        if call.request.url.startswith((address, site.as_uri())):
            call.continue_()
        else:
            problems.append(f"outside request: {call.request.url}")
            call.abort()

    def open_page(name, size="desktop", from_disk=False):
        page = context.new_page()
        page.set_viewport_size(SIZES[size])
        page.goto(f"{site.as_uri()}/{name}" if from_disk else address + name)
        return page

    context.route("**/*", route)
    context.on("weberror", lambda error: problems.append(f"script error: {error.error}"))
    context.on("console", lambda line: line.type == "error" and problems.append(str(line)))
    yield open_page
    context.close()
    assert problems == []
