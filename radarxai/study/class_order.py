"""How a basic concept relates to the classes. Each statistic is one that `bootstrap` can take.

`objects` is a table like `ConceptStudy.objects`, and `weights` is (resamples, objects).
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from radarxai.study.statistics import MIN_GROUPS, Estimate, bootstrap


def strata(objects: pd.DataFrame) -> np.ndarray:
    """A number for each band of 3 m in range and 20 degrees off the axis."""
    off_axis = np.degrees(objects["angle_rad"].abs())
    return (objects["range_m"] // 3 * 10 + off_axis // 20).to_numpy(int)


def exceeds(
    objects: pd.DataFrame, weights: np.ndarray, rule: str, pair: tuple[str, str], *, alike: bool
) -> np.ndarray:
    """The chance that an object of the first class has the higher value. A tie counts half.

    If `alike`, only objects of one stratum are compared.
    """
    values, label = objects[rule].to_numpy(), objects["label"].to_numpy()
    stratum = strata(objects) if alike else np.zeros(len(objects))
    wins, pairs = np.zeros((2, len(weights)))
    for s in np.unique(stratum):
        first, second = (np.flatnonzero((label == name) & (stratum == s)) for name in pair)
        second = second[values[second].argsort()]
        below = np.cumsum(np.pad(weights[:, second], ((0, 0), (1, 0))), axis=1)
        for side in ("left", "right"):  # without the ties, and with them
            beaten = below[:, np.searchsorted(values[second], values[first], side)]
            wins += (weights[:, first] * beaten).sum(axis=1) / 2
        pairs += weights[:, first].sum(axis=1) * below[:, -1]
    return wins / pairs


def lead(level: np.ndarray, member: np.ndarray, weights: np.ndarray, own: int) -> np.ndarray:
    """Among the members: the share of the level `own`, less that of the commonest other."""
    counts = weights @ (member[:, None] & (level[:, None] == np.arange(3)))
    return (counts[:, own] - np.delete(counts, own, axis=1).max(axis=1)) / counts.sum(axis=1)


def over_sequences(
    objects: pd.DataFrame, statistic: Callable[[np.ndarray], np.ndarray], *classes: str
) -> Estimate | None:
    """A statistic with its interval, or None if one of the classes is in too few sequences."""
    for name in classes:
        if objects.loc[objects["label"] == name, "sequence"].nunique() < MIN_GROUPS:
            return None
    return bootstrap(statistic, objects["sequence"].to_numpy())
