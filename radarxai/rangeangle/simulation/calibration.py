"""The simulator's signal levels beside those of ROD2021. No detector plays a part in them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from radarxai.rangeangle.basic import patch
from radarxai.rangeangle.sensor import RANGES_M, adc_to_map, to_bin
from radarxai.rangeangle.simulation.movers import random_mover
from radarxai.rangeangle.simulation.scenes import Scene, random_scene

# Measured on one raw frame of ROD2021 and on six maps that its development kit shows; the
# mean and the standard deviation are those of the whole data set.
FLOOR = {(3, 7): 0.049, (8, 39): 0.033, (40, 79): 0.025, (80, 114): 0.025, (124, 127): 0.010}
PEAKS = [  # where a span was measured, its middle
    ("pedestrian", 3.6, 1.0),
    ("pedestrian", 8.5, 0.38),
    ("cyclist", 3.6, 0.76),
    ("cyclist", 10.0, 0.30),
    ("car", 5.3, 0.55),
    ("car", 10.4, 0.38),
    ("car", 18.5, 0.14),
    ("car", 22.0, 0.17),
]


def calibration_table(scenes: int = 100) -> pd.DataFrame:
    """Compare the simulator's signal levels with those measured on ROD2021.

    Parameters
    ----------
    scenes : int
        The number of random scenes behind each level. The noise takes the first ten.

    Returns
    -------
    DataFrame
        A row for each level: its `kind` ("floor", "peak" or "whole"), the `quantity` in words, the
        `measured` and the `simulated` magnitude in the map, and the `ratio` of simulated to
        measured.

    Examples
    --------
    >>> from radarxai.rangeangle.simulation.calibration import calibration_table
    >>> noise = calibration_table(scenes=3).iloc[0]
    >>> print(noise["quantity"], noise["measured"], 0.8 < noise["ratio"] < 1.2)
    noise from chirp to chirp, rms 0.0165 True
    """
    drawn = [random_scene(seed=seed) for seed in range(scenes)]
    maps = np.array([_first_magnitude(scene) for scene in drawn])
    empty = [replace(scene, movers=()).maps(0)[:, 12:115] for scene in drawn[:10]]
    noise = np.var(empty, axis=1, ddof=1).mean() ** 0.5
    rows = [
        ("floor", "noise from chirp to chirp, rms", 0.0165, noise),
        ("floor", "median of the map", 0.025, np.median(maps)),
    ]
    for (first, last), measured in FLOOR.items():
        name = f"median at {RANGES_M[first]:.1f} to {RANGES_M[last]:.1f} m"
        rows.append(("floor", name, measured, np.median(maps[:, first : last + 1])))
    for label, range_m, measured in PEAKS:
        name = f"peak of a {label} at {range_m:g} m"
        rows.append(("peak", name, measured, np.median(peaks(label, range_m, scenes))))
    rows.append(("whole", "mean magnitude", 0.044, maps.mean()))
    rows.append(("whole", "standard deviation of the magnitude", 0.082, maps.std()))
    table = pd.DataFrame(rows, columns=["kind", "quantity", "measured", "simulated"])
    return table.assign(ratio=table["simulated"] / table["measured"])


def peaks(label: str, range_m: float, count: int) -> np.ndarray:
    """The peaks of so many random movers at one range, within 30 degrees of the axis."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(-1, 1, count) * np.pi / 6
    found = []
    for seed, angle in enumerate(angles):
        mover = random_mover(label, rng)
        mover = replace(mover, x_m=range_m * np.sin(angle), y_m=range_m * np.cos(angle))
        scene = Scene((mover,), frames=1, seed=seed)
        found.append(patch(_first_magnitude(scene), *to_bin(range_m, angle)).max())
    return np.array(found)


def _first_magnitude(scene: Scene) -> np.ndarray:
    """The map of a scene's very first chirp, (range, angle)."""
    return np.abs(adc_to_map(scene.adc(0, chirps=[0]))[0])
