"""Interventions on the detector, and TCAV's two controls. `built/test_workings.py` has more."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from radarxai.concepts import tcav
from radarxai.concepts.probe import Probe
from radarxai.concepts.replay import Replay, replayable
from radarxai.rangeangle import CLASSES, basic, random_scene, sensor
from tests.chapter import take
from tests.studies import smoke_study


def test_an_effect_is_the_difference_of_two_confidences_and_brightness_follows_physics():
    study = smoke_study()
    given = {"np": np, "torch": torch, "basic": basic, "sensor": sensor, "CLASSES": CLASSES}
    given |= {"random_scene": random_scene, "study": study, "detector": study.detector, "seed": 0}
    names = ["view", "logit", "CHANGES", "SIZE", "varied", "new_scenes", "scenes", "observe"]
    lab = take("beyond/01_trust", *names, **given)

    def effect(scene, change):
        return lab.observe(lab.varied(scene, change)) - lab.observe(scene)

    scene = lab.scenes["car"][0]
    before, after = (
        study.detector.confidence(s.sequence(""), 11)[2][lab.view(scene)[1]]
        for s in (scene, scene.vary("length_m", 2))
    )
    odds = after / (1 - after) * (1 - before) / before
    assert effect(scene, "longer")[0] == pytest.approx(np.log(odds), abs=1e-4)
    stronger, weaker = (
        np.nanmean([effect(s, change)[1] for scenes in lab.scenes.values() for s in scenes])
        for change in ("stronger", "weaker")
    )
    assert stronger / weaker == pytest.approx(-(2**0.5), rel=0.15)


@pytest.mark.parametrize("cav", ["linear", "means"])
def test_a_replay_gives_what_the_network_gives(cav):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(6, 200), nn.Tanh(), nn.Linear(200, 1))
    x, inputs, probe = torch.randn(50, 6), torch.randn(9, 6), Probe(model, ["0"])
    [(gradients, _)] = probe.gradients(inputs, lambda out, _: out[:, 0])
    a, g = replayable(probe.activations(x)["0"], gradients["0"])
    real = tcav(model, ["0"], {"c": x[:15]}, x[15:], {1: inputs}, cav=cav)
    again = tcav(Replay(), ["layer"], {"c": a[:15]}, a[15:], {0: g}, cav=cav)
    columns = ["score", "sensitivity", "p_value", "p_ttest"]
    np.testing.assert_allclose(again[columns], real[columns], atol=2e-3)


def test_the_untrained_detector_shares_no_weights_with_the_trained_one():
    study = smoke_study()
    given = {"replace": replace, "study": study, "detector": study.detector}
    blank = take("beyond/01_trust", "blank", **given).blank
    first = [model.encoder.in_conv.conv.weight for model in (study.detector.model, blank)]
    assert first[0].abs().max() > 0.8 and first[1].abs().max() < 0.2  # no filter for motion
