"""Which axis of a layer holds the batch, and which its features."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

FEATURES_FIRST = (nn.modules.conv._ConvNd, nn.modules.batchnorm._NormBase, nn.GroupNorm)
FEATURES_LAST = (
    nn.Linear,
    nn.LayerNorm,
    nn.RMSNorm,
    nn.Embedding,
    nn.RNNBase,
    nn.MultiheadAttention,
)


@dataclass(frozen=True)
class Layout:
    """How to read a layer's output.

    Attributes
    ----------
    batch : int
        The axis that holds the examples.
    folded : None, "after" or "before"
        Whether that axis also holds steps, such as frames, and where they lie beside the examples.
    features : int or None
        The axis of the channels or features, if it is known.

    Examples
    --------
    Seven tokens of four features, for two examples, with the tokens first:

    >>> layout = Layout(batch=1, folded=None, features=2)
    >>> layout.by_example(torch.zeros(7, 2, 4), 2).shape
    torch.Size([2, 7, 4])
    >>> layout.by_feature(torch.zeros(7, 2, 4), 2).shape
    torch.Size([2, 4, 7])
    """

    batch: int
    folded: str | None
    features: int | None

    def by_example(self, values: Tensor, count: int) -> Tensor:
        """(examples, ...), with the other axes in the layer's order."""
        values = values.movedim(self.batch, 0)
        if self.folded == "before":
            return values.unflatten(0, (-1, count)).transpose(0, 1)
        return values.unflatten(0, (count, -1)) if self.folded else values

    def features_first(self, values: Tensor) -> Tensor:
        """From `by_example` to (examples, features, ...). Unknown features follow the batch."""
        if values.ndim == 1:
            return values[:, None]
        if self.features is None:
            return values
        return values.movedim(self.features + (self.features < self.batch) + bool(self.folded), 1)

    def by_feature(self, values: Tensor, count: int) -> Tensor:
        """(examples, features, positions)."""
        values = self.features_first(self.by_example(values, count))
        return values.reshape(count, values.shape[1], -1)


def batch_axis(layer: str, of_two: Tensor, of_three: Tensor) -> int:
    """The one axis that grows in step with the number of examples."""
    if of_two.ndim == of_three.ndim:
        sizes = list(zip(of_two.shape, of_three.shape, strict=True))
        grown = [axis for axis, (two, three) in enumerate(sizes) if two != three]
        if len(grown) == 1 and 3 * sizes[grown[0]][0] == 2 * sizes[grown[0]][1]:
            return grown[0]
    raise ValueError(f"{layer!r} gives {tuple(of_two.shape)}, and no one axis of it is the batch")


def folding(layer: str, axis: int, in_order: Tensor, swapped: Tensor) -> str:
    """Where the steps lie, from a layer's outputs for two examples and for the two swapped."""
    for where in ("after", "before"):
        layout = Layout(axis, where, None)
        a = layout.by_example(in_order, 2)
        b = layout.by_example(swapped, 2).flip(0)
        if torch.linalg.norm((a - b).float()) <= 1e-2 * torch.linalg.norm(a.float()):
            return where
    raise ValueError(f"{layer!r} mixes the examples with another axis in a way that we cannot undo")


def feature_axis(shape: torch.Size, batch: int, latest: tuple[int, bool] | None) -> int | None:
    """The axis of the features, or None if it is open.

    `latest` describes the last module before the layer's end that has features of its own: how
    many, and whether they are its last axis.
    """
    others = [axis for axis in range(len(shape)) if axis != batch]
    if len(others) <= 1:
        return others[0] if others else batch
    count, last = latest or (0, False)
    fitting = [axis for axis in (others[0], others[-1]) if shape[axis] == count]
    if len(fitting) == 1:
        return fitting[0]
    if len(others) == 2:  # (channels, time) and (tokens, features) are equally common
        return None
    return others[-1] if fitting and last else others[0]
