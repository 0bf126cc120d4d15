"""The state of a training run after its latest epoch, in a folder that belongs to that run."""

from functools import partial
from pathlib import Path
from typing import Any

import torch

from radarxai.files import read_sealed, write_sealed


def save(folder: Path, epochs: int, state: dict[str, Any]) -> None:
    """Store the state after so many epochs.

    The one before is kept too, in case a power cut leaves this one half on the disk.
    """
    write_sealed(folder / f"{epochs}.epoch", partial(torch.save, state))
    (folder / f"{epochs - 2}.epoch").unlink(missing_ok=True)


def load(folder: Path) -> dict[str, Any] | None:
    """The latest state that is whole, or None if there is none."""
    paths = sorted(folder.glob("*.epoch"), key=lambda path: int(path.stem), reverse=True)
    read = partial(torch.load, map_location="cpu", weights_only=True)
    for path in paths:
        state = read_sealed(path, read)
        if state:
            return state
    return None
