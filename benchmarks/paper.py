"""Train the paper's network on measured recordings, at `laptop` and at full size.

python benchmarks/paper.py PATH/TO/magnitude.npz

This uses your cache, so it can be stopped and started again. Its times count only what was left.
"""

import subprocess
import sys
import time

if __name__ == "__main__":
    for path in sys.argv[1:]:
        for profile in ("laptop", "paper"):
            start = time.monotonic()
            command = ["radarxai", "tables", "--profile", profile, "--split=random", path]
            subprocess.run([sys.executable, "-m", *command], check=True)
            print(f"== {profile}: {(time.monotonic() - start) / 60:.1f} min", flush=True)
