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
    """The training target of one frame: a Gaussian blob of height 1 at each object.

    A blob is wider for a larger class and for a nearer object.

    Parameters
    ----------
    objects : DataFrame
        A row for each object, with the columns `range_m`, `angle_rad` and `label`.

    Returns
    -------
    array of shape (3 classes, 128 ranges, 128 angles)
        From 0 to 1, with the classes in the order of `CLASSES`.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from radarxai.rangeangle.detection import confidence_maps
    >>> car = pd.DataFrame({"range_m": [10.0], "angle_rad": [np.radians(-30)], "label": ["car"]})
    >>> maps = confidence_maps(car)
    >>> np.argwhere(maps == 1).tolist()  # class, row and column
    [[2, 44, 32]]
    """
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
    """Object location similarity: exp(-d**2 / (2 * r**2 * kappa)).

    Here d is the distance between the two positions, r is the truth's range, and kappa is the
    class's tolerance in `KAPPA`. So it forgives more for a far truth and for a large class.

    Parameters
    ----------
    truth : array of shape (truths, 2) or (2,)
        True positions: the range in metres and the angle in radians.
    found : array of shape (found, 2) or (2,)
        Detected positions, likewise.
    label : str
        The truths' class.

    Returns
    -------
    array of shape (truths, found)
        1 for a direct hit, falling towards 0.

    Examples
    --------
    A miss by 1 m at 10 m gives exp(-1) for a pedestrian, and costs a car far less.

    >>> from radarxai.rangeangle.detection import ols
    >>> ols((10, 0), [(10, 0), (11, 0)], "pedestrian").round(2).tolist()
    [[1.0, 0.37]]
    >>> ols((10, 0), [(10, 0), (11, 0)], "car").round(2).tolist()
    [[1.0, 0.85]]
    """
    r, a = np.reshape(truth, (-1, 2)).T[..., None]  # range and angle, each (truths, 1)
    s, b = np.reshape(found, (-1, 2)).T  # each (found,)
    squared_m = r**2 + s**2 - 2 * r * s * np.cos(a - b)  # the law of cosines
    return np.exp(-squared_m / (2 * r**2 * KAPPA[label]))


def find_peaks(confidence: np.ndarray, threshold: float = 0.3) -> np.ndarray:
    """Find the cells that exceed the threshold and all others of their 3 x 5 window.

    A cell whose window reaches off the map is never a peak.

    Parameters
    ----------
    confidence : array of shape (range, angle)
        One class's confidence map.
    threshold : float
        The value that a peak must exceed.

    Returns
    -------
    integer array of shape (peaks, 2)
        The row and the column of each peak.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle.detection import find_peaks
    >>> confidence = np.zeros((128, 128))
    >>> confidence[40, 60] = 0.9
    >>> confidence[40, 62] = 0.8  # beside a higher one
    >>> confidence[90, 20] = 0.2  # below the threshold
    >>> find_peaks(confidence).tolist()
    [[40, 60]]
    """
    others = np.ones((3, 5), bool)
    others[1, 2] = False
    around = maximum_filter(confidence, footprint=others, mode="constant", cval=np.inf)
    return np.argwhere(confidence > np.maximum(around, threshold))


def suppress(positions: np.ndarray, scores: np.ndarray, label: str) -> list[int]:
    """Location-based non-maximum suppression (L-NMS), within one class.

    Each peak, strongest first, removes those whose `ols` with it is above 0.3.

    Parameters
    ----------
    positions : array of shape (peaks, 2)
        The range in metres and the angle in radians.
    scores : array of shape (peaks,)
        The confidence of each peak.
    label : str
        Their class.

    Returns
    -------
    list of int
        The indices of the peaks that are left, strongest first; at most 20.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle.detection import suppress
    >>> positions = np.array([(10.0, 0.0), (10.5, 0.0), (20.0, 0.0)])
    >>> suppress(positions, np.array([0.6, 0.9, 0.5]), "car")
    [1, 2]
    """
    kept: list[int] = []
    left = np.argsort(-scores, kind="stable")
    while len(left) and len(kept) < MAX_DETECTIONS:
        strongest = int(left[0])
        kept.append(strongest)
        similarity = ols(positions[strongest], positions[left], label)[0]
        left = left[similarity <= 0.3]
    return kept


def detect(confidence: np.ndarray, threshold: float = 0.3) -> pd.DataFrame:
    """Turn one frame's confidence maps into detections, by `find_peaks` and `suppress`.

    Parameters
    ----------
    confidence : array of shape (3 classes, 128 ranges, 128 angles)
        A detector's output, from 0 to 1.
    threshold : float
        The value that a peak must exceed.

    Returns
    -------
    DataFrame
        At most 20 rows of `range_m`, `angle_rad`, `label` and `score`, by falling score.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle.detection import detect
    >>> confidence = np.zeros((3, 128, 128))
    >>> confidence[2, 44, 32] = 0.9
    >>> detect(confidence).round(2)
       range_m  angle_rad label  score
    0    10.01      -0.52   car    0.9
    """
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
