"""The four basic concepts of Shang et al., each measured by a rule on one map's magnitude."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import find_peaks

from radarxai.rangeangle.sensor import SIZE, to_bin
from radarxai.rangeangle.sequence import RadarSequence

ROWS = 14  # a patch reaches 3 m to each side in range
COLUMNS = 24  # and, on the axis, 22 degrees in angle
SUB_CONCEPTS = {  # by rising value. The paper ties them to pedestrian, cyclist and car in turn.
    "brightness": ("low brightness", "moderate brightness", "high brightness"),
    "striping": ("minimal striping", "moderate striping", "high striping"),
    "size": ("small size", "medium size", "large size"),
    "shape": ("elongated", "thin", "thick"),
}
RULES = list(SUB_CONCEPTS)


def patch(magnitude: np.ndarray, row: ArrayLike, column: ArrayLike) -> np.ndarray:
    """The 29 x 49 cells around one. Rows off the map are zero; the angle axis wraps around."""
    padded = np.pad(magnitude, ((ROWS, ROWS), (0, 0)))
    rows = np.add(row, np.arange(2 * ROWS + 1))
    columns = np.add(column, np.arange(-COLUMNS, COLUMNS + 1))
    return padded[rows].take(columns, axis=1, mode="wrap")


def lit(cells: np.ndarray, floor: float) -> np.ndarray:
    """The cells that belong to the echo: above a third of its peak and four times the floor."""
    return cells > max(cells.max() / 3, 4 * floor)


def brightness(cells: np.ndarray) -> float:
    """The peak."""
    return float(cells.max())


def striping(cells: np.ndarray, on: np.ndarray) -> int:
    """The number of lit ridges along range, each parted from the next by a dip of a fifth."""
    profile = np.pad(cells.max(axis=1), 1)
    ridges, found = find_peaks(profile, prominence=0)
    clear = found["prominences"] >= profile[ridges] / 5
    return int((clear & on[ridges - 1].any(axis=1)).sum())


def size(on: np.ndarray) -> int:
    """The number of lit cells."""
    return int(on.sum())


def shape(on: np.ndarray) -> float:
    """Height over width: the spread of the lit cells along range, over that along angle."""
    height, width = np.sqrt(np.argwhere(on).var(axis=0) + 1 / 12)  # a cell has a spread of its own
    return float(height / width)


def measure(magnitude: np.ndarray, range_m: float, angle_rad: float) -> dict[str, float]:
    """All four at one position of a (range, angle) map. They are NaN if nothing stands out."""
    cells = patch(magnitude, *to_bin(range_m, angle_rad))
    return _measure_patch(cells, floor=float(np.median(magnitude)))


def _measure_patch(cells: np.ndarray, floor: float) -> dict[str, float]:
    on = lit(cells, floor)
    if not on.any():
        return dict.fromkeys(RULES, np.nan)
    return {
        "brightness": brightness(cells),
        "striping": striping(cells, on),
        "size": size(on),
        "shape": shape(on),
    }


def measure_frame(sequence: RadarSequence, frame: int) -> list[dict]:
    """Each object of a frame on the first chirp's map. `alone`: no other reaches its patch."""
    objects = sequence.objects(frame)
    magnitude = np.abs(sequence.read(frame)[0])
    floor = float(np.median(magnitude))
    rows, columns = to_bin(objects["range_m"], objects["angle_rad"])
    aside = abs(columns - columns[:, None])
    aside = np.minimum(aside, SIZE - aside)  # the angle axis wraps around
    near = (abs(rows - rows[:, None]) <= 2 * ROWS) & (aside <= 2 * COLUMNS)
    alone = near.sum(axis=1) == 1  # each is near to itself
    found = []
    for i, labelled in enumerate(objects.to_dict("records")):
        values = _measure_patch(patch(magnitude, rows[i], columns[i]), floor)
        found.append({"sequence": sequence.name, **labelled, "alone": alone[i], **values})
    return found


def cuts(measures: pd.DataFrame) -> pd.DataFrame:
    """Each rule's two borders between its levels: thirds, or one, two and more stripes."""
    return measures[RULES].quantile([1 / 3, 2 / 3]).assign(striping=[1.5, 2.5])


def levels(measures: pd.DataFrame, borders: pd.DataFrame) -> pd.DataFrame:
    """0, 1 or 2 for each object and rule."""
    found = {rule: np.searchsorted(borders[rule], measures[rule]) for rule in RULES}
    return pd.DataFrame(found, index=measures.index)


def choose_examples(
    measures: pd.DataFrame, borders: pd.DataFrame, count: int = 100, *, seed: int = 0
) -> pd.DataFrame:
    """Up to `count` objects for each sub-concept: sequence, frame, range_m, angle_rad, concept.

    The sequences take turns, so that none gives a second example before all have given one.
    """
    rng = np.random.default_rng(seed)
    level = levels(measures, borders)
    sets = []
    for rule, names in SUB_CONCEPTS.items():
        for i, name in enumerate(names):
            pool = measures.loc[level[rule] == i, ["sequence", "frame", "range_m", "angle_rad"]]
            pool = pool.sample(frac=1, random_state=rng)
            sets.append(in_turns(pool, "sequence")[:count].assign(concept=name))
    return pd.concat(sets, ignore_index=True)


def in_turns(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows reordered: the first of each value of the columns, then each second, and so on."""
    turn = rows.groupby(list(columns)).cumcount()
    return rows.iloc[turn.argsort(kind="stable")]
