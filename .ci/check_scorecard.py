"""Fail unless a build measured every claim that its data allow. Arguments: OUT [--no-phase]"""

import sys
from pathlib import Path

import pandas as pd

from radarxai.study.doppler_claims import CLAIMS

card = pd.read_csv(Path(sys.argv[1], "results", "scorecard.csv"), index_col="claim")
untestable = {claim.name for claim in CLAIMS if claim.needs_phase and "--no-phase" in sys.argv}
without_value = set(card.index[card["ours"].isna()])
marked = set(card.index[card["verdict"] == "not testable"])
if wrong := (without_value ^ untestable) | (marked ^ untestable):
    sys.exit(f"{sys.argv[1]}: wrongly measured or left out: {sorted(wrong)}")
print(f"{len(card) - len(untestable)} claims measured, {len(untestable)} not testable")
