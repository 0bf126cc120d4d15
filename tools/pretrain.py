"""Train the networks that come with the book, and record what they score.

python tasks.py pretrain [detector] [autoencoders]

All learn from simulated data only, at the `laptop` profile with seed 0, on the CPU. Nobody waits
for this detector, so it sees twelve times as many windows as one that a reader's run trains.
"""

import json
import sys
from dataclasses import replace

import numpy as np
from safetensors.numpy import save_file

from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.experiments.pretrained import FOLDER, file_of
from radarxai.rangeangle.dataset import simulated_data
from radarxai.rangeangle.detector import collect, train_detector, truths
from radarxai.rangeangle.scoring import Matches
from radarxai.rangeangle.sequence import spread
from radarxai.rangeangle.splits import WINDOW
from radarxai.runs.cache import Arrays
from radarxai.settings import Settings
from radarxai.training import predict
from radarxai.training.weights import weights_of

RECORDED = FOLDER / "scores.json"
SCENES = 18_000  # to train the detector: enough that hardly a window is seen twice


def detector(study: ConceptStudy) -> dict[str, Arrays]:
    """The profile's network, trained for 20 epochs of 6,000 windows."""
    short = study.profile.design
    design = replace(short, windows=6000, recipe=replace(short.recipe, epochs=20, batch_size=8))
    parts = simulated_data((SCENES, *study.profile.sequences[1:]), None, study.seed).parts
    checks = spread(parts["validation"], 240, skip=WINDOW - 1)
    model, curves = train_detector(parts["train"], checks, design, seed=study.seed)
    return {"detector": weights_of(model) | curves}


def autoencoders(study: ConceptStudy) -> dict[str, Arrays]:
    """Those of the paper's protocol, with three sites and with one."""
    networks = {}
    for discovery in (Discovery(study), Discovery(study, one_site=True)):
        model, losses = discovery.autoencoder()
        about = {"train loss": losses, "shape": np.array(model.shape)}
        networks[discovery.network] = weights_of(model) | about
    return networks


def save(networks: dict[str, Arrays], study: ConceptStudy) -> None:
    for name, arrays in networks.items():
        in_order = {key: values.copy(order="C") for key, values in arrays.items()}
        save_file(in_order, file_of(name), {"made for": study.description})


def scores(study: ConceptStudy) -> dict[str, float]:
    """The detector's AP on a third of the test frames, and each autoencoder's relative error."""
    moments = study.test_moments[::3]
    found = {"detector AP": Matches(collect(study.detector, moments), truths(moments)).score().ap}
    for discovery in (Discovery(study), Discovery(study, one_site=True)):
        autoencoder, _ = discovery.autoencoder()
        x = discovery.pictures(truths(moments))
        found[f"{discovery.network} error"] = np.mean((predict(autoencoder, x) - x) ** 2) / x.var()
    return {name: round(float(value), 4) for name, value in found.items()}


def main() -> None:
    trainings = {"detector": detector, "autoencoders": autoencoders}
    names = sys.argv[1:] or list(trainings)
    if set(names) - set(trainings):
        sys.exit(__doc__)
    study = ConceptStudy(Settings(device="cpu", retrain=True))
    for name in names:
        save(trainings[name](study), study)
    recorded = scores(ConceptStudy(Settings(device="cpu")))
    RECORDED.write_text(json.dumps(recorded, indent=2) + "\n", encoding="utf-8")
    print(RECORDED.read_text(encoding="utf-8"), end="")


if __name__ == "__main__":
    main()
