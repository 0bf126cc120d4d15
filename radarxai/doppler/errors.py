"""Which recordings the representations get wrong, together and alone (Section 4.4).

`predicted` is (..., representations, recordings) throughout, and `target` is (recordings,).
"""

import numpy as np


def shared_errors(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Count the recordings that two representations get wrong in the same way: (..., R, R).

    The diagonal holds each one's own errors. Table 3 divides each column by its diagonal entry.
    """
    row = predicted[..., :, None, :]
    column = predicted[..., None, :, :]
    return ((row == column) & (column != target)).sum(axis=-1)


def any_correct(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Where at least one representation is right; the mean is the paper's upper bound."""
    return np.any(predicted == target, axis=-2)


def only_correct(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Where a representation is right and all the others are wrong; Table 4 counts these."""
    right = predicted == target
    return right & (right.sum(axis=-2, keepdims=True) == 1)
