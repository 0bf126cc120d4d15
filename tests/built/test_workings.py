"""What chapters work out on the page, against the same thing worked out another way."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_curve

from radarxai.rangeangle.record import LAYERS
from tests.chapter import NOTEBOOKS


@pytest.fixture
def run(smoke):
    """Gives a chapter's variables after a run at the smoke profile, on that build's cache."""

    def variables(chapter):
        source = (NOTEBOOKS / f"{chapter}.py").read_text(encoding="utf-8")
        assert source.count('\nprofile = "laptop"') == 1
        source = source.replace('\nprofile = "laptop"', '\nprofile = "smoke"')
        space = {"__name__": "__main__"}
        exec(compile(source, chapter, "exec"), space)
        return SimpleNamespace(**space)

    return variables


def test_the_synthetic_variant_agrees_with_a_difference_of_logits(run):
    """A small step along the CAV, taken inside the network, has the slope that Eq. 1 gives."""
    lab = run("beyond/01_trust")
    assert lab.sensitivities.shape == (24, 5)
    model = lab.detector.model
    layer = model.get_submodule(LAYERS["up_conv3"])

    def through(scenes, add=0):
        seen = []
        hook = layer.register_forward_hook(lambda _, __, out: seen.append(out) or out + add)
        with torch.no_grad():
            logits = model.logits(torch.stack(lab.centred_windows(scenes)))
        hook.remove()
        return seen[0].mean(dim=0), logits[:, 2, 64, 64].mean().item()

    twins = lab.twins["car"]
    step = through([twin.vary("width_m", 2) for twin in twins])[0] - through(twins)[0]
    step *= 0.05 / step.norm()
    up, down = (through(lab.scenes["car"], sign * step)[1] for sign in (1, -1))
    said = lab.sensitivities.loc[("wider", "car"), "synthetic, one class"]
    assert said == pytest.approx((up - down) / 0.1, rel=0.05, abs=1e-4)

    car = lab.scenes["car"][0]
    first = lab.effects.query("change == 'longer' and target == 'car'")["logit"].iloc[0]
    assert first == pytest.approx(lab.logit(car.vary("length_m", 2)) - lab.logit(car))
    brighter = lab.effects.groupby("change")["brightness"].mean()
    assert brighter["stronger"] / brighter["weaker"] == pytest.approx(-(2**0.5), rel=0.15)


def test_the_falls_curve_is_scikit_learn_s_and_no_person_is_in_two_folds(run):
    lab = run("beyond/04_recipe")
    for train, test in lab.folds:
        assert not set(lab.people[train]) & set(lab.people[test])
    name = "log magnitude, Timeline"
    curves = [roc_curve(lab.falls, c[:, -1], drop_intermediate=False) for c in lab.confidence[name]]
    others = np.sum(~lab.falls)  # a quantile counts the gaps between them, which are one fewer
    for rate, recall in zip(lab.rates * (others - 1) / others, lab.caught[name], strict=True):
        assert recall == pytest.approx(
            np.mean([hit[false <= rate].max() for false, hit, _ in curves])
        )
