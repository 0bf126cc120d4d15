"""From objects to confidence maps, which a detector learns, and from its maps back to objects."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter

from radarxai.rangeangle.sensor import ANGLES_RAD, RANGES_M, SIZE, to_bin
from radarxai.rangeangle.sequence import CLASSES

BLOBS = {  # scale, the class's length in m, and the limits of sigma in columns
    "pedestrian": (15, 1, 5, 15),
    "cyclist": (20, 2, 8, 20),
    "car": (30, 3, 10, 30),
}
KAPPA = {"pedestrian": 0.005, "cyclist": 0.01, "car": 0.03}
MAX_DETECTIONS = 20


def confidence_maps(objects: pd.DataFrame) -> np.ndarray:
    """The training target of one frame, (classes, range, angle): a blob of height 1 an object."""
    maps = np.zeros((len(CLASSES), SIZE, SIZE), np.float32)
    cells = np.arange(SIZE)
    rows, columns = to_bin(objects["range_m"], objects["angle_rad"])
    for i, j, label in zip(rows, columns, objects["label"], strict=True):
        scale, length_m, least, most = BLOBS[label]
        sigma = np.clip(2 * scale * np.arctan(length_m / (2 * RANGES_M[i])), least, most)
        distance = (4 * (cells[:, None] - i) ** 2 + (cells - j) ** 2) / sigma**2
        k = CLASSES.index(label)
        maps[k] = np.maximum(maps[k], np.exp(-distance / 2) * (distance < 36))
    return maps


def ols(truth: ArrayLike, found: ArrayLike, label: str) -> np.ndarray:
    """Object location similarity, (truths, found), of positions given as (range, angle) rows.

    It is 1 for a direct hit, and forgives more for a far truth and for a large class.
    """
    r, a = np.reshape(truth, (-1, 2)).T[..., None]  # range and angle, each (truths, 1)
    s, b = np.reshape(found, (-1, 2)).T  # each (found,)
    squared_m = r**2 + s**2 - 2 * r * s * np.cos(a - b)  # the law of cosines
    return np.exp(-squared_m / (2 * r**2 * KAPPA[label]))


def find_peaks(confidence: np.ndarray, threshold: float = 0.3) -> np.ndarray:
    """(row, column) of the cells that top the threshold and all others of their 3 x 5 window."""
    others = np.ones((3, 5), bool)
    others[1, 2] = False
    around = maximum_filter(confidence, footprint=others, mode="constant", cval=np.inf)
    return np.argwhere(confidence > np.maximum(around, threshold))


def suppress(positions: np.ndarray, scores: np.ndarray, label: str) -> list[int]:
    """L-NMS: which peaks are left when each, strongest first, removes those with OLS above 0.3."""
    kept: list[int] = []
    left = np.argsort(-scores, kind="stable")
    while len(left) and len(kept) < MAX_DETECTIONS:
        strongest = int(left[0])
        kept.append(strongest)
        similarity = ols(positions[strongest], positions[left], label)[0]
        left = left[similarity <= 0.3]
    return kept


def detect(confidence: np.ndarray, threshold: float = 0.3) -> pd.DataFrame:
    """One frame's maps, (classes, range, angle), as a table: range_m, angle_rad, label, score."""
    found = []
    for label, plane in zip(CLASSES, confidence, strict=True):
        rows, columns = find_peaks(plane, threshold).T
        positions = np.column_stack([RANGES_M[rows], ANGLES_RAD[columns]])
        scores = plane[rows, columns]
        for i in suppress(positions, scores, label):
            found.append((*positions[i], label, scores[i]))
    return as_detections(found)


def as_detections(rows: list[tuple]) -> pd.DataFrame:
    """The best (range_m, angle_rad, label, score) rows of one frame, by falling score."""
    best = sorted(rows, key=lambda row: -row[3])[:MAX_DETECTIONS]
    columns = {
        "range_m": np.array([row[0] for row in best], float),
        "angle_rad": np.array([row[1] for row in best], float),
        "label": np.array([row[2] for row in best], str),
        "score": np.array([row[3] for row in best], float),
    }
    return pd.DataFrame(columns)
