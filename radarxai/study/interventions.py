"""What the detector really does when one property of an object changes."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from radarxai.rangeangle import basic
from radarxai.rangeangle.sensor import to_bin
from radarxai.rangeangle.sequence import CLASSES
from radarxai.rangeangle.simulation.scenes import Scene, random_scene
from radarxai.study import cache
from radarxai.study.concepts import ConceptStudy

FRAME = 11  # the last of a scene


class Change(NamedTuple):
    property: str
    factor: float
    concept: str  # the basic concept that is meant to stand for it


CHANGES = {
    "stronger": Change("cross_section", 2, "high brightness"),
    "weaker": Change("cross_section", 0.5, "low brightness"),
    "more reflectors": Change("reflectors", 2, "high striping"),
    "fewer reflectors": Change("reflectors", 0.5, "minimal striping"),
    "longer": Change("length_m", 2, "large size"),
    "shorter": Change("length_m", 0.5, "small size"),
    "wider": Change("width_m", 2, "thick"),
    "narrower": Change("width_m", 0.5, "elongated"),
}


def varied(scene: Scene, change: str) -> Scene:
    return scene.vary(*CHANGES[change][:2])


class Interventions:
    """A study's detector on new simulated scenes, each of one object."""

    def __init__(self, study: ConceptStudy) -> None:
        self.study, self.model = study, study.detector.model.without_sigmoid()

    @cached_property
    def scenes(self) -> dict[str, list[Scene]]:
        count = self.study.profile.examples * 3 // 5
        return {label: self.new_scenes([label] * count, k) for k, label in enumerate(CLASSES)}

    def new_scenes(self, labels: Sequence[str], stream: int) -> list[Scene]:
        """One for each label. Another `stream` gives others."""
        seeds = np.random.default_rng([self.study.seed, 5, stream]).integers(
            2**62, size=len(labels)
        )
        return [
            random_scene([label], frames=FRAME + 1, seed=int(seed))
            for label, seed in zip(labels, seeds, strict=True)
        ]

    def view(self, scene: Scene) -> tuple[Tensor, tuple[int, int]]:
        """The detector's window, and the object's cell."""
        sequence = scene.sequence("")
        row, column = to_bin(*sequence.objects(FRAME)[["range_m", "angle_rad"]].iloc[0])
        return self.study.detector.design.window(sequence, FRAME), (int(row), int(column))

    @torch.no_grad()
    def logit(self, scene: Scene) -> float:
        """The logit of the object's class in its cell."""
        window, cell = self.view(scene)
        logits = self.model(window[None].to(self.study.device))[0]
        return float(logits[CLASSES.index(scene.movers[0].label)][cell])

    def effects(self) -> pd.DataFrame:
        """For each `change`, `target` and scene, how far the logit and the basic measures move."""

        def observe(scene: Scene) -> np.ndarray:
            [row] = basic.measure_frame(scene.sequence(""), FRAME)
            return np.array([self.logit(scene), *(row[rule] for rule in basic.RULES)])

        def compute() -> pd.DataFrame:
            rows = []
            for label, scenes in self.scenes.items():
                for scene in scenes:
                    before = observe(scene)
                    rows += [(c, label, *(observe(varied(scene, c)) - before)) for c in CHANGES]
            return pd.DataFrame(rows, columns=["change", "target", "logit", *basic.RULES])

        study, source = self.study, cache.source_key("study/interventions.py")
        key = cache.key(
            "interventions", source, study.detector.key, study.profile.examples, study.seed
        )
        return cache.table(key, compute)
