"""The `paper` profile, as its steps really use it, against the settings that were published.

The sources are the two papers, and for RECORD its authors' code. `test_detection.py` and
`test_sensor.py` hold the scoring and the grid, which no profile changes.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from radarxai.concepts import dec
from radarxai.concepts.autoencoder import Autoencoder, train_autoencoder
from radarxai.concepts.clusters import cut_off
from radarxai.doppler import Recordings
from radarxai.doppler import training as doppler_training
from radarxai.doppler.formats import FORMATS
from radarxai.doppler.networks import meta_classifier
from radarxai.doppler.transform import window_and_hop
from radarxai.experiments import discovery, doppler
from radarxai.experiments.concepts import ConceptStudy
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.profiles import get_profile
from radarxai.rangeangle import basic, detector, views
from radarxai.rangeangle.examples import each_chirp
from radarxai.rangeangle.record import LAYERS
from radarxai.rangeangle.splits import PAPER_CONCEPTS
from radarxai.settings import Settings
from radarxai.training import loop as training

PAPER = get_profile("paper")


class Reached(Exception):
    """Carries the arguments of a call that would have taken hours."""


def arguments(monkeypatch, module, name, step):
    def stop(*given, **named):
        raise Reached(given, named)

    monkeypatch.setattr(module, name, stop)
    with pytest.raises(Reached) as reached:
        step()
    return reached.value.args


def test_the_doppler_data(monkeypatch):
    def silent(takes, **_):  # no echo matters here
        label = np.array([take.activity for take in takes])
        return Recordings(
            [np.ones(5000, np.complex64)] * len(takes), "iq", label, None, label, 1000, 200
        )

    monkeypatch.setattr(doppler, "record", silent)
    study = DopplerStudy(Settings(profile="paper"))
    assert (len(study.recordings), len(study.recordings.classes)) == (1752, 6)
    assert [len(part) for part in study.split()] == [876, 438, 438]
    window, hop = np.divide(window_and_hop(study.recordings), study.recordings.sample_rate_hz)
    assert (window, window - hop) == pytest.approx((0.2, 0.19))
    assert len(study.possible(list(FORMATS))) == 11 and len(study.channels) == 5


@pytest.mark.parametrize(("multi", "channels", "epochs"), [(False, 4, 50), (True, 5, 125)])
def test_the_doppler_networks(multi, channels, epochs, archive, monkeypatch):
    monkeypatch.setenv("RADARXAI_JOBS", "1")
    study = DopplerStudy(Settings(profile="paper", doppler_data=archive()))
    step = study.multi if multi else lambda: study.single(["Pol-Rect (U)"])
    (build, (x, _), _, recipe), _ = arguments(monkeypatch, doppler_training, "fit", step)
    assert x.shape[1:] == (channels, 128, 128)
    assert (recipe.epochs, recipe.stop_after, recipe.schedule) == (epochs, None, "plateau")

    run = training._Run(model := build(), recipe)
    [adam] = run.optimisers
    assert type(adam) is torch.optim.Adam and adam.defaults["lr"] == 1e-4
    assert (run.plateau.factor, run.plateau.patience) == (0.5, 4)
    encoders = model.encoders if multi else [model.encoder]
    assert len(encoders) == (5 if multi else 1) and model.head.in_features == 128
    for *blocks, _, linear in encoders:
        assert len(blocks) == 5 and (linear.in_features, linear.out_features) == (8192, 128)
        for block in blocks:
            assert list(map(type, block)) == [nn.Conv2d, nn.BatchNorm2d, nn.LeakyReLU]
            assert (block[0].kernel_size, block[0].stride) == ((3, 3), (2, 2))


def test_the_meta_classifier():
    layers = [layer for layer in meta_classifier(5 * 128, 6, leaky=True) if hasattr(layer, "bias")]
    assert [layer.out_features for layer in layers] == [64, 64, 6]
    assert PAPER.doppler.meta.epochs == 10


def test_paper_once_differs_only_in_its_seeds_and_shares_their_runs(archive, monkeypatch):
    once = get_profile("paper-once")
    assert once == replace(PAPER, doppler=replace(PAPER.doppler, seeds=1))
    path = archive()

    def keys(profile):
        study = DopplerStudy(Settings(profile=profile, doppler_data=path, seed=2))
        (jobs, _), _ = arguments(monkeypatch, doppler, "run_jobs", lambda: study.single(["Real"]))
        return [job.key for job in jobs]

    three = keys("paper")
    assert len(set(three)) == 3 and keys("paper-once") == three[:1]


@pytest.fixture(scope="module")
def study():
    return ConceptStudy(Settings(profile="paper"))


def test_record_and_its_training(study, monkeypatch):
    (build, windows, _, _, recipe), options = arguments(
        monkeypatch, detector, "optimise", lambda: study.detector
    )
    model, design = build(), study.profile.design
    assert sum(weight.numel() for weight in model.parameters()) == 697_155
    assert options["per_epoch"] is None and not design.head_start
    assert windows == sum(len(s.frames[11::4]) for s in study.parts["train"])
    assert options["load"](torch.arange(2))[0].shape == (2, 8, 12, 128, 128)
    assert design.step == 1 and set(design.flips) == {"time", "range", "angle"}
    assert (recipe.epochs, recipe.batch_size, recipe.stop_after) == (100, 16, 7)
    [adam] = training._optimisers(model, recipe)
    rates = [adam.defaults["lr"] * training._share(recipe, epoch) for epoch in (9.9, 10, 20)]
    assert type(adam) is torch.optim.Adam and rates == pytest.approx([1e-3, 9e-4, 8.1e-4])


def test_the_basic_concepts():
    assert [len(levels) for levels in basic.SUB_CONCEPTS.values()] == [3, 3, 3, 3]
    assert PAPER.concepts.examples == 100
    assert list(LAYERS) == ["encoder", "up_conv3", "conv_head1", "conv_head2"]
    assert set(PAPER_CONCEPTS) == {f"2019_04_09_{s}" for s in ("BMS1000", "CMS1002", "PMS1000")}


def test_bcg_dec(study, monkeypatch):
    steps = discovery.Discovery(study)
    examples = steps.examples("one recording")
    assert examples["sequence"].value_counts().tolist() == [2128] * 3
    assert (examples["crowd"] == 1).all() and cut_off(len(examples)) == 100
    assert steps.pictures(examples[:1]).shape == (1, 1, 128, 128)

    [every], _ = arguments(monkeypatch, discovery, "train_autoencoder", steps.autoencoder)
    assert len(every) == 4 * 40 * 532
    monkeypatch.setattr(steps, "autoencoder", lambda _: (Autoencoder((1, 8, 8)), None))
    model = steps.estimators()[0]
    assert (model.n_clusters, model.sigma, model.threshold, model.epochs) == (12, 10, 0.3, 100)

    x = np.random.default_rng(0).random((30, 8, 8))
    (build, *_, recipe), _ = arguments(monkeypatch, dec, "optimise", lambda: model.fit(x))
    assert build().centres.shape == (12, 10)
    assert (recipe.learning_rate, recipe.momentum, recipe.batch_size) == (0.01, 0.9, 256)
    assert recipe.epochs == 100 and training._share(recipe, 99.9) == 1


def test_maps_read_batch_by_batch_train_the_same_autoencoder_as_an_array(study):
    name, sequence = next(iter(study.sequences.items()))
    rows = sequence.labels[["frame"]].drop_duplicates().assign(sequence=name)
    array = views.maps(each_chirp(rows), study.sequences, 16)
    held, read = (
        train_autoencoder(x, epochs=2)[1] for x in (array, views.EveryMap({name: sequence}, 16))
    )
    np.testing.assert_allclose(read["train loss"], held["train loss"], rtol=1e-5)
