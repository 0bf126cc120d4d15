"""From the claims in a book's chapters to scorecard.csv and the scorecard's page."""

from pathlib import Path
from urllib.parse import unquote

import jupytext
import pytest
from bs4 import BeautifulSoup
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from radarxai import InputError
from radarxai.results import scorecard
from tests.tiny_book import PAGE, Book, contents, html_of, listed, read_rows, words

COLUMNS = "claim,paper,source,published,ours,low,high,verdict,data,profile,id,seed"
FORMATS = Path(__file__).parent / "formats"  # excerpts of files that release 0.1 wrote
BUILT = "This build (simulated, laptop profile, seed 0)"
UP = "seen 0.200 [0.100, 0.300]"


@pytest.fixture
def book(tmp_path, monkeypatch):
    book = Book(tmp_path / "a book", monkeypatch)
    book.claims("a", "'wins', 'It wins', up, paper='doppler', source='Table 1', published=0.25")
    book.claims("b", "'holds', 'It holds', up", "'lasts', 'It lasts', None")
    book.scorecard("wins", "holds")
    return book


def link(chapter, name):
    return f"../../notebooks/part/{chapter}.ipynb#claim-{name}"


def shown(book):
    return listed(book.outputs("scorecard"))


def column(book, name):
    return {key: row[name] for key, row in book.card().items()}


def test_the_scorecard_has_its_columns_and_a_row_for_each_claim(book):
    assert book.run("build") == 0
    assert (book / "_build/results/scorecard.csv").read_text().splitlines() == [
        COLUMNS,
        "It wins,doppler,Table 1,0.2500,0.2000,0.1000,0.3000,seen,simulated,laptop,wins,0",
        "It holds,,,,0.2000,0.1000,0.3000,seen,simulated,laptop,holds,0",
        "It lasts,,,,,,,not testable,simulated,laptop,lasts,0",
    ]
    assert shown(book) == [
        (BUILT, "Chapter a", "It wins", UP, link("a", "wins")),
        (BUILT, "Chapter b", "It holds", UP, link("b", "holds")),
        (BUILT, "Chapter b", "It lasts", "not testable", link("b", "lasts")),
    ]


@pytest.mark.parametrize("rule", ["value", "effect"])
def test_each_rule_can_put_each_verdict_on_the_scorecard(book, rule):
    about = f"rule={rule!r}, published=0.9, out_of=100"
    values = {
        "seen": "Estimate(0.9, 0.8, 0.95)",
        "not-seen": "Estimate(-0.2, -0.3, -0.1)",
        "inconclusive": "Estimate(0.4, -0.1, 0.89)",
        "not-testable": "Estimate(0.5, float('nan'), float('nan'))",
    }
    book.claims("a", *(f"{name!r}, {name!r}, {ours}, {about}" for name, ours in values.items()))
    assert book.run("build --only a") == 0
    assert column(book, "verdict") == {name: name.replace("-", " ") for name in values}
    assert book.run("build --only a --profile smoke") == 0
    assert list(column(book, "verdict").values()) == ["not run"] * 3 + ["not testable"]
    assert list(column(book, "ours").values()) == ["0.9000", "-0.2000", "0.4000", ""]


def test_builds_with_different_seeds_stay_apart(book):
    assert book.run("build --only b --seed 2") == 0
    assert book.run("build --only a --seed 1") == 0
    assert column(book, "seed") == {"wins": "1", "holds": "2", "lasts": "2"}
    assert column(book, "ours") == {"wins": "1.2000", "holds": "2.2000", "lasts": ""}
    assert [(run[-7:], text, result) for run, _, text, result, _ in shown(book)] == [
        ("seed 1)", "It wins", "seen 1.200 [0.100, 1.300]"),
        ("seed 2)", "It holds", "seen 2.200 [0.100, 2.300]"),
        ("seed 2)", "It lasts", "not testable"),
    ]


