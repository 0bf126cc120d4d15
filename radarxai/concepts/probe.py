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
    """A layer counts at its last call, and by the first tensor if it returns several.

    With `pooled`, activations are averaged over all axes after the channels. Gradients are summed
    over them, which gives the response to raising a channel everywhere.
    """

    def __init__(
        self, model: nn.Module, layers: Sequence[str], *, pooled: bool = False, batch_size: int = 16
    ) -> None:
        if isinstance(model, torch.jit.ScriptModule):
            raise ValueError("a scripted or traced model runs no hooks; pass the original one")
        known = dict(model.named_modules(remove_duplicate=False))
        names = [name for name in known if name]
        for layer in (layer for layer in layers if layer not in names):
            close = [n for n in names if n.endswith(f".{layer}")]
            close = close or difflib.get_close_matches(str(layer), names, 1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"the model has no layer {layer!r}.{hint} It has: {', '.join(names)}")
        self.model, self.layers = model, {layer: known[layer] for layer in layers}
        self.pooled, self.batch_size = pooled, batch_size

    def activations(self, examples: Examples, index: np.ndarray | None = None) -> Batch:
        """Those of all the examples, or of the ones that `index` numbers."""
        index = np.arange(len(examples)) if index is None else index
        stored: Batch = {}
        with self._watching() as seen, torch.no_grad():
            for start in range(0, len(index), self.batch_size):
                self._run(examples, index[start : start + self.batch_size], seen)
                for layer, values in seen.items():
                    values = _by_channel(values).mean(-1) if self.pooled else values
                    if layer not in stored:
                        stored[layer] = torch.empty(len(index), values[0].numel())
                    rows = stored[layer][start : start + len(values)]
                    rows.view(values.shape).copy_(values)
                    _check_finite(rows, f"the activations of {layer!r}")
        return stored

    def gradients(
        self, examples: Examples, scalar: Callable[[Any, np.ndarray], Tensor]
    ) -> Iterator[tuple[Batch, Batch]]:
        """For each batch, the gradients of `scalar(output, numbers)`, and their sums over space."""
        for start in range(0, len(examples), self.batch_size):
            index = np.arange(start, min(start + self.batch_size, len(examples)))
            with self._watching() as seen, torch.inference_mode(False), torch.enable_grad():
                values = scalar(self._run(examples, index, seen), index)
                if values.numel() != len(index):
                    raise ValueError(f"`output` must give a number an input: {tuple(values.shape)}")
                found: Sequence[Tensor | None] = [None] * len(seen)
                if values.requires_grad:
                    found = torch.autograd.grad(values.sum(), [*seen.values()], allow_unused=True)
            whole, summed = {}, {}
            for layer, gradient in zip(seen, found, strict=True):
                if gradient is None:
                    raise ValueError(f"the output has no gradient with respect to {layer!r}")
                gradient = _by_channel(gradient.to("cpu", torch.float32))
                _check_finite(gradient, f"the gradients at {layer!r}")
                whole[layer], summed[layer] = gradient.flatten(1), gradient.sum(-1)
            yield summed if self.pooled else whole, summed

    def _run(self, examples: Examples, index: np.ndarray, seen: Batch) -> Any:
        x = torch.stack([_input(examples, i) for i in index.tolist()])
        tensors = chain(self.model.parameters(), self.model.buffers())
        like = next((t for t in tensors if t.is_floating_point()), x)
        seen.clear()
        output = self.model(
            x.detach().to(like.device, like.dtype if x.is_floating_point() else None)
        )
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
            for weight in (w for w in self.model.parameters() if w.requires_grad):
                undo.callback(weight.requires_grad_, True)
                weight.requires_grad_(False)
            for layer, module in self.layers.items():
                undo.enter_context(module.register_forward_hook(partial(_keep, seen, layer)))
            if any(isinstance(module, nn.RNNBase) for module in self.model.modules()):
                undo.enter_context(torch.backends.cudnn.flags(enabled=False))  # or no gradient
            self.model.eval()
            yield seen


def _input(examples: Examples, i: int) -> Tensor:
    item = examples.iloc[i] if hasattr(examples, "iloc") else examples[i]  # a DataFrame's row
    if isinstance(item, tuple) or (isinstance(item, list) and np.ndim(item[0]) > 0):
        item = item[0]
    if torch.is_tensor(item):
        return item
    if (array := np.asarray(item)).dtype.kind not in "fiubc":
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
    return values.reshape(len(values), values.shape[1] if values.ndim > 1 else 1, -1)


def _check_finite(values: Tensor, what: str) -> None:
    if not values.sum().isfinite():  # one NaN or infinity spoils the sum
        raise ValueError(f"{what} are not finite; look for NaN or infinity in inputs and weights")
