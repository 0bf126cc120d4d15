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
    """All figures run from 0 to 1. A class without truths has NaN, and no weight."""

    precision: np.ndarray  # (classes, thresholds, recalls): the envelope
    recall: np.ndarray  # (classes, thresholds): with all detections counted
    truths: np.ndarray  # (classes,)

    @property
    def class_ap(self) -> np.ndarray:
        return self.precision.mean(axis=(1, 2))

    @property
    def class_ar(self) -> np.ndarray:
        return self.recall.mean(axis=1)

    @property
    def ap(self) -> float:
        return float(np.nansum(self.class_ap * self.truths) / self.truths.sum())

    @property
    def ar(self) -> float:
        return float(np.nansum(self.class_ar * self.truths) / self.truths.sum())

    def __repr__(self) -> str:
        return f"Score(ap={self.ap:.6f}, ar={self.ar:.6f})"


class Matches:
    """Which detections found a truth. Both tables have `sequence`, `frame`, a position and `label`.

    In each frame and class the detections choose by falling score, and each takes the free truth
    of highest OLS, if that reaches the threshold.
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
        """`weights` count each of `sequences` so many times, which is what a bootstrap needs."""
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
    """Score a folder of detection files against a folder of label files with the same names."""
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
    """Count truths by class (rows) and by the class of the strongest detection near them.

    Near is an OLS of 0.5. One detection answers for one truth. The last column counts the truths
    that are left, and the last row the detections.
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
    """What the challenge scores: 1 to 25 m, and up to 60 degrees off the axis."""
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
