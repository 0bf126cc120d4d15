"""Every page of the site in Chromium, served from this machine, with all other requests blocked."""

import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote, urldefrag

import nbformat
import pytest
from bs4 import BeautifulSoup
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
        'formulas out of view': all('mjx-math, mjx-container > svg')
            .filter(m => !m.closest('td') && m.getBoundingClientRect().right > innerWidth)
            .map(m => m.closest('mjx-container').textContent.slice(0, 30)).join() || 0,
        'verdicts out of view': all('span.verdict, td.seen, td.not-seen, td.inconclusive')
            .filter(verdict => verdict.getBoundingClientRect().right > innerWidth).length,
        'cut off': all('img').filter(i => i.getBoundingClientRect().right > innerWidth).length,
    };
}"""

# Each kind of visible text whose contrast with what lies behind it is below 4.5, as WCAG defines it.
FAINT = r"""() => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
    const light = colours => {  // painted one over another, on white
        for (const colour of ['white', ...colours]) {
            pen.fillStyle = colour;
            pen.fillRect(0, 0, 1, 1);
        }
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
            .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const faint = {}, tried = new Set();
    for (const part of document.body.querySelectorAll('*')) {
        const worded = [...part.childNodes].some(node => node.nodeType == 3 && node.data.trim());
        if (!worded || !part.checkVisibility({opacityProperty: true, visibilityProperty: true})) continue;
        const behind = [];
        for (let up = part; up; up = up.parentElement) behind.unshift(getComputedStyle(up).backgroundColor);
        const colours = [...behind.filter(c => c != 'rgba(0, 0, 0, 0)'), getComputedStyle(part).color];
        if (tried.has(colours.join())) continue;
        tried.add(colours.join());
        const ratio = light(colours) / light(colours.slice(0, -1));
        if (Math.max(ratio, 1 / ratio) < 4.5) faint[`${part.localName}.${part.className} ${colours}`] = ratio;
    }
    return faint;
}"""
STILL = "* { transition: none !important; }"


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
        tab.add_style_tag(content=STILL)
        for theme in ("light", "dark"):
            tab.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
            assert tab.evaluate(FAINT) == {}, (width, theme)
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
    wide = '<img src="data:," width="5000"><span class="verdict" style="color:#999">seen</span>'
    formula = "<mjx-container><mjx-math>x</mjx-math></mjx-container>"
    tab.set_content(f'<article><p class="math">$x^2$</p><nobr>{wide}{formula}</nobr></article>')
    assert all(tab.evaluate(SURVEY).values())
    assert [round(1 / ratio, 2) for ratio in tab.evaluate(FAINT).values()] == [2.85]


def test_a_search_for_ap_finds_its_definition_first(tab):
    tab.goto("search.html?q=AP")
    first = tab.locator("#search-results li a").first
    expect(first).to_have_attribute("href", re.compile("glossary.html#term-AP$"), timeout=20_000)


def test_each_term_of_the_glossary_leads_to_a_section_that_uses_it(folder):
    glossary = BeautifulSoup((folder / "book/glossary.html").read_bytes(), "html.parser")
    links = glossary.select("dl.glossary dd a[href*=notebooks]")
    assert len(links) > 50
    for link in links:
        path, anchor = urldefrag(link["href"])
        page = BeautifulSoup((folder / "book" / path).read_bytes(), "html.parser")
        above = takewhile(
            lambda part: part.name == "dt", link.find_parent("dd").find_previous_siblings()
        )
        terms = [term.text.strip("#").lower() for term in above]
        assert any(term[:5] in page.find(id=anchor).text.lower() for term in terms), terms


def test_a_tap_enlarges_a_slider_on_a_phone(tab):
    tab.set_viewport_size({"width": WIDTHS["phone"], "height": 900})
    tab.goto("notebooks/primer/01_chirps.html")
    picture = tab.locator("div.slider img:visible")
    picture.click()
    assert picture.bounding_box()["width"] > 750
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTHS["phone"]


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
