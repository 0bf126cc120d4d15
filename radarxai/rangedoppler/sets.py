"""Examples of a concept, and a pool to contrast them with, from separate acquisitions."""

import numpy as np

from radarxai.rangedoppler.rdrd import CLASSES, Crops


def sample(wanted: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw random positions at which a mask is true, without replacement.

    Parameters
    ----------
    wanted : (N,) bool
        Which positions may be drawn.
    count : int
        How many to draw. If `wanted` has fewer true entries, all of them are drawn.
    rng : numpy.random.Generator
        Decides the draw.

    Returns
    -------
    (count or fewer,) int
        The positions, in random order.

    Examples
    --------
    >>> wanted = np.array([True, False, False, True])
    >>> sorted(sample(wanted, 10, np.random.default_rng(0)).tolist())
    [0, 3]
    """
    return rng.permutation(np.flatnonzero(wanted))[:count]


def draw_apart(
    crops: Crops, concept: np.ndarray, pool: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a concept's examples from half of each class's acquisitions, and a pool from the rest.

    Crops of one acquisition are near copies, so no acquisition may lie on both sides.

    Parameters
    ----------
    crops : Crops
        All N crops.
    concept, pool : (N,) bool
        Which crops may be drawn as examples, and which for the pool.
    rng : numpy.random.Generator
        Decides the halves and the draws.

    Returns
    -------
    examples : (200 or fewer,) int
        The positions of the concept's examples.
    others : (400 or fewer,) int
        The positions of the pool's crops.

    Examples
    --------
    >>> group = np.repeat(["Cars/13-13", "Cars/15-55"], 3)
    >>> crops = Crops(np.zeros((6, 11, 61)), np.full(6, "car"), group, name=group)
    >>> every = np.ones(6, dtype=bool)
    >>> examples, others = draw_apart(crops, every, every, np.random.default_rng(0))
    >>> len(examples), len(others), set(group[examples]) & set(group[others])
    (3, 3, set())
    """
    first_half = np.zeros(len(crops), dtype=bool)
    for label in CLASSES:
        acquisitions = rng.permutation(np.unique(crops.group[crops.label == label]))
        first_half |= np.isin(crops.group, acquisitions[::2])
    examples = sample(concept & first_half, 200, rng)
    others = sample(pool & ~first_half, 400, rng)
    return examples, others
