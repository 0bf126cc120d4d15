"""The paper's networks: the five-block CNN, the multi-domain network and the meta classifier."""

import math

import torch
from torch import Tensor, nn

WIDTHS = (32, 64, 128, 256, 512)  # the last block then holds the paper's 8,192 values
EMBEDDING = 128


def encoder(channels: int, *, size: int = 128, widths: tuple[int, ...] = WIDTHS) -> nn.Sequential:
    """Fig. 2 up to the embedding: (batch, channels, size, size) -> (batch, 128)."""
    layers: list[nn.Module] = []
    for width in widths:
        convolution = nn.Conv2d(channels, width, 3, stride=2, padding=1, bias=False)
        layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.LeakyReLU(inplace=True)))
        channels = width
        size = math.ceil(size / 2)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels * size**2, EMBEDDING))


class SingleDomain(nn.Module):
    """The network of Fig. 2: one encoder for all the channels of a format, and a linear head.

    It turns maps, (batch, channels, size, size), into class scores (logits), (batch, classes).

    Parameters
    ----------
    channels : int
        The number of representations in the format.
    classes : int
        The number of classes.
    size : int
        The height and width of a map.
    widths : tuple of int
        The channels of each convolutional block. Each block halves the height and the width.

    Attributes
    ----------
    encoder : nn.Sequential
        From maps to embeddings, (batch, 128).
    head : nn.Linear
        From embeddings to class scores.

    Examples
    --------
    >>> model = SingleDomain(channels=2, classes=6, size=16, widths=(4, 8))
    >>> x = torch.zeros(3, 2, 16, 16)
    >>> model.encoder(x).shape, model(x).shape
    (torch.Size([3, 128]), torch.Size([3, 6]))
    """

    def __init__(
        self, channels: int, classes: int, *, size: int = 128, widths: tuple[int, ...] = WIDTHS
    ) -> None:
        super().__init__()
        self.encoder = encoder(channels, size=size, widths=widths)
        self.head = nn.Linear(EMBEDDING, classes, bias=False)  # the embedding has a bias already

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.encoder(x))


class MultiDomain(nn.Module):
    """The network of Fig. 3: an encoder for each channel, their embeddings summed, and one head.

    It turns maps, (batch, channels, size, size), into class scores (logits), (batch, classes).

    Parameters
    ----------
    channels : int
        The number of representations, and so of encoders.
    classes : int
        The number of classes.
    size : int
        The height and width of a map.
    widths : tuple of int
        The channels of each convolutional block. Each block halves the height and the width.

    Attributes
    ----------
    encoders : nn.ModuleList
        Each turns one channel into an embedding, (batch, 128).
    head : nn.Linear
        From a sum of embeddings to class scores.

    Examples
    --------
    The head has no bias, so the scores of a set of channels are the sum of their own.

    >>> model = MultiDomain(channels=5, classes=6, size=16, widths=(4, 8)).eval()
    >>> x = torch.ones(3, 5, 16, 16)
    >>> apart = model.vote(x, [0]) + model.vote(x, [2])
    >>> torch.allclose(model.vote(x, [0, 2]), apart, atol=1e-5)
    True
    """

    def __init__(
        self, channels: int, classes: int, *, size: int = 128, widths: tuple[int, ...] = WIDTHS
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(encoder(1, size=size, widths=widths) for _ in range(channels))
        self.head = nn.Linear(EMBEDDING, classes, bias=False)

    def embed(self, x: Tensor, channels: list[int]) -> Tensor:
        """Pass the chosen channels through their encoders.

        Parameters
        ----------
        x : (batch, all channels, size, size)
            The maps.
        channels : list of int
            The positions of the channels to use.

        Returns
        -------
        (batch, chosen channels, 128)
            The embeddings.

        Examples
        --------
        >>> model = MultiDomain(channels=5, classes=6, size=16, widths=(4, 8))
        >>> model.embed(torch.zeros(3, 5, 16, 16), [0, 2]).shape
        torch.Size([3, 2, 128])
        """
        return torch.stack([self.encoders[c](x[:, [c]]) for c in channels], dim=1)

    def vote(self, x: Tensor, channels: list[int]) -> Tensor:
        """Classify from the chosen channels alone, by the sum of their embeddings.

        Parameters
        ----------
        x : (batch, all channels, size, size)
            The maps.
        channels : list of int
            The positions of the channels to use.

        Returns
        -------
        (batch, classes)
            The class scores (logits).

        Examples
        --------
        >>> model = MultiDomain(channels=5, classes=6, size=16, widths=(4, 8))
        >>> model.vote(torch.zeros(3, 5, 16, 16), [0, 2]).shape
        torch.Size([3, 6])
        """
        return self.head(self.embed(x, channels).sum(dim=1))

    def forward(self, x: Tensor) -> Tensor:
        """Training sums two channels drawn at random; evaluation averages all such sums."""
        n = len(self.encoders)
        if self.training:
            return self.vote(x, torch.randperm(n)[:2].tolist())
        return self.head(self.embed(x, list(range(n))).mean(dim=1) * min(n, 2))


def meta_classifier(features: int, classes: int, *, leaky: bool) -> nn.Sequential:
    """Build the classifier of Table 5, which has two hidden layers of 64 units.

    Parameters
    ----------
    features : int
        The number of values in one input: the five encoders' confidences, or their embeddings.
    classes : int
        The number of classes.
    leaky : bool
        Whether a LeakyReLU follows each hidden layer. Without it the classifier is linear.

    Returns
    -------
    nn.Sequential
        It flattens each input and gives class scores (logits), (batch, classes).

    Examples
    --------
    >>> model = meta_classifier(5 * 128, 6, leaky=True)
    >>> model(torch.zeros(3, 5, 128)).shape
    torch.Size([3, 6])
    """
    activation = nn.LeakyReLU if leaky else nn.Identity
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(features, 64),
        activation(),
        nn.Linear(64, 64),
        activation(),
        nn.Linear(64, classes),
    )
