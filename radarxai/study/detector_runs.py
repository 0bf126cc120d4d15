"""The detector as cached steps: its training, and what it finds in the test sequences."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from radarxai.rangeangle.detection import detect
from radarxai.rangeangle.detector import Design, collect, confidence, train_detector
from radarxai.rangeangle.io.checkpoint import load_record
from radarxai.rangeangle.record import Record
from radarxai.rangeangle.sequence import Moment, RadarSequence, spread
from radarxai.rangeangle.splits import WINDOW
from radarxai.study import cache
from radarxai.study.concept_data import SequenceData
from radarxai.study.jobs import run_cached
from radarxai.study.weights import weights_of, with_weights
from radarxai.training.seeding import seeded


@dataclass(frozen=True)
class Detector:
    model: Record  # in eval mode
    design: Design
    curves: cache.Arrays  # empty if the weights were given
    key: str

    def confidence(self, sequence: RadarSequence, frame: int) -> np.ndarray:
        return confidence(self.model, self.design, sequence, frame)

    def __call__(self, sequence: RadarSequence, frame: int) -> pd.DataFrame:
        return detect(self.confidence(sequence, frame))

    def detections(self, moments: list[Moment], data_key: str) -> pd.DataFrame:
        key = cache.key("detections", self.key, data_key, [(s.name, frame) for s, frame in moments])
        return cache.table(key, lambda: collect(self, moments))


def given_detector(path: Path, device: str) -> Detector:
    model = load_record(path).to(device)
    source = cache.source_key("study/detector_runs.py")
    key = cache.key("detector", source, cache.files_key([path]), device)
    return Detector(model, Design(), {}, key)


def trained_detector(
    data: SequenceData, design: Design, *, checks: int, seed: int, device: str
) -> Detector:
    """`checks` is the number of validation frames."""

    def job(checkpoint: Path) -> cache.Arrays:
        validation = spread(data.parts["validation"], checks, skip=WINDOW - 1)
        model, curves = train_detector(
            data.parts["train"], validation, design, seed=seed, device=device, checkpoint=checkpoint
        )
        return curves | weights_of(model)

    source = cache.source_key("study/detector_runs.py")
    key = cache.key(
        "detector", source, data.key("train", "validation"), design, checks, seed, device
    )
    [result] = run_cached(
        [key], lambda: [job], epochs=design.recipe.epochs, label="training RECORD", parallel=None
    )
    with seeded(0):  # the first weights are drawn at random, and then replaced
        model = with_weights(design.network(), result).to(device)
    curves = {name: values for name, values in result.items() if not name.startswith("weight ")}
    return Detector(model, design, curves, key)
