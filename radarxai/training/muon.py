"""Muon (kellerjordan.github.io/posts/muon), for convolutions.

`torch.optim.Muon` takes only matrices, and computes in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Momentum, with each layer's step made about orthogonal: weak directions move like strong."""

    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Move every weight that has a gradient."""
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 0.1)  # a running mean of the gradients
                matrix = weight.grad.lerp(average, 0.9).flatten(1)  # Nesterov's momentum
                rate = group["lr"] * max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
                weight.sub_(orthogonalised(matrix).reshape(weight.shape), alpha=rate)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1: five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x
