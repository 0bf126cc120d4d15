"""Average precision and recall, as the ROD2021 challenge defines them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from radarxai import InputError
from radarxai.rangeangle.detection import ols
from radarxai.rangeangle.io.labels import label_files, read_detections, read_labels
from radarxai.rangeangle.sequence import CLASSES

THRESHOLDS = np.linspace(0.5, 0.9, 9).round(2)
RECALLS = np.linspace(0, 1, 101).round(2)
POSITION = ["range_m", "angle_rad"]


@dataclass(frozen=True, eq=False)
class Score:
    """Precision and recall for each class and OLS threshold, and their averages.

    All figures run from 0 to 1. A class without truths has NaN, and no weight.

    Attributes
    ----------
    precision : array of shape (3 classes, 9 thresholds, 101 recalls)
        The best precision at or beyond each of `RECALLS`, for each of `THRESHOLDS`.
    recall : array of shape (3 classes, 9 thresholds)
        The recall with all detections counted.
    truths : array of shape (3 classes,)
        The number of true objects.

    Examples
    --------
    The classes count by their number of truths: here one pedestrian, found, and three cars, missed.

    >>> import numpy as np
    >>> from radarxai.rangeangle.scoring import Score
    >>> recall = np.array([[1.0] * 9, [np.nan] * 9, [0.0] * 9])
    >>> precision = recall[..., None].repeat(101, axis=2)
    >>> Score(precision, recall, truths=np.array([1, 0, 3]))
    Score(ap=0.250000, ar=0.250000)
    """

    precision: np.ndarray
    recall: np.ndarray
    truths: np.ndarray

    @property
    def class_ap(self) -> np.ndarray:
        """Each class's average precision over the thresholds and recalls, of shape (3,)."""
        return self.precision.mean(axis=(1, 2))

    @property
    def class_ar(self) -> np.ndarray:
        """Each class's average recall over the thresholds, of shape (3,)."""
        return self.recall.mean(axis=1)

    @property
    def ap(self) -> float:
        """The average precision, with each class weighted by its number of truths."""
        return float(np.nansum(self.class_ap * self.truths) / self.truths.sum())

    @property
    def ar(self) -> float:
        """The average recall, with each class weighted by its number of truths."""
        return float(np.nansum(self.class_ar * self.truths) / self.truths.sum())

    def __repr__(self) -> str:
        return f"Score(ap={self.ap:.6f}, ar={self.ar:.6f})"


