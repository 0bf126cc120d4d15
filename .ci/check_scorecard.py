"""Fail unless a build measured each claim of these papers that the book has stored a value for.

Arguments: OUT PAPER... [--no-phase]. Without phase, only the accuracy of magnitude has a value.
"""

import sys
from pathlib import Path

import pandas as pd

out, *papers = (argument for argument in sys.argv[1:] if argument != "--no-phase")
stored = pd.read_csv("book/claims.csv", index_col="id")
card = pd.read_csv(Path(out, "results", "scorecard.csv"), index_col="id")

for paper in papers:
    claims = stored[stored["paper"] == paper]
    built = card[card["paper"] == paper]
    if claims.empty or set(built.index) != set(claims.index):
        sys.exit(f"{out}: the claims of {paper!r} are not those of book/claims.csv")
    built = built.loc[claims.index]
    measured = built["ours"].notna()
    wrong = built["seed"].isna() | (~measured & (built["verdict"] != "not testable"))
    if "--no-phase" in sys.argv:
        wrong |= measured != (claims.index == "magnitude-accuracy")
    elif paper != "concepts" or "smoke" not in set(built["profile"]):  # too few examples there
        wrong |= claims["ours"].notna() & ~measured
    if wrong.any() or not measured.any():
        sys.exit(f"{out}: wrongly measured or left out: {list(built.index[wrong]) or 'all'}")
    print(f"{paper}: {measured.sum()} claims measured, {(~measured).sum()} not")
