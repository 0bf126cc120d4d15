"""The claims on disk: a file for each chapter that a build ran, and the scorecard of them all."""

from pathlib import Path

import pandas as pd

from radarxai import BuildError
from radarxai.results.claims import slug
from radarxai.results.folder import write_csv

NUMBERS = ["published", "ours", "low", "high"]
SCORECARD = ["claim", "paper", "source", *NUMBERS, "verdict", "data", "profile", "id", "seed"]
ABOUT = ["rule", "page", "chapter"]  # what the scorecard's page needs besides
STORED = Path("book", "claims.csv")  # the claims as the notebooks' stored outputs show them


def write_claims(rows: list[dict], path: Path) -> None:
    write_csv(pd.DataFrame(rows, columns=SCORECARD + ABOUT), path, decimals=9)


def read_claims(paths: list[Path]) -> pd.DataFrame:
    """These ledger files or scorecards as one table. A column that a file lacks is empty."""
    tables = [pd.read_csv(path, dtype=str, keep_default_na=False) for path in paths]
    table = pd.concat([pd.DataFrame(columns=SCORECARD + ABOUT), *tables], ignore_index=True)
    table = table.fillna("")
    table[NUMBERS] = table[NUMBERS].apply(pd.to_numeric).astype(float)
    return table


def identified(table: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """The table with each claim's id and chapter. Files without ids name a claim by its text."""
    by_text = dict(zip(known["claim"], known["id"], strict=True))
    given = zip(table["id"], table["claim"], strict=True)
    ids = [own or by_text.get(text) or slug(text) for own, text in given]
    about = known.drop_duplicates("id", keep="last").set_index("id").reindex(ids, fill_value="")
    return table.assign(id=ids, **{name: about[name].to_numpy() for name in ABOUT})


def all_claims(book: Path, results: Path) -> pd.DataFrame:
    """Each claim once: from the build's ledger, or else as stored. `run` says which."""
    built = read_claims(sorted(results.glob("claims/*.csv"))).assign(run="")
    stored = read_claims([*book.glob(STORED.as_posix())]).assign(run="stored")
    pages = [
        path.relative_to(book).with_suffix("").as_posix() for path in book.glob("notebooks/**/*")
    ]
    current = built[built["page"].isin(pages)]  # a chapter may have been removed or renamed
    twice = current[current["id"].duplicated(keep=False)]
    if len(twice):
        raise BuildError(f"claims share an id:\n{twice[['id', 'page']].to_string(index=False)}")

    known = pd.concat([stored, current])
    older = identified(built[built["id"] == ""], known)
    left_out = stored[stored["page"].isin(set(pages) - set(current["page"]))]
    table = pd.concat([current, older, left_out]).drop_duplicates("id")
    order = {name: place for place, name in enumerate(dict.fromkeys([*known["id"], *older["id"]]))}
    return table.sort_values("id", key=lambda ids: ids.map(order), ignore_index=True)


def write_scorecard(book: Path, results: Path) -> None:
    """Write `scorecard.csv`. A claim that no build into this folder has measured is "not run"."""
    table = all_claims(book, results)
    stored = table["run"] == "stored"
    table.loc[stored, ["ours", "low", "high", "data", "profile", "seed"]] = None
    table.loc[stored, "verdict"] = "not run"
    write_csv(table[SCORECARD], results / "scorecard.csv")
