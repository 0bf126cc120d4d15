"""Time `tcav` beside Captum, and beside the model's own passes, which are the limit.

python benchmarks/tcav_speed.py [--no-captum]
"""

import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial

import torch
from torch import nn
from torch.utils.data import DataLoader

from radarxai.concepts import tcav

torch.manual_seed(0)
MODEL = nn.Sequential(
    nn.Conv2d(2, 16, 3, 2, 1),
    nn.ReLU(),  # the probed layer: 65,536 values
    nn.Conv2d(16, 8, 3, 2, 1),
    nn.ReLU(),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(8, 3),
).eval()
CONCEPTS = {f"concept {i}": torch.randn(100, 2, 128, 128) + 0.02 * i for i in range(12)}
POOL = torch.randn(1000, 2, 128, 128)  # Captum gets it as ten sets of 100
INPUTS = {k: torch.randn(100, 2, 128, 128) for k in range(3)}


def passes() -> None:
    """Each example forward once, and each input back to the layer. Nothing is kept."""
    for examples in (*CONCEPTS.values(), POOL):
        for batch in examples.split(16):
            with torch.no_grad():
                MODEL(batch)
    for k, examples in INPUTS.items():
        for batch in examples.split(16):
            layer = MODEL[:2](batch).detach().requires_grad_()
            torch.autograd.grad(MODEL[2:](layer)[:, k].sum(), layer)


def captum() -> None:
    from captum.concept import TCAV, Concept

    sets = [*CONCEPTS.values(), *POOL.split(100)]
    named = [Concept(i, f"set{i}", DataLoader(x, 100)) for i, x in enumerate(sets)]  # type: ignore[arg-type]
    pairs = [[concept, random] for concept in named[:12] for random in named[12:]]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        explainer = TCAV(MODEL, ["1"], save_path=folder)
        for k, examples in INPUTS.items():
            explainer.interpret(examples, pairs, target=k)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    ours = partial(tcav, MODEL, ["1"], CONCEPTS, POOL, INPUTS, runs=10)
    ways: dict[str, Callable[[], object]] = {
        "linear CAV, 2,880 permutations": partial(ours, permutations=2880),
        "difference of means, no test": partial(ours, cav="means", permutations=0),
        "the model's own passes": passes,
    }
    peer = float("nan") if "--no-captum" in sys.argv else seconds(captum)
    print(f"Captum, no test: {peer:.1f} s on {torch.get_num_threads()} threads")
    for name, way in ways.items():
        taken = statistics.median(seconds(way) for _ in range(3))
        print(f"{name}: {taken:.2f} s, {peer / taken:.0f} times as fast")
