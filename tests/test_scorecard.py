"""The claims that the book stores: in its notebooks, in book/claims.csv and in book/results."""

import ast
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from radarxai.build.chapters import chapters
from radarxai.build.execute import claims_of
from radarxai.results import scorecard
from radarxai.results.claims import Claim
from radarxai.results.ledger import (
    KEPT,
    STORED,
    identified,
    ledger_of,
    read_claims,
    write_claims,
)
from radarxai.results.statistics import Estimate

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def declared():
    """The claims in the stored notebooks' outputs."""
    return [claim for source in chapters(ROOT) for claim in claims_of(ROOT, source)]


@pytest.fixture(scope="module")
def stored():
    return read_claims([ROOT / STORED])


def test_the_stored_claims_are_those_of_the_stored_notebooks(declared, tmp_path):
    write_claims(declared, tmp_path / "claims.csv")
    assert declared and len({claim["id"] for claim in declared}) == len(declared)
    assert (ROOT / STORED).read_text("utf-8") == (tmp_path / "claims.csv").read_text("utf-8")


def test_every_claim_links_to_one_place_in_its_chapter(stored):
    assert len(stored)
    for page, claims in stored.groupby("page"):
        cells = nbformat.read(ROOT / f"{page}.ipynb", 4).cells
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
        assert [name for name in claims["id"] if html.count(f'id="claim-{name}"') != 1] == []


def test_every_headline_is_a_claim(stored):
    source = ast.parse((ROOT / "notebooks/beyond/scorecard.py").read_text("utf-8"))
    calls = [node for node in ast.walk(source) if isinstance(node, ast.Call)]
    lists = [call.args[1] for call in calls if ast.unparse(call.func) == "scorecard.headlines"]
    headlines = {name for names in lists for name in ast.literal_eval(names)}
    headlines |= {call.args[1].value for call in calls if ast.unparse(call.func) == "guard"}
    assert headlines and headlines - set(stored["id"]) == set()


@pytest.mark.parametrize("path", sorted(ROOT.glob(KEPT)), ids=lambda path: path.parent.name)
def test_a_kept_run_s_claims_are_current_and_its_verdicts_follow_the_rules(path, stored, declared):
    by_id = {claim["id"]: claim for claim in declared}
    card = identified(read_claims([path]), stored)
    assert list(card.loc[~card["id"].isin(by_id), "claim"]) == [] and card["id"].is_unique
    for row in card[card["verdict"] != "not testable"].dropna(subset="ours").itertuples():
        rule = {name: by_id[row.id][name] for name in ("rule", "published", "out_of", "bar")}
        claim = Claim(row.id, row.claim, Estimate(row.ours, row.low, row.high), **rule)
        assert claim.verdict == row.verdict, row.claim


@pytest.mark.parametrize("run", sorted(ROOT.glob("book/results/*")), ids=lambda run: run.name)
def test_every_kept_run_is_on_the_scorecard_and_explained(run):
    [card] = read_claims([run / "scorecard.csv"]).query("id == 'magnitude-accuracy'")["ours"]
    table = pd.read_csv(next(run.glob("*table1.csv"))).set_index(["row", "column"])
    assert card == pytest.approx(table["ours"]["Magnitude", "clean"])
    assert f"# | {run.name} |" in (ROOT / "notebooks/beyond/scorecard.py").read_text("utf-8")


def test_a_claim_on_rdrd_shows_once_from_this_build_or_else_as_stored(
    declared, tmp_path, monkeypatch
):
    monkeypatch.chdir(ROOT)
    page = "notebooks/measured/01_classifier"
    built = [claim | {"ours": 1.0} for claim in declared if claim["page"] == page]
    write_claims(built, ledger_of(page, tmp_path / "results"))
    runs = scorecard.all_runs()
    runs = runs[runs["page"].str.startswith("notebooks/measured/")]
    assert runs["id"].is_unique and runs["ours"].notna().all()
    assert built and list(runs.loc[runs["run"] == "", "ours"]) == [1] * len(built)
    assert set(runs.loc[runs["page"] != page, "run"]) == {"stored"}
