"""Where a run's tables go, as CSV."""

import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from radarxai.files import replacing


class Stamp(NamedTuple):
    """What a result rests on."""

    data: str  # "simulated", or "measured: " and the name of the file or folder
    profile: str
    seed: int


def book_folder() -> Path:
    """The book that the current folder lies in, or else the current folder."""
    here = Path.cwd()
    return next(
        (folder for folder in (here, *here.parents) if (folder / "_toc.yml").exists()), here
    )


def results_folder() -> Path:
    return Path(os.environ.get("RADARXAI_RESULTS") or book_folder() / "_build" / "results")


def write_csv(table: pd.DataFrame, path: Path, *, decimals: int = 4) -> None:
    """Write a table in which no text, such as a reader's class name, can act as a formula."""

    def as_text(value: object) -> object:
        risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{value}" if risky else value

    with replacing(path) as scratch:
        safe = table.map(as_text).rename(columns=as_text)
        safe.to_csv(scratch, index=False, float_format=f"%.{decimals}f", lineterminator="\n")
