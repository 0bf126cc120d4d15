"""Which recordings the representations get wrong, together and alone (Section 4.4)."""

import numpy as np


def shared_errors(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Count the recordings that two representations get wrong in the same way.

    Parameters
    ----------
    predicted : (..., R, N) int
        The class that each of R representations gives to each of N recordings.
    target : (N,) int
        The true classes.

    Returns
    -------
    (..., R, R) int
        The count for each pair. The diagonal holds each representation's own errors. Table 3
        divides each column by its diagonal entry.

    Examples
    --------
    Both get the last two recordings wrong, but they agree on only one of them.

    >>> predicted = np.array([[0, 1, 1], [0, 1, 2]])
    >>> shared_errors(predicted, np.array([0, 0, 0])).tolist()
    [[2, 1], [1, 2]]
    """
    row = predicted[..., :, None, :]
    column = predicted[..., None, :, :]
    return ((row == column) & (column != target)).sum(axis=-1)


def any_correct(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Find the recordings that at least one representation gets right.

    Parameters
    ----------
    predicted : (..., R, N) int
        The class that each of R representations gives to each of N recordings.
    target : (N,) int
        The true classes.

    Returns
    -------
    (..., N) bool
        Its mean is the paper's upper bound on the accuracy.

    Examples
    --------
    >>> predicted = np.array([[0, 0, 1], [0, 1, 1]])
    >>> any_correct(predicted, np.array([0, 0, 0])).tolist()
    [True, True, False]
    """
    return np.any(predicted == target, axis=-2)


def only_correct(predicted: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Find the recordings that one representation gets right and all the others get wrong.

    Parameters
    ----------
    predicted : (..., R, N) int
        The class that each of R representations gives to each of N recordings.
    target : (N,) int
        The true classes.

    Returns
    -------
    (..., R, N) bool
        True for the representation that alone is right. Table 4 counts these.

    Examples
    --------
    >>> predicted = np.array([[0, 0, 1], [0, 1, 1]])
    >>> only_correct(predicted, np.array([0, 0, 0])).tolist()
    [[False, True, False], [False, False, False]]
    """
    right = predicted == target
    return right & (right.sum(axis=-2, keepdims=True) == 1)
