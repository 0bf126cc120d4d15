"""The scorecard's page: the verdicts of every run as HTML, each linked to its evidence."""

from html import escape
from typing import Any
from urllib.parse import quote

import pandas as pd

from radarxai.results.folder import book_folder
from radarxai.results.ledger import KEPT, NUMBERS, SIGNS, all_claims, identified, read_claims
from radarxai.results.page import AS_TEXT, readable, show
from radarxai.settings import Settings


def all_runs() -> pd.DataFrame:
    """A row for each claim in each run: the latest build's, and those kept in `book/results`."""
    book = book_folder()
    cards = [all_claims(book, Settings().results or book / "_build" / "results")]
    for path in sorted(book.glob(KEPT)):
        card = identified(read_claims([path]), cards[0])
        cards.append(card.dropna(subset="ours").assign(run=path.parent.name))
    runs = pd.concat(cards, ignore_index=True)
    text = readable(runs[[*NUMBERS, "verdict"]])
    measured = runs["data"].str.startswith("measured")
    return runs.assign(measured=measured, theirs=text["published"], text=text["ours"])


def headlines(runs: pd.DataFrame, ids: list[str], *, simulated: bool = True) -> None:
    """A row for each of these claims, with the runs on simulated and measured data side by side."""
    columns = {False: "on simulated data"} if simulated else {}
    columns[True] = "on measured data"
    rows = []
    for name in ids:
        if found := list(runs[runs["id"] == name].itertuples()):
            row = [_link(found[0]), found[0].theirs]
            for measured in columns:
                results = [
                    f"{_result(run)} <small>{escape(str(run.run))}</small>"
                    for run in found
                    if run.measured == measured
                ]
                row.append("<br>".join(results) or "no run")
            rows.append(row)
    show(_table(["claim", "published", *columns.values()], rows), "\n".join(ids))


def every_claim(runs: pd.DataFrame) -> None:
    """For each run, a line of tiles for each chapter, which unfolds into its table."""
    for (run, data, profile, seed), card in runs.groupby(
        ["run", "data", "profile", "seed"], sort=False
    ):
        origin = f"{data}, {profile} profile, seed {seed or 'unknown'}"
        counts = ", ".join(f"{n} {v}" for v in SIGNS if (n := (card["verdict"] == v).sum()))
        html = f"<p><b>{escape(run or 'This build')}</b> ({escape(origin)}): {counts}.</p>"
        for chapter, part in card.groupby("chapter", sort=False):
            claims = list(part.itertuples())
            topic = f'<span class="topic">{escape(chapter or "Other claims")}</span>'
            summary = f"<summary>{topic}<span>{''.join(map(_tile, claims))}</span></summary>"
            rows = [[_link(c), escape(c.source), c.theirs, _result(c)] for c in claims]
            table = _table(["claim", "source", "published", "ours"], rows)
            html += f'<details class="claims">{summary}{table}</details>'
        show(f'<div class="{AS_TEXT}">{html}</div>', f"{origin}: {counts}")


def _tile(claim: Any) -> str:
    kind = escape(claim.verdict.replace(" ", "-"))
    shape = " number" if claim.rule == "value" else ""
    tip = escape(f"{claim.claim}: {claim.verdict}")
    return f'<span class="tile {kind}{shape}" title="{tip}">{SIGNS[claim.verdict]}</span>'


def _result(claim: Any) -> str:
    value = "" if pd.isna(claim.ours) else claim.text
    return f'<span class="verdict">{_tile(claim)} {claim.verdict}</span> {value}'


def _link(claim: Any) -> str:
    if not claim.page:
        return escape(claim.claim)
    address = f"../../{quote(claim.page)}.ipynb#claim-{quote(claim.id)}"
    return f'<a href="{address}">{escape(claim.claim)}</a>'


def _table(head: list[str], rows: list[list[str]]) -> str:
    top = "".join(f"<th>{name}</th>" for name in head)
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    inside = f"<thead><tr>{top}</tr></thead><tbody>{body}</tbody>"
    return (
        f'<div class="result-table {AS_TEXT}"><table class="result verdicts">{inside}</table></div>'
    )
