"""The one training loop, and its use for a classifier."""

import copy
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ReduceLROnPlateau

from radarxai.muon import Muon


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are the Doppler paper's, which gives no batch size.

    The rate shrinks by `factor` when the validation loss has stalled for more than `patience`
    epochs ("plateau") or every `patience` epochs ("steps"). Or it climbs for the first twentieth
    of the run and then falls to zero ("triangle").
    """

    epochs: int = 50
    learning_rate: float = 1e-4
    batch_size: int = 32
    factor: float = 0.5
    patience: int = 4
    schedule: Literal["plateau", "steps", "triangle"] = "plateau"
    stop_after: int | None = None  # epochs without a better validation loss; keeps the best weights
    momentum: float | None = None  # SGD with this momentum in place of Adam
    muon: float | None = None  # Muon's rate for the inner layers; the others stay with Adam


def optimise(
    build: Callable[[], nn.Module],
    examples: int,
    loss: Callable[[Any, Any], Tensor],
    validate: Callable[[Any], dict[str, float]],
    recipe: Recipe,
    *,
    per_epoch: int | None = None,
    load: Callable[[Tensor], Any] | None = None,
    seed: int = 0,
    device: str = "cpu",
    on_epoch: Callable[[], None] | None = None,
) -> tuple[Any, dict[str, np.ndarray]]:
    """Build a model and train it. The seed decides all that is random.

    An epoch shuffles the numbers of the `examples`, keeps `per_epoch` of them if that is given,
    and asks `loss(model, numbers)` for each batch's mean loss. Then `validate(model)` gives named
    figures, among them "validation loss" if the recipe watches it.
    With `load`, the loss gets `load(numbers)`, which another thread works out one batch ahead.
    Returns the model in eval mode, and the learning curves.
    """
    history: list[dict[str, float]] = []
    count = min(examples, per_epoch or examples)
    steps = -(-count // recipe.batch_size)
    # The caller's random numbers go on as if we were never here, and its no_grad is not for us.
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(seed)
        model = build().to(device)
        if not any(weight.ndim == 5 for weight in model.parameters()):  # a third faster on a CPU
            model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        optimisers = _optimisers(model, recipe)
        plateau = ReduceLROnPlateau(optimisers[0], factor=recipe.factor, patience=recipe.patience)
        groups, best = [optimiser.param_groups[0] for optimiser in optimisers], None
        for epoch in range(recipe.epochs):
            model.train()
            total = torch.zeros((), device=device)
            batches = torch.randperm(examples)[:count].tensor_split(steps)  # never one alone
            for step, batch in enumerate(_ahead(load, batches) if load else batches):
                model.zero_grad()
                value = loss(model, batch)
                value.backward()
                for optimiser, group in zip(optimisers, groups, strict=True):
                    if recipe.schedule != "plateau":
                        share = _share(recipe, epoch + (step + 0.5) / steps)
                        group["lr"] = share * optimiser.defaults["lr"]
                    optimiser.step()
                total += value.detach() * len(batches[step])

            with torch.no_grad():
                figures = {"train loss": total.item() / count} | validate(model.eval())
            history.append(figures | {"learning rate": groups[0]["lr"]})
            if not np.isfinite(list(figures.values())).all():
                raise FloatingPointError(f"training diverged in epoch {epoch + 1}: {figures}")
            if on_epoch:
                on_epoch()
            if recipe.schedule == "plateau":
                plateau.step(figures["validation loss"])
            if recipe.stop_after:
                stalled = epoch - np.argmin([row["validation loss"] for row in history])
                best = best if stalled else copy.deepcopy(model.state_dict())
                if stalled >= recipe.stop_after:
                    break
    if best:
        model.load_state_dict(best)
    return model, {name: np.array([row[name] for row in history]) for name in history[0]}


def fit(
    build: Callable[[], nn.Module],
    train: tuple[np.ndarray, np.ndarray],
    validation: tuple[np.ndarray, np.ndarray],
    recipe: Recipe,
    *,
    device: str = "cpu",
    **options: Any,
) -> tuple[nn.Module, dict[str, np.ndarray]]:
    """Build a classifier and train it on (inputs, classes). `options` go to `optimise`."""
    x, y = (torch.as_tensor(part, device=device) for part in train)
    truth = torch.as_tensor(validation[1])

    def loss(model: nn.Module, batch: Tensor) -> Tensor:
        return nn.functional.cross_entropy(model(x[batch]), y[batch])

    def validate(model: nn.Module) -> dict[str, float]:
        scores = torch.as_tensor(predict(model, validation[0], device=device))
        return {
            "validation loss": nn.functional.cross_entropy(scores, truth).item(),
            "validation accuracy": (scores.argmax(1) == truth).float().mean().item(),
        }

    return optimise(build, len(x), loss, validate, recipe, device=device, **options)


@torch.no_grad()
def predict(model: Callable[[Tensor], Tensor], x: np.ndarray, *, device: str = "cpu") -> np.ndarray:
    """Apply a model that is in eval mode, a batch at a time."""
    return torch.cat(
        [model(batch.to(device)).cpu() for batch in torch.as_tensor(x).split(64)]
    ).numpy()


def _optimisers(model: nn.Module, recipe: Recipe) -> list[torch.optim.Optimizer]:
    weights = list(model.parameters())
    if recipe.momentum is not None:
        return [torch.optim.SGD(weights, recipe.learning_rate, momentum=recipe.momentum)]
    if recipe.muon is None:
        return [torch.optim.Adam(weights, recipe.learning_rate, fused=True)]
    inner = [w for w in [w for w in weights if w.ndim > 1][1:-1] if w.shape[1] > 1]  # not depthwise
    rest = [w for w in weights if not any(w is other for other in inner)]
    adam = torch.optim.Adam(rest, recipe.learning_rate, betas=(0.9, 0.99), fused=True)
    return [adam, Muon(inner, recipe.muon)]


def _share(recipe: Recipe, epoch: float) -> float:
    """The learning rate as a share of the recipe's."""
    if recipe.schedule == "steps":
        return recipe.factor ** (epoch // recipe.patience)
    done = epoch / recipe.epochs
    return min(done / 0.05, (1 - done) / 0.95)


def _ahead(load: Callable[[Tensor], Any], batches: Sequence[Tensor]) -> Iterator[Any]:
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(load, batches[0])
        for batch in batches[1:]:
            ready, coming = coming, thread.submit(load, batch)
            yield ready.result()
        yield coming.result()
