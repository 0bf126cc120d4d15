"""BCG-DEC's fourth stage: how well clusters follow the classes, and which become concepts."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import entropy

PAPER_MAPS = 6384
PAPER_CUT_OFF = 100


def clustering_entropy(clusters: ArrayLike, classes: ArrayLike) -> float:
    """Eq. 7 of Shang et al. (2024): the entropy of the classes within a cluster, on average.

    Parameters
    ----------
    clusters : array of shape (N,)
        The cluster of each point.
    classes : array of shape (N,)
        The class of each point, as a number or a name.

    Returns
    -------
    float
        In nats, with each cluster weighted by its size. It is 0 if no cluster mixes classes.

    Examples
    --------
    >>> classes = ["car", "car", "cyclist", "cyclist"]
    >>> clustering_entropy([0, 0, 1, 1], classes)
    0.0

    An even mix of two classes gives ln 2.

    >>> round(clustering_entropy([0, 1, 0, 1], classes), 3)
    0.693
    """
    counts = class_counts(clusters, classes).to_numpy()
    return float(np.average(entropy(counts, axis=1), weights=counts.sum(axis=1)))


def category_association(clusters: ArrayLike, classes: ArrayLike) -> pd.Series:
    """Eq. 8 of Shang et al. (2024), the category association index: a cluster's commonest class.

    Parameters
    ----------
    clusters : array of shape (N,)
        The cluster of each point.
    classes : array of shape (N,)
        The class of each point, as a number or a name.

    Returns
    -------
    pandas.Series
        The class for each cluster that is not empty. A tie goes to the first by name.

    Examples
    --------
    >>> category_association([0, 0, 0, 1], ["car", "car", "cyclist", "cyclist"]).to_dict()
    {0: 'car', 1: 'cyclist'}
    """
    return class_counts(clusters, classes).idxmax(axis=1)


def class_counts(clusters: ArrayLike, classes: ArrayLike) -> pd.DataFrame:
    """Count (N,) points: a row for each cluster that is not empty, a column for each class."""
    clusters = np.asarray(clusters)
    classes = np.asarray(classes)
    if clusters.ndim != 1 or clusters.shape != classes.shape or not len(clusters):
        raise ValueError(f"clusters {clusters.shape} and classes {classes.shape} must both be (N,)")
    if pd.isna(clusters).any() or pd.isna(classes).any():
        raise ValueError("a cluster or a class is missing")
    counts = pd.DataFrame({"cluster": clusters, "class": classes}).value_counts()
    return counts.unstack(fill_value=0).sort_index().sort_index(axis=1)


def cut_off(points: int) -> int:
    """The size below which a cluster is too small to be a concept.

    Parameters
    ----------
    points : int
        The number of points that were clustered.

    Returns
    -------
    int
        The paper's 100. For fewer than its 6,384 points, the same share of them, and at least 1.

    Examples
    --------
    >>> cut_off(6384)
    100
    >>> cut_off(638)
    10
    """
    return int(np.clip(round(PAPER_CUT_OFF * points / PAPER_MAPS), 1, PAPER_CUT_OFF))


def concept_samples(
    clusters: np.ndarray, classes: np.ndarray, kept: np.ndarray, size: int = 100, *, seed: int = 0
) -> dict[int, np.ndarray]:
    """For each `kept` cluster, the positions of up to `size` of its points.

    `clusters` and `classes` are (N,). Each class has its share of the cluster, to within one point.
    """
    rng = np.random.default_rng(seed)
    samples = {}
    for cluster in kept.tolist():
        members = rng.permutation(np.flatnonzero(clusters == cluster))
        members = members[np.argsort(classes[members], kind="stable")]
        count = min(size, len(members))
        evenly = ((np.arange(count) + 0.5) * len(members) / count).astype(int)
        samples[cluster] = rng.permutation(members[evenly])
    return samples
