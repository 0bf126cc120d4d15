"""The textbook case of TCAV: stripes, zebras and photographs, for a ResNet from Hugging Face."""

import re
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from safetensors.torch import load_file
from scipy.ndimage import gaussian_filter
from scipy.special import expit
from sklearn.datasets import load_sample_images
from torch import Tensor

SIZE = 224
ZEBRA = 340  # in ImageNet
MEAN = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
SPREAD = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
RENAMED = {  # from timm's names of the weights to those of transformers
    r"^conv1": "resnet.embedder.embedder.convolution",
    r"^bn1": "resnet.embedder.embedder.normalization",
    r"^fc": "classifier.1",
    **{rf"^layer{k + 1}": f"resnet.encoder.stages.{k}.layers" for k in range(4)},
    **{rf"\.conv{k + 1}": f".layer.{k}.convolution" for k in range(2)},
    **{rf"\.bn{k + 1}": f".layer.{k}.normalization" for k in range(2)},
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
}


def resnet(*, timm: bool = False) -> Any:
    """ResNet-18, with the weights of Microsoft or of timm."""
    from huggingface_hub import hf_hub_download
    from transformers import AutoModelForImageClassification

    model = AutoModelForImageClassification.from_pretrained("microsoft/resnet-18")
    if timm:
        weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
        for old, new in RENAMED.items():
            weights = {re.sub(old, new, name): values for name, values in weights.items()}
        model.load_state_dict(weights)
    return model.eval()


def standardised(pictures: Tensor) -> Tensor:
    return (pictures / 255 - MEAN) / SPREAD


def _tensor(pictures: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.array(pictures, np.uint8)).permute(0, 3, 1, 2)


def _bands(rng: np.random.Generator, angle: float, period: float) -> np.ndarray:
    """Wavy bands with soft edges, from 0 to 1: (SIZE, SIZE, 1)."""
    y, x = np.mgrid[:SIZE, :SIZE]
    waves = gaussian_filter(rng.normal(size=(SIZE, SIZE)), 18)
    across = x * np.cos(angle) + y * np.sin(angle) + 5 * waves / waves.std()
    return expit(6 * np.sin(2 * np.pi * across / period))[..., None]


def stripes(count: int, rng: np.random.Generator) -> Tensor:
    """Bands of a dark and a light colour, at any angle and width."""
    pictures = []
    for _ in range(count):
        bands = _bands(rng, rng.uniform(0, np.pi), rng.uniform(10, 30))
        dark = rng.integers(0, 60, 3)
        light = rng.integers(195, 256, 3)
        pictures.append(dark + bands * (light - dark))
    return _tensor(pictures)


def photographs(count: int, rng: np.random.Generator, *, only: int | None = None) -> Tensor:
    """Crops of the two photographs that come with scikit-learn, or of `only` one."""
    photos = load_sample_images().images
    pictures = []
    for _ in range(count):
        side = rng.integers(80, 300)
        top, left = rng.integers(np.array(photos[0].shape[:2]) - side)
        photo = photos[rng.integers(2) if only is None else only]
        crop = photo[top : top + side, left : left + side]
        pictures.append(np.asarray(Image.fromarray(crop).resize((SIZE, SIZE))))
    return _tensor(pictures)


def animals(count: int, rng: np.random.Generator, *, striped: bool = True) -> Tensor:
    """Drawings of a four-legged animal on grass, with stripes or plain grey."""
    pictures = []
    for _ in range(count):
        outline = Image.new("1", (SIZE, SIZE))
        pen = ImageDraw.Draw(outline)
        x, y = rng.integers(-15, 15, 2).tolist()
        pen.ellipse([50 + x, 85 + y, 175 + x, 150 + y], fill=1)
        pen.line([65 + x, 110 + y, 45 + x, 55 + y], fill=1, width=28)
        pen.line([48 + x, 55 + y, 18 + x, 80 + y], fill=1, width=20)
        for leg in (68, 88, 140, 160):
            pen.line([leg + x, 130 + y, leg + x, 200 + y], fill=1, width=11)
        body = gaussian_filter(np.asarray(outline, float), 0.8)[..., None]
        bands = _bands(rng, rng.normal(0, 0.2), rng.uniform(8, 14)) if striped else 0.5
        shading = gaussian_filter(body, (8, 8, 0))
        coat = (20 + bands * np.array([215, 205, 190])) * shading
        grass = [130, 145, 75] + 60 * gaussian_filter(rng.normal(size=(SIZE, SIZE, 1)), (3, 1, 0))
        pictures.append(body * coat + (1 - body) * grass)
    return _tensor(pictures)
