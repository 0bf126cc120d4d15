import base64
import io
import re

import pandas as pd
import pytest
from PIL import Image

from radarxai import plots
from radarxai.results import page as page_module
from radarxai.results.claims import Claim
from radarxai.results.folder import results_folder
from radarxai.results.page import Page, Stamp, readable
from radarxai.results.statistics import Estimate

NASTY = "=<b>$\\oops$</b>"


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(page_module, "display", lambda bundle, **_: outputs.append(bundle))
    return outputs


def test_a_reader_s_text_stays_text(shown):
    page = Page(Stamp(f"measured: {NASTY}", "smoke", 0))
    page.say(NASTY)
    page.table(pd.DataFrame({"class": [NASTY], NASTY: [-0.5]}), NASTY, save="classes")
    figure, ax = plots.figure()
    ax.set_title(NASTY)
    page.figure(figure, NASTY, alt="a title")
    pages = [output["text/html"] for output in shown if "text/html" in output]
    assert len(pages) == 3
    assert all("&lt;b&gt;" in html and "<b>" not in html for html in pages)
    saved = pd.read_csv(results_folder() / "classes.csv")
    assert saved.iloc[0, :2].tolist() == [f"'{NASTY}", -0.5]
    assert saved.columns[1] == f"'{NASTY}"


def test_a_long_table_reads_wide_with_intervals():
    rows = [("a", "clean", 0.5, 0.25, 0.75), ("a", "0 dB", None, None, None)]
    table = readable(pd.DataFrame(rows, columns=["row", "column", "ours", "low", "high"]))
    assert [" ".join(cell.split()) for cell in table.iloc[0]] == [
        "a",
        "0.500 [0.250, 0.750]",
        "not testable",
    ]


def test_a_slider_holds_a_picture_of_one_size_for_each_step(shown):
    figure, ax = plots.figure()
    steps = {NASTY: "a", "b": "a title\nof two lines"}
    Page(Stamp("simulated", "smoke", 0)).slider(figure, ax.set_title, steps, "", alt='"', start=1)
    html = shown[0]["text/html"]
    pictures = re.findall(r'base64,(.*?)"', html)
    assert len(set(pictures)) == 2 and shown[0]["image/png"] == pictures[1] and "<b>" not in html
    assert len({Image.open(io.BytesIO(base64.b64decode(png))).size for png in pictures}) == 1


@pytest.mark.parametrize(
    ("value", "limits", "holds"),
    [
        (0.5, {"above": 0.4}, True),
        (0.4, {"above": 0.4}, False),
        (0.5, {"above": 0.4, "below": 0.45}, False),
        (Estimate(0.5, 0.1, 0.9), {"above": 0.4, "below": 0.6}, True),
        (float("nan"), {"below": 1}, False),
    ],
)
def test_a_guard_speaks_only_when_it_is_broken(shown, value, limits, holds):
    Page(Stamp("simulated", "laptop", 0)).guard(NASTY, value, **limits)
    assert len(shown) == (not holds)
    assert all("&lt;b&gt;$" in output["text/html"] for output in shown)


def test_a_guard_that_cannot_fail_is_refused():
    with pytest.raises(ValueError, match="cannot fail"):
        Page(Stamp("simulated", "laptop", 0)).guard("anything goes", 1)


def test_smoke_gives_a_value_but_no_verdict():
    claim = Claim("wins", "It wins", Estimate(0.85, 0.8, 0.9))
    table = Page(Stamp("simulated", "smoke", 0)).judge([claim])
    assert table.loc[0, ["ours", "verdict"]].tolist() == [0.85, "not run"]


def test_each_claim_has_one_anchor_in_its_own_row_or_else_at_its_table(shown):
    page = Page(Stamp("simulated", "laptop", 0))
    texts = {"long": "Phase beats guessing", "short": "beats guessing", "again": "beats guessing"}
    page.claims([Claim(name, text, None) for name, text in texts.items()], "")
    cells = re.findall(r'<td><span id="claim-(\w+)"></span>([^<]*)</td>', shown[0]["text/html"])
    assert cells == list(texts.items())
    page.table(pd.DataFrame({"format": ["Real"]}), "", claims=[Claim("real", "It works", None)])
    assert shown[1]["text/html"].count('id="claim-real"') == 1
