"""Examples of a concept, and a pool to contrast them with, from separate acquisitions."""

import numpy as np

from radarxai.rangedoppler.rdrd import CLASSES, Crops


def sample(wanted: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The positions of up to `count` random entries of `wanted`, (N,), that are true."""
    return rng.permutation(np.flatnonzero(wanted))[:count]


def draw_apart(
    crops: Crops, concept: np.ndarray, pool: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draw a concept's examples from half of each class's acquisitions, and a pool from the rest.

    `concept` and `pool`, (N,) bool, say which crops may be drawn. It gives the positions of up
    to 200 examples and of up to 400 for the pool.
    """
    first_half = np.zeros(len(crops), dtype=bool)
    for label in CLASSES:
        acquisitions = rng.permutation(np.unique(crops.group[crops.label == label]))
        first_half |= np.isin(crops.group, acquisitions[::2])
    examples = sample(concept & first_half, 200, rng)
    others = sample(pool & ~first_half, 400, rng)
    return examples, others
