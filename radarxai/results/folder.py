"""Where a run's tables go, as CSV."""

from pathlib import Path

import pandas as pd

from radarxai.files import replacing
from radarxai.settings import Settings


def book_folder() -> Path:
    """The book that the current folder lies in, or else the current folder."""
    here = Path.cwd()
    books = (folder for folder in (here, *here.parents) if (folder / "_toc.yml").exists())
    return next(books, here)


def results_folder() -> Path:
    """The running build's folder. Outside a build it is one that no build reads."""
    return Settings().results or book_folder() / "_build" / "interactive"


def write_csv(table: pd.DataFrame, path: Path, *, decimals: int = 4) -> None:
    """Write a table in which no text, such as a reader's class name, can act as a formula."""

    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    with replacing(path) as scratch:
        safe = table.map(as_text).rename(columns=as_text)
        safe.to_csv(scratch, index=False, float_format=f"%.{decimals}f", lineterminator="\n")
