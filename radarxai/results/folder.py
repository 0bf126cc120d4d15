"""Where a run's tables go, as CSV, and where those of earlier runs are kept."""

from pathlib import Path

import pandas as pd

from radarxai.files import replacing
from radarxai.settings import Settings

PACKAGE = Path(__file__).parents[1]
BOOK = PACKAGE / "_book" if (PACKAGE / "_book").exists() else PACKAGE.parent  # a wheel; a clone


def book_folder() -> Path:
    """The book that the current folder lies in, or else the current folder."""
    here = Path.cwd()
    books = (folder for folder in (here, *here.parents) if (folder / "_toc.yml").exists())
    return next(books, here)


def results_folder() -> Path:
    """The running build's folder. Outside a build it is one that no build reads."""
    return Settings().results or book_folder() / "_build" / "interactive"


def kept_table(run: str, name: str) -> pd.DataFrame:
    """Read a table that comes with the book, from a run on data that a reader may not have.

    Parameters
    ----------
    run : str
        A folder of `book/results`, such as "glasgow-magnitude" or "bumblebee".
    name : str
        The name under which a chapter saved the table.

    Examples
    --------
    >>> kept_table("bumblebee", "doppler_classes")["recordings"].tolist()
    [300, 300, 300, 300]
    """
    table = pd.read_csv(BOOK / "book" / "results" / run / f"{name}.csv")
    return table.drop(columns=["data", "profile", "seed"])


def write_csv(table: pd.DataFrame, path: Path, *, decimals: int = 4) -> None:
    """Write a table in which no text, such as a reader's class name, can act as a formula."""

    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    with replacing(path) as scratch:
        safe = table.map(as_text).rename(columns=as_text)
        safe.to_csv(scratch, index=False, float_format=f"%.{decimals}f", lineterminator="\n")