def test_a_chapter_that_did_not_run_is_not_run_in_the_file_and_stored_on_the_page(book):
    assert book.run("refresh") == 0
    assert [row["id"] for row in read_rows(book / "book/claims.csv")] == ["wins", "holds", "lasts"]
    (book / "_build").rename(book / "earlier")
    assert book.run("build --only b --seed 1") == 0
    assert (
        ",".join(book.card()["wins"].values())
        == "It wins,doppler,Table 1,0.2500,,,,not run,,,wins,"
    )
    assert column(book, "verdict") == {"wins": "not run", "holds": "seen", "lasts": "not testable"}
    stored = "stored (simulated, laptop profile, seed 0)"
    assert [row for row in shown(book) if row[2] == "It wins"] == [
        (stored, "Chapter a", "It wins", UP, link("a", "wins"))
    ]
    assert [row[0][:10] for row in shown(book) if row[1] == "Chapter b"] == ["This build"] * 2


def test_a_changed_sentence_keeps_its_id_s_place(book):
    assert book.run("refresh") == 0
    book.write(
        "book/results/kept/scorecard.csv", (book / "_build/results/scorecard.csv").read_text()
    )
    book.claims("a", "'wins', 'Yes, it comes first', up")
    assert book.run("build --only a") == 0
    assert list(column(book, "claim").items()) == [
        ("wins", "Yes, it comes first"),
        ("holds", "It holds"),
        ("lasts", "It lasts"),
    ]
    headline = book.outputs("scorecard").select("table")[-1].select("tbody tr")[0]
    assert words(headline.td) == "Yes, it comes first"
    assert words(headline.select("td")[2]) == f"✓ {UP} simulated✓ {UP} kept"
    assert [row[4] for row in shown(book) if row[1] == "Chapter a"] == [link("a", "wins")] * 2


@pytest.mark.parametrize("other", ["in this build", "in an earlier build", "stored"])
def test_two_claims_with_one_id_stop_the_build(book, capsys, other):
    assert book.run("refresh" if other == "stored" else "build") == 0
    if other == "stored":
        (book / "_build").rename(book / "earlier")
    before = contents(book / "_build/results")
    book.claims("b", "'wins', 'Mine wins too', up")
    assert book.run("build" if other == "in this build" else "build --only b") == 1
    message = capsys.readouterr().err
    assert "wins in notebooks/part/a" in message and "wins in notebooks/part/b" in message
    assert contents(book / "_build/results") == before


@pytest.mark.parametrize("change", ["renamed", "removed", "unlisted", "without claims"])
def test_a_chapter_that_is_gone_leaves_no_claim_and_no_link(book, change):
    assert book.run("refresh") == 0
    source = book / "notebooks/part/a.py"
    expected = {"holds": link("b", "holds"), "lasts": link("b", "lasts")}
    if change == "renamed":  # its stored notebook stays behind
        source.rename(source.with_stem("c"))
        book.list("b", "c", "scorecard")
        expected["wins"] = link("c", "wins")
    elif change == "without claims":
        book.chapter("a", "1")
    else:
        book.list("b", "scorecard")
    if change == "removed":
        source.unlink()
        source.with_suffix(".ipynb").unlink()

    only = {"renamed": "c", "without claims": "a"}.get(change, "b")
    for options in (f"--only {only}", ""):
        assert book.run(f"build {options}") == 0
        assert list(book.card()) == list(expected)
        assert [row[4] for row in shown(book)] == list(expected.values())
        assert {a["href"] for a in book.outputs("scorecard").select("a")} == {*expected.values()}
        with book.in_jupyterlab():
            assert list(scorecard.all_runs()["id"]) == list(expected)


def test_a_book_without_a_claim_builds(book):
    book.chapter("a", "1")
    book.chapter("b", "2")
    for command in ("build", "refresh", "build --only a"):
        assert book.run(command) == 0
        assert (book / "_build/results/scorecard.csv").read_text() == f"{COLUMNS}\n"
        assert shown(book) == []


