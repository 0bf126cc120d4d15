"""The claims on disk: a file for each chapter that a build ran, and the scorecard of them all."""

from pathlib import Path

import pandas as pd
from sphinx_external_toc.parsing import parse_toc_yaml

from radarxai import BuildError, InputError
from radarxai.results.claims import slug
from radarxai.results.folder import write_csv

NUMBERS = ["published", "ours", "low", "high"]
SCORECARD = ["claim", "paper", "source", *NUMBERS, "verdict", "data", "profile", "id", "seed"]
ABOUT = ["rule", "page", "chapter"]  # what the scorecard's page needs besides
STORED = "book/claims.csv"  # the claims as the notebooks' stored outputs show them
KEPT = "book/results/*/scorecard.csv"  # those of other runs, which the page shows too
SIGNS = {"seen": "✓", "not seen": "✗", "inconclusive": "?", "not testable": "–", "not run": "·"}


def ledger_of(page: str, results: Path) -> Path:
    """The file that a build writes for a page that it ran, even if that has no claims."""
    return results / "claims" / f"{page.removeprefix('notebooks/').replace('/', '-')}.csv"


def write_claims(rows: list[dict], path: Path) -> None:
    write_csv(pd.DataFrame(rows, columns=SCORECARD + ABOUT), path, decimals=9)


def read_claims(paths: list[Path]) -> pd.DataFrame:
    """These ledger files or scorecards as one table. A column that a file lacks is empty."""
    empty = pd.DataFrame(columns=SCORECARD + ABOUT)
    table = pd.concat([empty, *map(_read, paths)], ignore_index=True)
    table = table.fillna(dict.fromkeys(table.columns.drop(NUMBERS), ""))
    return table.astype(dict.fromkeys(NUMBERS, float))


def _read(path: Path) -> pd.DataFrame:
    try:
        table = pd.read_csv(path, dtype=str, keep_default_na=False, na_values="").dropna(how="all")
        if missing := {"claim", "verdict", *NUMBERS} - set(table):
            raise ValueError(f"it lacks the columns {sorted(missing)}")
        if unknown := set(table["verdict"]) - set(SIGNS):
            raise ValueError(f"it has the unknown verdicts {unknown}")
        table = table.replace(r"^'([=+\-@\t\r])", r"\1", regex=True)  # as `write_csv` guards them
        return table.astype(dict.fromkeys(NUMBERS, float))
    except ValueError as error:
        raise InputError(f"{path}: this is no scorecard: {error}") from None


def identified(table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The table with each claim's id and chapter. Files without ids name a claim by its text."""
    by_text = dict(zip(known["claim"], known["id"], strict=True))
    given = zip(table["id"], table["claim"], strict=True)
    ids = [own or by_text.get(text) or slug(text) for own, text in given]
    about = known.drop_duplicates("id", keep="last").set_index("id")[ABOUT]
    return table.assign(id=ids, **about.reindex(ids, fill_value="").to_dict("list"))


def all_claims(book: Path, results: Path) -> pd.DataFrame:
    """Each claim once: from the build's ledger, or else as stored. `run` says which."""
    built = read_claims(sorted(results.glob("claims/*.csv"))).assign(run="")
    stored = read_claims([*book.glob(STORED)]).assign(run="stored")
    pages = [page for toc in book.glob("_toc.yml") for page in parse_toc_yaml(toc)]
    not_run = [page for page in pages if not ledger_of(page, results).exists()]
    current = built[built["page"].isin(pages)]  # a chapter may have been removed or renamed
    left_out = stored[stored["page"].isin(not_run)]
    live = pd.concat([current, left_out])
    live = live.sort_values("page", key=lambda names: names.map(pages.index), kind="stable")
    twice = live[live["id"].duplicated(keep=False)]
    if len(twice):
        places = "".join(f"\n  {name} in {page}" for name, page in twice[["id", "page"]].values)
        raise BuildError(f"claims share an id; if one has moved, build both chapters:{places}")

    known = pd.concat([stored.assign(page="", chapter=""), live])  # only a live claim has a place
    older = identified(built[built["id"] == ""], known)
    table = pd.concat([current, older, left_out]).drop_duplicates("id").set_index("id")
    return table.loc[pd.concat([live, older])["id"].unique()].reset_index()


def write_scorecard(book: Path, results: Path) -> None:
    """Write `scorecard.csv`. A claim that no build into this folder has measured is "not run"."""
    table = all_claims(book, results)
    stored = table["run"] == "stored"
    table.loc[stored, ["ours", "low", "high", "data", "profile", "seed"]] = None
    table.loc[stored, "verdict"] = "not run"
    write_csv(table[SCORECARD], results / "scorecard.csv")
