"""Every page of the site in Chromium, served from this machine, with all other requests blocked."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect, sync_playwright
from sphinx_external_toc.parsing import parse_toc_yaml

PAGES = list(parse_toc_yaml(Path(__file__).parents[2] / "_toc.yml"))
WIDTHS = {"desktop": 1400, "phone": 375}
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
STRAY = re.compile(r"Warning:|Traceback|\d+%\||it/s\]|/(home|root|tmp|work|Users)/|site-packages")
# What a reader would see wrong on a page. Folded parts are opened first.
SURVEY = r"""() => {
    const article = document.querySelector('article'), all = s => [...article.querySelectorAll(s)];
    all('details').forEach(folded => folded.open = true);
    all('.toggle-hidden').forEach(folded => folded.classList.remove('toggle-hidden'));
    const prose = article.cloneNode(true);
    prose.querySelectorAll('pre, code, .sig, script, mjx-container').forEach(part => part.remove());
    return {
        'unrendered maths': all('.math').filter(m => !m.querySelector('mjx-container')).length
            + all('mjx-merror, [data-mjx-error]').length,
        'raw markup': prose.textContent.match(/\$[^$\s][^$]*\$|\\frac|```|\*\*\w|\]\(/g) || 0,
        'broken images': all('img').filter(image => !image.naturalWidth).length,
        'poor alt text': all('img').filter(i => i.alt.length < 20 || /\.png$/.test(i.alt)).length,
        'too wide by': Math.max(document.documentElement.scrollWidth - innerWidth, 0),
        'cut off': all('img').filter(i => i.getBoundingClientRect().right > innerWidth).length,
    };
}"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def folder(request):
    folder = Path(request.config.getoption("--site"))
    assert (folder / "index.html").exists(), "build the book first"
    return folder


@pytest.fixture(scope="module")
def address(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)  # else Playwright's own
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def tab(browser, address):
    """A page that must ask for nothing outside, find all that it asks for, and throw nothing."""
    faults, context = [], browser.new_context(base_url=address)
    outside = re.compile(f"^(?!{re.escape(address)})")
    context.route(outside, lambda route: (faults.append(route.request.url), route.abort()))
    page = context.new_page()
    page.on("response", lambda r: r.status < 400 or faults.append(f"{r.status} {r.url}"))
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    context.close()
    # The theme declares one of its constants twice, and browsers ask for an icon unbidden.
    assert [fault for fault in faults if not re.search("THEBE_JS_URL|favicon", fault)] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_reads_well_at_both_widths_and_its_links_lead_somewhere(name, tab, folder, address):
    for width in WIDTHS.values():
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(f"{name}.html")
        tab.evaluate("window.MathJax?.startup?.promise")
        assert {fault: count for fault, count in tab.evaluate(SURVEY).items() if count} == {}, width
    assert not STRAY.search(tab.locator("article").first.text_content())

    files = {}
    for link in set(tab.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith(address):
            path, anchor = urldefrag(link.removeprefix(address))
            assert (folder / unquote(path)).is_file(), link
            if anchor:
                files[path] = files.get(path) or (folder / unquote(path)).read_text(
                    encoding="utf-8"
                )
                assert f'id="{unquote(anchor)}"' in files[path], link


def test_the_survey_notices_faults(tab):
    tab.set_content('<article><p class="math">$x^2$</p><img src="data:," width="5000"></article>')
    assert all(tab.evaluate(SURVEY).values())


def test_search_finds_cai(tab):
    tab.goto("search.html?q=CAI")
    expect(tab.locator("#search-results a", has_text="BCG-DEC on a toy").first).to_be_visible(
        timeout=20_000
    )


@pytest.mark.parametrize(
    "name",
    ["primer/01_chirps", "doppler/01_signatures", "doppler/02_formats", "concepts/08_clustering"],
)
def test_a_slider_changes_the_picture(name, tab):
    tab.goto(f"notebooks/{name}.html")
    slider = tab.locator("div.slider")
    before = (
        slider.locator("img:visible").get_attribute("src"),
        slider.locator("output").inner_text(),
    )
    slider.locator("input").press("End")
    assert slider.locator("img:visible").get_attribute("src") != before[0]
    assert slider.locator("output").inner_text() != before[1]


def test_solutions_are_folded_until_asked_for(tab):
    tab.goto("notebooks/primer/01_chirps.html")
    solution = tab.locator("div.solution").first
    height = solution.bounding_box()["height"]
    solution.locator(".admonition-title").click()
    expect(solution.get_by_text("range_bin_m: right")).to_be_visible()
    tab.wait_for_timeout(600)  # it slides open
    assert height < 70 < solution.bounding_box()["height"]


@pytest.mark.parametrize(
    ("link", "said"), [(".btn-download-source-button", "✓"), ("#exercises a[download]", "○")]
)
def test_a_download_is_a_notebook_that_runs(link, said, tab, tmp_path):
    tab.goto("notebooks/primer/01_chirps.html")
    if "btn" in link:
        tab.locator(".dropdown-download-buttons > button").click()
    with tab.expect_download() as coming:
        tab.locator(link).first.click()
    assert coming.value.suggested_filename.endswith(".ipynb")
    coming.value.save_as(tmp_path / "mine.ipynb")
    notebook = nbformat.read(tmp_path / "mine.ipynb", 4)
    with ThreadPoolExecutor(1) as thread:  # this one's event loop is Playwright's
        thread.submit(NotebookClient(notebook).execute, cwd=str(tmp_path)).result()
    assert f"{said} travel_m" in nbformat.writes(notebook)


def test_the_site_holds_no_graded_solution(folder):
    for path in (path for path in folder.rglob("*") if path.is_file()):
        assert not re.search(b"BEGIN (SOLUTION|HIDDEN TESTS)", path.read_bytes()), path
