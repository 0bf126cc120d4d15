"""Random numbers of our own, which leave the caller's alone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

GPUS = ("cuda", "mps", "xpu")


@contextmanager
def seeded(seed: int, *devices: str | torch.device) -> Iterator[None]:
    """Seed the CPU and the GPUs among `devices`, and put their states back afterwards.

    No other GPU is touched. By default `torch.random.fork_rng` starts them all, which fails with
    an old driver, and `torch.manual_seed` seeds them all.
    """
    gpus = {device for device in map(torch.device, devices) if device.type in GPUS}
    with ExitStack() as undo:
        undo.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(int(seed))
        for gpu in gpus:
            backend = torch.get_device_module(gpu.type)
            undo.callback(backend.set_rng_state, backend.get_rng_state(gpu), gpu)
            backend.set_rng_state(torch.Generator(gpu).manual_seed(int(seed)).get_state(), gpu)
        yield
