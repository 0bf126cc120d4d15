"""The scorecard's page: the verdicts of every run as HTML, each linked to its evidence."""

from html import escape
from typing import Any
from urllib.parse import quote

import pandas as pd

from radarxai.results.folder import book_folder
from radarxai.results.ledger import KEPT, NUMBERS, SIGNS, all_claims, identified, read_claims
from radarxai.results.page import AS_TEXT, Page, Stamp, readable, show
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


def guard(runs: pd.DataFrame, text: str, name: str, run: str = "", **limits: float) -> None:
    """As `Page.guard`, for a claim in a kept run or the book's own. A book may lack the claim."""
    found = runs[(runs["id"] == name) & runs["run"].isin([run] if run else ["", "stored"])]
    for claim in found.dropna(subset="ours").itertuples():
        Page(Stamp(claim.data, claim.profile, claim.seed)).guard(text, claim.ours, **limits)


def headlines(runs: pd.DataFrame, ids: list[str]) -> None:
    """A row for each of these claims, with its result in every run that has one."""
    rows = []
    for name in ids:
        if found := list(runs[runs["id"] == name].itertuples()):
            results = [f"{_result(run)} <small>{escape(_origin(run))}</small>" for run in found]
            rows.append([_link(found[0]), _published(found[0]), "<br>".join(results)])
    show(_table(rows), "\n".join(ids))


def every_claim(runs: pd.DataFrame) -> None:
    """For each run, a line that counts its verdicts and unfolds into all of its claims."""
    by_run = runs.groupby(["run", "data", "profile", "seed"], sort=False)
    for (run, data, profile, seed), card in by_run:
        origin = f"{data}, {profile} profile, seed {seed or 'unknown'}"
        counts = ", ".join(f"{n} {v}" for v in SIGNS if (n := (card["verdict"] == v).sum()))
        html = (
            f"<summary><b>{escape(run or 'This build')}</b> ({escape(origin)}): {counts}.</summary>"
        )
        for chapter, part in card.groupby("chapter", sort=False):
            rows = [
                [_link(c), f"{_published(c)} <small>{escape(c.source)}</small>", _result(c)]
                for c in part.itertuples()
            ]
            html += f'<p class="topic">{escape(chapter or "Other claims")}</p>{_table(rows)}'
        show(f'<details class="claims {AS_TEXT}">{html}</details>', f"{origin}: {counts}")


def _origin(claim: Any) -> str:
    """A kept run's name, or else what the book's own run rests on."""
    data = claim.data.removeprefix("measured: ") if claim.measured else "simulated"
    return {"": data, "stored": f"{data}, stored"}.get(claim.run, claim.run)


def _published(claim: Any) -> str:
    return "" if pd.isna(claim.published) else f'<span class="published">{claim.theirs}</span>'


def _result(claim: Any) -> str:
    kind = escape(claim.verdict.replace(" ", "-"))
    tile = f'<span class="tile {kind}" aria-hidden="true">{SIGNS[claim.verdict]}</span>'
    ours = "" if pd.isna(claim.ours) else claim.text
    return f'<span class="verdict">{tile} {claim.verdict}</span> {ours}'


def _link(claim: Any) -> str:
    if not claim.page:
        return escape(claim.claim)
    address = f"../../{quote(claim.page)}.ipynb#claim-{quote(claim.id)}"
    return f'<a href="{address}">{escape(claim.claim)}</a>'


def _table(rows: list[list[str]]) -> str:
    top = "".join(f"<th>{name}</th>" for name in ("claim", "published", "ours"))
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
    inside = f"<thead><tr>{top}</tr></thead><tbody>{body}</tbody>"
    table = f'<table class="dataframe result verdicts listed">{inside}</table>'
    return f'<div class="result-table {AS_TEXT}">{table}</div>'
