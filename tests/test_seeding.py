"""A run seeds the devices that it uses, restores them, and touches no other."""

from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import radarxai
from radarxai.concepts import tcav
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.explainer import Explainer
from radarxai.rangeangle.io.checkpoint import load_record
from radarxai.rangeangle.record import Record
from radarxai.settings import Settings
from radarxai.training import Recipe, optimise
from radarxai.training.seeding import seeded
from tests.pretend_gpu import PretendGPU
from tests.studies import smoke_study


@pytest.fixture
def old_driver(monkeypatch):
    """torch counts a card, and fails as soon as it starts CUDA."""

    def fail(*_):
        raise RuntimeError("The NVIDIA driver on your system is too old")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    for name in ("get_rng_state", "set_rng_state", "manual_seed_all", "_lazy_init"):
        monkeypatch.setattr(torch.cuda, name, fail)


@pytest.fixture
def cards(monkeypatch):
    """The generators of two cards, played by generators on the CPU."""
    generator = torch.Generator
    cards = [generator().manual_seed(100), generator().manual_seed(101)]

    def card(device):
        return cards[device.index or 0]

    class OnTheCPU(generator):
        def __new__(cls, device="cpu"):
            return generator()

    monkeypatch.setattr(torch, "Generator", OnTheCPU)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: card(device).get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, d: card(d).set_state(state))
    return cards


def seeds(cards):
    return [card.initial_seed() for card in cards]


def test_the_cpu_draws_what_manual_seed_gives():
    torch.manual_seed(7)
    expected = torch.rand(5)
    before = torch.get_rng_state()
    with seeded(np.int64(7), "cpu"):
        assert torch.equal(torch.rand(5), expected)
        torch.rand(5)
    assert torch.equal(torch.get_rng_state(), before)


def test_only_the_named_card_is_seeded_and_an_error_restores_it(cards):
    with pytest.raises(KeyError), seeded(7, "cuda:1"):
        assert seeds(cards) == [100, 7]
        raise KeyError
    assert seeds(cards) == [100, 101]


def test_training_seeds_its_card(cards):
    seen = []

    def loss(model, _):
        seen.append(seeds(cards))
        return model.weight.sum()

    recipe = Recipe(1, schedule="steps", momentum=0)
    with PretendGPU():
        optimise(lambda: nn.Linear(1, 1), 1, loss, lambda _: {}, recipe, seed=7, device="cuda")
    assert seen == [[7, 101]]
    assert seeds(cards) == [100, 101]


def test_tcav_seeds_the_card_of_the_model(cards):
    seen = []
    x = torch.randn(40, 3)
    with PretendGPU():
        model = nn.Sequential(nn.Linear(3, 3), nn.Linear(3, 2)).to("cuda")
        model.register_forward_hook(lambda *_: seen.append(seeds(cards)))
        tcav(model, ["0"], {"a": x[:10]}, x[10:], {0: x}, runs=2, permutations=0, seed=7)
    assert seen[-1] == [7, 101]
    assert seeds(cards) == [100, 101]


def test_a_study_on_the_cpu_never_starts_cuda(old_driver):
    study = ConceptStudy(Settings(profile="smoke", device="cpu"))
    study.survey = smoke_study().survey  # which uses no device
    explainer = Explainer(study)
    scores = tcav(**explainer.arguments(explainer.controls), runs=2, permutations=0)
    assert scores["score"].between(0, 1).all()


def test_loading_weights_never_starts_cuda(old_driver, tmp_path):
    torch.save(Record().state_dict(), tmp_path / "record.pt")
    before = torch.get_rng_state()
    assert isinstance(load_record(tmp_path / "record.pt"), Record)
    assert torch.equal(torch.get_rng_state(), before)


def test_the_package_has_no_call_that_reaches_every_card():
    for path in Path(radarxai.__file__).parent.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        for call in ("fork_rng()", "torch.manual_seed("):
            assert call not in source, f"{path.name}: use radarxai.training.seeding.seeded"