def test_odd_ids_and_texts_reach_the_site_whole_and_each_link_works(book):
    texts = {
        "1": "<b>bold</b> & <script>alert(1)</script>",
        "nan": "from $5 to $6, or $x^2$",
        "null": "a \"quoted\", and a 'quoted' word",
        "007": "=1+1",
        "1e3": "-3 dB is half",
        "true": "NA",
        "größe": "ends in <b>bold</b> & <script>alert(1)</script>",
    }
    claims = [f"{name!r}, {text!r}, up, source={text!r}" for name, text in texts.items()]
    book.claims("a", *claims[::-1])
    book.claims("b", "'none', 'None', None")
    book.scorecard(*texts)
    book.use("kernels", "site")
    assert book.run("refresh") == 0
    texts = dict(reversed(texts.items())) | {"none": "None"}
    guarded = texts | {"007": "'=1+1", "1e3": "'-3 dB is half"}  # from a spreadsheet
    assert column(book, "claim") == guarded

    folder = book / "_build/html/notebooks/part"
    pages = {p: BeautifulSoup(p.read_bytes(), "html.parser") for p in folder.glob("*.html")}
    card = pages[folder / "scorecard.html"]
    assert [row[2] for row in listed(card)] == list(texts.values())
    assert not card.select("td b, td script, summary b b, summary script")
    links = card.select("table.verdicts a")
    assert len(links) == 2 * len(texts) - 1
    for a in links:
        assert a.find_parent(class_="mathjax_ignore")
        page, _, name = unquote(a["href"]).partition("#")
        [anchor] = pages[(folder / page).resolve()].find_all(id=name)
        assert anchor.parent.text == a.text == texts[name.removeprefix("claim-")]

    (book / "_build").rename(book / "earlier")
    book.use()
    assert book.run("build --only scorecard") == 0  # now they come from book/claims.csv
    assert column(book, "claim") == guarded
    assert [row[2] for row in shown(book)] == list(texts.values())


def test_a_chapter_in_jupyterlab_changes_nothing_that_a_build_made(book):
    assert book.run("build --seed 1") == 0
    before = contents(book / "_build/results")

    def code(name):
        cells = jupytext.read(book / f"notebooks/part/{name}.py").cells
        return [cell.source for cell in cells if cell.cell_type == "code"]

    parameters, start, claims = code("a")
    smoke = parameters.replace("laptop", "smoke")
    cells = [parameters, start, claims, smoke, start, claims, *code("b")[:-1], *code("scorecard")]
    notebook = new_notebook(cells=[*map(new_code_cell, cells)])
    with book.in_jupyterlab():
        NotebookClient(notebook, kernel_name="python3").execute()
    assert contents(book / "_build/results") == before
    assert read_rows(book / "_build/interactive/a.csv")[0]["profile"] == "smoke"
    assert listed(html_of(notebook.cells)) == shown(book) and len(shown(book)) == 3


def test_a_run_on_a_reader_s_data_counts_as_measured_and_its_name_stays_text(book):
    start = PAGE.replace("simulated", "measured: <b>.npz")
    book.chapter("a", start, "page.claims([Claim('wins', 'It wins', up, published=0.532)], '')")
    assert book.run("build --only a") == 0
    html = book.outputs("scorecard")
    headline = html.select("table")[-1].select("td")
    assert [*map(words, headline)] == ["It wins", "0.532", f"✓ {UP} <b>.npz"]
    assert words(html.summary) == "This build (measured: <b>.npz, laptop profile, seed 0): 1 seen."


