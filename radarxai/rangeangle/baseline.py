"""A detector that learns nothing: find what moves, and name it by how deep its echo is."""

import numpy as np
import pandas as pd

from radarxai.rangeangle.detection import MAX_DETECTIONS, as_detections
from radarxai.rangeangle.sensor import ANGLES_RAD, RANGE_BIN_M, RANGES_M, SIZE
from radarxai.rangeangle.sequence import CLASSES, RadarSequence

DEPTHS_M = (1.0, 2.2)  # a pedestrian's echo is shallower than the first, a car's deeper than both


def baseline(sequence: RadarSequence, frame: int) -> pd.DataFrame:
    """Detect the objects of one frame by rule, without any training.

    What stands still is the same in all four chirps, so their standard deviation shows what moves.
    Each peak of it above three times its median is an object. The echo's extent in range gives the
    class.

    Parameters
    ----------
    sequence : RadarSequence
        The recording.
    frame : int
        One of its frames.

    Returns
    -------
    DataFrame
        As from `detect`: at most 20 rows of `range_m`, `angle_rad`, `label` and `score`, by
        falling score.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.baseline import baseline
    >>> sequence = random_scene(["pedestrian"], seed=1).sequence("walk")
    >>> truth = sequence.objects(0).iloc[0]
    >>> found = baseline(sequence, 0).iloc[0]
    >>> print(found["label"], abs(found["range_m"] - truth["range_m"]) < 0.5)
    pedestrian True
    """
    moving = sequence.read(frame).std(axis=0)  # what differs between the four chirps
    floor = float(np.median(moving))
    found: list[tuple] = []
    cells = np.arange(SIZE)
    while len(found) < MAX_DETECTIONS:
        peak = float(moving.max())
        if not peak > 3 * floor:
            break
        row, column = np.unravel_index(moving.argmax(), moving.shape)
        near = (abs(cells - row) <= 16)[:, None] & (abs(cells - column) <= 24)
        lit = near & (moving > max(peak / 8, 2.5 * floor))
        rows, columns = np.nonzero(lit)
        depth_m = np.ptp(rows) * RANGE_BIN_M
        label = CLASSES[np.searchsorted(DEPTHS_M, depth_m)]
        range_m = np.average(RANGES_M[rows], weights=moving[lit])
        angle = np.average(ANGLES_RAD[columns], weights=moving[lit] ** 2)
        score = peak / (peak + 3 * floor)
        found.append((range_m, angle, label, score))
        side_lobes = lit.any(axis=1, keepdims=True) & (moving < peak / 2)
        moving = np.where(near | side_lobes, 0, moving)
    return as_detections(found)
