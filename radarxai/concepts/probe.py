"""Activations and gradients inside any torch model, which is left as it was found."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

Examples = Any  # a tensor, an array, or a Dataset whose items are inputs or begin with one
Batch = dict[str, Tensor]  # by layer: (examples, values), float32, on the CPU


class Probe:
    """Reads the activations and gradients at some layers of a model.

    A layer counts at its last call, and by the first tensor if it returns several.

    Parameters
    ----------
    model : torch.nn.Module
        It runs in eval mode, and is left as it was found.
    layers : list of str
        Names from `model.named_modules()`.
    pooled : bool
        Average the activations over all axes after the channels. Gradients are then summed over
        those axes, which gives the response to raising a channel everywhere.
    batch_size : int
        The number of examples that the model takes at a time.

    Examples
    --------
    The second layer rectifies the first, so a negative value has no gradient.

    >>> import torch
    >>> from torch import nn
    >>> probe = Probe(nn.Sequential(nn.Identity(), nn.ReLU()), ["0", "1"])
    >>> x = torch.tensor([[3.0, -2.0]])
    >>> probe.activations(x)["1"]
    tensor([[3., 0.]])
    >>> [(gradients, _)] = probe.gradients(x, lambda output, index: output.sum(dim=1))
    >>> gradients["0"]
    tensor([[1., 0.]])
    """

    def __init__(
        self, model: nn.Module, layers: Sequence[str], *, pooled: bool = False, batch_size: int = 16
    ) -> None:
        if isinstance(model, torch.jit.ScriptModule):
            raise ValueError("a scripted or traced model runs no hooks; pass the original one")
        known = dict(model.named_modules(remove_duplicate=False))
        names = [name for name in known if name]
        for layer in layers:
            if layer not in names:
                raise ValueError(_no_such_layer(layer, names))
        self.model = model
        self.layers = {layer: known[layer] for layer in layers}
        self.pooled = pooled
        self.batch_size = batch_size

    def activations(self, examples: Examples, index: np.ndarray | None = None) -> Batch:
        """The activations at each layer.

        Parameters
        ----------
        examples : tensor or array of shape (examples, ...), or Dataset
            Inputs of the model.
        index : array of int, optional
            The positions of the examples to use. By default, all.

        Returns
        -------
        dict
            For each layer, a float32 tensor of shape (examples, values) on the CPU.
        """
        index = np.arange(len(examples)) if index is None else index
        stored: Batch = {}
        with self._watching() as seen, torch.no_grad():
            for start in range(0, len(index), self.batch_size):
                self._run(examples, index[start : start + self.batch_size], seen)
                for layer, values in seen.items():
                    if self.pooled:
                        values = _by_channel(values).mean(-1)
                    if layer not in stored:
                        stored[layer] = torch.empty(len(index), values[0].numel())
                    rows = stored[layer][start : start + len(values)]
                    rows.view(values.shape).copy_(values)
                    _check_finite(rows, f"the activations of {layer!r}")
        return stored

    def gradients(
        self, examples: Examples, scalar: Callable[[Any, np.ndarray], Tensor]
    ) -> Iterator[tuple[Batch, Batch]]:
        """The gradients at each layer, one batch at a time.

        Parameters
        ----------
        examples : tensor or array of shape (examples, ...), or Dataset
            Inputs of the model.
        scalar : callable
            Takes the model's output and the batch's positions in `examples`. Gives the number to
            differentiate for each input, such as a logit.

        Yields
        ------
        gradients : dict
            For each layer, a tensor of shape (batch, values).
        summed : dict
            Their sums over space, of shape (batch, channels). With `pooled`, both are these.
        """
        for start in range(0, len(examples), self.batch_size):
            index = np.arange(start, min(start + self.batch_size, len(examples)))
            with self._watching() as seen, torch.inference_mode(False), torch.enable_grad():
                values = scalar(self._run(examples, index, seen), index)
                if values.numel() != len(index):
                    raise ValueError(f"`output` must give a number an input: {tuple(values.shape)}")
                found: Sequence[Tensor | None] = [None] * len(seen)
                if values.requires_grad:
                    found = torch.autograd.grad(values.sum(), [*seen.values()], allow_unused=True)
            whole = {}
            summed = {}
            for layer, gradient in zip(seen, found, strict=True):
                if gradient is None:
                    raise ValueError(f"the output has no gradient with respect to {layer!r}")
                gradient = _by_channel(gradient.to("cpu", torch.float32))
                _check_finite(gradient, f"the gradients at {layer!r}")
                whole[layer] = gradient.flatten(1)
                summed[layer] = gradient.sum(-1)
            yield (summed if self.pooled else whole), summed

    def _run(self, examples: Examples, index: np.ndarray, seen: Batch) -> Any:
        x = torch.stack([_input(examples, i) for i in index.tolist()])
        tensors = chain(self.model.parameters(), self.model.buffers())
        like = next((t for t in tensors if t.is_floating_point()), x)
        dtype = like.dtype if x.is_floating_point() else None  # integers stay integers
        seen.clear()
        output = self.model(x.detach().to(like.device, dtype))
        for layer in self.layers:
            if layer not in seen:
                raise ValueError(f"the model never calls its layer {layer!r}")
            if seen[layer].shape[:1] != x.shape[:1]:
                shape = tuple(seen[layer].shape)
                raise ValueError(f"{layer!r} gives {shape}, which does not begin with the batch")
        return output

    @contextmanager
    def _watching(self) -> Iterator[Batch]:
        """Hook the layers, in eval mode. Frozen weights keep the graph from starting below them."""
        seen: Batch = {}
        with ExitStack() as undo:
            for module in self.model.modules():
                undo.callback(setattr, module, "training", module.training)
            undo.callback(self.model.train, self.model.training)  # first, since it may do more
            for weight in self.model.parameters():
                if weight.requires_grad:
                    undo.callback(weight.requires_grad_, True)
                    weight.requires_grad_(False)
            for layer, module in self.layers.items():
                undo.enter_context(module.register_forward_hook(partial(_keep, seen, layer)))
            if any(isinstance(module, nn.RNNBase) for module in self.model.modules()):
                undo.enter_context(torch.backends.cudnn.flags(enabled=False))  # or no gradient
            self.model.eval()
            yield seen


def class_logit(output: Any, target: Any, _extra: Any) -> Tensor:
    """The target's column, (batch,), of a classifier's output of shape (batch, classes)."""
    if not torch.is_tensor(output) or output.ndim != 2:
        given = tuple(output.shape) if torch.is_tensor(output) else type(output).__name__
        raise ValueError(f"the model gives {given} and not (batch, classes); pass `output`")
    if target not in range(output.shape[1]):
        raise ValueError(f"the target must be 0 to {output.shape[1] - 1}, not {target!r}")
    return output[:, target]


def _no_such_layer(layer: str, names: list[str]) -> str:
    close = [name for name in names if name.endswith(f".{layer}")]
    close = close or difflib.get_close_matches(str(layer), names, 1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"the model has no layer {layer!r}.{hint} It has: {', '.join(names)}"


def _input(examples: Examples, i: int) -> Tensor:
    item = examples.iloc[i] if hasattr(examples, "iloc") else examples[i]  # a DataFrame's row
    if isinstance(item, tuple) or (isinstance(item, list) and np.ndim(item[0]) > 0):
        item = item[0]
    if torch.is_tensor(item):
        return item
    array = np.asarray(item)
    if array.dtype.kind not in "fiubc":
        raise ValueError(
            f"an example must be numbers, or a tuple that begins with them: {item!r:.80}"
        )
    return torch.from_numpy(array.astype(array.dtype.newbyteorder("=")))


def _keep(seen: Batch, layer: str, _module: nn.Module, _inputs: Any, output: Any) -> Any:
    """Keep a layer's output, and send on a copy for any in-place operation to change."""
    if isinstance(output, tuple | list) and output:
        parts = [_keep(seen, layer, _module, _inputs, output[0]), *output[1:]]
        return getattr(output, "_make", type(output))(parts)  # `_make` is a named tuple's
    if not (torch.is_tensor(output) and output.is_floating_point()):
        raise ValueError(f"{layer!r} must give real numbers in a tensor, or in a tuple's first")
    if torch.is_grad_enabled() and not output.requires_grad:
        output = output.detach().requires_grad_()
    seen[layer] = output
    return output.clone()


def _by_channel(values: Tensor) -> Tensor:
    """(examples, channels, positions)."""
    return values.reshape(len(values), values.shape[1] if values.ndim > 1 else 1, -1)


def _check_finite(values: Tensor, what: str) -> None:
    if not values.sum().isfinite():  # one NaN or infinity spoils the sum
        raise ValueError(f"{what} are not finite; look for NaN or infinity in inputs and weights")