SAVED_BY = {
    "the book": lambda content: content,
    "a spreadsheet": lambda content: b"\xef\xbb\xbf" + (content + b",,,\n").replace(b"\n", b"\r\n"),
}
saved_by = pytest.mark.parametrize("save", SAVED_BY.values(), ids=SAVED_BY)
BEST = "Magnitude is the best single-domain format"
UNWRAPPED = "Unwrapped phase beats wrapped phase"
CLEAN = "Table 1: Magnitude, clean"


@saved_by
def test_an_earlier_release_s_ledger_keeps_every_row(book, save):
    book.claims("a", f"'best', {BEST!r}, up")  # it will be measured again
    book.claims("b", f"'unwrapped', {UNWRAPPED!r}, up")
    book.claims("removed", f"'clean', {CLEAN!r}, up")
    assert book.run("refresh") == 0
    (book / "_build").rename(book / "earlier")
    book.list("a", "b", "scorecard")
    book.write("_build/results/claims/single.csv", save((FORMATS / "ledger-0.1.csv").read_bytes()))
    _, *old = read_rows(FORMATS / "ledger-0.1.csv")
    for row in old:
        row |= {name: f"{float(row[name]):.4f}" for name in ("published", "ours", "low", "high")}

    for _ in range(2):
        assert book.run("build --only a --seed 1") == 0
        new, *kept = book.card().values()
        assert (new["claim"], new["id"], new["ours"], new["seed"]) == (BEST, "best", "1.2000", "1")
        assert [{name: row[name] for name in old[0]} for row in kept] == old
        assert [row[2] for row in shown(book)] == [BEST, *(row["claim"] for row in old)]
        links = [link("a", "best"), link("b", "unwrapped"), None, None, None]
        assert [row[4] for row in shown(book)] == links
        assert shown(book)[1][:4] == (BUILT, "Chapter b", UNWRAPPED, "seen 0.580 [0.536, 0.624]")


@saved_by
@pytest.mark.parametrize("name", ["scorecard-0.1.csv", "scorecard-0.1-partial.csv"])
def test_an_earlier_release_s_scorecard_shows_every_measured_row(book, name, save):
    book.claims("a", f"'clean', {CLEAN!r}, up")
    book.write("book/results/mine/scorecard.csv", save((FORMATS / name).read_bytes()))
    assert book.run("build --only a") == 0
    rows = {text: rest for run, _, text, *rest in shown(book) if run.startswith("mine (measured")}
    old = {row["claim"]: row for row in read_rows(FORMATS / name) if row["ours"]}
    assert len(old) >= 2 and set(rows) == set(old)
    for text, row in old.items():
        values = "{:.3f} [{:.3f}, {:.3f}]".format(*(float(row[n]) for n in ("ours", "low", "high")))
        result = f"{row['verdict']} {values.replace('-', '−')}"
        assert rows[text] == [result, link("a", "clean") if text == CLEAN else None]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\x89PNG\r\n\x1a\n\xff\xfe",
        b"row,column,ours,low,high\nReal,clean,0.5,0.4,0.6\n",
        f"{COLUMNS}\nIt wins,,,,0.2,0.1,0.3,seen,,,,\n".replace(",", ";").encode(),
        f"{COLUMNS}\nIt wins,,,,high,0.1,0.3,seen,,,,\n".encode(),
        f"{COLUMNS}\nIt wins,,,,0.2,0.1,0.3,perhaps,,,,\n".encode(),
    ],
    ids=["empty", "picture", "other table", "semicolons", "no number", "no verdict"],
)
def test_a_file_that_is_no_scorecard_is_named_before_any_chapter_runs(book, capsys, content):
    names = ("book/results/mine/scorecard.csv", "_build/results/claims/a.csv", "book/claims.csv")
    for name in names:
        path = book.write(name, content)
        assert book.run("build --only a") == 1
        out, err = capsys.readouterr()
        assert f"{path}: " in err and "running" not in out
        with book.in_jupyterlab(), pytest.raises(InputError) as error:
            scorecard.all_runs()
        assert str(path) in str(error.value)
        path.unlink()
