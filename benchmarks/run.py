"""Measure every figure on the performance page, or those of the named sections.

python benchmarks/run.py [SECTION ...] [--glasgow magnitude.npz]
"""

import argparse
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECTIONS = {
    "build": ["benchmarks/build.py"],
    "table1": ["benchmarks/table1.py"],
    "scale": ["benchmarks/scale.py"],
    "record": ["benchmarks/detector.py"],
    "tcav": [f"benchmarks/tcav_{name}.py" for name in ("speed", "scale", "calibration")],
    "power": ["benchmarks/tcav_power.py"],
    "features": ["benchmarks/bcgdec_features.py"],
    "reading": ["benchmarks/reading.py"],
    "paper": ["benchmarks/paper.py"],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--glasgow", type=Path, help="the measured magnitudes, for `paper`")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is called {min(unknown)!r}; choose from {', '.join(SECTIONS)}")
    print(f"{os.cpu_count()} cores, {platform.platform()}, torch {version('torch')}")
    for section in options.sections or SECTIONS:
        data = [options.glasgow.resolve()] if section == "paper" and options.glasgow else []
        for script in SECTIONS[section]:
            print(f"\n## {script}", flush=True)
            subprocess.run([sys.executable, script, *data], cwd=ROOT, check=True)
