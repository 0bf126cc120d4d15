"""One training run of each kind in the Doppler paper, from pictures to arrays of results."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.special import softmax

from radarxai.doppler.formats import channel_scale, stack
from radarxai.doppler.networks import MultiDomain, SingleDomain, meta_classifier
from radarxai.doppler.splits import Split
from radarxai.study.cache import Arrays
from radarxai.study.profiles import Profile
from radarxai.training import fit, predict


def train_network(
    pictures: Arrays,
    noisy_test: Arrays,
    target: np.ndarray,
    split: Split,
    *,
    channels: tuple[str, ...],
    multi: bool,
    profile: Profile,
    seed: int,
    device: str,
    on_epoch: Callable[[], None],
) -> Arrays:
    """Train on clean data; score the validation part, and the test part clean and at 0 dB.

    A multi-domain network is scored encoder by encoder, (recordings, channels, classes), and also
    gives its embeddings and weights.
    """
    train, validation, test = (
        stack({c: pictures[c][part] for c in channels}, channels) for part in split
    )
    inputs = {
        "train": train,
        "validation": validation,
        "clean": test,
        "0 dB": stack(noisy_test, channels),
    }
    scale = channel_scale(train)
    for x in inputs.values():
        x /= scale

    network = MultiDomain if multi else SingleDomain
    model, result = fit(
        partial(
            network, len(channels), int(target.max()) + 1, size=profile.size, widths=profile.widths
        ),
        (train, target[split.train]),
        (validation, target[split.validation]),
        profile.multi if multi else profile.single,
        seed=seed,
        device=device,
        on_epoch=on_epoch,
    )
    if not isinstance(model, MultiDomain):
        return result | {
            part: predict(model, inputs[part], device=device) for part in list(inputs)[1:]
        }
    for part, x in inputs.items():
        embedded = predict(
            partial(model.embed, channels=list(range(len(channels)))), x, device=device
        )
        result |= {
            f"embedding {part}": embedded,
            part: predict(model.head, embedded, device=device),
        }
    weights = {f"weight {name}": w.cpu().numpy() for name, w in model.state_dict().items()}
    return result | weights | {"scale": scale}


def restore(result: Arrays, profile: Profile) -> MultiDomain:
    """The multi-domain network that `train_network` stored, on the CPU and in eval mode."""
    _, channels, classes = result["clean"].shape
    model = MultiDomain(channels, classes, size=profile.size, widths=profile.widths)
    model.load_state_dict(
        {name: torch.tensor(result[f"weight {name}"]) for name in model.state_dict()}
    )
    return model.eval()


def train_meta(
    base: Arrays,
    target: np.ndarray,
    split: Split,
    *,
    source: str,
    leaky: bool,
    profile: Profile,
    seed: int,
    on_epoch: Callable[[], None],
) -> Arrays:
    """Train a meta classifier on what a multi-domain network makes of its own training part."""
    x = {
        part: base[f"embedding {part}"].copy()
        if source == "Embedding"
        else softmax(base[part], axis=-1)
        for part in ("train", "validation", "clean", "0 dB")
    }
    model, result = fit(
        partial(meta_classifier, x["train"][0].size, int(target.max()) + 1, leaky=leaky),
        (x.pop("train"), target[split.train]),
        (x["validation"], target[split.validation]),
        profile.meta,
        seed=seed,
        on_epoch=on_epoch,
    )
    return result | {part: predict(model, features) for part, features in x.items()}
