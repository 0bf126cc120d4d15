"""Train the detector and the autoencoder that come with the book, and record what they score.

python tasks.py pretrain

Both learn from simulated data only, at the `laptop` profile with seed 0, on the CPU.
"""

import json

import numpy as np
from safetensors.numpy import save_file

from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.discovery import Discovery
from radarxai.experiments.pretrained import FOLDER
from radarxai.rangeangle.detector import collect, truths
from radarxai.rangeangle.scoring import Matches
from radarxai.settings import Settings
from radarxai.training import predict
from radarxai.training.weights import weights_of

RECORDED = FOLDER / "scores.json"


def scores(study: ConceptStudy) -> dict[str, float]:
    """The detector's AP on a third of the test frames, and the autoencoder's relative error."""
    moments = study.test_moments[::3]
    ap = Matches(collect(study.detector, moments), truths(moments)).score().ap
    discovery = Discovery(study)
    autoencoder, _ = discovery.autoencoder()
    x = discovery.pictures(truths(moments))
    error = np.mean((predict(autoencoder, x) - x) ** 2) / x.var()
    return {"detector AP": round(float(ap), 4), "autoencoder error": round(float(error), 4)}


def main() -> None:
    study = ConceptStudy(Settings(device="cpu", retrain=True))
    autoencoder, losses = Discovery(study).autoencoder()
    about = {"train loss": losses, "shape": np.array(autoencoder.shape)}
    networks = {
        "detector": weights_of(study.detector.model) | study.detector.curves,
        "autoencoder": weights_of(autoencoder) | about,
    }
    for name, arrays in networks.items():
        in_order = {key: values.copy(order="C") for key, values in arrays.items()}
        save_file(in_order, FOLDER / f"{name}.safetensors", {"made for": study.description})
    RECORDED.write_text(json.dumps(scores(study), indent=2) + "\n", encoding="utf-8")
    print(RECORDED.read_text(encoding="utf-8"), end="")


if __name__ == "__main__":
    main()
