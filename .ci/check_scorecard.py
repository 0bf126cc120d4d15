"""Fail unless a build measured every claim of a paper that its data allow.

Arguments: OUT PAPER [--no-phase]
"""

import sys
from pathlib import Path

import pandas as pd

from radarxai.study.ledger import CLAIMS

out, paper = sys.argv[1:3]
card = pd.read_csv(Path(out, "results", "scorecard.csv"), index_col="claim").query(
    "paper == @paper"
)
untestable = {claim.name for claim in CLAIMS if claim.needs_phase and "--no-phase" in sys.argv}
without_value = set(card.index[card["ours"].isna()])
marked = set(card.index[card["verdict"] == "not testable"])
if card.empty or (wrong := (without_value ^ untestable) | (marked ^ untestable)):
    sys.exit(f"{out}: wrongly measured or left out: {'all' if card.empty else sorted(wrong)}")
print(f"{len(card) - len(untestable)} claims measured, {len(untestable)} not testable")
