"""Time the published RECORD on one window, beside a plain loop with the same weights.

python benchmarks/detector.py [--train]    with --train, also time the laptop profile's training
"""

import copy
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable

import torch
from torch import Tensor

from radarxai.rangeangle import Record
from radarxai.rangeangle.detector import truths
from radarxai.rangeangle.scoring import Matches
from radarxai.study.concepts import ConceptStudy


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
    model, window = Record().eval(), 0.066 * torch.randn(1, 8, 12, 128, 128)
    ways: dict[str, Callable[[Tensor], Tensor]] = {"plain loop": plain_loop(model), "Record": model}
    gap = (ways["plain loop"](window) - model(window)).abs().max()
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(15):  # in turn, so that a busy moment hits both
        for name, way in ways.items():
            start = time.perf_counter()
            way(window)
            times[name].append(time.perf_counter() - start)
    plain, ours = (statistics.median(values) for values in times.values())
    print(f"plain loop {plain:.3f} s, Record {ours:.3f} s: {plain / ours:.2f} times as fast")
    print(f"{torch.get_num_threads()} threads; the outputs differ by at most {gap:.1e}")


def training_time() -> None:
    with tempfile.TemporaryDirectory() as os.environ["RADARXAI_CACHE"]:
        study, start = ConceptStudy(), time.perf_counter()
        epochs = len(study.detector.curves["train loss"])
        print(f"{epochs} epochs in {time.perf_counter() - start:.0f} s")
        score = Matches(study.detections(), truths(study.test_moments)).score()
        print(f"{score}; AP by class {score.class_ap.round(3)}")


if __name__ == "__main__":
    forward_times()
    if "--train" in sys.argv:
        training_time()
