"""The figures that the manual quotes are those of the stored runs."""

import re
from pathlib import Path

import pandas as pd
import pytest

from radarxai.results.page import readable

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "book/measured.md", "book/performance.md"])
def test_every_quoted_interval_comes_from_a_run(page):
    tables = [pd.read_csv(path) for path in ROOT.glob("book/results/*/*.csv")]
    stored = [
        readable(t[["ours", "low", "high"]])["ours"].str.cat(sep=" ") for t in tables if "ours" in t
    ]
    stored += [path.read_text(encoding="utf-8") for path in ROOT.glob("notebooks/*/*.ipynb")]
    known = " ".join(stored).replace("\N{NO-BREAK SPACE}", " ")
    quoted = re.findall(r"−?\d\.\d{3} \[.*?\]", (ROOT / page).read_text(encoding="utf-8"))
    assert quoted
    assert [figure for figure in quoted if figure not in known] == []
