"""A small convolutional classifier of crops."""

from torch import Tensor, nn

from radarxai.rangedoppler.rdrd import CLASSES


def block(inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int]) -> nn.Module:
    """A convolution, batch normalisation and a ReLU.

    Parameters
    ----------
    inputs, outputs : int
        The numbers of channels.
    kernel, stride : (int, int)
        In cells of range and of Doppler.

    Returns
    -------
    nn.Module
        From (batch, inputs, range, Doppler) to (batch, outputs, range / stride, Doppler / stride).

    Examples
    --------
    >>> import torch
    >>> block(1, 12, (3, 5), (1, 2))(torch.zeros(4, 1, 11, 61)).shape
    torch.Size([4, 12, 11, 31])
    """
    padding = (kernel[0] // 2, kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class CropNet(nn.Module):
    """Crops in dB, (batch, 11, 61), to the logits of car, drone and person, (batch, 3).

    Attributes
    ----------
    block1, block2, block3, head : nn.Module
        The layers in order, by the names that `tcav` takes.

    Examples
    --------
    >>> import torch
    >>> CropNet()(torch.zeros(4, 11, 61)).shape
    torch.Size([4, 3])
    """

    def __init__(self) -> None:
        super().__init__()
        self.block1 = block(1, 12, (3, 5), (1, 2))  # (12, 11, 31)
        self.block2 = block(12, 24, (3, 3), (2, 2))  # (24, 6, 16)
        self.block3 = block(24, 32, (3, 3), (2, 2))  # (32, 3, 8)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(768, 48), nn.ReLU(), nn.Linear(48, 3))

    def forward(self, maps: Tensor) -> Tensor:
        x = (maps[:, None] + 113) / 20  # the usual noise floor becomes 0
        return self.head(self.block3(self.block2(self.block1(x))))


def lead(logits: Tensor, target: str, _extras: object = None) -> Tensor:
    """Measure how far a class's logit lies above the mean of the other two.

    Raising all three logits alike changes no decision, and it does not change this either.
    Give it to `tcav` as `output`, with the classes' names as the targets.

    Parameters
    ----------
    logits : (batch, 3)
        The output of `CropNet`.
    target : str
        "car", "drone" or "person".
    _extras : object
        Not used. `tcav` passes it.

    Returns
    -------
    (batch,)
        The lead of `target`.

    Examples
    --------
    >>> import torch
    >>> lead(torch.tensor([[1.0, 5.0, 3.0], [11.0, 15.0, 13.0]]), "drone")
    tensor([3., 3.])
    """
    own = logits[:, CLASSES.index(target)]
    others = (logits.sum(dim=1) - own) / 2
    return own - others
