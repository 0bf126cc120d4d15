"""Half for training, a quarter for validation, a quarter for the test."""

from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

MAX_CLASSES = 100


class Split(NamedTuple):
    """Positions of the recordings in each part."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


def random_split(label: np.ndarray, *, seed: int = 0) -> Split:
    """Split the recordings at random, keeping the shares of the classes in `label`, (N,).

    One person's repetitions land in different parts.
    """
    classes, counts = np.unique(label, return_counts=True)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise ValueError(f"there must be 2 to {MAX_CLASSES} classes, not {len(classes)}")
    if counts.min() < 4:
        raise ValueError(
            f"the class '{classes[counts.argmin()]}' is too small to split 50/25/25: "
            f"it has {counts.min()} of the 4 distinct recordings that this takes"
        )
    folds = StratifiedKFold(4, shuffle=True, random_state=seed).split(label, label)
    return _from_quarters([quarter for _, quarter in folds])


def group_split(label: np.ndarray, group: np.ndarray | None, *, seed: int = 0) -> Split:
    """Split by whole people (or series), keeping the classes as even as that allows.

    `label` and `group` are (N,). A split that lacks a class in some part raises `ValueError`.
    """
    if group is None:
        raise ValueError("the recordings have no groups")
    if len(set(group)) < 8:  # an interval needs two groups in the test quarter
        raise ValueError(f"it takes 8 groups, and the recordings have {len(set(group))}")
    folds = StratifiedGroupKFold(4, shuffle=True, random_state=seed).split(label, label, group)
    split = _from_quarters([quarter for _, quarter in folds])
    for part, index in split._asdict().items():
        missing = set(label.tolist()) - set(label[index].tolist())
        if missing:
            raise ValueError(f"too few groups hold '{min(missing)}' to put it in the {part} part")
    if len(set(group[split.test])) < 2:
        raise ValueError("one group fills the whole test part")
    return split


def _from_quarters(quarters: list[np.ndarray]) -> Split:
    return Split(np.sort(np.concatenate(quarters[2:])), quarters[1], quarters[0])
