"""TCAV's two equations: an input's sensitivity, and a class's score."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

Array = TypeVar("Array", np.ndarray, Tensor)


def sensitivity(gradients: Array, cavs: Array) -> Array:
    """Eq. 1 of Shang et al. (2024): the slope of the logit along a CAV, S(x) = ∇h(f(x)) · v.

    Here f(x) are an input's activations at a layer, h is the rest of the network up to the logit,
    and v is the CAV.

    Parameters
    ----------
    gradients : array or tensor of shape (inputs, values)
        The gradient of each input's logit with respect to the layer's flattened activations.
    cavs : array or tensor of shape (runs, values) or (values,)
        CAVs of length 1. They are a tensor if the gradients are.

    Returns
    -------
    array or tensor of shape (runs, inputs) or (inputs,)
        Positive where a step towards the concept raises the logit.

    Examples
    --------
    A CAV along the first axis picks out the first value of each gradient.

    >>> import numpy as np
    >>> gradients = np.array([[2.0, 5.0], [-1.0, 5.0], [0.5, 5.0]])
    >>> sensitivity(gradients, np.array([1.0, 0.0])).tolist()
    [2.0, -1.0, 0.5]
    """
    return cavs @ gradients.T


def score(sensitivities: ArrayLike) -> np.ndarray:
    """The TCAV score of Kim et al.: the share of inputs whose sensitivity is positive.

    Shang et al. describe this score in their text. Their Eq. 2 is the mean sensitivity instead.

    Parameters
    ----------
    sensitivities : array of shape (runs, inputs) or (inputs,)
        As `sensitivity` gives them.

    Returns
    -------
    array of shape (runs,), or one number
        From 0 to 1.

    Examples
    --------
    >>> float(score([2.0, -1.0, 0.5, 3.0]))
    0.75
    """
    return np.mean(np.asarray(sensitivities) > 0, axis=-1)
