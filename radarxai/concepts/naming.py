"""From what a reader calls a layer or a class to the module and the logit that are meant."""

import difflib
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn


def class_logit(output: Any, target: Any, _extra: Any) -> Tensor:
    """The target's logit, (batch,), from a classifier's output of shape (batch, classes).

    The output may also hold those as `logits`. A single logit counts for class 1, and against 0.
    """
    output = output.get("logits") if isinstance(output, Mapping) else output
    output = getattr(output, "logits", output)
    if not torch.is_tensor(output) or output.ndim > 2:
        given = tuple(output.shape) if torch.is_tensor(output) else "no tensor of logits"
        raise ValueError(f"the model gives {given} and not (batch, classes); pass `output`")
    if output.ndim < 2 or output.shape[1] == 1:
        output = torch.stack([-output.reshape(-1), output.reshape(-1)], dim=1)
    if target not in range(output.shape[1]):
        raise ValueError(f"the target must be 0 to {output.shape[1] - 1}, not {target!r}")
    return output[:, int(target)]


def class_number(model: nn.Module, target: Any) -> Any:
    """The number of a class that is given by its name. Any other target stays as it is."""
    if not isinstance(target, str):
        return target
    labels = getattr(getattr(model, "config", None), "id2label", None)
    labels = labels or dict(enumerate(getattr(model, "classes", ())))
    for same in (str, str.casefold):
        found = [int(number) for number, name in labels.items() if same(str(name)) == same(target)]
        if len(found) == 1:
            return found[0]
    near = difflib.get_close_matches(target, map(str, labels.values()), 3, cutoff=0.3)
    hint = f"the nearest are {near}" if near else "give its number"
    raise ValueError(f"the model has no one class called {target!r}; {hint}")


def layer_names(model: nn.Module, layers: Any) -> list[str]:
    """The name of each layer, once. They may be names or modules, or a single one."""
    names = {module: name for name, module in model.named_modules()}
    if isinstance(layers, str | nn.Module) and not isinstance(layers, nn.ModuleList):
        layers = [layers]
    for layer in layers:
        if isinstance(layer, nn.Module) and layer not in names:
            raise ValueError(f"this {type(layer).__name__} is not a part of the model")
    return list(dict.fromkeys(names.get(layer, layer) for layer in layers))
