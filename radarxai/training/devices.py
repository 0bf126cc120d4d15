"""The device to train on."""

import warnings

import torch

from radarxai import InputError


def checked_device(device: str) -> str:
    """The device itself; "auto" is a CUDA GPU if there is one that works."""
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return "cpu"
    if device == "auto":
        if fault := _fault("cuda"):
            warnings.warn(f"{fault}. Using the CPU", stacklevel=2)
        return "cpu" if fault else "cuda"
    gpus = [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    if device not in (present := ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]):
        raise InputError(f"there is no device {device!r} here; choose from {', '.join(present)}")
    if fault := _fault(device):
        raise InputError(
            f"{fault}. Choose the device 'cpu', or install a torch for this card and driver"
        )
    return device


def _fault(gpu: str) -> str | None:
    """Why a small sum fails there, if it does. torch also lists cards that it has no code for."""
    try:
        torch.ones(2, device=gpu).sum().item()
    except Exception as error:  # starting CUDA can raise several kinds
        reason = str(error).strip().partition("\n")[0]
        return f"torch {torch.__version__} cannot compute on {gpu!r} ({reason})"
    return None