class Matches:
    """Which detections found a true object, at each OLS threshold from 0.5 to 0.9.

    In each frame and class the detections choose by falling score, and each takes the free truth
    of highest OLS, if that reaches the threshold. Only what lies `in_view` counts.

    Parameters
    ----------
    detections : DataFrame
        The columns `sequence`, `frame`, `range_m`, `angle_rad`, `label` and `score`.
    truths : DataFrame
        The same, without `score`.

    Attributes
    ----------
    sequences : list of str
        The sorted names of the sequences that have a detection or a truth in view.

    Examples
    --------
    Two cars, of which one is found:

    >>> import pandas as pd
    >>> from radarxai.rangeangle.scoring import Matches
    >>> truths = pd.DataFrame({"range_m": [5.0, 20.0], "angle_rad": 0.0, "label": "car"})
    >>> truths = truths.assign(sequence="a", frame=0)
    >>> Matches(truths[:1].assign(score=0.9), truths).score().ar
    0.5
    """

    def __init__(self, detections: pd.DataFrame, truths: pd.DataFrame) -> None:
        found = _ranked(in_view(detections))
        truths = in_view(truths)
        if truths.empty:
            raise InputError("no labelled object lies within 1 to 25 m and 60 degrees")
        self.sequences = sorted({*found["sequence"], *truths["sequence"]})
        self._hits = np.zeros((len(THRESHOLDS), len(found)), bool)
        every = np.arange(len(THRESHOLDS))
        for mine, theirs, similarity in _meetings(found, truths, ["sequence", "frame", "label"]):
            free = np.ones((len(THRESHOLDS), len(theirs)), bool)
            for i, candidates in zip(mine, similarity, strict=True):
                best = (candidates * free).argmax(axis=1)
                hit = free[every, best] & (candidates[best] >= THRESHOLDS)
                self._hits[:, i] = hit
                free[every[hit], best[hit]] = False
        self._found_class, self._found_sequence = self._codes(found)
        self._truth_class, self._truth_sequence = self._codes(truths)

    def score(self, weights: np.ndarray | None = None) -> Score:
        """Work out precision and recall.

        Parameters
        ----------
        weights : array of shape (sequences,) or None
            How many times each of `sequences` counts, as a bootstrap needs. By default, once.

        Returns
        -------
        Score
            Its `ap` and `ar` are the challenge's two figures.

        Examples
        --------
        The car of sequence "a" is found, and that of "b" is missed.

        >>> import numpy as np
        >>> import pandas as pd
        >>> from radarxai.rangeangle.scoring import Matches
        >>> truths = pd.DataFrame({"sequence": ["a", "b"], "frame": 0, "label": "car"})
        >>> truths = truths.assign(range_m=10.0, angle_rad=0.0)
        >>> matches = Matches(truths[:1].assign(score=0.9), truths)
        >>> matches.score().ar, matches.score(np.array([3, 1])).ar
        (0.5, 0.75)
        """
        if weights is None:
            weights = np.ones(len(self.sequences))
        found_weights = weights[self._found_sequence]
        truths = np.bincount(self._truth_class, weights[self._truth_sequence], len(CLASSES))
        precision = np.full((len(CLASSES), len(THRESHOLDS), len(RECALLS)), np.nan)
        recall = np.full((len(CLASSES), len(THRESHOLDS)), np.nan)
        for k in np.flatnonzero(truths):
            mine = (self._found_class == k) & (found_weights > 0)
            counts = found_weights[mine]
            hits = self._hits[:, mine]
            recall[k] = hits @ counts / truths[k]
            right = np.cumsum(hits * counts, axis=1)  # (thresholds, detections)
            precision[k] = _envelope(right / np.cumsum(counts), right / truths[k])
        return Score(precision, recall, truths)

    def _codes(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class and sequence, as numbers."""
        classes = pd.Index(CLASSES).get_indexer(table["label"])
        sequences = pd.Index(self.sequences).get_indexer(table["sequence"])
        return classes, sequences


def score_detections(detections_dir: str | Path, labels_dir: str | Path) -> Score:
    r"""Score a folder of detection files against a folder of label files, as ROD2021 does.

    Only objects at 1 to 25 m and within 60 degrees of the axis count. The figures are averages
    over the thresholds 0.5, 0.55, ..., 0.9 of the object location similarity (OLS).

    Parameters
    ----------
    detections_dir : str or Path
        A `.txt` file for each sequence, with lines of `frame range_m angle_rad class score`.
    labels_dir : str or Path
        Files of the same names, with lines of `frame range_m angle_rad class`.

    Returns
    -------
    Score
        Its `ap` and `ar` are the average precision and recall, from 0 to 1. `class_ap` and
        `class_ar`, of shape (3,), give them for pedestrians, cyclists and cars.

    Raises
    ------
    InputError
        If a file is faulty, a sequence is in one folder only, or no labelled object is in view.

    Examples
    --------
    The car is found and the pedestrian is missed.

    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from radarxai.rangeangle import score_detections
    >>> with TemporaryDirectory() as found, TemporaryDirectory() as labels:
    ...     _ = Path(labels, "SEQ.txt").write_text("0 10.0 0.2 car\n0 5.0 -0.3 pedestrian\n")
    ...     _ = Path(found, "SEQ.txt").write_text("0 10.1 0.2 car 0.9\n")
    ...     score_detections(found, labels)
    Score(ap=0.500000, ar=0.500000)
    """
    found = label_files(Path(detections_dir))
    truths = label_files(Path(labels_dir))
    for folder, files, others in [(detections_dir, found, truths), (labels_dir, truths, found)]:
        if not files:
            raise InputError(f"{folder}: no .txt files here")
        missing = [path.name for name, path in others.items() if name not in files]
        if missing:
            raise InputError(f"{folder}: {missing[0]} is missing; both folders need each sequence")
    detections = [read_detections(path).assign(sequence=name) for name, path in found.items()]
    labels = [read_labels(path).assign(sequence=name) for name, path in truths.items()]
    return Matches(pd.concat(detections), pd.concat(labels)).score()


def confusion(detections: pd.DataFrame, truths: pd.DataFrame) -> pd.DataFrame:
    """Count the true objects by their class and by that of the strongest detection near them.

    Near is an OLS of 0.5 or more. One detection answers for one truth.

    Parameters
    ----------
    detections, truths : DataFrame
        As for `Matches`.

    Returns
    -------
    DataFrame of shape (4, 4)
        A row for each true class and a column for each detected one. The column "missed" counts
        the truths that are left, and the row "nothing" the detections.

    Examples
    --------
    A cyclist is taken for a car, and another is missed.

    >>> import pandas as pd
    >>> from radarxai.rangeangle.scoring import confusion
    >>> truths = pd.DataFrame({"range_m": [5.0, 20.0], "angle_rad": 0.0, "label": "cyclist"})
    >>> truths = truths.assign(sequence="a", frame=0)
    >>> detections = truths[:1].assign(label="car", score=0.9)
    >>> confusion(detections, truths).loc["cyclist"].to_dict()
    {'pedestrian': 0, 'cyclist': 0, 'car': 1, 'missed': 1}
    """
    found = _ranked(in_view(detections))
    truths = in_view(truths)
    said = np.full(len(truths), "missed", object)
    used = np.zeros(len(found), bool)
    for mine, theirs, similarity in _meetings(found, truths, ["sequence", "frame"]):
        for i, candidates in zip(mine, similarity, strict=True):
            best = candidates.argmax()
            if candidates[best] >= 0.5:
                said[theirs[best]] = found["label"].iloc[i]
                used[i] = True
                similarity[:, best] = 0  # no later detection can take this truth
    spare = found["label"][~used]
    table = pd.crosstab(np.r_[truths["label"], ["nothing"] * len(spare)], np.r_[said, spare])
    return table.reindex([*CLASSES, "nothing"], columns=[*CLASSES, "missed"], fill_value=0)


def in_view(objects: pd.DataFrame) -> pd.DataFrame:
    """Keep what the challenge scores: 1 to 25 m, and up to 60 degrees off the axis.

    Parameters
    ----------
    objects : DataFrame
        With the columns `range_m` and `angle_rad`.

    Returns
    -------
    DataFrame
        The rows that lie in view.

    Examples
    --------
    >>> import pandas as pd
    >>> from radarxai.rangeangle.scoring import in_view
    >>> in_view(pd.DataFrame({"range_m": [10.0, 10.0, 27.0], "angle_rad": [0.0, 1.2, 0.0]}))
       range_m  angle_rad
    0     10.0        0.0
    """
    return objects[objects["range_m"].between(1, 25) & (objects["angle_rad"].abs() <= np.pi / 3)]


def _envelope(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """The best precision at or beyond each of `RECALLS`, from (thresholds, detections) curves."""
    best = np.zeros((len(precision), precision.shape[1] + 1))  # 0 for a recall never reached
    best[:, :-1] = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return np.array([best[t, recall[t].searchsorted(RECALLS)] for t in range(len(best))])


def _ranked(found: pd.DataFrame) -> pd.DataFrame:
    return found.sort_values(["score", "sequence", "frame"], ascending=[False, True, True])


def _meetings(
    found: pd.DataFrame, truths: pd.DataFrame, keys: list[str]
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each value of `keys` that both have: the rows of each, and the OLS as (found, truths)."""
    rows = truths.groupby(keys).indices
    labels = truths["label"].to_numpy()
    found_at = found[POSITION].to_numpy()
    truth_at = truths[POSITION].to_numpy()
    for key, mine in found.groupby(keys).indices.items():
        if key in rows:
            similarity = [ols(truth_at[j], found_at[mine], labels[j])[0] for j in rows[key]]
            yield mine, rows[key], np.transpose(similarity)
