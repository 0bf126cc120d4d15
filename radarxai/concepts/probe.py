"""Activations and gradients inside any torch model, which is left as it was found."""

import difflib
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from radarxai.concepts import layout
from radarxai.concepts.inputs import Call, Examples, ExampleSet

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
        Average each feature over all positions, but not over those that an `attention_mask` hides.
        Gradients are then summed over them, which gives the response to raising it everywhere.
    feature_axis : int, optional
        The axis of the layers' features, where the model leaves it open.
    preprocess : callable, optional
        Applied to each batch of the model's first input.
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
        self,
        model: nn.Module,
        layers: Sequence[str],
        *,
        pooled: bool = False,
        feature_axis: int | None = None,
        preprocess: Callable[[Tensor], Tensor] | None = None,
        batch_size: int = 16,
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
        self.feature_axis = feature_axis
        self.preprocess = preprocess
        self.batch_size = batch_size
        self.layouts: dict[str, layout.Layout] = {}  # found on the first examples

    def activations(self, examples: Examples, index: np.ndarray | None = None) -> Batch:
        """The activations at each layer.

        Parameters
        ----------
        examples : tensor or array of shape (examples, ...), or another form of `ExampleSet`
            Inputs of the model.
        index : array of int, optional
            The positions of the examples to use. By default, all.

        Returns
        -------
        dict
            For each layer, a float32 tensor of shape (examples, values) on the CPU.
        """
        examples = self._prepared(examples)
        index = np.arange(len(examples)) if index is None else index
        stored: Batch = {}
        with self._watching() as seen, torch.no_grad():
            for start in range(0, len(index), self.batch_size):
                some = index[start : start + self.batch_size]
                call = examples.batch(some, self.model)
                self._run(call, seen)
                for layer, output in seen.items():
                    values = self.layouts[layer].by_example(output, len(some))
                    if self.pooled:
                        values = self._mean(self.layouts[layer].by_feature(output, len(some)), call)
                    if layer not in stored:
                        stored[layer] = torch.empty(len(index), values[0].numel())
                    rows = stored[layer][start : start + len(some)]
                    check_size(layer, values[0].numel(), rows.shape[1])
                    rows.view(values.shape).copy_(values)
                    _check_finite(rows, f"the activations of {layer!r}")
        return stored

    def gradients(
        self, examples: Examples, scalar: Callable[[Any, np.ndarray], Tensor]
    ) -> Iterator[tuple[Batch, Batch]]:
        """The gradients at each layer, one batch at a time.

        Parameters
        ----------
        examples : tensor or array of shape (examples, ...), or another form of `ExampleSet`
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
        for gradients, count in self.whole_gradients(examples, scalar):
            flat = {}
            summed = {}
            for layer, gradient in gradients.items():
                flat[layer] = self.layouts[layer].by_example(gradient, count).reshape(count, -1)
                summed[layer] = self.layouts[layer].by_feature(gradient, count).sum(-1)
            yield (summed if self.pooled else flat), summed

    def whole_gradients(
        self, examples: Examples, scalar: Callable[[Any, np.ndarray], Tensor]
    ) -> Iterator[tuple[Batch, int]]:
        """Each batch's gradients in the layers' own shapes, and the number of its examples."""
        examples = self._prepared(examples)
        for start in range(0, len(examples), self.batch_size):
            index = np.arange(start, min(start + self.batch_size, len(examples)))
            with self._watching() as seen, torch.inference_mode(False), torch.enable_grad():
                values = scalar(self._run(examples.batch(index, self.model), seen), index)
                if values.numel() != len(index):
                    raise ValueError(f"`output` must give a number an input: {tuple(values.shape)}")
                found: Sequence[Tensor | None] = [None] * len(seen)
                if values.requires_grad:
                    found = torch.autograd.grad(values.sum(), [*seen.values()], allow_unused=True)
            whole = {}
            for layer, gradient in zip(seen, found, strict=True):
                if gradient is None:
                    raise ValueError(f"the output has no gradient with respect to {layer!r}")
                whole[layer] = gradient.to("cpu", torch.float32)
                _check_finite(whole[layer], f"the gradients at {layer!r}")
            yield whole, len(index)

    def _prepared(self, given: Examples) -> ExampleSet:
        """On the first examples, find each layer's layout by trying batches of two and three."""
        examples = ExampleSet.of(given)
        if self.layouts or not len(examples):
            return examples
        last = len(examples) - 1
        latest: dict[str, tuple[int, bool] | None] = {}

        def outputs(*index: int) -> Batch:
            with self._watching() as seen, self._following(latest), torch.no_grad():
                self._run(examples.batch(index, self.model), seen)
            return seen

        of_two = outputs(0, last)
        of_three = outputs(0, last, last)
        layouts = {}
        for layer, values in of_two.items():
            axis = layout.batch_axis(layer, values, of_three[layer])
            folded = None
            if values.shape[axis] > 2:
                folded = layout.folding(layer, axis, values, outputs(last, 0)[layer])
            features = layout.feature_axis(values.shape, axis, latest[layer])
            if self.feature_axis is not None and values.ndim > 2:
                features = self.feature_axis % values.ndim
            if self.pooled and values.ndim > 1 and features in (None, axis):
                raise ValueError(
                    f"for two examples, {layer!r} gives {tuple(values.shape)}. Say which axis "
                    "holds its features: `feature_axis=1` for channels, or -1 for tokens"
                )
            layouts[layer] = layout.Layout(axis, folded, features)
        self.layouts = layouts
        return examples

    def _run(self, call: Call, seen: Batch) -> Any:
        given = [*call.args, *call.kwargs.values()]
        if self.preprocess:
            given[0] = self.preprocess(given[0])
        tensors = chain(self.model.parameters(), self.model.buffers())
        like = next((t for t in tensors if t.is_floating_point()), None)
        if like is not None:  # integers stay integers
            given = [
                x.to(like.device, like.dtype if x.is_floating_point() else None) for x in given
            ]
        given = [x.detach() for x in given]
        named = dict(zip(call.kwargs, given[len(call.args) :], strict=True))
        seen.clear()
        try:
            output = self.model(*given[: len(call.args)], **named)
        except (RuntimeError, NotImplementedError) as error:
            if given[0].dtype != torch.uint8:
                raise
            raise ValueError(
                "the model takes no uint8. Say how its inputs were scaled in training, as in "
                "`preprocess=lambda x: x / 255`"
            ) from error
        for layer in self.layers:
            if layer not in seen:
                raise ValueError(f"the model never calls its layer {layer!r}")
        return output

    def _mean(self, values: Tensor, call: Call) -> Tensor:
        """Of (examples, features, positions), over the positions that are no padding."""
        names = inspect.signature(self.model.forward).parameters
        mask = (dict(zip(names, call.args, strict=False)) | call.kwargs).get("attention_mask")
        if mask is None or mask.shape != values.shape[::2]:
            return values.mean(dim=-1)
        weight = mask.to(values)[:, None]
        return (values * weight).sum(dim=-1) / weight.sum(dim=-1)

    @contextmanager
    def _following(self, latest: dict[str, tuple[int, bool] | None]) -> Iterator[None]:
        """Note for each layer the features of the last module before its end that has any."""
        recent: tuple[int, bool] | None = None

        def note(module: nn.Module, _inputs: Any, output: Any) -> None:
            nonlocal recent
            values = output[0] if isinstance(output, tuple) else output
            last = isinstance(module, layout.FEATURES_LAST)
            if torch.is_tensor(values) and (last or isinstance(module, layout.FEATURES_FIRST)):
                recent = values.shape[-1 if last else 1], last
            latest.update({name: recent for name, m in self.layers.items() if m is module})

        with ExitStack() as undo:
            for module in self.model.modules():
                if not isinstance(module, torch.jit.ScriptModule):
                    undo.enter_context(module.register_forward_hook(note))
            yield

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


def check_size(layer: str, values: int, expected: int) -> None:
    if values != expected:
        raise ValueError(
            f"{layer!r} has {values:,} values for one example and {expected:,} for another; give "
            'all examples one size, or use `pooling="mean"`'
        )


def _no_such_layer(layer: str, names: list[str]) -> str:
    close = [name for name in names if name.endswith(f".{layer}")]
    close = close or difflib.get_close_matches(str(layer), names, 1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return f"the model has no layer {layer!r}.{hint} It has: {', '.join(names)}"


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


def _check_finite(values: Tensor, what: str) -> None:
    if not values.sum().isfinite():  # one NaN or infinity spoils the sum
        raise ValueError(f"{what} are not finite; look for NaN or infinity in inputs and weights")
