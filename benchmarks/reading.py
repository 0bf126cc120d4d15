"""Time `read_dat` beside two peers, and measure the memory that reading a folder takes.

python benchmarks/reading.py
"""

import tempfile
import timeit
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from radarxai.doppler import load_recordings, read_dat, simulate_scene, write_dat


def line_by_line(path: Path) -> np.ndarray:
    return np.array([complex(line.replace("i", "j")) for line in path.read_text().splitlines()[4:]])


def with_pandas(path: Path) -> np.ndarray:
    parts = pd.read_csv(path, skiprows=4, header=None, sep="+", comment="i", dtype="int32")
    return parts[0].to_numpy() + 1j * parts[1].to_numpy()


def ours(path: Path) -> np.ndarray:
    return read_dat(path).samples.ravel()


def main(folder: Path) -> None:
    scene = simulate_scene("falling")
    samples = scene.samples()
    path = folder / "6P01A06R01.dat"
    write_dat(path, samples, radar=scene.radar)
    seconds = {}
    for reader in (line_by_line, with_pandas, ours):
        assert np.array_equal(reader(path), np.round(samples).ravel())
        seconds[reader] = np.median(timeit.repeat(partial(reader, path), number=1, repeat=15))
        speed_up = seconds[line_by_line] / seconds[reader]
        print(f"{reader.__name__:13} {seconds[reader] * 1e3:5.0f} ms  {speed_up:4.1f} times")

    for files in range(2, 101):
        write_dat(
            folder / f"6P{files:02d}A06R01.dat", np.roll(samples, files, 0), radar=scene.radar
        )
        if files in (10, 100):
            tracemalloc.start()
            assert len(load_recordings(folder)) == files
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            raw = sum(file.stat().st_size for file in folder.iterdir())
            print(f"{files:3} files, {raw / 1e6:4.0f} MB on disk: peak {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
