"""Examples in the forms that people have them, as batches that a model can be called with."""

import inspect
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, default_collate

Examples = Any  # see `ExampleSet`
LABELS = ("label", "labels")  # keys of a dict that are no input


class Call(NamedTuple):
    """One batch, as the arguments of a model."""

    args: tuple[Tensor, ...]
    kwargs: dict[str, Tensor]


class ExampleSet:
    """A set of examples, read one batch at a time.

    Parameters
    ----------
    examples
        A tensor or array of shape (examples, ...); a tuple or dict of those, for a model with
        several arguments; a Dataset; or a DataLoader, which is read in its Dataset's order.

    Examples
    --------
    >>> tokens = {"input_ids": torch.ones(30, 7, dtype=int), "attention_mask": torch.ones(30, 7)}
    >>> examples = ExampleSet(tokens)
    >>> len(examples), examples.batch([0, 1], nn.Identity()).kwargs["input_ids"].shape
    (30, torch.Size([2, 7]))
    """

    def __init__(self, examples: Examples) -> None:
        self.source: Any = examples
        self.collate: Any = None
        self.positions: Any
        if isinstance(getattr(examples, "dataset", examples), IterableDataset):
            raise ValueError("examples are read more than once; make a list of an IterableDataset")
        if isinstance(examples, DataLoader):
            self.source = examples.dataset
            self.collate = examples.collate_fn
            batches = examples.batch_sampler
            if batches is None:
                raise ValueError("a DataLoader needs a batch size; or pass its Dataset")
            self.positions = sorted(set(getattr(batches, "sampler", None) or chain(*batches)))
        elif isinstance(examples, tuple | Mapping):
            parts = examples.values() if isinstance(examples, Mapping) else examples
            lengths = {len(part) for part in parts}
            if len(lengths) != 1:
                raise ValueError(f"the parts of a tuple or dict differ in length: {lengths}")
            self.positions = range(lengths.pop())
        else:
            self.positions = range(len(examples))

    @classmethod
    def of(cls, examples: Examples) -> "ExampleSet":
        return examples if isinstance(examples, cls) else cls(examples)

    def __len__(self) -> int:
        return len(self.positions)

    def batch(self, index: Any, model: nn.Module) -> Call:
        """The examples at these positions. The `model` tells its inputs from their labels."""
        rows = [self.positions[i] for i in index]
        source = self.source
        if isinstance(source, tuple):
            return Call(tuple(_stacked([part[i] for i in rows]) for part in source), {})
        if isinstance(source, Mapping):
            items = [{name: part[i] for name, part in source.items()} for i in rows]
        else:
            items = [source.iloc[i] if hasattr(source, "iloc") else source[i] for i in rows]
        if self.collate not in (None, default_collate):  # it may pad, so it sees the whole batch
            items = _apart(self.collate(items))

        first = items[0]
        if isinstance(first, tuple) or (isinstance(first, list) and _has_axes(first[0])):
            if not isinstance(first[0], Mapping):
                count = _count_inputs(first, model)
                return Call(tuple(_stacked([item[k] for item in items]) for k in range(count)), {})
            items = [item[0] for item in items]
        if isinstance(items[0], Mapping):
            names = [name for name in items[0] if name not in LABELS]
            return Call((), {name: _stacked([item[name] for item in items]) for name in names})
        return Call((_stacked(items),), {})


def _count_inputs(item: Any, model: nn.Module) -> int:
    """How many of a Dataset's tuple are inputs: those that the model needs, and then its masks."""
    parameters = list(inspect.signature(model.forward).parameters.values())
    for count, value in enumerate(item[1:], 1):
        if count >= len(parameters) and parameters[-1].kind != parameters[-1].VAR_POSITIONAL:
            return count
        parameter = parameters[min(count, len(parameters) - 1)]
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD):
            return count
        if parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL:
            continue
        if not _has_axes(value):  # a class
            return count
        if "mask" not in parameter.name or np.shape(value)[:1] != np.shape(item[0])[:1]:
            raise ValueError(
                f"entry {count} of an example may be a label, or the model's `{parameter.name}`; "
                "give each example as a dict of the model's arguments, or leave the label out"
            )
    return len(item)


def _has_axes(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple) or getattr(value, "ndim", 0) > 0


def _apart(batch: Any) -> list[Any]:
    """A collated batch as a list of its examples."""
    if isinstance(batch, Mapping):
        return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
    if isinstance(batch, tuple | list):
        parts = [_apart(part) if isinstance(part, Mapping) else part for part in batch]
        return list(zip(*parts, strict=True))
    return list(batch)


def _stacked(items: list[Any]) -> Tensor:
    tensors = [_tensor(item) for item in items]
    if len({tensor.shape for tensor in tensors}) > 1:
        raise ValueError("the examples differ in shape; pad them, or give a DataLoader that does")
    return torch.stack(tensors)


def _tensor(item: Any) -> Tensor:
    if torch.is_tensor(item):
        return item
    array = np.asarray(item)
    if array.dtype.kind not in "fiubc":
        raise ValueError(f"an example must be numbers, or a tuple or dict of them: {item!r:.80}")
    return torch.from_numpy(array.astype(array.dtype.newbyteorder("=")))
