"""Time the published RECORD: one window beside a plain loop, and a step of its training.

python benchmarks/detector.py
"""

import copy
import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from radarxai.rangeangle import Record, random_scene
from radarxai.rangeangle.detector import STRIDE, Design, train_detector
from radarxai.rangeangle.splits import SHARES

ROD2021_FRAMES = 40_734  # with labels


def plain_loop(model: Record) -> Callable[[Tensor], Tensor]:
    """Every frame through the whole encoder, in torch's default memory layout."""
    plain = copy.deepcopy(model)
    for weight in plain.parameters():  # `contiguous` would leave 1 x 1 kernels' strides as they are
        weight.data = torch.empty(weight.shape).copy_(weight.data)
    e = plain.encoder

    def forward(window: Tensor) -> Tensor:
        h1 = c1 = h2 = c2 = None
        for frame in window.unbind(2):
            x = e.ir_block2(e.ir_block1(e.in_conv(frame.contiguous())))
            h1, c1 = e.bottleneck_lstm1["cell"](x, h1, c1)
            h2, c2 = e.bottleneck_lstm2["cell"](e.ir_block3(h1), h2, c2)
            deepest = e.ir_block4(h2)
        return plain.decoder((deepest, h2, h1)).sigmoid()

    return forward


@torch.no_grad()
def forward_times() -> None:
    torch.manual_seed(0)
    model = Record().eval()
    window = 0.066 * torch.randn(1, 8, 12, 128, 128)
    ways: dict[str, Callable[[Tensor], Tensor]] = {"plain loop": plain_loop(model), "Record": model}
    gap = (ways["plain loop"](window) - model(window)).abs().max()
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(15):  # in turn, so that a busy moment hits both
        for name, way in ways.items():
            start = time.perf_counter()
            way(window)
            times[name].append(time.perf_counter() - start)
    plain = statistics.median(times["plain loop"])
    ours = statistics.median(times["Record"])
    print(f"plain loop {plain:.3f} s, Record {ours:.3f} s: {plain / ours:.2f} times as fast")
    print(f"{torch.get_num_threads()} threads; the outputs differ by at most {gap:.1e}")


def step_time() -> None:
    """One epoch of two steps of the published recipe, through our own loop and on one thread."""
    torch.set_num_threads(1)  # as every training does
    design = Design()
    sequence = random_scene(["car"], frames=140).sequence("one")
    design = replace(design, recipe=replace(design.recipe, epochs=1))
    start = time.perf_counter()
    train_detector([sequence], [(sequence, 20)], replace(design, windows=32))
    step = (time.perf_counter() - start) / 2
    steps = ROD2021_FRAMES * SHARES["train"] / STRIDE / design.recipe.batch_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB
    print(f"a step of {design.recipe.batch_size} windows: {step:.1f} s, peak {peak / 1e9:.1f} GB")
    print(f"ROD2021: {steps:.0f} steps, so {steps * step / 3600:.1f} hours, an epoch")


if __name__ == "__main__":
    forward_times()
    step_time()
