"""Only a GPU that works is chosen, and no cached step mixes devices or hands NumPy its tensors."""

import numpy as np
import pytest
import torch

from radarxai import InputError
from radarxai.concepts import tcav
from radarxai.experiments import concepts, doppler
from radarxai.experiments.discovery import Discovery
from radarxai.experiments.explainer import Explainer
from radarxai.settings import Settings
from radarxai.training import seeding
from radarxai.training.devices import checked_device
from tests.pretend_gpu import PretendGPU
from tests.studies import smoke_study, timeline


@pytest.fixture
def gpu(monkeypatch):
    """The real one if it is there."""
    if torch.cuda.is_available():
        yield
        return
    for module in (concepts, doppler):
        monkeypatch.setattr(module, "checked_device", lambda _: "cuda")
    monkeypatch.setattr(seeding, "GPUS", ())  # it draws from the CPU's generator
    with PretendGPU() as pretend:
        yield
    assert pretend.used


def test_it_refuses_what_cuda_refuses(gpu):
    x = torch.ones(3, device="cuda")
    for slip in (lambda: x + torch.ones(3), x.numpy, lambda: torch.nn.Linear(3, 1)(x)):
        with pytest.raises((RuntimeError, TypeError)):
            slip()
    assert torch.nn.Linear(3, 1).to("cuda")(x).detach().cpu().numpy().shape == (1,)


def test_the_doppler_steps(gpu, archive):
    study = doppler.DopplerStudy(Settings(profile="smoke", doppler_data=archive()))
    study.seeds = study.seeds[:1]
    runs = study.meta(study.channels) | study.under(augment=True, scale="rms").single(["Polar (W)"])
    assert study.device == "cuda" and all(np.isfinite(run["clean"]).all() for run in runs.values())
    assert np.isfinite(timeline(study, np.arange(40))).all()


@pytest.fixture
def survey():
    return smoke_study().survey


def test_the_concept_steps(survey, gpu):
    study = concepts.ConceptStudy(Settings(profile="smoke"))
    study.survey = survey  # which uses no device
    discovery = Discovery(study)
    examples = discovery.examples("one recording")
    models = discovery.fit(
        discovery.estimators()[:1],
        discovery.pictures(examples),
        concepts=discovery.guides(),
        classes=examples["label"],
    )
    explainer = Explainer(study)
    scores = tcav(**explainer.arguments(explainer.controls), runs=2, permutations=0)
    assert study.device == "cuda" and scores["score"].between(0, 1).all()
    assert np.isfinite([models[0].entropy_, *discovery.unseen_entropy(models)]).all()


@pytest.fixture
def listed_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


@pytest.fixture
def unsupported_card(listed_card, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")

    monkeypatch.setattr(torch, "ones", fail)


def test_auto_takes_the_cpu_without_a_card(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert checked_device("auto") == "cpu"


def test_a_card_that_works_is_taken(listed_card):
    with PretendGPU() as pretend:
        assert checked_device("auto") == "cuda"
        assert checked_device("cuda") == "cuda"
    assert pretend.used


def test_the_cpu_is_chosen_without_trying_the_card(listed_card):
    with PretendGPU() as pretend:
        assert checked_device("cpu") == "cpu"
    assert not pretend.used


def test_auto_passes_over_an_unsupported_card(unsupported_card):
    with pytest.warns(UserWarning, match=r"no kernel image is available\). Using the CPU"):
        assert checked_device("auto") == "cpu"


@pytest.mark.parametrize("device", ["cuda", "cuda:0"])
def test_asking_for_an_unsupported_card_is_an_error(unsupported_card, device):
    with pytest.raises(InputError, match=f"cannot compute on '{device}'.*Choose the device 'cpu'"):
        checked_device(device)
