"""The four basic concepts of Shang et al., each measured by a rule on an object's own echo."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import find_peaks

from radarxai.rangeangle.sensor import SIZE, to_bin
from radarxai.rangeangle.sequence import CLASSES, RadarSequence

ROWS = 14  # a patch reaches 3 m to each side in range
COLUMNS = 24  # and, on the axis, 22 degrees in angle
SUB_CONCEPTS = {  # by rising value. The paper ties them to pedestrian, cyclist and car in turn.
    "brightness": ("low brightness", "moderate brightness", "high brightness"),
    "striping": ("minimal striping", "moderate striping", "high striping"),
    "size": ("small size", "medium size", "large size"),
    "shape": ("elongated", "thin", "thick"),
}
RULES = list(SUB_CONCEPTS)
OWNER = {name: CLASSES[k] for names in SUB_CONCEPTS.values() for k, name in enumerate(names)}
CLEAR = 12  # times the floor: from here on, the floor cuts nothing off the lit cells


def own_echo(chirps: np.ndarray) -> np.ndarray:
    """What moves in a frame: the standard deviation over its chirps, in which clutter cancels.

    Parameters
    ----------
    chirps : complex array of shape (chirps, range, angle)
        One frame's maps.

    Returns
    -------
    array of shape (range, angle)
        In the units of the magnitude. An object that stands still is not in it.

    Examples
    --------
    One cell keeps its phase, and the other turns by a quarter from chirp to chirp.

    >>> own_echo(np.array([[[1, 1]], [[1, 1j]], [[1, -1]], [[1, -1j]]])).tolist()
    [[0.0, 1.0]]
    """
    return chirps.std(axis=0)


def patch(magnitude: np.ndarray, row: ArrayLike, column: ArrayLike) -> np.ndarray:
    """Cut out the cells around one cell of a map.

    Parameters
    ----------
    magnitude : array of shape (range, angle)
        A map.
    row, column : int
        The cell that goes in the middle, as `to_bin` gives it.

    Returns
    -------
    array of shape (29, 49)
        Rows off the map are zero; the angle axis wraps around.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle import basic
    >>> magnitude = np.zeros((128, 128))
    >>> magnitude[40, 60] = 1
    >>> cells = basic.patch(magnitude, 40, 60)
    >>> cells.shape, np.argwhere(cells).tolist()
    ((29, 49), [[14, 24]])
    """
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
    """Measure the four basic concepts at one position of a map.

    The rules look at the `patch` around the position. A cell of it is *lit* if it is above a third
    of the patch's peak, and above four times the median of the map.

    Parameters
    ----------
    magnitude : array of shape (128 ranges, 128 angles)
        An `own_echo`, or the magnitude of one chirp's map.
    range_m : float
        The object's range, in metres.
    angle_rad : float
        Its angle, in radians.

    Returns
    -------
    dict
        `brightness` is the peak, `striping` the number of lit ridges along range, `size` the number
        of lit cells, and `shape` their height over their width, in cells. All four are NaN if no
        cell is lit.

    Examples
    --------
    Two bars, each 1 row by 10 columns:

    >>> import numpy as np
    >>> from radarxai.rangeangle import basic
    >>> magnitude = np.zeros((128, 128))
    >>> magnitude[[42, 46], 60:70] = 0.5
    >>> values = basic.measure(magnitude, range_m=10.0, angle_rad=0.0)
    >>> {rule: round(value, 2) for rule, value in values.items()}
    {'brightness': 0.5, 'striping': 2, 'size': 20, 'shape': 0.7}
    """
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
    """Measure each labelled object of a frame, on its `own_echo`.

    Parameters
    ----------
    sequence : RadarSequence
        The recording.
    frame : int
        One of its frames.

    Returns
    -------
    list of dict
        For each object: `sequence`, the columns of its label, `alone`, `clear`, and the four values
        of `measure`. `alone` is true if no other object's patch overlaps its own, and `clear` if
        its peak is more than 12 times the floor.

    Examples
    --------
    >>> from radarxai.rangeangle import basic, random_scene
    >>> sequence = random_scene(["car"]).sequence("street")
    >>> [car] = basic.measure_frame(sequence, 0)
    >>> print(car["sequence"], car["label"], car["alone"])
    street car True
    >>> list(car)[-4:]
    ['brightness', 'striping', 'size', 'shape']
    """
    objects = sequence.objects(frame)
    magnitude = own_echo(sequence.read(frame))
    floor = float(np.median(magnitude))
    rows, columns = to_bin(objects["range_m"], objects["angle_rad"])
    aside = abs(columns - columns[:, None])
    aside = np.minimum(aside, SIZE - aside)  # the angle axis wraps around
    near = (abs(rows - rows[:, None]) <= 2 * ROWS) & (aside <= 2 * COLUMNS)
    alone = near.sum(axis=1) == 1  # each is near to itself
    found = []
    for i, labelled in enumerate(objects.to_dict("records")):
        values = _measure_patch(patch(magnitude, rows[i], columns[i]), floor)
        about = {"alone": alone[i], "clear": values["brightness"] > CLEAR * floor}
        found.append({"sequence": sequence.name, **labelled, **about, **values})
    return found


def cuts(measures: pd.DataFrame) -> pd.DataFrame:
    """Find the two borders that divide each rule's values into three levels.

    They cut the objects into thirds, but for striping, whose levels are one, two and more stripes.

    Parameters
    ----------
    measures : DataFrame
        A row for each object, with the columns `brightness`, `striping`, `size` and `shape`.

    Returns
    -------
    DataFrame of shape (2, 4)
        The lower and the upper border of each rule.

    Examples
    --------
    >>> import pandas as pd
    >>> from radarxai.rangeangle import basic
    >>> measures = pd.DataFrame({rule: [1, 2, 3, 4] for rule in basic.RULES})
    >>> basic.cuts(measures)
              brightness  striping  size  shape
    0.333333         2.0       1.5   2.0    2.0
    0.666667         3.0       2.5   3.0    3.0
    """
    return measures[RULES].quantile([1 / 3, 2 / 3]).assign(striping=[1.5, 2.5])


def levels(measures: pd.DataFrame, borders: pd.DataFrame) -> pd.DataFrame:
    """Give each object its level under each rule.

    Parameters
    ----------
    measures : DataFrame
        A row for each object, with a column for each rule. Drop the rows with NaN first.
    borders : DataFrame of shape (2, 4)
        From `cuts`. A value on a border belongs to the level below.

    Returns
    -------
    DataFrame of shape (objects, 4)
        0, 1 or 2: the position of the object's sub-concept in `SUB_CONCEPTS`.

    Examples
    --------
    >>> import pandas as pd
    >>> from radarxai.rangeangle import basic
    >>> measures = pd.DataFrame({rule: [1, 2, 3, 4, 5, 6] for rule in basic.RULES})
    >>> level = basic.levels(measures, basic.cuts(measures))
    >>> level["size"].tolist()
    [0, 0, 1, 1, 2, 2]
    >>> level["striping"].tolist()
    [0, 1, 2, 2, 2, 2]
    """
    found = {rule: np.searchsorted(borders[rule], measures[rule]) for rule in RULES}
    return pd.DataFrame(found, index=measures.index)


def shows(measures: pd.DataFrame, borders: pd.DataFrame) -> pd.DataFrame:
    """Which objects show each of the twelve sub-concepts, and which lack it.

    Parameters
    ----------
    measures : DataFrame
        A row for each object, with a column for each rule and the column `clear`.
    borders : DataFrame of shape (2, 4)
        From `cuts`.

    Returns
    -------
    DataFrame of shape (objects, 12)
        1 if the object shows the sub-concept and 0 if it lacks it. NaN where its echo is too faint
        to tell its striping, size or shape.

    Examples
    --------
    >>> import pandas as pd
    >>> from radarxai.rangeangle import basic
    >>> measures = pd.DataFrame({rule: [1, 2, 3] for rule in basic.RULES})
    >>> measures["clear"] = [False, True, True]
    >>> basic.shows(measures, basic.cuts(measures))[["high brightness", "large size"]]
       high brightness  large size
    0              0.0         NaN
    1              0.0         0.0
    2              1.0         1.0
    """
    level = levels(measures, borders)
    found = {}
    for rule, names in SUB_CONCEPTS.items():
        known = measures["clear"] | (rule == "brightness")
        for i, name in enumerate(names):
            found[name] = (level[rule] == i).astype(float).where(known)
    return pd.DataFrame(found)


def choose_examples(
    measures: pd.DataFrame, borders: pd.DataFrame, count: int = 100, *, seed: int = 0
) -> pd.DataFrame:
    """Pick the clearest examples of each of the twelve sub-concepts, whatever their class.

    They are the two ends of each scale and, for the middle level, the objects nearest to its
    median. The bursts take turns, so that none gives a second example before all have given one.

    Parameters
    ----------
    measures : DataFrame
        A row for each object, as `measure_frame` gives it, with the further column `burst`.
    borders : DataFrame of shape (2, 4)
        From `cuts`.
    count : int
        The most examples of one sub-concept.
    seed : int
        Breaks ties, and shuffles each set.

    Returns
    -------
    DataFrame
        Rows of `measures`, with the further column `concept`.

    Examples
    --------
    >>> import pandas as pd
    >>> from radarxai.rangeangle import basic
    >>> measures = pd.DataFrame({rule: range(9) for rule in basic.RULES})
    >>> measures = measures.assign(burst=range(9), clear=True)
    >>> examples = basic.choose_examples(measures, basic.cuts(measures), count=1)
    >>> examples.set_index("concept")["size"][["small size", "medium size", "large size"]].tolist()
    [0, 4, 8]
    """
    rng = np.random.default_rng(seed)
    measures = measures.sample(frac=1, random_state=rng)
    shown = shows(measures, borders)
    sets = []
    for rule, names in SUB_CONCEPTS.items():
        for name, ideal in zip(names, ("min", "median", "max"), strict=True):
            rows = measures[shown[name] == 1]
            off = (rows[rule] - rows[rule].agg(ideal)).abs()
            clearest = in_turns(rows.iloc[off.argsort(kind="stable")], "burst")[:count]
            sets.append(clearest.sample(frac=1, random_state=rng).assign(concept=name))
    return pd.concat(sets, ignore_index=True)


def in_turns(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows reordered: the first of each value of the columns, then each second, and so on."""
    turn = rows.groupby(list(columns)).cumcount()
    return rows.iloc[turn.argsort(kind="stable")]
