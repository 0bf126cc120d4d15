"""The one training loop."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Recipe:
    """Adam, with the rate halved when the validation loss stalls. The defaults are the Doppler
    paper's, which gives no batch size."""

    epochs: int = 50
    learning_rate: float = 1e-4
    batch_size: int = 32
    factor: float = 0.5
    patience: int = 4


def fit(
    build: Callable[[], nn.Module],
    train: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    recipe: Recipe,
    *,
    seed: int = 0,
    device: str = "cpu",
    on_epoch: Callable[[], None] | None = None,
) -> tuple[nn.Module, dict[str, np.ndarray]]:
    """Build a classifier and train it on (inputs, classes). The seed decides all that is random.

    Returns the model of the last epoch, in eval mode, and the learning curves.
    """
    x, y = (torch.as_tensor(part, device=device) for part in train)
    y_validation = torch.as_tensor(validation[1])
    history = []
    with torch.random.fork_rng():  # the caller's random numbers go on as if we were never here
        torch.manual_seed(seed)
        model = build().to(device)
        if x.ndim == 4:  # a third faster on a CPU
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)
        scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimiser, factor=recipe.factor, patience=recipe.patience
        )
        steps = -(-len(x) // recipe.batch_size)
        for _ in range(recipe.epochs):
            model.train()
            total = torch.zeros((), device=device)
            for batch in torch.randperm(len(x)).tensor_split(steps):  # even, so never one alone
                optimiser.zero_grad()
                loss = nn.functional.cross_entropy(model(x[batch]), y[batch])
                loss.backward()
                optimiser.step()
                total += loss.detach() * len(batch)

            scores = torch.as_tensor(predict(model.eval(), validation[0], device=device))
            held_out = nn.functional.cross_entropy(scores, y_validation).item()
            accuracy = (scores.argmax(1) == y_validation).float().mean().item()
            history.append(
                (total.item() / len(x), held_out, accuracy, optimiser.param_groups[0]["lr"])
            )
            scheduler.step(held_out)
            if on_epoch:
                on_epoch()
    curves = np.array(history).T
    if not np.isfinite(curves[:, -1]).all():
        raise FloatingPointError(f"training diverged: the last losses are {curves[:2, -1]}")
    names = ("train loss", "validation loss", "validation accuracy", "learning rate")
    return model, dict(zip(names, curves, strict=True))


@torch.no_grad()
def predict(model: Callable[[Tensor], Tensor], x: np.ndarray, *, device: str = "cpu") -> np.ndarray:
    """Apply a model that is in eval mode, a batch at a time."""
    return torch.cat(
        [model(batch.to(device)).cpu() for batch in torch.as_tensor(x).split(64)]
    ).numpy()
