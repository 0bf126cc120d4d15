"""The notebooks' parameters, checked."""

from pathlib import Path

import torch

from radarxai import InputError


def checked_device(device: str) -> str:
    """The device itself; "auto" is a CUDA GPU if there is one."""
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    gpus = [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    if device not in (present := ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]):
        raise InputError(f"there is no device {device!r} here; choose from {', '.join(present)}")
    return device


def checked_seed(seed: int) -> int:
    if not isinstance(seed, int) or not 0 <= seed < 2**31:
        raise InputError(f"the seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}")
    return seed


def checked_path(path: str | Path | None, what: str) -> Path | None:
    if path == "":
        raise InputError(f"the path of {what} is empty")
    return None if path is None else Path(path).expanduser()
