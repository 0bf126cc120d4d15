"""python -m tests.download FOLDER: write simulated sequences in the layout of ROD2021."""

import sys
from pathlib import Path

from PIL import Image

from radarxai.rangeangle import CLASSES, random_scene
from radarxai.rangeangle.io.rod2021 import write_simulated
from radarxai.rangeangle.splits import PAPER_CONCEPTS


def write_download(folder):
    """A small stand-in for ROD2021: the paper's three sequences, a camera, and nine more."""
    plan = {name: [label] for name, label in zip(PAPER_CONCEPTS, CLASSES, strict=True)}
    for seed, (name, labels) in enumerate((plan | {f"MIX{i}": CLASSES for i in range(9)}).items()):
        sequence = random_scene(labels, frames=64 if name in plan else 28, seed=seed).sequence(name)
        write_simulated(folder, sequence)
    (images := Path(folder, "TRAIN_CAM_0", PAPER_CONCEPTS[0], "IMAGES_0")).mkdir(parents=True)
    for frame in range(64):
        Image.new("RGB", (144, 86), "grey").save(images / f"{frame:010d}.jpg")


if __name__ == "__main__":
    write_download(sys.argv[1])
