"""The trained networks that come with the book, so that a first run need not wait for them.

All were trained on simulated data, at the `laptop` profile with seed 0, by `tools/pretrain.py`.
"""

from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file

from radarxai.runs.cache import Arrays

FOLDER = Path(__file__).with_name("weights")


def file_of(name: str) -> Path:
    return FOLDER / f"{name.replace(' ', '-')}.safetensors"


def pretrained(name: str, made_for: str) -> Arrays | None:
    """A network's weights and learning curves, if it was trained for the same sizes and data."""
    path = file_of(name)
    with safe_open(path, "numpy") as file:
        return load_file(path) if file.metadata()["made for"] == made_for else None
