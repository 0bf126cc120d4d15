"""TCAV on activations and gradients that are already at hand, without their network."""

import torch
from torch import Tensor, nn


class Replay(nn.Module):
    """Stands in for a network. An input is a stored pair: its activations and its gradient."""

    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        """(batch, 2, values) -> (batch, 2). The logit of class 0 has the stored gradient."""
        activations = self.layer(x[:, 0])
        gradients = x[:, 1]
        logit = (activations * gradients).sum(dim=1)
        return torch.stack([logit, -logit], dim=1)


def replayable(activations: Tensor, gradients: Tensor) -> tuple[Tensor, Tensor]:
    """Examples and inputs for `Replay`, on which `tcav` gives what it would on the network.

    Every CAV lies in the space that the examples span, so only that space's coordinates are kept.
    It takes (examples, values) and (inputs, values), and gives (examples, 2, coordinates) and
    (inputs, 2, coordinates).
    """
    basis = torch.linalg.qr(activations.T).Q
    a = activations @ basis
    g = gradients @ basis
    return torch.stack([a, 0 * a], dim=1), torch.stack([0 * g, g], dim=1)
