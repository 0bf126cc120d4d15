"""Run the Doppler part at `laptop` and at full size, and set the results side by side.

python benchmarks/paper.py [PATH/TO/magnitude.npz]

This uses your cache, so it can be stopped and started again. Its times count only what was left.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from radarxai.results.ledger import read_claims
from radarxai.results.page import readable


def radarxai(*arguments: str) -> None:
    start = time.monotonic()
    subprocess.run([sys.executable, "-m", "radarxai", *arguments], check=True)
    print(f"== {' '.join(arguments[:4])}: {(time.monotonic() - start) / 60:.1f} min", flush=True)


def scorecard(profile: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as out:
        radarxai("build", "--profile", profile, "--only=doppler", "--out", out)
        card = read_claims(sorted(Path(out, "results", "claims").glob("*.csv")))
    card = card[card["paper"] == "doppler"].set_index(["rule", "claim"])
    return readable(card[["ours", "low", "high", "verdict"]])


if __name__ == "__main__":
    for path in sys.argv[1:]:
        for profile in ("laptop", "paper"):
            radarxai("tables", "--profile", profile, "--split=random", path)
    both = pd.concat({profile: scorecard(profile) for profile in ("laptop", "paper-once")}, axis=1)
    print(both.to_string())
    conclusions = both.loc["effect"]
    print(pd.crosstab(*(conclusions[profile, "verdict"] for profile in ("laptop", "paper-once"))))
