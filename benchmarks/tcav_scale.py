"""Memory and time of `tcav` at the published RECORD's up_conv3, which has 524,288 values.

python benchmarks/tcav_scale.py [INPUTS ...]    inputs of each class; by default 30 and 300
"""

import resource
import sys
import time

import torch
from torch import Tensor

from radarxai.concepts import tcav
from radarxai.rangeangle import Record


class Windows:
    """Noise, made when it is asked for. One frame is enough: the layer is the same for twelve."""

    def __init__(self, count: int, seed: int) -> None:
        self.count = count
        self.seed = seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, i: int) -> Tensor:
        generator = torch.Generator().manual_seed(self.seed * 10**6 + i)
        return torch.randn(8, 1, 128, 128, generator=generator)


if __name__ == "__main__":
    narrow = torch.randn(11_010, 8)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Linear(8, 2))
    tcav(model, "0", {"large": narrow[:10_000]}, narrow[10_000:11_000], {0: narrow[11_000:]})
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(f"10,000 examples in a layer of 8 values add {added / 1000:.0f} MB")

    concepts = {f"concept {i}": Windows(100, i) for i in range(23)}
    values = (23 * 100 + 500) * 524_288 * 4
    print(f"holding every activation at once would take {values / 1e9:.1f} GB")
    for count in [int(text) for text in sys.argv[1:]] or [30, 300]:
        start = time.perf_counter()
        inputs = {k: Windows(count, 30 + k) for k in range(3)}
        tcav(
            Record(),
            ["decoder.up_conv3"],
            concepts,
            Windows(500, 29),
            inputs,
            output=lambda maps, k, _: maps[:, k, 64, 64].logit(),
        )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts in KiB
        print(f"{3 * count} inputs: {time.perf_counter() - start:.0f} s, peak {peak / 1e9:.2f} GB")
