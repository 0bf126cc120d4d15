"""RECORD, the recurrent detector of Decourt et al. (arXiv:2212.11172), in its single-view form.

The attributes carry the names that the authors' checkpoints use.
"""

import copy
from functools import cache

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

LAYERS = {  # the four that Shang et al. probe, from the deepest to the output
    "encoder": "encoder.ir_block4",
    "up_conv3": "decoder.up_conv3",
    "conv_head1": "decoder.conv_head1",
    "conv_head2": "decoder.conv_head2",
}


class Record(nn.Module):
    """RECORD, a recurrent network that finds road users in range-angle maps.

    A call takes windows of shape (batch, 8, frames, range, angle), whose channels are the real and
    the imaginary part of four chirps. It gives the last frame's confidence maps, of shape
    (batch, 3 classes, range, angle), from 0 to 1. The number of rows, and that of columns over
    `thin`, must be multiples of 8. The defaults give the published network, untrained.

    Parameters
    ----------
    width : int
        The narrowest layer's number of channels. The deepest has eight times as many.
    depth : int
        The number of inverted residuals in a block.
    thin : int
        The layers see only one column in `thin`, and their output is interpolated.

    Attributes
    ----------
    encoder : torch.nn.Module
        Halves the map three times. Its two LSTMs carry a memory from frame to frame.
    decoder : torch.nn.Module
        Doubles it back, with a skip connection from each LSTM.

    Examples
    --------
    >>> import torch
    >>> from radarxai.rangeangle import Record
    >>> sum(weight.numel() for weight in Record().parameters())
    697155
    >>> small = Record(width=4, depth=1, thin=8)
    >>> small(torch.zeros(1, 8, 3, 128, 128)).shape
    torch.Size([1, 3, 128, 128])
    """

    def __init__(self, width: int = 16, depth: int = 3, thin: int = 1) -> None:
        super().__init__()
        self.thin = thin
        self.encoder = Encoder(width, depth)
        self.decoder = Decoder(width)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def logits(self, window: Tensor) -> Tensor:
        """The confidence maps before the sigmoid, which is what the loss takes.

        Parameters
        ----------
        window : Tensor of shape (batch, 8, frames, range, angle)
            A batch of what `RadarSequence.window` gives.

        Returns
        -------
        Tensor of shape (batch, 3 classes, range, angle)
            The logits for the last frame.

        Examples
        --------
        >>> import torch
        >>> from radarxai.rangeangle import Record
        >>> model = Record(width=2, depth=1)
        >>> window = torch.ones(1, 8, 2, 16, 16)
        >>> torch.allclose(model.logits(window).sigmoid(), model(window))
        True
        """
        shape = tuple(window.shape)
        thin = self.thin
        if len(shape) != 5 or shape[1] != 8 or shape[3] % 8 or shape[4] % (8 * thin):
            wanted = f"(batch, 8, frames, a multiple of 8, a multiple of {8 * thin})"
            raise ValueError(f"the window must be {wanted}, not {shape}")
        logits = self.decoder(self.encoder(window[..., thin // 2 :: thin]))
        if thin == 1:
            return logits
        return logits @ logits.new_tensor(_spline(shape[4], thin))

    def forward(self, window: Tensor) -> Tensor:
        return self.logits(window).sigmoid()

    def without_sigmoid(self) -> "Record":
        """The same network, but a call gives the logits, which TCAV takes its gradients of.

        Returns
        -------
        Record
            It shares this one's layers and weights, under the same names.

        Examples
        --------
        >>> import torch
        >>> from radarxai.rangeangle import Record
        >>> model = Record(width=2, depth=1)
        >>> twin = model.without_sigmoid()
        >>> window = torch.ones(1, 8, 2, 16, 16)
        >>> torch.allclose(twin(window).sigmoid(), model(window))
        True
        >>> twin.encoder is model.encoder
        True
        """
        twin = copy.copy(self)
        twin.forward = twin.logits  # type: ignore[method-assign]
        return twin


class Encoder(nn.Module):
    """A window to the last frame's features at 1/8, 1/4 and 1/2 of the map's size."""

    def __init__(self, w: int, depth: int) -> None:
        super().__init__()
        self.in_conv = ConvBlock(8, 2 * w)
        self.ir_block1 = nn.Sequential(InvertedResidual(2 * w, w))
        self.ir_block2 = _halving_block(w, depth)
        self.bottleneck_lstm1 = nn.ModuleDict({"cell": BottleneckLSTM(2 * w)})
        self.ir_block3 = _halving_block(2 * w, depth)
        self.bottleneck_lstm2 = nn.ModuleDict({"cell": BottleneckLSTM(4 * w)})
        self.ir_block4 = _halving_block(4 * w, depth)

    def forward(self, window: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        h1 = c1 = h2 = c2 = None  # each LSTM's output and memory
        for frame in window.unbind(2):
            x = frame.contiguous(memory_format=torch.channels_last)
            x = self.ir_block2(self.ir_block1(self.in_conv(x)))  # (B, 2w, H/2, W/2)
            h1, c1 = self.bottleneck_lstm1["cell"](x, h1, c1)
            h2, c2 = self.bottleneck_lstm2["cell"](self.ir_block3(h1), h2, c2)  # (B, 4w, H/4, W/4)
        assert h1 is not None and h2 is not None
        return self.ir_block4(h2), h2, h1  # the last block has no memory, so one frame is enough


class Decoder(nn.Module):
    """The encoder's three feature maps to one map of logits for each class."""

    def __init__(self, w: int) -> None:
        super().__init__()
        self.up_conv1 = _doubling(8 * w)
        self.conv_skip_connection1 = InvertedResidual(8 * w + 4 * w, 4 * w)
        self.up_conv2 = _doubling(4 * w)
        self.conv_skip_connection2 = InvertedResidual(4 * w + 2 * w, 2 * w)
        self.up_conv3 = _doubling(2 * w)
        self.conv_skip_connection3 = InvertedResidual(2 * w, w)
        self.conv_head1 = ConvBlock(w, w)
        self.conv_head2 = nn.Conv2d(w, 3, 1)
        self.conv_head2.get_parameter("bias").data.fill_(-5)  # nearly every cell is empty

    def forward(self, features: tuple[Tensor, Tensor, Tensor]) -> Tensor:
        deepest, h2, h1 = features
        x = self.conv_skip_connection1(torch.cat([self.up_conv1(deepest), h2], dim=1))
        x = self.conv_skip_connection2(torch.cat([self.up_conv2(x), h1], dim=1))
        x = self.conv_skip_connection3(self.up_conv3(x))  # (B, w, H, W)
        return self.conv_head2(self.conv_head1(x))


class ConvBlock(nn.Module):
    """A 3 x 3 convolution, its activation, and a normalisation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.norm = _norm(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(leaky_relu(self.conv(x), inplace=True))


class InvertedResidual(nn.Module):
    """Widen, filter each channel on its own, and narrow again."""

    def __init__(self, inputs: int, outputs: int, *, expansion: int = 1, stride: int = 1) -> None:
        super().__init__()
        wide = inputs * expansion
        widen = [nn.Conv2d(inputs, wide, 1), _norm(wide), nn.LeakyReLU(inplace=True)]
        spatial = [_depthwise(wide, stride), _norm(wide), nn.LeakyReLU(inplace=True)]
        narrow = [nn.Conv2d(wide, outputs, 1), _norm(outputs)]
        layers = widen + spatial + narrow if expansion > 1 else spatial + narrow
        self.conv = nn.Sequential(*layers)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        return x + self.conv(x) if self.residual else self.conv(x)


class BottleneckLSTM(nn.Module):
    """One step of an LSTM whose output h and memory c are feature maps. Both start at zero."""

    def __init__(self, n: int) -> None:
        super().__init__()
        self.W = _depthwise(n)
        self.Wy = nn.Conv2d(2 * n, n, 1)
        self.Wi = _depthwise(n, bias=False)
        self.Wbi = nn.Conv2d(n, n, 1, bias=False)  # the input gate
        self.Wbf = nn.Conv2d(n, n, 1, bias=False)  # the forget gate
        self.Wbc = nn.Conv2d(n, n, 1, bias=False)  # the candidate for the memory
        self.Wbo = nn.Conv2d(n, n, 1, bias=False)  # the output gate
        self.norm_wbi = _norm(n)
        self.norm_wbf = _norm(n)
        self.norm_wbc = _norm(n)
        self.norm_wbo = _norm(n)
        for layer in (self.W, self.Wy):
            layer.get_parameter("bias").data.fill_(1)

    def forward(self, x: Tensor, h: Tensor | None, c: Tensor | None) -> tuple[Tensor, Tensor]:
        if h is None or c is None:
            h = c = torch.zeros_like(x)
        b = self.Wi(self.Wy(torch.cat([self.W(x), h], dim=1)))  # the bottleneck
        admit = self.norm_wbi(self.Wbi(b)).sigmoid()
        keep = self.norm_wbf(self.Wbf(b)).sigmoid()
        emit = self.norm_wbo(self.Wbo(b)).sigmoid()
        memory = keep * c + admit * leaky_relu(self.norm_wbc(self.Wbc(b)))
        return emit * leaky_relu(memory), memory


@cache
def _spline(columns: int, thin: int) -> np.ndarray:
    """The matrix that interpolates thinned columns. Torch's bicubic would pull peaks off centre."""
    knots = np.arange((thin - 1) / 2, columns, thin)
    return CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(np.arange(columns)).T


def _halving_block(n: int, depth: int) -> nn.Sequential:
    first = InvertedResidual(n, 2 * n, expansion=4, stride=2)
    rest = [InvertedResidual(2 * n, 2 * n, expansion=4) for _ in range(depth - 1)]
    return nn.Sequential(first, *rest)


def _doubling(n: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(n, n, 3, stride=2, padding=1, output_padding=1)


def _depthwise(n: int, stride: int = 1, *, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(n, n, 3, stride, padding=1, groups=n, bias=bias)


def _norm(n: int) -> nn.GroupNorm:
    return nn.GroupNorm(1, n)  # over all channels and the whole map of one example
