"""A network's weights as arrays, which is how the cache keeps them."""

from typing import TypeVar

import numpy as np
import torch

Arrays = dict[str, np.ndarray]
Model = TypeVar("Model", bound=torch.nn.Module)


def weights_of(model: torch.nn.Module) -> Arrays:
    """Each weight and buffer, under a name that begins with "weight "."""
    return {f"weight {name}": w.cpu().numpy() for name, w in model.state_dict().items()}


def with_weights(model: Model, arrays: Arrays) -> Model:
    """The model in eval mode, with the weights that `weights_of` gave."""
    model.load_state_dict({n: torch.tensor(arrays[f"weight {n}"]) for n in model.state_dict()})
    return model.eval()
