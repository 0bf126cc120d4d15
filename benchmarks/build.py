"""Time a build from an empty cache and again from a full one, beside the site alone.

python benchmarks/build.py [options of radarxai build]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measure(name: str, command: list[str], cache: Path) -> None:
    """Run a command; print its time and the peak memory of all its processes together."""
    start = time.monotonic()
    peak = 0
    process = psutil.Popen(command, env=os.environ | {"RADARXAI_CACHE": str(cache)})
    while process.poll() is None:
        with suppress(psutil.Error):  # a process may end while we look
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.5)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    print(f"== {name}: {(time.monotonic() - start) / 60:.1f} min, peak {peak / 1e9:.1f} GB")


if __name__ == "__main__":
    tools = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as scratch:
        (cache := Path(scratch, "cache")).mkdir()
        build = [str(tools / "radarxai"), "build", "--out", scratch, *sys.argv[1:]]
        measure("cold", build, cache)
        measure("warm", build, cache)
        print(f"== cache: {sum(file.stat().st_size for file in cache.iterdir()) / 1e6:.0f} MB")
        site = [str(tools / "jupyter-book"), "build", ".", "-W", "-q", "--path-output", scratch]
        measure("the site alone, from stored outputs", site, cache)
