"""BCG-DEC's fourth stage: how well clusters follow the classes, and which become concepts."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import entropy

PAPER_MAPS, PAPER_CUT_OFF = 6384, 100


def clustering_entropy(clusters: ArrayLike, classes: ArrayLike) -> float:
    """Eq. 7, in nats: the entropy of the classes within a cluster, weighted by its size."""
    counts = class_counts(clusters, classes).to_numpy()
    return float(np.average(entropy(counts, axis=1), weights=counts.sum(axis=1)))


def category_association(clusters: ArrayLike, classes: ArrayLike) -> pd.Series:
    """Eq. 8, the CAI: the commonest class in each cluster. A tie goes to the first by name."""
    return class_counts(clusters, classes).idxmax(axis=1)


def class_counts(clusters: ArrayLike, classes: ArrayLike) -> pd.DataFrame:
    """A row for each cluster that is not empty, and a column for each class."""
    clusters, classes = np.asarray(clusters), np.asarray(classes)
    if clusters.ndim != 1 or clusters.shape != classes.shape or not len(clusters):
        raise ValueError(f"clusters {clusters.shape} and classes {classes.shape} must both be (N,)")
    if pd.isna(clusters).any() or pd.isna(classes).any():
        raise ValueError("a cluster or a class is missing")
    counts = pd.DataFrame({"cluster": clusters, "class": classes}).value_counts()
    return counts.unstack(fill_value=0).sort_index().sort_index(axis=1)


def cut_off(points: int) -> int:
    """The size below which a cluster is small: the paper's 100, or its share of fewer points."""
    return int(np.clip(round(PAPER_CUT_OFF * points / PAPER_MAPS), 1, PAPER_CUT_OFF))


def concept_samples(
    clusters: np.ndarray, classes: np.ndarray, kept: np.ndarray, size: int = 100, *, seed: int = 0
) -> dict[int, np.ndarray]:
    """Positions of up to `size` points of each kept cluster, each class within one of its share."""
    rng, samples = np.random.default_rng(seed), {}
    for cluster in kept.tolist():
        members = rng.permutation(np.flatnonzero(clusters == cluster))
        members = members[np.argsort(classes[members], kind="stable")]
        count = min(size, len(members))
        evenly = ((np.arange(count) + 0.5) * len(members) / count).astype(int)
        samples[cluster] = rng.permutation(members[evenly])
    return samples
