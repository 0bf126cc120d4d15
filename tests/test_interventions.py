"""Interventions on the detector, the variants of TCAV, and its two controls."""

import numpy as np
import pytest
import torch
from torch import nn

from radarxai.concepts import tcav
from radarxai.concepts.probe import Probe
from radarxai.concepts.replay import Replay, replayable
from radarxai.rangeangle import CLASSES
from radarxai.rangeangle.record import LAYERS
from radarxai.study.concepts import ConceptStudy
from radarxai.study.interventions import Interventions, varied
from radarxai.study.tcav_controls import untrained
from radarxai.study.tcav_runs import logit_at_object
from radarxai.study.tcav_variants import explanations, matched


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RADARXAI_CACHE", str(tmp_path_factory.mktemp("cache")))
        return Interventions(ConceptStudy("smoke"))


def test_an_effect_is_the_difference_of_two_confidences_and_brightness_follows_physics(lab):
    effects = lab.effects()
    scene = lab.scenes["car"][0]
    before, after = (
        lab.study.detector.confidence(s.sequence(""), 11)[2][lab.view(scene)[1]]
        for s in (scene, scene.vary("length_m", 2))
    )
    first = effects.query("change == 'longer' and target == 'car'")["logit"].iloc[0]
    assert first == pytest.approx(np.log(after / (1 - after) * (1 - before) / before), abs=1e-4)
    brighter = effects.groupby("change")["brightness"].mean()
    assert brighter["stronger"] / brighter["weaker"] == pytest.approx(-(2**0.5), rel=0.15)


def test_the_variants_agree_with_a_cav_worked_out_in_the_open(lab):
    said = explanations(lab).set_index(["sets", "maps", "cav", "layer", "change", "target"])
    assert said.index.is_unique and len(said) == 30 * 4 * 8 * 3 and said.notna().all(axis=None)
    twins, path = lab.new_scenes(CLASSES * 3, 3), LAYERS["up_conv3"]
    windows, cells = zip(*map(lab.view, lab.scenes["car"]), strict=True)
    for maps, sets, chosen in [
        ("whole", "made", twins),
        ("pooled", "made, same class", twins[2::3]),
    ]:
        probe = Probe(lab.model, [path], pooled=maps == "pooled")
        wide, plain = (
            probe.activations([lab.view(s)[0] for s in scenes])[path].mean(dim=0)
            for scenes in ([varied(s, "wider") for s in chosen], chosen)
        )
        found = probe.gradients(
            windows, lambda out, _: logit_at_object(out, "car", np.array(cells))
        )
        along = next(found)[0][path] @ (wide - plain) / (wide - plain).norm()
        row = said.loc[sets, maps, "means", "up_conv3", "wider", "car"]
        assert row["sensitivity"] == pytest.approx(along.mean().item(), rel=0.01)


def test_matching_removes_a_difference_in_range():
    rng = np.random.default_rng(0)
    near, pool = rng.uniform(3, 12, 50), rng.uniform(3, 25, 400)
    chosen = matched(near, pool, rng)
    assert len(set(chosen)) == 50 and np.abs(pool[chosen] - near).mean() < 0.6


@pytest.mark.parametrize("cav", ["linear", "means"])
def test_a_replay_gives_what_the_network_gives(cav):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(6, 200), nn.Tanh(), nn.Linear(200, 1))
    x, inputs, probe = torch.randn(50, 6), torch.randn(9, 6), Probe(model, ["0"])
    [(gradients, _)] = probe.gradients(inputs, lambda out, _: out[:, 0])
    a, g = replayable(probe.activations(x)["0"], gradients["0"])
    real = tcav(model, ["0"], {"c": x[:15]}, x[15:], {0: inputs}, cav=cav)
    again = tcav(Replay(), ["layer"], {"c": a[:15]}, a[15:], {0: g}, cav=cav)
    columns = ["score", "sensitivity", "p_value", "p_ttest"]
    np.testing.assert_allclose(again[columns], real[columns], atol=2e-3)


def test_the_untrained_detector_shares_no_weights_or_results_with_the_trained_one(lab):
    trained = lab.study.detector
    blank = untrained(lab.study).detector
    assert lab.study.detector is trained and blank.key != trained.key
    first = [d.model.encoder.in_conv.conv.weight for d in (trained, blank)]
    assert first[0].abs().max() > 0.8 and first[1].abs().max() < 0.2  # no filter for motion
